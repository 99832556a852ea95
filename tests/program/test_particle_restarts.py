"""Sets of particles through --resume and initial.from."""

import h5py
import numpy as np
import pytest

from cases import drift, jostling, lopsided
from harness import RESOURCE_FAILURE, assert_same_flow, assert_same_particles, largest
from restarts import rewound, texts

quick = pytest.mark.quick
SETS = ("low", "high", "dust")


def saved(run):
    """Every dataset of the sets in the newest checkpoint, in the order of its rows."""
    with h5py.File(max(run.checkpoints.values())) as file:
        return {(name, column): dataset[...] for name in SETS for column, dataset in file[name].items()}


def started_from(source, case):
    return case | {"initial": {"from": str(source)}}


@pytest.fixture(scope="module")
def unbroken(module_slurry):
    return module_slurry.run(jostling())


@pytest.fixture(scope="module")
def begun(module_slurry):
    """The first third of it."""
    return module_slurry.run(jostling(steps=20), ranks=3)


@pytest.mark.parametrize("dim, ranks", [(3, 1), pytest.param(2, 3, marks=quick), (3, 4)])
def test_same_ranks_give_the_same_bits_and_rewind_the_output(slurry, dim, ranks):
    case = jostling(dim)
    case["output"]["streams"] = {"top": {"every_steps": 25, "sets": ["high", "dust"]}}
    whole = slurry.run(case, ranks=ranks)
    slurry.resume(case, "time.steps=20", "checkpoint.keep=9", "output.streams=null", output="broken", ranks=ranks)
    broken = slurry.resume(case, "checkpoint.keep=9", output="broken", ranks=ranks)
    np.testing.assert_equal(saved(broken), saved(whole))
    assert saved(whole)["high", "links.sliding_x"].any()

    rewound(broken, 20, slurry.folder / "out")
    again = slurry.resume(case, "time.steps=40", ranks=ranks)
    assert {int(path.stem) for path in again.folder.glob("streams/top/*")} == {25, 40}
    for name in SETS:
        assert texts(broken)[f"{name}.xdmf"] == texts(whole)[f"{name}.xdmf"]
        assert texts(again)[f"{name}.xdmf"].count("<Time") == 3
        assert texts(again).get(f"top.{name}.xdmf", "").count("<Time") == (0 if name == "low" else 2)
        assert_same_particles(again.particles(name), whole.frames(name)[2])
    assert texts(broken)["history.csv"] == texts(whole)["history.csv"]


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=quick), 8])
def test_other_ranks_keep_every_particle_and_contact(slurry, unbroken, begun, ranks):
    rewound(begun, 20, slurry.folder / "out")
    run = slurry.resume(jostling(), ranks=ranks)
    assert run.report["first_step"] == 20
    for name in SETS:
        assert_same_particles(run.particles(name), unbroken.particles(name), 1e-9)
        assert run.final[f"{name}.left"] == unbroken.final[f"{name}.left"]


def test_tracers_follow_the_layout_of_another_pressure_solver(slurry):
    case = lopsided((16, 16, 16), steps=4) | {"particles": {"dye": {"kind": "tracer", "place": {"count": 50}}}}
    first = slurry.resume(case, "time.steps=2", ranks=4).report["layout"]
    run = slurry.resume(case, "pressure={solver: cg, tolerance: 1e-12}", ranks=4)
    assert run.report["layout"] != first
    assert_same_particles(run.particles("dye"), slurry.run(case).particles("dye"), 1e-8)


def test_other_order_of_sets_is_refused(slurry, begun):
    rewound(begun, 20, slurry.folder / "out")
    case = jostling()
    case["particles"] = dict(reversed(case["particles"].items()))
    assert "low came before high" in slurry.refuse(case, output="out", extra=["--resume"])


@pytest.mark.parametrize("dataset", ["high/position_y", "low/links.partner", "low/table.places"])
def test_checksums_cover_the_sets(slurry, begun, dataset):
    with h5py.File(rewound(begun, 20, slurry.folder / "out").checkpoints[20], "r+") as file:
        file[dataset][-1] += 1
    assert "checksums" in slurry.resume(jostling(), status=RESOURCE_FAILURE).stderr


@pytest.mark.parametrize("source, ranks", [("", 1), pytest.param("snapshots/000001.h5", 2, marks=quick)])
def test_set_takes_its_state_in_another_domain_and_goes_on_with_new_ids(slurry, begun, source, ranks):
    case = started_from(begun.folder / source, jostling(steps=20))
    case["domain"] |= {"origin": [-1, 1.5, 0], "size": [0.8, 2, 0.3]}
    run = slurry.run(case, ranks=ranks)
    for name in SETS:
        first, earlier = run.frames(name)[0], begun.particles(name)
        if name == "dust":
            earlier.arrays["birth_time"] -= earlier.time
        assert_same_particles(first, earlier, 1e-14)
        assert f"the {len(earlier)} particles of {name} come from" in run.stdout
    assert np.array_equal(run.particles("dust")["id"], np.arange(2 * len(begun.particles("dust"))))


@quick
def test_checkpoint_hands_on_contact_history(slurry, begun):
    def stretches(run):
        """Either grain of a pair may hold its spring, with either sign."""
        state = saved(run)
        return np.abs(np.concatenate([state[name, "links.sliding_y"] for name in ("low", "high")]))

    earlier = stretches(begun)
    no_slip = "materials.stone.friction=1000", "materials.stone.restitution=1"
    inherited = stretches(slurry.run(started_from(begun.folder, jostling(steps=0)), *no_slip, ranks=2))
    assert np.sum(earlier > 1e-5) > 20
    assert largest(np.abs(earlier[:, None] - inherited).min(axis=1)) < 1e-3 * earlier.max()


def test_particles_that_had_left_are_not_inherited(slurry):
    old = slurry.run(jostling(2, steps=40), "checkpoint={every_minutes: 1e-9, keep: 99}")
    for path in old.checkpoints.values():
        with h5py.File(path) as file:
            if (has_left := file["low/table.has_left"][...]).any():
                present = np.sort(file["low/id"][...][has_left == 0])
                break
    else:
        pytest.fail("no checkpoint holds a grain that has left")
    run = slurry.run(started_from(path, jostling(2, steps=0)), "domain.origin=[-1, 1.7]")
    assert np.array_equal(run.particles("low")["id"], present)


def test_what_the_source_lacks_comes_from_the_case(slurry):
    old = slurry.run(drift([[0.5, 1], [1, 2]], size=(2, 3)))
    case = jostling(2, steps=0) | {"domain": {"size": [2, 3]}}
    grains = {"kind": "grain", "material": "stone", "diameter": 0.05, "velocity": ["x", 7]}
    case["particles"] = {"dust": grains, "new": grains | {"place": {"points": [[1, 1]]}}}
    run = slurry.run(started_from(old.folder, case))
    dust = run.particles("dust")
    assert largest(dust["position"] - [[0.7, 1.1, 0], [1.2, 2.1, 0]]) < 1e-14
    assert largest(dust["velocity"] - [[0.7, 7, 0], [1.2, 7, 0]]) < 1e-14
    assert dust["diameter"].tolist() == [0.05, 0.05]
    assert len(run.particles("new")) == 1 and "new starts as the case describes" in run.stdout


def test_fluid_and_particles_each_start_from_a_run_without_the_other(slurry):
    flow, dust = lopsided((13, 11)), drift([[0.5, 0.5]], size=(1.3, 0.9))
    both = flow | {"particles": {"dust": {"kind": "tracer", "place": {"count": 5}}}, "time": {"steps": 0}}
    old = slurry.run(flow)
    run = slurry.run(started_from(old.folder, both))
    assert len(run.particles("dust")) == 5
    assert largest(run.last["velocity"] - old.last["velocity"]) < 1e-12

    run = slurry.run(started_from(slurry.run(dust).folder, both))
    assert len(run.particles("dust")) == 1 and "the fluid starts as the case describes" in run.stdout
    assert_same_flow(run.last, slurry.run(both).last, 0)
    assert "nothing that this case could start from" in slurry.refuse(started_from(old.folder, dust))


def test_2d_set_is_seeded_anew_in_3d_and_a_3d_one_is_refused_in_2d(slurry, begun):
    assert "has low in 3D" in slurry.refuse(started_from(begun.folder, jostling(2)))
    flat = slurry.run(lopsided((13, 11)) | {"particles": {"dye": {"kind": "tracer", "place": {"count": 5}}}})
    deep = lopsided((13, 11, 4), "z", steps=0) | {"particles": {"dye": {"kind": "tracer", "place": {"count": 9}}}}
    assert len(slurry.run(started_from(flat.folder, deep)).particles("dye")) == 9


def test_source_that_does_not_fit_is_refused(slurry, begun):
    case = started_from(begun.folder, jostling())
    assert "lies outside this domain" in slurry.refuse(case, "domain.size=[0.8, 0.52, 0.3]", ranks=2)
    assert "particles.mist: needs `place` or `emit`" in slurry.refuse(
        case, "particles.mist={kind: tracer, velocity: [0, 0, 1]}"
    )

    snapshot = rewound(begun, 20, slurry.folder / "old").folder / "snapshots/000001.h5"
    with h5py.File(snapshot, "r+") as file:
        file["high/velocity"][3, 1] = np.nan
    assert "has a velocity that is not finite" in slurry.refuse(started_from(snapshot, jostling()))
