"""Material points under `implicit_euler` and the Runge-Kutta schemes."""

from math import cos, sin

import numpy as np
import pytest

from cases import ball, behind, periodic_box
from harness import NUMERICAL_FAILURE, assert_same_particles, largest, orders
from restarts import rewound, texts
from swarms import ORDERS, swarm

STAGED = ["midpoint", "heun", "rk3", "rk4"]
CELL, DENSITY, GRAVITY = 0.025, 1000, 10
YY = 3


def material(model="neo_hookean", modulus=1e6, **keys):
    return {"model": model, "density": DENSITY, "youngs_modulus": modulus, "poisson_ratio": 0.3, "friction": 0.3} | keys


def block(integrator, low, high, time, made_of=None, size=(0.5, 0.3, 0.15), **keys):
    """One body, called `block`, under gravity along -y."""
    dim = len(low)
    body = {"shape": {"box": {"min": low, "max": high}}, "material": "stuff", **keys}
    return {
        "gravity": [0, -GRAVITY, 0][:dim],
        "domain": {"size": list(size[:dim]), "cells": [round(length / CELL) for length in size[:dim]]},
        "materials": {"stuff": made_of or material()},
        "mpm": {"integrator": integrator, "bodies": {"block": body}},
        "time": time,
        "output": {"snapshots": {"precision": "double"}, "history": {"every_steps": 1}},
    }


def tossed(integrator):
    case = block(integrator, [0.2, 0.15], [0.25, 0.2], {"end": 0.1}, material(modulus=100))
    return case | {"gravity": ["5*cos(30*t)", "-4*sin(20*t + 1)"]}


def measured_order(slurry, case, final_state):
    ends = [final_state(slurry.run(case, f"time.dt={case['time']['end'] / steps}")) for steps in (20, 40, 80)]
    return orders([largest(ends[0] - ends[1]), largest(ends[1] - ends[2])])[0]


def block_positions(run):
    return run.particles("block")["position"]


def test_midpoint_is_of_second_order_on_the_grid_on_particles_and_on_material_points(slurry):
    swirl = ["sin(x)*cos(y) + 0.5*sin(2*y)", "-cos(x)*sin(y)"]
    flow = periodic_box([16, 16], viscosity=0.05, time={"end": 0.4}, velocity=swirl, integrator="midpoint")
    dots = swarm([8, 8], [[1, 2]], {"end": 0.4}, acceleration=["-sin(x)", "cos(3*t) - vy"], integrator="midpoint")
    measured = [
        measured_order(slurry, flow, lambda run: run.last["velocity"]),
        measured_order(slurry, dots, lambda run: run.particles("dots")["position"]),
        measured_order(slurry, tossed("midpoint"), block_positions),
    ]
    print(measured)
    assert measured == pytest.approx([2, 2, 2], abs=0.05)


@pytest.mark.parametrize("integrator", ["heun", "rk3", "rk4", "implicit_euler"])
def test_order_under_a_gravity_that_varies(slurry, integrator):
    assert measured_order(slurry, tossed(integrator), block_positions) == pytest.approx(ORDERS[integrator], abs=0.15)


@pytest.mark.parametrize("integrator", STAGED)
def test_stages_swing_a_bar_at_its_period_and_add_no_energy(slurry, integrator):
    """A quarter of a wave fits into the bar. Its speed is 10, so it swings back and forth in 0.16."""
    bar = material(modulus=1e5, poisson_ratio=0)
    case = block(integrator, [0, 0.1], [0.4, 0.15], {"end": 0.32}, bar, velocity=["0.01*sin(pi*x/0.8)", 0])
    case["domain"]["boundaries"] = {"x_min": {"type": "sticky"}}
    history = slurry.run(case, "gravity=null").history
    momentum, energy = history["mpm.momentum_x"], history["mpm.kinetic_energy"] + history["mpm.elastic_energy"]
    assert largest(momentum / momentum[0] - np.cos(2 * np.pi * history["time"] / 0.16)) < 0.05
    assert 0.95 < energy[-1] / energy[0] < 1


@pytest.mark.parametrize("integrator, width", [("midpoint", 4), ("heun", 4), ("rk3", 1), ("rk4", 1)])
def test_chosen_step_holds_a_speck_that_rings(slurry, integrator, width):
    """Below third order it takes the transfer to damp it, which needs a few cells."""
    high = [0.1 + CELL * width] * 3
    case = block(integrator, [0.1] * 3, high, {"steps": 300}, material(poisson_ratio=0.45), size=[0.25] * 3)
    case["mpm"]["bodies"]["block"] |= {"per_axis": min(width, 2), "velocity": ["x - 0.11", "y - 0.11", "z - 0.11"]}
    energy = slurry.run(case, "gravity=null").history["mpm.elastic_energy"]
    assert energy.max() > 0 and energy[-50:].max() <= 1.01 * energy[:50].max()


@pytest.mark.parametrize("integrator, tolerance", [("rk3", 1e-10), ("heun", 1e-10), ("implicit_euler", 1e-3)])
@pytest.mark.parametrize("floor", ["y_min", "ramp"])
def test_reactions_are_the_momentum_that_a_landing_block_loses(slurry, integrator, tolerance, floor):
    case = block(integrator, [0.1, 0.03], [0.2, 0.1], {"end": 0.08}, velocity=[0.5, -0.7])
    if floor == "ramp":
        case["obstacles"] = {"ramp": behind([0.15, 0.02], [0.1, 1])}
    history = slurry.run(case).history
    for axis, gravity in zip("xy", [0, -GRAVITY], strict=True):
        momentum = history[f"mpm.momentum_{axis}"]
        lost = momentum[0] - momentum + history["mpm.mass"] * gravity * history["time"]
        forces = sum(history[f"{surface}.force_{axis}"] for surface in {floor, "y_min"})
        assert abs(lost[-1]) > 0.1 * abs(momentum[0])
        assert largest(np.cumsum(forces * history["dt"]) - lost) < tolerance * abs(lost[-1])


def on_slope(integrator, angle, modulus):
    case = block(integrator, [0.05, 0], [0.2, 0.05], {"end": 0.25}, material(modulus=modulus))
    return case | {"gravity": [GRAVITY * sin(angle), -GRAVITY * cos(angle)]}


def acceleration(run, name):
    history = run.history
    late = history["time"] > 0.1
    return np.polyfit(history["time"][late], history[f"{name}.momentum_x"][late], 1)[0] / run.final[f"{name}.mass"]


@pytest.mark.parametrize("integrator, modulus", [("implicit_euler", 1e8), ("midpoint", 1e6)])
def test_a_block_sticks_below_its_friction_angle_and_slides_above_it(slurry, integrator, modulus):
    assert largest(slurry.run(on_slope(integrator, 0.15, modulus)).particles("block")["displacement"]) < 1e-4
    sliding = slurry.run(on_slope(integrator, 0.5, modulus))
    assert acceleration(sliding, "block") == pytest.approx(GRAVITY * (sin(0.5) - 0.3 * cos(0.5)), rel=0.02)


def test_unlike_blocks_slide_each_by_its_own_friction_in_one_solve(slurry):
    case = on_slope("implicit_euler", 0.5, 1e8)
    case["domain"] = {"size": [0.8, 0.2], "cells": [32, 8]}
    case["materials"]["soap"] = material("corotated", 1e5, friction=0.1, density=10)
    case["mpm"]["bodies"]["soap"] = {"shape": {"box": {"min": [0.35, 0], "max": [0.5, 0.05]}}, "material": "soap"}
    run = slurry.run(case)
    for name, friction in {"block": 0.3, "soap": 0.1}.items():
        assert acceleration(run, name) == pytest.approx(GRAVITY * (sin(0.5) - friction * cos(0.5)), rel=0.02)


@pytest.mark.quick
def test_a_steel_column_in_3d_settles_in_steps_that_ignore_its_waves(slurry):
    case = block(
        "implicit_euler", [0.05, 0, 0.05], [0.1, 0.4, 0.1], {"steps": 4}, material(modulus=2e11), [0.15, 0.5, 0.15]
    )
    case["domain"]["boundaries"] = {"y_min": {"type": "slip"}}
    run = slurry.run(case)
    column, foot = run.particles("block"), DENSITY * GRAVITY * 0.4
    assert run.final["dt"] > 1e4 * CELL / np.sqrt(2e11 / DENSITY)
    assert largest(column["stress"][:, YY] - foot * (column["position"][:, 1] / 0.4 - 1)) < 0.03 * foot
    assert run.final["y_min.force_y"] == pytest.approx(-foot * 0.05**2, rel=1e-4)
    assert 0 < run.history["mpm.newton_iterations"][1] < run.history["mpm.pcg_iterations"][1]


def test_chosen_implicit_steps_follow_a_gravity_that_starts_from_nothing(slurry):
    case = block("implicit_euler", [0.2, 0.2], [0.25, 0.25], {"end": 0.2}) | {"gravity": [0, "-10*sin(5*pi*t)^2"]}
    run = slurry.run(case)
    assert run.final["step"] > 8
    assert run.particles("block")["velocity"][:, 1] == pytest.approx(-1, abs=GRAVITY * run.history["dt"].max() / 2)


YIELDING = {
    "von_mises": material("von_mises", yield_stress=400, hardening=2000),
    "drucker_prager": material("drucker_prager", friction_angle=25),
    "snow": material("snow", 2e5, critical_compression=0.001),
    "liquid": {"model": "liquid", "density": DENSITY, "bulk_modulus": 1e6, "kinematic_viscosity": 0.01},
}


def slump(slurry, model, integrator, **time):
    return slurry.run(block(integrator, [0, 0], [0.1, 0.15], time, YIELDING[model]))


@pytest.mark.parametrize("model", YIELDING)
def test_materials_that_yield_slump_alike_under_each_family(slurry, model):
    """The step is the same, since each transfer damps a little."""
    expected, *others = (
        slump(slurry, model, integrator, end=0.09, dt=3e-4).particles("block")["displacement"]
        for integrator in ("symplectic_euler", "implicit_euler", "rk3")
    )
    for displacement in others:
        assert np.linalg.norm(displacement - expected) < 0.03 * np.linalg.norm(expected)


@pytest.mark.parametrize("model", YIELDING)
def test_newton_needs_few_iterations_in_long_steps_of_materials_that_yield(slurry, model):
    history = slump(slurry, model, "implicit_euler", end=0.2).history
    energy = sum(history[f"mpm.{kind}_energy"] for kind in ("kinetic", "elastic", "potential"))
    assert history["step"][-1] < 40 and history["mpm.rejected_steps"][-1] == 0
    assert history["mpm.newton_iterations"].mean() < 7
    assert energy.max() == energy[0] > energy[-1]


def test_a_step_that_would_turn_particles_inside_out_is_halved(slurry):
    squeeze = {"velocity": ["-30*(x - 0.25)", 0], "made_of": material(modulus=1e4)}
    run = slurry.run(block("implicit_euler", [0.2, 0.1], [0.3, 0.2], {"steps": 1, "dt": 0.05}, **squeeze))
    assert run.final["mpm.rejected_steps"] > 0 and run.particles("block")["volume"].min() > 0
    assert run.final["mpm.momentum_y"] / run.final["mpm.mass"] == pytest.approx(-GRAVITY * 0.05, rel=1e-3)


def crash(integrator, dim, transfer="apic"):
    """A spinning block yields on the floor and on a post, astride a periodic face, and moves by more than a cell."""
    steps, dt = (6, 0.004) if integrator == "implicit_euler" else (30, 0.0008)
    low, high, spin = [0.38, 0, 0.03][:dim], [0.5, 0.1, 0.08][:dim], 3 if dim == 2 else [1, 2, 3]
    metal = material("von_mises", 1e5, yield_stress=3000, hardening=2e4)
    case = block(integrator, low, high, {"steps": steps, "dt": dt}, metal, velocity=[1.5, -0.3, 0.1][:dim], spin=spin)
    case["domain"]["periodic"] = ["x"]
    case["obstacles"] = {"post": ball([0.46, 0.125, 0.05][:dim], 0.03)}
    case["mpm"]["transfer"] = transfer
    return case


@pytest.mark.parametrize("integrator, tolerance", [("implicit_euler", 1e-4), ("midpoint", 1e-9)])
@pytest.mark.parametrize("dim, rank_counts", [(2, [2, 3]), (3, [4])])
def test_other_rank_counts_agree(slurry, integrator, tolerance, dim, rank_counts):
    expected = slurry.run(crash(integrator, dim)).particles("block")
    assert expected["plastic_strain"].max() > 0
    for ranks in rank_counts:
        assert_same_particles(slurry.run(crash(integrator, dim), ranks=ranks).particles("block"), expected, tolerance)


@pytest.mark.quick
@pytest.mark.parametrize("integrator, transfer, ranks", [("implicit_euler", "flip", 2), ("rk4", "apic", 1)])
def test_restarts_give_the_same_bits(slurry, tmp_path, integrator, transfer, ranks):
    case = crash(integrator, 2, transfer) | {"checkpoint": {"every_minutes": 1e-9, "keep": 1000}}
    unbroken = slurry.run(case, ranks=ranks)
    halfway = rewound(unbroken, case["time"]["steps"] // 2, tmp_path / "again")
    resumed = slurry.resume(case, output=halfway.folder, ranks=ranks)
    assert texts(resumed) == texts(unbroken)
    assert_same_particles(resumed.particles("block"), unbroken.particles("block"))


def test_stages_that_would_leave_the_grid_behind_end_the_run(slurry):
    case = block("midpoint", [0.1, 0.1], [0.15, 0.15], {"steps": 1, "dt": 0.01}, material(modulus=10), velocity=[9, 0])
    message = slurry.run(case, status=NUMERICAL_FAILURE).stderr
    assert "of block at (" in message and "moves too far in one step of midpoint" in message


@pytest.mark.parametrize(
    "setting, cause",
    [("gravity=[0, sqrt(0.015 - t)]", "gravity"), ("mpm.bodies.block.velocity=[-1e9*(x - 0.225), 0]", "of block at (")],
)
def test_an_implicit_step_that_no_halving_saves_names_its_cause(slurry, setting, cause):
    assert cause in slurry.run(tossed("implicit_euler"), "time.dt=0.01", setting, status=NUMERICAL_FAILURE).stderr


def test_a_piston_presses_a_block_as_its_modulus_says_in_long_steps(slurry):
    case = block("implicit_euler", [0.2, 0], [0.3, 0.25], {"end": 1, "dt": 0.1}, material(modulus=1e8, friction=0))
    case["obstacles"] = {"piston": behind([0, 0.25], [0, -1], motion={"position": [0, "-0.0005*t"]})}
    run = slurry.run(case, "gravity=null")
    assert run.final["piston.force_y"] == pytest.approx(1e8 / (1 - 0.3**2) * 0.002 * 0.1, rel=0.03)
    assert run.final["y_min.force_y"] == pytest.approx(-run.final["piston.force_y"], rel=1e-3)


@pytest.mark.parametrize("integrator", ["implicit_euler", "heun"])
def test_the_run_goes_on_once_every_particle_has_left(slurry, integrator):
    case = block(integrator, [0.2, 0], [0.25, 0.05], {"end": 0.3}, material(modulus=1e3))
    case["domain"]["boundaries"] = {"y_min": {"type": "outflow"}}
    assert slurry.run(case).final["mpm.count"] == 0


def test_schemes_that_do_not_suit_are_refused(slurry):
    for integrator in ("explicit_euler", "leapfrog", "adaptive"):
        assert "midpoint, heun, rk3, rk4, symplectic_euler, implicit_euler" in slurry.refuse(tossed(integrator))
    message = slurry.refuse(tossed("rk3") | {"materials": {"stuff": {"model": "liquid", "density": DENSITY}}})
    assert "mpm.integrator" in message and "bulk_modulus" in message
