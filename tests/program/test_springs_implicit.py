"""Implicit Euler for springs: its exact steps, stiff sheets on surfaces, and the same answers on any ranks."""

import numpy as np
import pytest

from harness import assert_same_particles, largest
from restarts import texts

GRAVITY, DENSITY, THICKNESS = 10, 400, 5e-4
FLAT = [[0.4, 0, 0], [0, 0.4, 0]]
WEIGHT = DENSITY * THICKNESS * 0.4**2 * GRAVITY
BALL = {"ball": {"shape": {"sphere": {"center": [0, 0.01, 0.3], "radius": 0.12}}}}


def sheet(steps, height=0.5, nodes=13, gravity=(0, 0, -GRAVITY), dt=0.005, **keys):
    """With h^2 k / m near 560, a step is about 50 times the longest explicit one."""
    cloth = {
        "kind": "springs",
        "material": "cotton",
        "integrator": "implicit_euler",
        "sheet": {"corner": [-0.2, -0.2, height], "edges": FLAT, "nodes": [nodes, nodes], "thickness": THICKNESS},
        "stiffness": {"stretch": 5000, "shear": 500, "bend": 1},
        "damping": 0.01,
    }
    return {
        "gravity": list(gravity),
        "domain": {"origin": [-1, -1, 0], "size": [2, 2, 1]},
        "materials": {"cotton": {"density": DENSITY, "friction": 0.4}},
        "particles": {"cloth": cloth | keys},
        "time": {"steps": steps, "dt": dt},
        "output": {"history": {"every": dt}, "snapshots": {"every": 30 * dt, "precision": "double"}},
    }


def draped(steps, **keys):
    return sheet(steps, height=0.43, **keys) | {"obstacles": BALL}


def rope(steps, points, nodes, **keys):
    case = sheet(steps, rope={"points": points, "nodes": nodes, "thickness": 0.005}, **keys)
    del case["particles"]["cloth"]["sheet"]
    return case


def at(*point):
    return {"sphere": {"center": list(point), "radius": 0.001}}


def load(run, surface):
    return np.column_stack([run.history[f"{surface}.force_{axis}"] for axis in "xyz"])


def total_energy(run):
    return sum(run.history[f"springs.{kind}_energy"] for kind in ("kinetic", "potential", "elastic"))


@pytest.fixture(params=["double", "single"])
def either(request):
    return request.getfixturevalue({"double": "slurry", "single": "slurry_single"}[request.param])


@pytest.mark.parametrize("stiffness", [1, 1e4])
def test_a_weight_on_a_spring_takes_the_exact_steps_of_the_scheme(slurry, stiffness):
    case = rope(12, [[0, 0, 0.9], [0, 0, 0.6]], 2, dt=0.01, stiffness=stiffness, damping=0.02, pinned=at(0, 0, 0.9))
    weight = slurry.run(case).particles("cloth")
    mass, drop, speed = weight["mass"][1], 0, 0
    for _ in range(12):
        speed = (mass * speed + 0.01 * (mass * GRAVITY - stiffness * drop)) / (mass + 0.01 * 0.02 + 1e-4 * stiffness)
        drop += 0.01 * speed
    assert 0.6 - weight["position"][1, 2] == pytest.approx(drop, rel=1e-8)


def test_damping_leaves_a_falling_sheet_alone(either):
    run = either.run(sheet(40, damping=10, velocity=[1, 0, 0]))
    assert largest(run.particles("cloth")["velocity"] - [1, 0, -GRAVITY * 0.2]) < 1e-3


def test_damping_takes_no_more_from_a_spinning_sheet_than_the_scheme_does(slurry):
    spinning = sheet(100, gravity=(0, 0, 0), velocity=["-2 * y", "2 * x", 0])
    energies = [slurry.run(spinning, f"particles.cloth.damping={damping}").history for damping in (0, 10)]
    # Each step of an angle a keeps 1 / (1 + a^2) of the angular momentum.
    kept = [history["springs.kinetic_energy"][-1] / history["springs.kinetic_energy"][0] for history in energies]
    assert kept == pytest.approx([(1 + (2 * 0.005) ** 2) ** -200] * 2, abs=5e-4)


@pytest.mark.parametrize("dt", [0.02, 1, 1.3, 3])
def test_a_sheet_comes_to_hang_from_its_pins_at_any_step(either, dt):
    pins = {"union": [at(-0.2, -0.2, 0.9), at(0.2, -0.2, 0.9)]}
    run = either.run(sheet(round(40 / dt**0.75), 0.9, 7, dt=dt, pinned=pins, self_collision=False))
    assert np.diff(total_energy(run)).max() < 1e-5 * WEIGHT * 0.4
    assert run.final["springs.pin_force_z"] == pytest.approx(-WEIGHT * (1 - 2 / 144), rel=0.01)
    assert run.particles("cloth")["position"][:, 2].min() == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize("slope", [0.38, 0.42, 0.8])
def test_a_stiff_sheet_sticks_and_slides_as_coulomb_says(either, slope):
    heading = np.array([0.6, 0.8])
    run = either.run(sheet(60, THICKNESS / 2, gravity=[*(slope * GRAVITY * heading).tolist(), -GRAVITY]))
    speed = max(slope - 0.4, 0) * GRAVITY * 0.3
    assert largest(run.particles("cloth")["velocity"][:, :2] - speed * heading) < 0.01 * speed + 1e-4
    assert load(run, "z_min")[-1] / WEIGHT == pytest.approx([*min(slope, 0.4) * heading, -1], abs=0.005)


@pytest.mark.parametrize("ranks", [1, pytest.param(3, marks=pytest.mark.quick)])
def test_a_ball_takes_up_the_momentum_of_a_stiff_sheet_without_stretching_it(slurry, ranks):
    run = slurry.run(draped(60), ranks=ranks)
    cloth = run.particles("cloth")
    given = (np.array([0, 0, -WEIGHT]) - load(run, "ball")[1:]).sum(axis=0) * 0.005
    assert largest(cloth["mass"] @ cloth["velocity"] - given) < 1e-9 * WEIGHT * 0.3
    assert np.linalg.norm(cloth["position"] - [0, 0.01, 0.3], axis=1).min() == pytest.approx(0.12, abs=THICKNESS)
    assert run.history["springs.max_strain"].max() < 0.01
    assert run.history["springs.newton_iterations"][-1] > 0 and run.history["springs.pcg_iterations"][-1] > 0


@pytest.mark.parametrize("setting", ["materials.cotton.friction=100", "particles.cloth.stiffness.stretch=5e6"])
def test_great_friction_or_stiffness_does_not_cut_the_steps_on_a_ball(either, setting):
    run = either.run(draped(60), setting)
    assert run.final["springs.rejected_steps"] <= 3
    assert np.linalg.norm(run.particles("cloth")["position"] - [0, 0.01, 0.3], axis=1).min() > 0.12


def test_a_stiff_rope_comes_to_rest_in_a_heap_that_the_floor_carries(slurry):
    run = slurry.run(rope(200, [[0, 0, 0.02], [0.01, 0.005, 0.25], [0, 0.02, 0.5]], 50, stiffness=1e4))
    energy = run.history["springs.potential_energy"][0]
    assert total_energy(run).max() == pytest.approx(energy)
    assert run.final["springs.kinetic_energy"] < 1e-3 * energy
    assert load(run, "z_min")[-20:, 2].mean() == pytest.approx(-run.final["cloth.mass"] * GRAVITY, rel=0.02)


def test_rank_counts_agree_within_the_tolerance(slurry):
    case = draped(30, tolerance=1e-4)
    alone = slurry.run(case).particles("cloth")
    for ranks in 2, 5:
        assert largest(slurry.run(case, ranks=ranks).particles("cloth")["position"] - alone["position"]) < 1e-5


def test_a_restart_gives_the_same_bits(slurry):
    unbroken = slurry.run(draped(50), ranks=2)
    slurry.run(draped(30), output="out", ranks=2)
    run = slurry.resume(draped(50), ranks=2)
    assert texts(run) == texts(unbroken)
    assert_same_particles(run.particles("cloth"), unbroken.particles("cloth"))


@pytest.mark.parametrize("stiffness, self_collision", [(1e4, True), (1e6, True), (1e6, False)])
def test_a_stiff_rope_gains_no_energy_as_it_buckles(slurry, stiffness, self_collision):
    points = [[0, 0, 0.02], [0.01, 0.005, 0.25], [0, 0.02, 0.5]]
    energy = total_energy(slurry.run(rope(80, points, 50, stiffness=stiffness, self_collision=self_collision)))
    assert np.diff(energy).max() < 0.005 * energy[0]
