"""Neither the ranks, a restart nor the output changes what grains do."""

import numpy as np
import pytest

from grains import DIAMETER, SIZES, box_of, grain_set, lattice, swirl
from harness import assert_same_particles

SETS = "beads", "rain", "posts"
ROUND_OFF = 1e-8  # as collisions magnify it


def busy_case(steps, dim=3):
    """Dense and agitated, with every way in which grains meet, come and go."""
    size = [0.08, 0.055, 0.12] if dim == 3 else [0.3, 0.12]

    def slab(bottom, top):
        return [0] * (dim - 1) + [bottom], [*size[:-1], top]

    def point(x, height):
        return [x, 0.02, height] if dim == 3 else [x, height]

    beads = grain_set(diameter=SIZES, place=lattice(*slab(0.012, 0.08)), velocity=swirl(1.5, dim))
    emit = {"shape": lattice(*slab(0.095, 0.115))["shape"], "rate": 1000, "velocity": [0] * (dim - 1) + [-3]}
    rain = grain_set(material="clay", diameter=0.6 * DIAMETER, emit=emit, lifetime=0.015)
    posts = grain_set(place={"points": [point(0.001, 0.006), point(0.04, 0.006)]}, fixed=True)
    case = box_of(size, None, {"rolling_friction": 0.05}, beads=beads, rain=rain, posts=posts)
    case["materials"]["clay"] = case["materials"]["beads"] | {"density": 1500, "restitution": 0.3}
    case["domain"] |= {"periodic": list("xy"[: dim - 1]), "boundaries": {"xyz"[dim - 1] + "_max": {"type": "outflow"}}}
    motion = {"position": ["0.3*t"] + [0] * (dim - 1)}
    case["obstacles"] = {
        "ball": {"shape": {"sphere": {"center": point(0.04, 0.04), "radius": 0.012}}, "motion": motion}
    }
    return case | {"time": {"steps": steps}}


def assert_same_grains(run, expected, tolerance=0):
    for name in SETS:
        assert_same_particles(run.particles(name), expected.particles(name), tolerance)


@pytest.fixture(scope="module")
def alone(module_slurry):
    runs = {dim: module_slurry.run(busy_case(600, dim)) for dim in (2, 3)}
    for run in runs.values():
        assert run.final["beads.kinetic_energy"] < 0.8 * run.history["beads.kinetic_energy"][0]
        assert run.final["rain.count"] > 0
    return runs


@pytest.mark.parametrize(
    "dim, ranks", [(3, 2), pytest.param(3, 3, marks=pytest.mark.quick), (3, 4), (3, 8), (2, 3), (2, 8)]
)
def test_ranks_agree_grain_by_grain(slurry, alone, dim, ranks):
    run = slurry.run(busy_case(600, dim), ranks=ranks)
    assert_same_grains(run, alone[dim], ROUND_OFF)
    assert run.final == pytest.approx(alone[dim].final, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("ranks", [3, 8])
def test_a_long_run_loses_and_doubles_none(slurry, ranks):
    """They stream through the periodic faces and every cut, and the ranks at the top run empty."""
    case = busy_case(3000)
    case["particles"]["beads"]["velocity"] = [f"3 + {part}" for part in swirl(1, 3)[:2]] + [0]
    run = slurry.run(case, "domain.boundaries=null", "output.snapshots.every_steps=500", ranks=ranks)
    first, *later = run.frames("beads")
    for grains in later:
        assert np.array_equal(grains["id"], first["id"]) and np.array_equal(grains["diameter"], first["diameter"])
        assert np.all((grains["position"] >= 0) & (grains["position"] <= case["domain"]["size"]))


@pytest.mark.parametrize("ranks", [1, 2, 8])
def test_grains_collide_across_a_periodic_corner_as_in_the_open(slurry, ranks):
    """One lies exactly on the corner, and most ranks have none."""

    def collide(centre, ranks):
        target = grain_set(place={"points": [[centre] * 3]})
        point = ((centre - np.array([0.007, 0.006, 0.005])) % 0.1).tolist()
        ball = grain_set(place={"points": [point]}, velocity=[1, 0.5, 0.2], spin=[0, 100, 0])
        case = box_of([0.1] * 3, 0.01, target=target, ball=ball)
        return slurry.run(case, "gravity=null", "domain.periodic=[x, y, z]", ranks=ranks).particles("target")

    across, inside = collide(0, ranks), collide(0.05, 1)
    assert inside["velocity"].min() > 0.1
    for name in ("velocity", "spin"):
        np.testing.assert_allclose(across[name], inside[name], rtol=1e-9)


def test_grains_in_one_corner_are_shared_evenly(slurry):
    heap = grain_set(diameter=SIZES, place=lattice([0, 0, 0], [0.16, 0.16, 0.16]))
    run = slurry.run(box_of([3, 3, 3], 0.15, heap=heap), ranks=8)
    assert 1 <= run.report["imbalance"] < 1.15


@pytest.mark.parametrize(
    "ranks, contact", [pytest.param(1, "hertz", marks=pytest.mark.quick), (1, "hooke"), (3, "hertz")]
)
def test_a_restart_gives_the_same_bits(slurry, ranks, contact):
    settings = [f"particles.{name}.contact={contact}" for name in SETS]
    unbroken = slurry.run(busy_case(600), *settings, ranks=ranks)
    for steps in (217, 434, 600):
        resumed = slurry.resume(busy_case(steps), *settings, ranks=ranks)
    assert_same_grains(resumed, unbroken)
    assert resumed.final == unbroken.final


@pytest.mark.parametrize("before, after", [(1, 4), (3, 2), (2, 1)])
def test_a_restart_on_other_ranks_keeps_the_contact_history(slurry, alone, before, after):
    slurry.resume(busy_case(400), ranks=before)
    assert_same_grains(slurry.resume(busy_case(600), ranks=after), alone[3], ROUND_OFF)


def test_output_and_checkpoints_change_nothing(slurry, alone):
    settings = "output.snapshots.every_steps=37", "output.history={every_steps: 1}", "checkpoint={every_minutes: 1e-4}"
    run = slurry.run(busy_case(600), *settings)
    assert len(run.checkpoints) == 2
    assert_same_grains(run, alone[3])
