"""Inertial particles, and the momentum that they return to the fluid."""

import numpy as np
import pytest

from harness import NUMERICAL_FAILURE, assert_same_flow, assert_same_particles, largest, orders

OUTPUT = {"snapshots": {"precision": "double"}, "history": {"every_steps": 1}}
DENSITY = 900


def case_of(domain, fluid, drops, time, **sections):
    return {
        "domain": domain,
        "fluid": {"density": 1, **fluid},
        "materials": {"water": {"density": DENSITY}},
        "particles": {"drops": {"kind": "inertial", "material": "water", **drops}},
        "time": time,
        "output": OUTPUT,
        **sections,
    }


def box(dim, cells, size=1.0, periodic=True):
    return {"size": [size] * dim, "cells": [cells] * dim, **({"periodic": list("xyz"[:dim])} if periodic else {})}


def response_time(diameter, viscosity):
    return DENSITY * diameter**2 / (18 * viscosity)


def drag_factor(reynolds):
    return np.maximum(1 + 0.15 * reynolds**0.687, 0.44 * reynolds / 24)


def total_momentum(run, axis, names=("drops",)):
    return sum(run.history[f"{name}.momentum_{axis}"] for name in ("fluid", *names))


def vortex(dim, cells=12, **drops):
    """A Taylor-Green flow with a drift, so that neither phase has a momentum of zero."""
    velocity = ["0.3 + sin(x)*cos(y)", "-cos(x)*sin(y)", "0.2*sin(x)"][:dim]
    drops = {"diameter": {"uniform": [0.01, 0.02]}, "coupling": "two_way", "place": {"count": 3000}, **drops}
    fluid = {"kinematic_viscosity": 0.02, "velocity": velocity}
    return case_of(box(dim, cells, 2 * np.pi), fluid, drops, {"steps": 20})


@pytest.mark.parametrize("step_ratio", [0.01, 100])
@pytest.mark.parametrize(
    ("drag", "reynolds"),
    [("stokes", 50), ("schiller_naumann", 0.5), ("schiller_naumann", 50), ("schiller_naumann", 3000)],
)
def test_terminal_velocity(slurry, drag, reynolds, step_ratio):
    diameter, viscosity = 1e-3, 1e-5
    speed = reynolds * viscosity / diameter
    response = response_time(diameter, viscosity) / (1 if drag == "stokes" else drag_factor(reynolds))
    gravity = float(speed / response / (1 - 1 / DENSITY))
    size = float(100 * speed * response)
    drops = {"diameter": diameter, "drag": drag, "place": {"points": [[size / 2] * 2]}}
    time = {"dt": float(step_ratio * response), "steps": 2 if step_ratio > 1 else 1000}
    case = case_of(box(2, 4, size), {"kinematic_viscosity": viscosity}, drops, time, gravity=[0, -gravity])
    assert slurry.run(case).particles("drops")["velocity"][0] == pytest.approx([0, -speed, 0], abs=1e-4 * speed)


@pytest.mark.quick
def test_fast_drop_takes_substeps_across_ranks(slurry):
    """It crosses the periodic box several times in each step, and Stokes' law has an exact solution."""
    start, throw, response = np.array([0.1, 0.2, 0.3]), np.array([9.0, -7.0, 11.0]), response_time(0.001, 5e-5)
    drops = {"diameter": 0.001, "drag": "stokes", "coupling": "two_way", "velocity": throw.tolist()}
    case = case_of(box(3, 8), {"kinematic_viscosity": 5e-5}, {**drops, "place": {"points": [start.tolist()]}}, {})
    run = slurry.run(case, "time={dt: 0.5, end: 2}", ranks=3)
    expected = start + throw * response * (1 - np.exp(-2 / response))
    assert run.particles("drops")["position"][0] == pytest.approx(expected % 1, abs=1e-3)
    assert total_momentum(run, "z") == pytest.approx(run.history["drops.momentum_z"][0], rel=1e-12)


def test_chosen_step_resolves_a_fall_through_still_fluid(slurry):
    drops = {"diameter": 1e-3, "at_walls": "stick", "place": {"points": [[0.5, 0.9]]}}
    case = case_of(box(2, 20, periodic=False), {"kinematic_viscosity": 1.5e-5}, drops, {"end": 1}, gravity=[0, -9.81])
    frames = slurry.run(case, "output.snapshots.every_steps=1").frames("drops")
    heights = np.array([frame["position"][0, 1] for frame in frames])
    assert largest(np.diff(heights)) < 2 / 20
    assert heights[-1] == pytest.approx(5e-4, rel=1e-3)


@pytest.mark.parametrize("diameter", [1e-5, 3e-4, 3e-3])
def test_second_order_for_any_response_time(slurry, diameter):
    """The inviscid vortex is steady. The three response times are far below the steps, above them, and far above."""
    fluid = {"kinematic_viscosity": 1e-5, "velocity": ["sin(x)*cos(y)", "-cos(x)*sin(y)"]}
    drops = {"diameter": diameter, "place": {"count": 200}}
    case = case_of(box(2, 32, 2 * np.pi), fluid, drops, {"end": 1}, gravity=[0, -0.5])
    *places, exact = (slurry.run(case, f"time.dt={1 / n}").particles("drops")["position"] for n in (10, 20, 40, 320))
    errors = [np.abs(np.sin(place - exact)).mean() for place in places]
    assert orders(errors).min() > 1.8


def test_light_drops_are_tracers(slurry):
    case = vortex(2, 32, diameter=1e-7, coupling="one_way", place={"points": [[1, 2], [4, 0.5], [3, 5]]})
    case["particles"]["tracers"] = {
        "kind": "tracer",
        "integrator": "heun",
        "place": case["particles"]["drops"]["place"],
    }
    run = slurry.run(case)
    assert largest(run.particles("drops")["position"] - run.particles("tracers")["position"]) < 1e-7


def test_new_drops_take_the_velocity_of_the_fluid(slurry):
    emit = {"rate": 100, "shape": {"box": {"min": [0.1, 0.1], "max": [0.3, 0.3]}}}
    drops = {"diameter": 0.01, "place": {"count": 5}, "emit": emit}
    case = case_of(box(2, 8), {"kinematic_viscosity": 1e-4, "velocity": [0.7, -0.2]}, drops, {"end": 0.5})
    velocity = slurry.run(case).particles("drops")["velocity"]
    assert len(velocity) > 50
    assert largest(velocity - [0.7, -0.2, 0]) < 1e-12


@pytest.mark.quick
@pytest.mark.parametrize("dim", [2, 3])
def test_two_way_coupling_keeps_momentum(slurry, dim):
    case = vortex(dim, velocity=[-1, 0.5, 0.5][:dim])
    case["particles"]["dust"] = {**case["particles"]["drops"], "diameter": 0.002, "drag": "stokes"}
    case["domain"]["stretch"] = {"y": {"tanh": 1.2}}
    case["time"] = {"end": 0.7}
    run = slurry.run(case, ranks=2)
    assert np.ptp(run.history["drops.momentum_x"]) > 0.01 * run.history["drops.mass"][0]
    for axis in "xyz"[:dim]:
        assert np.ptp(total_momentum(run, axis, ("drops", "dust"))) < 1e-12 * (2 * np.pi) ** dim


def suspension(loading, diameter, cells=16, **drops):
    """The mass of the drops, and so their number, is set by the material's density."""
    spacing = 1 / (2 * cells)
    drops = {"diameter": diameter, "drag": "stokes", "coupling": "two_way", "place": {"spacing": spacing}, **drops}
    case = case_of(box(2, cells), {"kinematic_viscosity": 0.002}, drops, {})
    case["materials"]["water"]["density"] = loading * spacing**2 / (np.pi / 4 * diameter**2)
    return case


def test_both_phases_relax_to_their_common_velocity(slurry):
    case = suspension(2, 0.002, cells=4, velocity=[1, 0])
    response = case["materials"]["water"]["density"] * 0.002**2 / (18 * 0.002)
    history = slurry.run(case, f"time={{dt: {response / 600}, end: {response}}}").history
    expected = (2 + np.exp(-3 * history["time"] / response)) / 3
    assert history["drops.momentum_x"] / history["drops.mass"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("loading", [0.4, 3, 20])
def test_heavy_fine_dust_acts_as_a_denser_fluid(slurry, loading):
    """A vortex decays as if the viscosity were shared by the whole mass. The response time is under a step."""
    viscosity, spacing = 0.002, 1 / 96
    case = suspension(loading, 0.002, place={"spacing": spacing})
    case["materials"]["water"]["density"] = loading * spacing**2 / (np.pi / 4 * 0.002**2)
    case["fluid"]["velocity"] = ["0.1*sin(2*pi*x)*cos(2*pi*y)", "-0.1*cos(2*pi*x)*sin(2*pi*y)"]
    energy = slurry.run(case, "time.end=2").history["fluid.kinetic_energy"]
    assert energy.max() < 1.001 * energy[0]
    assert energy[-1] / energy[0] == pytest.approx(np.exp(-16 * np.pi**2 * viscosity * 2 / (1 + loading)), rel=0.1)


def test_heavy_loading_is_stable_with_any_fixed_step(slurry):
    case = vortex(2, 16, diameter=0.002, velocity=[0, 0], place={"count": 5000})
    run = slurry.run(case, "materials.water.density=5e4", "fluid.kinematic_viscosity=0.1", "time={dt: 0.2, steps: 100}")
    mass = run.final["drops.mass"] / (2 * np.pi) ** 2
    assert mass > 15
    assert run.history["fluid.kinetic_energy"].max() == run.history["fluid.kinetic_energy"][0]
    assert largest(run.last["velocity"] - [0.3 / (1 + mass), 0, 0]) < 0.05


@pytest.mark.parametrize("stretch", [None, {"y": {"tanh": 1}}])
def test_fluid_bears_the_weight_of_a_settling_cloud(slurry, stretch):
    """The pressure carries it to the floor and the lid, also in the last step, which is cut short."""
    case = suspension(1, 0.002, place={"spacing": 1 / 128})
    case["domain"] |= {"periodic": ["x"], "stretch": stretch}
    case["materials"]["water"]["density"] = density = 20
    run = slurry.run(case, "gravity=[0, -0.1]", "time={dt: 0.01, end: 0.2001}")
    weight = 0.1 * run.final["drops.mass"] * (1 - 1 / density)
    assert run.final["y_min.force_y"] + run.final["y_max.force_y"] == pytest.approx(-weight, rel=0.01)
    speed = 0.1 * (density - 1) * 0.002**2 / (18 * 0.002)
    assert run.particles("drops")["velocity"][:, 1] == pytest.approx(-speed, rel=1e-3)


def test_obstacle_takes_the_impulse_that_falls_on_it(slurry):
    case = vortex(2, 24, velocity=[2, 0], at_walls="stick", diameter=0.01)
    case["obstacles"] = {"post": {"shape": {"sphere": {"center": [3, 3], "radius": 1}}}}
    run = slurry.run(case, "time={dt: 0.05, steps: 20}")
    lost = -np.diff(total_momentum(run, "x"))
    assert run.history["post.force_x"][1:] * 0.05 == pytest.approx(lost, rel=1e-6)


def test_walls_take_the_impulse_of_every_substep(slurry):
    drops = {"diameter": 0.01, "velocity": [7, 0], "place": {"points": [[0.3, 0.5]]}}
    case = case_of(box(2, 16, periodic=False), {"kinematic_viscosity": 1e-9}, drops, {"dt": 0.2, "steps": 1})
    final = slurry.run(case, "particles.drops.drag=stokes").final
    assert final["x_max.force_x"] * 0.2 == pytest.approx(2 * 7 * final["drops.mass"], rel=1e-5)


def test_step_follows_gravity_that_starts_from_nothing(slurry):
    drops = {"diameter": 0.01, "drag": "stokes", "place": {"points": [[0.5, 0.5]]}}
    case = case_of(box(2, 4), {"kinematic_viscosity": 1e-9}, drops, {"end": 1}, gravity=[0, "0.1*sin(pi*t)"])
    assert slurry.run(case).particles("drops")["velocity"][0, 1] == pytest.approx(0.2 / np.pi, rel=0.01)


def channel():
    case = vortex(3, 12, at_walls="bounce", velocity=[1, 2, -1])
    case["domain"] |= {"periodic": ["x", "z"], "stretch": {"y": {"tanh": 1}}}
    return case | {"gravity": [0, -1, 0], "time": {"steps": 18}}


@pytest.fixture(scope="module")
def on_one_rank(module_slurry):
    return module_slurry.run(channel())


@pytest.mark.parametrize("ranks", [2, 3, 4, 8])
def test_ranks_agree(slurry, on_one_rank, ranks):
    run = slurry.run(channel(), ranks=ranks)
    assert_same_particles(run.particles("drops"), on_one_rank.particles("drops"), 1e-10)
    assert_same_flow(run.last, on_one_rank.last, 1e-10)


@pytest.mark.parametrize("ranks", [1, 3])
def test_restart_gives_the_same_bits(slurry, ranks):
    unbroken = slurry.run(channel(), ranks=ranks)
    slurry.run(channel(), "time.steps=7", output="out", ranks=ranks)
    resumed = slurry.resume(channel(), ranks=ranks)
    assert_same_particles(resumed.particles("drops"), unbroken.particles("drops"))
    assert_same_flow(resumed.last, unbroken.last, 0)
    assert resumed.final == unbroken.final


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("fluid.density=null", "fluid.density"),
        ("fluid.kinematic_viscosity=0", "needs a viscosity"),
        ("materials.water={friction: 1}", "density"),
        ("particles.drops.material=waters", "water"),
        ("particles.drops.diameter=null", "diameter"),
    ],
)
def test_bad_case_is_refused(slurry, setting, complaint):
    assert complaint in slurry.refuse(vortex(2), setting)


def test_absurd_speed_fails_and_does_not_hang(slurry):
    run = slurry.run(vortex(2, velocity=[1e12, 0]), "time.dt=0.1", status=NUMERICAL_FAILURE)
    assert "Shorten time.dt" in run.stderr
