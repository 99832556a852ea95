"""What a run with bodies of material points writes, and how it goes on from that."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from bodies import block, body, collision, unit_box
from harness import NUMERICAL_FAILURE, assert_same_particles, execute, largest
from restarts import texts

NAMES = "ball", "bed"
STEPS = 40


@pytest.fixture(scope="module", params=[2, 3], ids=["2D", "3D"])
def collided(module_slurry, request):
    """The case, and its run on one rank."""
    case = collision(request.param, STEPS)
    return case, module_slurry.run(case)


def test_stress_is_a_tensor_whose_trace_is_the_pressure(collided):
    case, run = collided
    first, last = run.frames("ball")
    assert last.arrays.keys() == {
        *("id", "position", "velocity", "displacement"),
        *("mass", "volume", "pressure", "stress", "plastic_strain"),
    }
    assert last["stress"].shape == (len(last), 6)
    assert last["pressure"] == pytest.approx(-last["stress"][:, [0, 3, 5]].mean(axis=1))
    assert (largest(last["stress"][:, [2, 4]]) > 0) == (len(case["gravity"]) == 3)
    assert last["displacement"] == pytest.approx(last["position"] - first["position"], abs=1e-12)
    assert run.final["bed.left"] > 0
    assert run.final["bed.count"] + run.final["bed.left"] == run.history["bed.count"][0]


def test_fields_choose_columns(slurry):
    run = slurry.run(collision(2, 1), "output.snapshots.fields=[stress,volume]")
    assert run.particles("bed").arrays.keys() == {"id", "position", "velocity", "stress", "volume"}


def test_paraview_reads_the_stress(slurry, pvpython):
    run, dump = slurry.run(collision(3, 5)), slurry.folder / "seen.json"
    script = Path(__file__).with_name("paraview_points.py")
    done = execute([pvpython, script, dump, run.folder / "ball.xdmf"], slurry.folder)
    assert done.returncode == 0, done.stderr
    (readers,) = json.loads(dump.read_text())
    assert readers, "this ParaView has no XDMF reader"
    stress = run.particles("ball")["stress"]
    for name, frames in readers.items():
        columns = frames[-1]["columns"]
        seen = np.array(columns["stress"])[np.argsort(np.ravel(columns["id"]))]
        assert np.array_equal(seen, stress[:, [0, 1, 2, 1, 3, 4, 2, 4, 5]] if seen.shape[1] == 9 else stress), name


@pytest.mark.parametrize("ranks", [2, pytest.param(3, marks=pytest.mark.quick), 4, 8])
def test_ranks_agree_particle_by_particle(slurry, collided, ranks):
    case, expected = collided
    run = slurry.run(case, ranks=ranks)
    for name in NAMES:
        assert_same_particles(run.particles(name), expected.particles(name), 1e-9)
    for table, wanted in (run.history, expected.history), (run.probe("line"), expected.probe("line")):
        for column, values in wanted.items():
            assert table[column] == pytest.approx(values, abs=1e-9 * (1 + largest(values))), column


@pytest.mark.parametrize("ranks", [pytest.param(1, marks=pytest.mark.quick), 2])
def test_a_restart_gives_the_same_bits(slurry, ranks):
    case = collision(2, STEPS)
    case["mpm"]["bodies"]["drop"] = body(block([0.8, 0.4], [1, 0.6]), "syrup", velocity=[2, -1])
    case["output"]["probes"]["gauge"] = {"surface_height": [[0.9], [0]]}
    case["output"]["snapshots"]["every_steps"] = STEPS // 2
    unbroken = slurry.run(case, ranks=ranks)
    slurry.resume(case, f"time.steps={STEPS // 2}", ranks=ranks)
    run = slurry.resume(case, ranks=ranks)
    assert texts(run) == texts(unbroken)
    for name in *NAMES, "drop":
        assert_same_particles(run.particles(name), unbroken.particles(name))


def test_output_does_not_change_the_trajectory(slurry, collided):
    case, expected = collided
    often = [f"output.{kind}.every_steps=1" for kind in ("history", "probes.line")]
    run = slurry.run(case, *often, "output.streams.thin={every_steps: 15, fields: [pressure]}")
    for name in NAMES:
        assert_same_particles(run.particles(name), expected.particles(name))


@pytest.mark.quick
def test_a_checkpoint_hands_on_all_state_and_a_snapshot_says_what_it_lacks(slurry):
    case = collision(2, 20)
    case["time"]["dt"] = 1e-3
    del case["domain"]["boundaries"]  # particles that have left act until the next sorting, and are not handed on
    whole = slurry.run(case)
    half = slurry.run(case, "time.steps=10")
    del case["mpm"]["bodies"]["ball"]["shape"]
    run = slurry.run(case, "time.steps=10", f"initial.from={half.folder}")
    for name in NAMES:
        assert_same_particles(run.frames(name)[0], half.particles(name), 1e-10)
        assert_same_particles(run.particles(name), whole.particles(name), 1e-10)
    run = slurry.run(case, "time.steps=0", f"initial.from={half.folder}/snapshots/000001.h5")
    assert re.search("which has no .*elastic_strain.*only a checkpoint", run.stdout)
    assert np.array_equal(run.particles("ball")["velocity"], half.particles("ball")["velocity"])
    late = "mpm.bodies.late={material: sand, shape: {box: {min: [0.4, 0.5], max: [0.6, 0.7]}}}"
    assert "mpm.bodies.late: overlaps ball" in slurry.refuse(case, f"initial.from={half.folder}", late)


@pytest.mark.parametrize(
    ("velocity", "fault", "ranks"),
    [(["-300*(x-0.5)", 0], "inside out", 2), (["1e200*(x-0.5)", "1e200*(y-0.5)"], "not finite", 1)],
)
def test_a_failed_particle_is_named(slurry, velocity, fault, ranks):
    case = unit_box(steps=5, lump=body(block([0.4, 0.4], [0.6, 0.6]), velocity=velocity))
    run = slurry.run(case, "time.dt=0.005", ranks=ranks, status=NUMERICAL_FAILURE)
    assert re.search(rf"particle \d+ of lump at \(.+, .+\) has .*{fault}", run.stderr)
    assert run.report["status"] == "failed"


def pool(dim, **keys):
    case = unit_box(dim, lump=body(block([0] * dim, [1] * (dim - 1) + [0.3]), "syrup", **keys))
    return case | {"gravity": [0] * (dim - 1) + [-10]}


@pytest.mark.quick
def test_probes_read_a_linear_field_up_to_walls_and_nothing_in_the_air(slurry):
    case = pool(3, velocity=["1+x+2*y", "z", "x-y"])
    case["obstacles"] = {"wall": {"shape": block([0.8, 0, 0], [1, 1, 1])}}
    case["output"]["probes"] = {
        "wet": {"points": [[0, 0, 0], [0.8, 0.5, 0.1], [0.33, 0.41, 0.17], [0.5, 1, 0.3]]},
        "dry": {"from": [0, 0, 0.41], "to": [0.5, 1, 1], "count": 7},
    }
    run = slurry.run(case)
    wet, dry = run.probe("wet"), run.probe("dry")
    x, y, z = (wet[axis] for axis in "xyz")
    for axis, expected in zip("xyz", (1 + x + 2 * y, z, x - y), strict=True):
        assert wet[f"velocity_{axis}"] == pytest.approx(expected, abs=1e-3)
        assert not dry[f"velocity_{axis}"].any()


def test_probes_read_the_pressure_of_a_squeezed_liquid(slurry):
    case = pool(2, velocity=["-0.1*x", "-0.1*y"])
    case |= {"gravity": [0, 0], "time": {"steps": 1, "dt": 1e-4}}
    case["output"]["probes"] = {"p": {"points": [[0.4, 0.1], [0.4, 0.5]]}}
    assert slurry.run(case).probe("p")["pressure"] == pytest.approx([0, 0, 1e5 * 0.2 * 1e-4, 0], rel=1e-4)


@pytest.mark.quick
@pytest.mark.parametrize("periodic", ["[]", "[y]"])
def test_gauges_give_the_depth_beside_walls_and_over_a_bed(slurry, periodic):
    case = pool(3)
    case["mpm"]["bodies"]["float"] = body(block([0, 0, 0.5], [0.3, 0.3, 0.6]))
    case["obstacles"] = {
        "wall": {"shape": block([0.8, -1, 0], [1, 2, 1])},
        "bed": {"shape": block([0.3, -1, 0], [0.6, 2, 0.1])},
    }
    depths = {(0, 0): 0.3, (0.03, 0.98): 0.3, (0.3, 0.5): 0.25, (0.45, 0.5): 0.2, (0.8, 1): 0.3, (0.99, 0.5): 0}
    case["output"]["probes"] = {"gauges": {"surface_height": [list(point) for point in depths]}}
    gauges = slurry.run(case, f"domain.periodic={periodic}").probe("gauges")
    assert list(gauges) == ["time", "x", "y", "z", "surface_height"]
    assert gauges["surface_height"] == pytest.approx(list(depths.values()), abs=1e-12)


def test_gauges_stand_along_gravity(slurry):
    case = unit_box(3, lump=body(block([0, 0, 0.5], [1, 0.2, 1]), "syrup"))
    case["output"]["probes"] = {"gauges": {"surface_height": [[0.1, 0.8], [0.8, 0.1]]}}
    gauges = slurry.run(case, "gravity=[1,-10,0]").probe("gauges")
    assert gauges["surface_height"] == pytest.approx([0.2, 0])
    assert list(gauges["z"]) == [0.8, 0.1]


@pytest.mark.quick
def test_probes_read_the_head_of_an_incompressible_liquid_across_a_restart(slurry):
    case = pool(2) | {"time": {"steps": 4, "dt": 0.01}}
    case["mpm"]["bodies"]["lump"]["material"] = "water"
    case["output"]["probes"] = {
        "wall": {"from": [1, 0], "to": [1, 0.5], "count": 11, "every_steps": 1},
        "gauge": {"surface_height": [[0.5]], "every_steps": 1},
    }
    unbroken = slurry.run(case)
    wall = unbroken.probe("wall")
    assert wall["pressure"][-11:] == pytest.approx(1e4 * np.maximum(0.3 - wall["y"][-11:], 0), abs=15)
    assert unbroken.probe("gauge")["surface_height"] == pytest.approx(0.3, rel=1e-4)
    slurry.resume(case, "time.steps=2")
    run = slurry.resume(case)
    for name in "wall", "gauge":
        np.testing.assert_equal(run.probe(name), unbroken.probe(name))
