"""The keys of mpm, and the particles and monitors that bodies start with."""

import json

import numpy as np
import pytest

from bodies import block, body, unit_box
from harness import largest
from test_meshes import CUBE

SQUARE = block([0.2, 0.2], [0.6, 0.5])
KEY = "mpm.bodies.lump"


def write_particles(slurry, header, rows):
    slurry.write("\n".join([header, *(",".join(map(str, row)) for row in rows)]), "lump.csv")
    return {"material": "rubber", "file": "lump.csv"}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["mpm.integrator=leapfrog"], "mpm.integrator: leapfrog does not apply here"),
        (["mpm.blend=0.5"], "mpm.blend: applies only with transfer: flip"),
        ([f"{KEY}.material=ruber"], f"{KEY}.material: "),
        ([f"{KEY}.spin=x"], f"{KEY}.spin: is that of the whole body"),
        ([f"{KEY}.velocity=[sqrt(0.3-x),0]"], f"{KEY}.velocity: is not finite"),
        ([f"{KEY}.shape.box={{min: [2, 2], max: [3, 3]}}"], f"{KEY}.shape: has no room"),
        ([f"{KEY}.shape.box={{min: [0.2, 0.2], max: [0.21, 0.5]}}"], f"{KEY}.shape: gives no particle"),
        (["mpm.bodies.more={material: sand}"], "mpm.bodies.more: has no particles; give it a shape or a file"),
        (["mpm.bodies.mpm={material: sand}"], "mpm.bodies.mpm: 'mpm' already names"),
        (["mpm.bodies.more={material: water}"], "With a bulk_modulus it meets the other bodies"),
        (["domain.cells=[5e6,10]"], "domain.cells: mpm takes at most 4000000"),
        (["domain.stretch.x.tanh=1"], "domain.stretch: mpm needs even cells"),
        (["domain.boundaries.x_min={type: inflow, velocity: [1, 0]}"], "x_min.type: mpm lets nothing in"),
        (["pressure.solver=cg"], "pressure: only a liquid without a bulk_modulus"),
        (["output.probes.p.surface_height=[[0.5]]"], "p.surface_height: gauges measure the bodies of mpm that"),
        ([f"{KEY}.material=syrup", "output.probes.p.surface_height=[[0.5,0]]"], "one for each horizontal axis"),
        ([f"{KEY}.material=syrup", "output.probes.p.surface_height=[[1.5]]"], "p.surface_height: (1.5, 0) is outside"),
        (["output.probes.p={points: [[0, 0]], wall_shear: true}"], "p.wall_shear: it is that of a fluid"),
    ],
    ids=lambda value: value[-1].split("=")[0] if isinstance(value, list) else "",
)
def test_bad_input_is_refused_by_key(slurry, settings, words):
    assert words in slurry.refuse(unit_box(lump=body(SQUARE)), *settings)


def test_cells_are_needed(slurry):
    case = unit_box(lump=body(SQUARE))
    del case["domain"]["cells"]
    assert "domain.cells: this key is missing" in slurry.refuse(case)


@pytest.mark.quick
def test_particles_divide_the_cells_and_leave_out_solids(slurry):
    case = unit_box(lump=body(block([-1, 2], [-0.39, 2.5]), per_axis=3))
    case["domain"] |= {"origin": [-1, 2], "cells": [10, 20]}
    case["obstacles"] = {"step": {"shape": block([-1, 2], [-0.8, 2.1])}}
    lump = slurry.run(case).particles("lump")
    sites = (lump["position"][:, :2] - [-1, 2]) * [30, 60] - 0.5
    assert largest(sites - sites.round()) < 1e-12
    assert set(map(tuple, sites.round())) == {(i, j) for i in range(18) for j in range(30) if i >= 6 or j >= 6}
    assert lump["volume"] == pytest.approx(1 / 1800)
    assert lump["mass"] == pytest.approx(1000 / 1800)
    assert np.array_equal(lump["id"], np.arange(len(lump)))


def test_a_mesh_is_filled_like_the_box_that_it_is(slurry):
    slurry.write("\n".join(CUBE), "cube.obj")
    mesh = {"mesh": {"file": "cube.obj", "scale": [0.4, 0.3, 0.2], "offset": [0.1, 0.2, 0.3]}}
    shapes = mesh, block([0.1, 0.2, 0.3], [0.5, 0.5, 0.5])
    meshed, plain = (slurry.run(unit_box(3, lump=body(shape))).particles("lump") for shape in shapes)
    assert len(plain) == 8 * 6 * 4
    assert meshed["position"] == pytest.approx(plain["position"])


@pytest.mark.quick
def test_a_file_gives_places_volumes_and_velocities(slurry):
    rows = [(0.3, 0.4, 1e-3, 1), (0.5, 0.4, 3e-3, 2)]
    case = unit_box(lump=write_particles(slurry, "x,y,volume,velocity_x", rows) | {"velocity": [0, 7], "spin": 10})
    lump = slurry.run(case).particles("lump")
    assert lump["mass"] == pytest.approx([1, 3])
    assert lump["velocity"][:, :2] == pytest.approx(np.array([[1, 7 - 1.5], [2, 7 + 0.5]]))
    assert f"{KEY}.per_axis: the file gives" in slurry.refuse(case, f"{KEY}.per_axis=3")
    assert f"{KEY}.velocity: the file gives velocity_x" in slurry.refuse(case, f"{KEY}.velocity=[1,0]")
    write_particles(slurry, "x,y", [(0.3, 0.4)])
    assert slurry.run(case, f"{KEY}.per_axis=4").final["lump.volume"] == pytest.approx(0.025**2)
    write_particles(slurry, "x,y,volume", [(0.3, 0.4, 0)])
    message = slurry.refuse(case)
    assert f"{KEY}.file: " in message
    assert "volume must be above 0" in message


@pytest.mark.quick
def test_the_earlier_of_two_shapes_keeps_the_space(slurry):
    pool = body(block([0, 0], [1, 0.3]), "sand", per_axis=3)
    run = slurry.run(unit_box(lump=body(SQUARE), pool=pool))
    assert (run.final["lump.volume"], run.final["pool.volume"]) == pytest.approx((0.12, 0.3 - 0.04))
    assert "pool leaves the space that it shares to lump" in run.stdout
    assert "leaves" not in slurry.check(unit_box(lump=body(block([0.2, 0.3], [0.6, 0.5])), pool=pool)).stdout
    assert "the first keeps the space" in slurry.refuse(unit_box(pool=pool, lump=body(block([0, 0], [0.2, 0.2]))))


def test_the_summary_names_the_walls_whose_friction_is_assumed(slurry):
    case = unit_box(lump=body(SQUARE), twin=body(block([0.7, 0.7], [0.9, 0.9])))
    case["domain"]["boundaries"] = {"x_min": {"type": "slip"}, "y_min": {"friction": 0.1}}
    summary = slurry.check(case).stdout
    assert summary.count("materials.rubber.friction is not given, so it is taken as 0.5 on x_max, y_max\n") == 1
    assert "friction" not in slurry.check(case, "materials.rubber.friction=0.2").stdout


@pytest.mark.parametrize(("material", "source"), [("rubber", ""), ("water", "/snapshots/000001.h5")])
def test_an_inherited_body_takes_the_mass_of_a_new_density(slurry, material, source):
    case = unit_box(steps=5, lump=body(SQUARE, material, velocity=["0.4 - x", "y - 0.3"]))
    earlier = slurry.run(case, "time.dt=1e-3")
    start = f"initial.from={earlier.folder}{source}", "time.steps=0"
    run = slurry.run(case, *start, f"materials.{material}.density=3000", ranks=2)
    assert "the density of lump has changed from 1000 to 3000" in run.stdout
    assert run.final["lump.mass"] == pytest.approx(3 * earlier.final["lump.mass"])
    assert run.final["lump.volume"] == pytest.approx(earlier.final["lump.volume"])


@pytest.mark.quick
def test_a_file_may_touch_another_body_but_not_overlap_it(slurry):
    sites = 0.225 + 0.05 * np.arange(4)
    lump = write_particles(slurry, "x,y", [(x, y) for x in sites for y in sites])
    slurry.run(unit_box(lump=lump, pool=body(block([0, 0], [1, 0.2]))))
    case = unit_box(lump=lump, pool=body(block([0, 0], [1, 0.3])))
    assert "mpm.bodies.pool: overlaps lump in 2 cells" in slurry.refuse(case, ranks=2)


@pytest.mark.quick
@pytest.mark.parametrize("transfer", ["apic", "pic"])
def test_monitors_add_up_the_particles(slurry, transfer):
    spin, cells = np.array([1.0, -2, 3]), np.array([10, 8, 5])
    case = unit_box(
        3,
        top=body(block([1.2, -1.8, 3.2], [1.6, -1.5, 3.4]), velocity=[1, 2, 3], spin=spin.tolist()),
        bed=body(block([1.6, -1.4, 3.6], [2, -1, 4]), "sand", velocity=["5*y", 0, 0]),
    )
    case["domain"] |= {"origin": [1, -2, 3], "cells": cells.tolist()}
    run = slurry.run(case, f"mpm.transfer={transfer}", "gravity=[1,0,-10]")
    top = run.particles("top")
    arms = top["position"] - top["position"].mean(axis=0)
    assert top["velocity"] == pytest.approx(np.cross(spin, arms) + np.array([1, 2, 3]))

    inertia = 1 / cells**2 / 4 * (transfer == "apic")
    affine = {"top": spin * (inertia.sum() - inertia), "bed": np.array([0, 0, -5 * inertia[1]])}
    totals = {}
    for name, own in affine.items():
        particles = run.particles(name)
        mass, place, velocity = (particles[column] for column in ("mass", "position", "velocity"))
        expected = {
            "count": len(mass),
            "mass": mass.sum(),
            "volume": particles["volume"].sum(),
            "kinetic_energy": mass @ (velocity**2).sum(axis=1) / 2,
            "potential_energy": mass @ place @ [-1, 0, 10],
        }
        for index, axis in enumerate("xyz"):
            expected[f"momentum_{axis}"] = mass @ velocity[:, index]
            expected[f"angular_momentum_{axis}"] = mass @ (np.cross(place, velocity) + own)[:, index]
        assert {key: run.final[f"{name}.{key}"] for key in expected} == pytest.approx(expected, rel=1e-10)
        totals = {key: totals.get(key, 0) + value for key, value in expected.items()}
    assert {key: run.final[f"mpm.{key}"] for key in totals} == pytest.approx(totals, rel=1e-10)


def test_a_small_body_in_a_vast_domain_costs_little(slurry):
    case = unit_box(3, cells=2048, steps=2, lump=body(block([0.5] * 3, [0.5 + 4 / 2048] * 3)))
    case["obstacles"] = {"wall": {"shape": block([0.1, 0, 0], [2, 0.1, 0.01])}}
    plan = json.loads(slurry.check(case, extra=["--json"]).stdout)
    assert plan["particles"] == 512
    assert plan["memory_bytes_per_rank"] < 60e6
    run = slurry.run(case)
    assert run.report["particles"] == 512
    assert run.report["peak_memory_bytes"] < 200e6
