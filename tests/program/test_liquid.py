"""The incompressible liquid: exact solutions, balances, and the same answer however a run is cut up."""

import json

import numpy as np
import pytest

from harness import NUMERICAL_FAILURE, assert_same_particles, largest

G, DENSITY = 9.81, 1000
WATER = {"model": "liquid", "density": DENSITY}
BALL = {"sphere": {"center": [0.5, 0.22], "radius": 0.13}}


def box(low, high):
    return {"box": {"min": low, "max": high}}


def tank(shape, end, cells=(24, 24), size=(1, 1), body=(), boundaries=(), periodic=(), viscosity=0, **sections):
    """The body `pool`, under gravity along the last axis."""
    domain = {"size": list(size), "cells": list(cells), "boundaries": dict(boundaries), "periodic": list(periodic)}
    return {
        "gravity": [0] * (len(size) - 1) + [-G],
        "domain": {key: value for key, value in domain.items() if value},
        "materials": {"water": WATER | {"kinematic_viscosity": viscosity}},
        "mpm": {"bodies": {"pool": {"shape": shape, "material": "water", **dict(body)}}},
        "time": {"end": end},
        "output": {"snapshots": {"every": end, "precision": "double"}, "history": {"every_steps": 1}},
    } | sections


def splash(dim, **sections):
    """A column falls on a moving ball, across a periodic face and against a sticky wall."""
    along = [0.5] * (dim - 2)
    ball = {"shape": {"sphere": {"center": [0.55, *along, 0.2], "radius": 0.16}}}
    ball["motion"] = {"position": ["-0.3*t", *[0] * (dim - 1)]}
    return tank(
        box([0] * dim, [0.45, *along, 0.7]),
        0.3,
        cells=[24 if dim == 2 else 12] * dim,
        size=[1] * dim,
        boundaries={"x_min": {"type": "sticky"}},
        periodic=["y"] * (dim - 2),
        viscosity=1e-3,
        obstacles={"ball": ball},
        **sections,
    )


def impulse(history, surfaces, axis):
    return sum((history[f"{surface}.force_{axis}"] * history["dt"])[1:].sum() for surface in surfaces)


def test_walls_take_the_momentum_of_a_thin_slab_that_strikes_them(slurry):
    slab = tank(box([0.2, 0.2], [0.8, 0.45]), 0.6, (20, 20), body={"velocity": [0.5, -1]})
    history = slurry.run(slab).history
    lost = history["pool.momentum_y"][0] - history["pool.momentum_y"][-1] - DENSITY * 0.6 * 0.25 * G * 0.6
    assert impulse(history, ["y_min", "y_max"], "y") == pytest.approx(lost, rel=0.01)


@pytest.mark.quick
@pytest.mark.parametrize("dim", [2, 3])
def test_a_tank_at_rest_loads_its_walls_with_the_hydrostatic_pressure(slurry, dim):
    depth, up = 0.55, "xyz"[dim - 1]
    run = slurry.run(tank(box([0] * dim, [1] * (dim - 1) + [depth]), 0.5, [10] * dim, [1] * dim))
    for pool in run.frames("pool"):
        assert pool["pressure"] == pytest.approx(DENSITY * G * (depth - pool["position"][:, dim - 1]), abs=1)
        assert largest(pool["velocity"]) < 1e-6
    assert run.final[f"{up}_min.force_{up}"] == pytest.approx(-DENSITY * G * depth, rel=1e-4)
    assert run.final["x_max.force_x"] == pytest.approx(DENSITY * G * depth**2 / 2, rel=0.02)
    assert run.final["pressure.iterations"] < run.history["pressure.iterations"][0]


def test_oil_rests_on_water(slurry):
    case = tank(box([0, 0], [1, 0.25]), 2)
    case["materials"]["oil"] = WATER | {"density": 600, "kinematic_viscosity": 1e-4}
    case["mpm"]["bodies"]["slick"] = {"shape": box([0, 0.25], [1, 0.5]), "material": "oil"}
    run = slurry.run(case)
    assert largest(run.particles("slick")["velocity"]) < 1e-5
    assert run.final["y_min.force_y"] == pytest.approx(-G * 0.25 * (DENSITY + 600), rel=1e-3)


def test_a_sunken_ball_feels_archimedes_force(slurry):
    run = slurry.run(tank(box([0, 0], [1, 0.5]), 1, (40, 40), obstacles={"ball": {"shape": BALL}}))
    assert run.final["ball.force_y"] == pytest.approx(DENSITY * G * np.pi * 0.13**2, rel=0.02)
    assert largest(run.particles("pool")["velocity"]) < 0.01 * np.sqrt(G * 0.5)


def test_water_rests_against_a_beach(slurry):
    beach = {"shape": {"halfspace": {"point": [0.3, 0], "normal": [-0.8, 1]}}}
    case = tank(box([0, 0], [1, 0.4]), 4, (60, 36), (1, 0.6), obstacles={"beach": beach})
    assert max(
        largest(pool["velocity"]) for pool in slurry.run(case, "output.snapshots.every=0.2").frames("pool")
    ) < 0.01 * np.sqrt(G * 0.4)


@pytest.mark.parametrize("thickness", [0.25, 0.02])
def test_it_falls_freely_from_a_ceiling(slurry, thickness):
    run = slurry.run(tank(box([0, 1 - thickness], [1, 1]), 0.25))
    assert run.particles("pool")["velocity"][:, 1] == pytest.approx(-G * 0.25, rel=1e-6)


def test_it_falls_freely_from_an_obstacle(slurry):
    run = slurry.run(tank(box([0.3, 0.6], [0.7, 0.8]), 0.2, obstacles={"lid": {"shape": box([0.1, 0.8], [0.9, 0.95])}}))
    assert run.particles("pool")["velocity"][:, 1] == pytest.approx(-G * 0.2, rel=0.01)


def test_a_drop_in_a_vast_domain_takes_its_box_along(slurry):
    drop = {"sphere": {"center": [10, 10, 10], "radius": 0.03}}
    run = slurry.run(tank(drop, 0.2, [2048] * 3, [20.48] * 3, body={"velocity": [1, 0, 0]}))
    assert largest(run.particles("pool")["velocity"] - [1, 0, -G * 0.2]) < 1e-6
    assert run.report["peak_memory_bytes"] < 300e6


@pytest.mark.parametrize("floor", ["wall", "obstacle"])
def test_a_film_runs_down_a_sticky_slope_with_a_parabolic_profile(slurry, floor):
    depth, viscosity, pull, bed = 0.5, 0.1, 1, 0.25 * (floor == "obstacle")
    case = tank(box([0, bed], [0.25, bed + depth]), 6, (6, 24), (0.25, 1), periodic=["x"], viscosity=viscosity)
    case["gravity"][0] = pull
    if floor == "wall":
        case["domain"]["boundaries"] = {"y_min": {"type": "sticky"}}
    else:
        case["obstacles"] = {"bed": {"shape": {"halfspace": {"point": [0, bed], "normal": [0, 1]}}, "type": "sticky"}}
    run = slurry.run(case)
    pool = run.particles("pool")
    height = pool["position"][:, 1] - bed
    exact = pull * height * (depth - height / 2) / viscosity
    assert largest(pool["velocity"][:, 0] - exact) < (0.02 if floor == "wall" else 0.08) * exact.max()
    taken = impulse(run.history, ["y_min" if floor == "wall" else "bed"], "x")
    assert taken + run.final["pool.momentum_x"] == pytest.approx(run.final["pool.mass"] * pull * 6, rel=0.02)


def test_coulomb_friction_slows_a_layer_by_its_weight(slurry):
    case = tank(box([0, 0], [1, 0.25]), 0.1, periodic=["x"], body={"velocity": [2, 0]})
    case["domain"]["boundaries"] = {"y_min": {"friction": 0.1}}
    history = slurry.run(case).history
    lost = history["pool.momentum_x"][0] - history["pool.momentum_x"][-1]
    assert lost == pytest.approx(0.1 * history["pool.mass"][0] * G * 0.1, rel=0.1)
    assert impulse(history, ["y_min"], "x") == pytest.approx(lost, rel=1e-3)


def test_viscosity_leaves_a_spinning_drop_alone(slurry):
    case = tank(
        {"sphere": {"center": [0.5, 0.5], "radius": 0.3}}, 0.5, body={"spin": 2}, viscosity=0.05, gravity=[0, 0]
    )
    energy = slurry.run(case).history["pool.kinetic_energy"]
    assert energy[-1] == pytest.approx(energy[0], rel=0.02)


@pytest.mark.parametrize("transfer", ["apic", "pic", "flip"])
def test_a_collapse_gains_no_energy_and_keeps_its_volume(slurry, transfer):
    run = slurry.run(tank(box([0, 0], [0.375, 0.75]), 20, (32, 32)), f"mpm.transfer={transfer}")
    energy = run.history["pool.kinetic_energy"] + run.history["pool.potential_energy"]
    assert energy.max() <= energy[0] * 1.001
    assert 2 * np.median(run.particles("pool")["position"][:, 1]) == pytest.approx(0.375 * 0.75, rel=0.02)


def test_a_piston_raises_the_level_and_nothing_enters_it(slurry):
    piston = {"shape": box([-1, -1], [0.1, 2]), "motion": {"position": ["0.2*(1 - cos(pi*t/4))", 0]}}
    pool = slurry.run(tank(box([0, 0], [1, 0.25]), 4, (40, 40), obstacles={"piston": piston})).particles("pool")
    assert pool["position"][:, 0].min() >= 0.5
    assert 2 * pool["position"][:, 1].mean() == pytest.approx(0.25 * 0.9 / 0.5, rel=0.02)


@pytest.mark.quick
def test_the_loads_account_for_the_momentum_of_a_splash(slurry):
    run = slurry.run(splash(2), "time.end=0.8")
    history, position = run.history, run.particles("pool")["position"]
    assert np.hypot(position[:, 0] - (0.55 - 0.3 * 0.8), position[:, 1] - 0.2).min() >= 0.16
    weight = history["pool.mass"][0] * G * 0.8
    for axis, gained in [("x", 0), ("y", -weight)]:
        taken = impulse(history, ["x_min", "x_max", "y_min", "y_max", "ball"], axis)
        assert history[f"pool.momentum_{axis}"][-1] == pytest.approx(gained - taken, abs=0.03 * weight)


def test_it_drains_through_an_open_floor_and_is_counted(slurry):
    history = slurry.run(tank(box([0.25, 0], [0.75, 0.5]), 1, boundaries={"y_min": {"type": "outflow"}})).history
    assert history["pool.count"][-1] == 0
    assert history["pool.left_by_y_min"][-1] == history["pool.count"][0]


def test_a_vortex_in_a_full_box_decays_by_its_viscosity(slurry):
    vortex = {"velocity": ["0.2*sin(pi*x)*cos(pi*y)", "-0.2*cos(pi*x)*sin(pi*y)"]}
    energy = slurry.run(tank(box([0, 0], [1, 1]), 1, body=vortex, viscosity=0.02)).history["pool.kinetic_energy"]
    assert energy[-1] / energy[0] == pytest.approx(np.exp(-4 * np.pi**2 * 0.02), rel=0.02)


@pytest.fixture(scope="module")
def splashes(module_slurry):
    return {dim: module_slurry.run(splash(dim, pressure={"tolerance": 1e-11})).particles("pool") for dim in (2, 3)}


@pytest.mark.parametrize(("dim", "ranks"), [(2, 2), (2, 3), pytest.param(3, 4, marks=pytest.mark.quick), (3, 8)])
def test_any_number_of_ranks_gives_the_same_splash(slurry, splashes, dim, ranks):
    run = slurry.run(splash(dim, pressure={"tolerance": 1e-11}), ranks=ranks)
    assert_same_particles(run.particles("pool"), splashes[dim], 1e-7)


@pytest.mark.parametrize("solver", ["pcg_ic", "cg", "sor"])
def test_any_iterative_solver_gives_the_same_splash(slurry, splashes, solver):
    run = slurry.run(splash(2, pressure={"tolerance": 1e-11, "solver": solver}))
    assert_same_particles(run.particles("pool"), splashes[2], 1e-6)


@pytest.mark.parametrize(("dim", "ranks"), [(2, 1), (3, 2)])
def test_a_restart_gives_the_same_bits(slurry, dim, ranks):
    unbroken = slurry.run(splash(dim), "time.end=0.6", "output.history.every_steps=7", ranks=ranks)
    slurry.run(splash(dim), "time.end=0.6", "time.steps=13", output="out", ranks=ranks)
    resumed = slurry.resume(splash(dim), "time.end=0.6", ranks=ranks)
    assert_same_particles(resumed.particles("pool"), unbroken.particles("pool"))
    assert resumed.final == unbroken.final


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("pressure.solver=fft", "only a plain box"),
        ("mpm.integrator=midpoint", "mpm.integrator"),
        ("domain.boundaries.x_min={type: inflow, velocity: [1, 0]}", "x_min"),
        ("obstacles.foil.shape={box: {min: [0.7, 0], max: [0.705, 0.5]}}", "too thin"),
    ],
)
def test_what_it_cannot_serve_is_refused(slurry, setting, message):
    assert message in slurry.refuse(tank(box([0, 0], [0.5, 0.5]), 1), setting)


def test_liquids_with_different_frictions_are_refused(slurry):
    case = tank(box([0, 0], [0.5, 0.5]), 1)
    case["materials"]["tar"] = WATER | {"friction": 0.5}
    case["mpm"]["bodies"]["lump"] = {"shape": box([0.5, 0], [1, 0.5]), "material": "tar"}
    assert "materials.tar.friction" in slurry.refuse(case)


def test_a_runaway_particle_is_named(slurry):
    case = tank(box([0.5, 0.5], [0.52, 0.52]), 1, periodic=["x", "y"], gravity=[0, "t > 0.15 ? 1e160 : 0"])
    message = slurry.run(case, "time.dt=0.1", status=NUMERICAL_FAILURE).stderr
    assert "particle 0 of pool at (" in message
    assert "not finite" in message


def test_the_end_of_a_run_leaves_no_sliver_of_a_step(slurry):
    case = {
        "gravity": [0, -9.81],
        "domain": {"size": [1, 1], "cells": [16, 16]},
        "materials": {"water": {"model": "liquid", "density": 1000}},
        "mpm": {"bodies": {"column": {"shape": {"box": {"min": [0, 0], "max": [0.25, 0.5]}}, "material": "water"}}},
        "time": {"end": 0.6},
        "output": {"history": {"every_steps": 1}},
    }
    end = slurry.run(case).history["time"][-10] + 1e-5
    steps = slurry.run(case, f"time.end={end}").history["dt"]
    assert steps[-1] > 0.6 * steps[-8:].max()


@pytest.mark.parametrize(("height", "cells_per_step"), [(0, 0.9), (0.25, 1.8)])
def test_a_drop_may_cross_two_cells_in_a_step_only_if_most_of_the_liquid_is_slow(slurry, height, cells_per_step):
    drop = box([0.4, 0.75], [0.5, 0.85])
    case = tank(drop, 0.5, (32, 32), periodic=["x"], body={"velocity": [3, 0]}, gravity=[0, 0])
    if height:
        case["mpm"]["bodies"]["lake"] = {"shape": box([0, 0], [1, height]), "material": "water"}
    crossed = slurry.run(case).history["dt"].max() * 3 * 32
    assert 0.95 * cells_per_step < crossed <= cells_per_step  # steps are rounded down


def test_a_fast_drop_does_not_pass_through_a_thin_plate(slurry):
    case = tank(box([0, 0], [1, 0.25]), 0.2, (32, 32), gravity=[0, 0])
    case["obstacles"] = {"plate": {"shape": box([0.7, 0.4], [0.74, 2])}}
    case["mpm"]["bodies"]["drop"] = {"shape": box([0.1, 0.75], [0.15, 0.8]), "material": "water", "velocity": [5, 0]}
    assert 0.6 < slurry.run(case).particles("drop")["position"][:, 0].max() <= 0.7


def test_solves_that_stop_early_leave_a_collapse_as_it_is(slurry):
    case = tank(box([0, 0], [0.375, 0.75]), 0.3, (32, 32))
    usual, strict = slurry.run(case), slurry.run(case, "pressure.tolerance=1e-10")
    assert usual.history["pressure.iterations"].sum() < 0.7 * strict.history["pressure.iterations"].sum()
    assert largest(usual.particles("pool")["position"] - strict.particles("pool")["position"]) < 0.1 / 32


def test_the_memory_that_check_expects_covers_a_splash_but_not_a_vast_domain(slurry):
    def expected(size):
        case = tank(box([0, 0, 0], [0.5, 1, 0.5]), 1, [64 * size] * 3, [size] * 3)
        return json.loads(slurry.check(case, extra=["--json"]).stdout)["memory_bytes_per_rank"]

    assert expected(1) > 50e6 + 200 * 64**3 * 2 + 450 * 64**3
    assert expected(32) < 1.5 * expected(1)
