"""Grains in a fluid: drag in beds and alone, and the momentum that goes back."""

import numpy as np
import pytest

from harness import assert_same_flow, assert_same_particles, largest

DIAMETER, DENSITY, WATER = 1e-3, 2500, 1000
BEADS = {"density": DENSITY, "youngs_modulus": 1e5, "poisson_ratio": 0.3, "friction": 0.3, "restitution": 0.6}


def case_of(diameters, cells, grains, time, viscosity=1e-6, **domain):
    grains = {"kind": "grain", "material": "beads", "diameter": DIAMETER, "coupling": "two_way", **grains}
    return {
        "domain": {"size": [length * DIAMETER for length in diameters], "cells": cells, **domain},
        "fluid": {"density": WATER, "kinematic_viscosity": viscosity},
        "materials": {"beads": BEADS},
        "particles": {"grains": grains},
        "time": time,
        "output": {"snapshots": {"precision": "double"}, "history": {"every_steps": 1}},
    }


def lone_drag(speed, viscosity):
    """On a sphere, over its volume."""
    return 0.75 * WATER / DIAMETER * (0.63 + 4.8 / np.sqrt(speed * DIAMETER / viscosity)) ** 2 * speed**2


def ergun(speed, void, viscosity):
    viscous = 150 * viscosity * (1 - void) / DIAMETER
    return WATER * (1 - void) / (void**3 * DIAMETER) * (viscous + 1.75 * speed) * speed


def body_centred(counts, void):
    """The side of the unit cell, and the centres."""
    side = DIAMETER * (np.pi / 3 / (1 - void)) ** (1 / 3)
    corners = np.indices(counts).reshape(3, -1).T
    return side, side * np.concatenate([corners + 0.25, corners + 0.75])


def fixed_bed(speed, cells):
    """A bed of void fraction 0.4 fills the middle half of a column."""
    side, points = body_centred((5, 5, 20), 0.4)
    place = {"points": (points + [0, 0, 10 * side]).tolist()}
    ends = {"z_min": {"type": "inflow", "velocity": [0, 0, speed]}, "z_max": {"type": "outflow"}}
    size = [count * side / DIAMETER for count in (5, 5, 40)]
    return case_of(size, cells, {"fixed": True, "place": place}, {"steps": 30}, periodic=["x", "y"], boundaries=ends)


def pressure_drop(run):
    layers = run.last["pressure"].mean(axis=(1, 2))
    return layers[0] - layers[-1]


@pytest.mark.parametrize(
    ("reynolds", "cells"),
    [(0.1, [3, 3, 24]), (3, [2, 2, 16]), (30, [6, 6, 48]), (300, [4, 4, 31]), (2000, [3, 3, 24]), (10, [11, 11, 90])],
)
def test_fixed_bed_follows_ergun(slurry, reynolds, cells):
    speed = reynolds * 1e-6 / DIAMETER
    case = fixed_bed(speed, cells)
    run = slurry.run(case)
    width, _, height = case["domain"]["size"]
    assert pressure_drop(run) / (height / 2) == pytest.approx(ergun(speed, 0.4, 1e-6), rel=0.25)
    assert run.final["grains.drag_z"] == pytest.approx(pressure_drop(run) * width**2, rel=0.01)


@pytest.mark.parametrize("walls", ["faces", "stretched", "obstacle"])
def test_void_fraction_is_right_by_walls(slurry, walls):
    """An even flow drags as hard on a bed between walls as on one without end."""
    side, points = body_centred((10, 3, 3), 0.4)
    size = [count * side / DIAMETER for count in (10, 3, 3)]
    grains = {"fixed": True, "coupling": "one_way", "place": {"points": points.tolist()}}
    case = case_of(size, [5, 3, 3], grains, {"dt": 1e-9, "steps": 1}, periodic=list("xyz"))
    case["fluid"]["velocity"] = [0, 0, 0.01]
    endless = slurry.run(case).final["grains.drag_z"]
    case["domain"] |= {"periodic": ["y", "z"], "boundaries": {"x_min": {"type": "slip"}, "x_max": {"type": "slip"}}}
    if walls == "stretched":
        case["domain"] |= {"cells": [7, 3, 3], "stretch": {"x": {"tanh": 1}}}
    if walls == "obstacle":
        case["domain"] |= {"size": [14 * side, 3 * side, 3 * side], "origin": [-4 * side, 0, 0], "cells": [7, 3, 3]}
        wall = {"shape": {"halfspace": {"point": [0, 0, 0], "normal": [1, 0, 0]}}, "velocity": [0, 0, 0.01]}
        case["obstacles"] = {"wall": wall}
    assert slurry.run(case).final["grains.drag_z"] == pytest.approx(endless, rel=0.03)


@pytest.mark.parametrize(("dim", "cells", "speed"), [(3, 8, 0.1), (3, 2, 0.01), (2, 8, 1e-4)])
def test_one_grain_settles_at_its_terminal_velocity(slurry, dim, cells, speed):
    gravity = float(lone_drag(speed, 1e-6) / (DENSITY - WATER))
    grains = {"coupling": "one_way", "place": {"points": [[0.003] * dim]}}
    time = {"end": 20 * speed / gravity}
    case = case_of([8] * dim, [cells] * dim, grains, time, periodic=list("xyz"[:dim]))
    run = slurry.run(case | {"gravity": [0, -gravity, 0][:dim]})
    assert run.particles("grains")["velocity"][0] == pytest.approx([0, -speed, 0], abs=1e-4 * speed)


@pytest.mark.parametrize("density", [WATER, DENSITY])
def test_grains_born_within_a_step_do_not_fall_freely(slurry, density):
    speed, viscosity = 1e-3, 1e-4
    gravity = float(lone_drag(speed, viscosity) / (DENSITY - WATER))
    grains = {"coupling": "one_way", "emit": {"points": [[0.004, 0.004]], "rate": 15}}
    case = case_of([8, 8], [2, 2], grains, {"dt": 0.05, "steps": 2}, viscosity, periodic=["x", "y"])
    run = slurry.run(case | {"gravity": [0, -gravity]}, f"materials.beads.density={density}")
    expected = -speed if density == DENSITY else 0
    assert run.particles("grains")["velocity"][:, 1] == pytest.approx([expected], abs=1e-3 * speed)


def stirred(dim=3, **domain):
    grains = {
        "diameter": {"uniform": [0.7 * DIAMETER, DIAMETER]},
        "velocity": ["0.05*sin(700*y)", 0.02, -0.01][:dim],
        "place": {"spacing": 1.2 * DIAMETER, "jitter": 0.05 * DIAMETER},
    }
    case = case_of([9.6] * dim, [8] * dim, grains, {"steps": 12}, **({"periodic": list("xyz"[:dim])} | domain))
    case["fluid"]["velocity"] = [0.03, "0.04*sin(2*pi*x/0.0096)", 0][:dim]
    return case


@pytest.mark.quick
@pytest.mark.parametrize(("dim", "integrator"), [(2, "symplectic_euler"), (3, "leapfrog"), (3, "velocity_verlet")])
def test_total_momentum_is_kept(slurry, dim, integrator):
    history = slurry.run(stirred(dim), f"particles.grains.integrator={integrator}", ranks=2).history
    for axis in "xyz"[:dim]:
        exchanged = np.ptp(history[f"grains.momentum_{axis}"])
        assert exchanged > 1e-3 * history["grains.mass"][0]
        assert np.ptp(history[f"grains.momentum_{axis}"] + history[f"fluid.momentum_{axis}"]) < 1e-12 * exchanged


def test_fluidised_bed_weighs_on_the_fluid(slurry):
    """A fixed, denser bed is the distributor. Both sets push the fluid."""
    inflow = {"z_min": {"type": "inflow", "velocity": [0, 0, 0.025]}, "z_max": {"type": "outflow"}}
    region = {"box": {"min": [-1, -1, 6 * DIAMETER], "max": [1, 1, 17 * DIAMETER]}}
    place = {"shape": region, "spacing": 1.1 * DIAMETER, "jitter": 0.04 * DIAMETER}
    case = case_of([6.6, 6.6, 36], [4, 4, 24], {"place": place}, {"end": 1}, periodic=["x", "y"], boundaries=inflow)
    sites = np.indices((6, 6, 4)).reshape(3, -1).T
    sieve = (DIAMETER * ((sites + 0.25 + sites[:, 2:] % 2 * [0.5, 0.5, 0]) * [1.1, 1.1, 0.65] + [0, 0, 3])).tolist()
    case["particles"]["sieve"] = {**case["particles"]["grains"], "fixed": True, "place": {"points": sieve}}
    run = slurry.run(case | {"gravity": [0, 0, -9.81]}, "output.snapshots.every=0.02")
    history, area = run.history, (6.6 * DIAMETER) ** 2
    weight = 9.81 * history["grains.mass"][0] * (1 - WATER / DENSITY)
    layers = np.mean([snapshot["pressure"].mean(axis=(1, 2)) for snapshot in run.snapshots[25:]], axis=0)
    sieve_drag = history["sieve.drag_z"][history["time"] > 0.5].mean()
    assert (layers[0] - layers[-1]) * area - sieve_drag == pytest.approx(weight, rel=0.05)
    assert history["grains.count"][-1] == history["grains.count"][0]
    assert history["grains.drag_z"][history["time"] > 0.5].mean() == pytest.approx(weight, rel=0.05)


def test_sudden_flow_through_a_bed_settles(slurry):
    side, points = body_centred((4, 4, 4), 0.4)
    grains = {"fixed": True, "place": {"points": points.tolist()}}
    case = case_of([4 * side / DIAMETER] * 3, [2, 2, 2], grains, {"steps": 40}, periodic=list("xyz"))
    run = slurry.run(case, "fluid.body_force=[3000, 0, 0]")
    assert run.final["grains.drag_x"] == pytest.approx(3000 * WATER * (4 * side) ** 3, rel=1e-3)
    speeds = np.sqrt(run.history["fluid.kinetic_energy"] / run.final["fluid.kinetic_energy"])
    assert speeds[1] > 5  # the first step, which no drag has limited yet
    assert speeds[2:] == pytest.approx(1, abs=0.5)


def settling():
    return stirred(periodic=["x", "y"]) | {"gravity": [0, 0, -9.81]}


@pytest.fixture(scope="module")
def on_one_rank(module_slurry):
    return module_slurry.run(settling())


@pytest.mark.parametrize("ranks", [2, 3, 4, 8])
def test_ranks_agree(slurry, on_one_rank, ranks):
    run = slurry.run(settling(), ranks=ranks)
    assert_same_particles(run.particles("grains"), on_one_rank.particles("grains"), 1e-8)
    assert_same_flow(run.last, on_one_rank.last, 1e-8)


@pytest.mark.parametrize("ranks", [1, 3])
def test_restart_gives_the_same_bits(slurry, ranks):
    unbroken = slurry.run(settling(), ranks=ranks)
    slurry.run(settling(), "time.steps=7", output="out", ranks=ranks)
    resumed = slurry.resume(settling(), ranks=ranks)
    assert largest(unbroken.particles("grains")["spin"]) > 0
    assert_same_particles(resumed.particles("grains"), unbroken.particles("grains"))
    assert_same_flow(resumed.last, unbroken.last, 0)
    assert resumed.final == unbroken.final


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (["domain.cells=[40, 8]"], "too narrow"),
        (["time.dt=1"], "cannot follow the drag"),
        (["fluid=null", "domain.cells=null"], "no `fluid` to push"),
        (["fluid.density=null"], "fluid.density"),
    ],
)
def test_bad_case_is_refused(slurry, settings, complaint):
    assert complaint in slurry.refuse(stirred(2), *settings)
