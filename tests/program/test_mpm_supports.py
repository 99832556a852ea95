"""How material points meet walls, obstacles, and open and periodic faces."""

import numpy as np
import pytest

from harness import assert_same_particles, largest

CELL, DENSITY, GRAVITY = 0.05, 1000, 10
ELASTIC = {"model": "neo_hookean", "density": DENSITY, "youngs_modulus": 1e6, "poisson_ratio": 0.25}
MATERIALS = {
    "rubber": ELASTIC | {"friction": 0.5},
    "soap": ELASTIC | {"friction": 0.1},
    "water": {"model": "liquid", "density": DENSITY, "bulk_modulus": 1e6},
}
SETTLED = 0.4


def box(low, high):
    return {"box": {"min": low, "max": high}}


def slope(point, normal):
    return {"halfspace": {"point": point, "normal": normal}}


def body(low, high, material="rubber", **keys):
    return {"shape": box(low, high), "material": material, **keys}


def scene(size, end, gravity=None, boundaries=None, obstacles=None, periodic=None, **bodies):
    domain = {"size": size, "cells": [round(length / CELL) for length in size]}
    domain |= {key: value for key, value in {"boundaries": boundaries, "periodic": periodic}.items() if value}
    used = {keys["material"] for keys in bodies.values()}
    case = {
        "domain": domain,
        "materials": {name: MATERIALS[name] for name in sorted(used)},
        "mpm": {"bodies": bodies},
        "time": {"end": end},
        "output": {"history": {"every_steps": 1}, "snapshots": {"every": end / 8, "precision": "double"}},
    }
    return case | {key: value for key, value in {"gravity": gravity, "obstacles": obstacles}.items() if value}


def gently(*vector):
    return [f"{component}*sin(pi/2*min(t/{SETTLED}, 1))^2" for component in vector]


def late_mean(run, monitor):
    history = run.history
    return history[monitor][history["time"] > SETTLED].mean()


def acceleration(run, name):
    history = run.history
    late = history["time"] > SETTLED
    return np.polyfit(history["time"][late], history[f"{name}.momentum_x"][late], 1)[0] / run.final[f"{name}.mass"]


@pytest.mark.parametrize("face", ["x_max", "y_min", pytest.param("z_max", marks=pytest.mark.quick)])
def test_a_face_bears_the_weight_and_its_moment(slurry, face):
    axis, is_high = "xyz".index(face[0]), face.endswith("max")
    low, high, down = np.full(3, 0.1), np.full(3, 0.25), np.eye(3)[axis] * (GRAVITY if is_high else -GRAVITY)
    low[axis], high[axis] = (0.35, 0.45) if is_high else (0, 0.1)
    run = slurry.run(scene([0.45] * 3, 0.5, gently(*down), block=body(low.tolist(), high.tolist())))
    weight = run.final["block.mass"] * down
    force, torque = ([late_mean(run, f"{face}.{load}_{name}") for name in "xyz"] for load in ("force", "torque"))
    assert largest(force - weight) < 2e-3 * largest(weight)
    assert largest(torque - np.cross((low + high) / 2 - 0.225, weight)) < 2e-3 * 0.05 * largest(weight)


@pytest.mark.parametrize("transfer", ["apic", "pic", "flip"])
def test_loads_are_the_momentum_that_a_body_loses(slurry, transfer):
    post = {"shape": {"sphere": {"center": [0.62, 0.1], "radius": 0.15}}, "motion": {"position": ["-0.5*t", 0]}}
    case = scene([0.8, 0.6], 0.3, obstacles={"post": post}, block=body([0.1, 0.1], [0.3, 0.3], velocity=[1.5, -1.5]))
    history = slurry.run(case, f"mpm.transfer={transfer}").history
    for axis in "xy":
        loads = sum(values for name, values in history.items() if name.endswith(f".force_{axis}"))
        lost = -np.diff(history[f"mpm.momentum_{axis}"])
        assert largest(loads[1:] * np.diff(history["time"]) - lost) < 1e-10 * largest(lost)
    assert history["post.force_x"].max() > 0 > history["y_min.force_y"].min()


def test_torque_is_the_angular_momentum_that_a_body_loses(slurry):
    motion = {"rotation": {"center": [0, 0], "angle": "20*t"}}
    plank = {"shape": box([-1, 0.1], [2, 0.2]), "motion": motion}
    block = body([0.3, 0.3], [0.5, 0.5], velocity=[0.3, -1], spin=3)
    history = slurry.run(scene([1, 1], 0.15, obstacles={"plank": plank}, block=block)).history
    lost = -np.diff(history["mpm.angular_momentum_z"])
    assert largest(history["plank.torque_z"][1:] * np.diff(history["time"]) - lost) < 1e-10 * largest(lost)


def floor_at(level, **keys):
    """A face, or an obstacle above it."""
    if level == 0:
        return {"boundaries": {"y_min": keys}}
    return {"obstacles": {"floor": {"shape": slope([0, level], [0, 1]), **keys}}}


FACE_AND_OBSTACLE = [0, 2.3 * CELL]


@pytest.mark.parametrize("level", [*FACE_AND_OBSTACLE, 2 * CELL, 2.7 * CELL])
def test_a_dropped_block_falls_freely_until_it_touches_and_comes_to_rest_on_the_floor(slurry, level):
    case = scene([0.4, 0.6], 1, [0, -GRAVITY], **floor_at(level, friction=0.5), block=body([0.1, 0.25], [0.3, 0.4]))
    run = slurry.run(case, "mpm.transfer=pic")  # which damps the bounces
    time, speed = run.history["time"], -run.history["block.momentum_y"] / run.final["block.mass"]
    last_free = time[np.isclose(speed, GRAVITY * time, rtol=1e-9)].max()
    assert 0.25 - GRAVITY * last_free**2 / 2 - level < 0.3 * CELL
    underside = run.particles("block")["position"][:, 1].min() - CELL / 4
    assert abs(underside - level) < 0.3 * CELL


@pytest.mark.parametrize("level", FACE_AND_OBSTACLE)
@pytest.mark.parametrize("keys, holds", [({"friction": 2}, False), ({"type": "sticky"}, True)])
def test_only_a_sticky_surface_holds_what_hangs_from_it(slurry, level, keys, holds):
    case = scene([0.4, 0.7], 0.2, [0, GRAVITY], **floor_at(level, **keys), block=body([0.1, level], [0.3, level + 0.2]))
    rise = slurry.run(case).particles("block")["displacement"][:, 1]
    assert rise == pytest.approx(0 if holds else GRAVITY * 0.2**2 / 2, abs=2e-3)


def test_a_sticky_face_holds_a_body_with_one_particle_in_each_cell(slurry):
    case = scene(
        [0.4, 0.7], 0.2, [0, GRAVITY], **floor_at(0, type="sticky"), block=body([0.1, 0], [0.3, 0.2], per_axis=1)
    )
    assert largest(slurry.run(case).particles("block")["displacement"]) < 2e-3


@pytest.mark.parametrize("level", FACE_AND_OBSTACLE)
def test_a_compressible_liquid_falls_from_a_ceiling(slurry, level):
    case = scene(
        [0.4, 0.7], 0.2, [0, GRAVITY], **floor_at(level, friction=0), pool=body([0, level], [0.4, 0.3], "water")
    )
    assert slurry.run(case).particles("pool")["velocity"][:, 1] == pytest.approx(GRAVITY * 0.2)


def test_a_liquid_falls_from_a_sharp_edge(slurry):
    ridge = {"shape": {"intersection": [slope([0.3, 0.21], [1, 1]), slope([0.3, 0.21], [-1, 1])]}}
    case = scene([0.6, 0.7], 0.2, [0, GRAVITY], obstacles={"ridge": ridge}, pool=body([0.1, 0.1], [0.5, 0.35], "water"))
    assert slurry.run(case).particles("pool")["velocity"][:, 1] == pytest.approx(GRAVITY * 0.2)


BASINS = {
    "bowl": {"outside": {"sphere": {"center": [0.5, 0.5], "radius": 0.46}}},
    "beach": slope([0.2, 0], [-0.5, 1]),
    "groove": {"union": [slope([0.5, 0.06], [-0.7, 1]), slope([0.5, 0.06], [0.4, 1])]},
    "step": box([0.5, 0], [1, 0.2]),
}


@pytest.mark.parametrize("basin", BASINS)
def test_a_liquid_rests_on_an_obstacle_and_in_its_corners(slurry, basin):
    obstacles = {"basin": {"shape": BASINS[basin]}}
    run = slurry.run(scene([1, 0.5], 1, gently(0, -GRAVITY), obstacles=obstacles, pool=body([0, 0], [1, 0.4], "water")))
    assert largest(run.particles("pool")["velocity"]) < 0.01 * np.sqrt(GRAVITY * 0.4)


@pytest.mark.parametrize("integrator", ["midpoint", "implicit_euler"])
def test_round_off_does_not_decide_whether_a_body_sticks_in_a_groove(slurry, integrator):
    """Nodes there are held by two contacts, each of which may be at the limit of its friction."""
    groove = {"shape": {"union": [slope([0.2, 0, 0.06], [-1, 0, 1]), slope([0.2, 0, 0.06], [0.8, 0, 1])]}}
    block = body([0.05, 0, 0], [0.35, 0.4, 0.25], velocity=["0.3*sin(5*pi*y)", 0.5, -1])
    case = scene([0.4, 0.4, 0.3], 0.01, obstacles={"groove": groove}, periodic=["y"], block=block)
    serial, parallel = (slurry.run(case, f"mpm.integrator={integrator}", ranks=ranks) for ranks in (1, 2))
    assert largest(parallel.particles("block")["velocity"] - serial.particles("block")["velocity"]) < 1e-10


@pytest.mark.parametrize("level", FACE_AND_OBSTACLE)
def test_a_belt_drags_a_block_by_friction_up_to_its_own_speed(slurry, level):
    belt = floor_at(level, friction=0.2, velocity=[1, 0])
    case = scene([0.85, 0.4], 0.8, [0, -GRAVITY], **belt, periodic=["x"], block=body([0.5, level], [0.8, level + 0.1]))
    history = slurry.run(case).history
    speed = history["block.momentum_x"] / history["block.mass"]
    assert largest(speed - np.minimum(0.2 * GRAVITY * history["time"], 1)) < 0.03


@pytest.mark.parametrize("level", [0, pytest.param(2.3 * CELL, marks=pytest.mark.quick)])
def test_each_body_slides_with_its_own_friction(slurry, level):
    rough, smooth = body([0.1, level], [0.4, level + 0.1]), body([0.7, level], [1, level + 0.1], "soap")
    case = scene([2, 0.4], 0.6, gently(7, -GRAVITY), **floor_at(level, type="wall"), rough=rough, smooth=smooth)
    run = slurry.run(case)
    assert acceleration(run, "rough") == pytest.approx(7 - 0.5 * GRAVITY, rel=0.02)
    assert acceleration(run, "smooth") == pytest.approx(7 - 0.1 * GRAVITY, rel=0.02)


@pytest.mark.parametrize("thickness, material", [(2 * CELL, "water"), (0.4 * CELL, "water"), (0.4 * CELL, "rubber")])
def test_a_paddle_that_stands_on_the_floor_pushes_all_before_it(slurry, thickness, material):
    paddle = {"shape": box([0.2 - thickness, 0], [0.2, 0.55]), "motion": {"position": ["0.5*t^2", 0]}}
    load = body([0.2, 0], [0.6, 0.15], material)
    run = slurry.run(scene([1.3, 0.6], 1, [0, -GRAVITY], obstacles={"paddle": paddle}, load=load))
    for frame in run.frames("load"):
        assert frame["position"][:, 0].min() >= 0.2 + 0.5 * frame.time**2 - 1e-9
    assert run.final["load.volume"] == pytest.approx(0.4 * 0.15, rel=0.02)


def test_a_body_turns_with_a_sticky_axle(slurry):
    disc = {"sphere": {"center": [0.4, 0.4], "radius": 0.12}}
    axle = {"shape": disc, "type": "sticky", "motion": {"rotation": {"angle": "45*(1 - cos(pi*t))"}}}
    tyre = {"shape": {"sphere": {"center": [0.4, 0.4], "radius": 0.25}}, "material": "rubber"}
    first, *_, last = slurry.run(scene([0.8, 0.8], 1, obstacles={"axle": axle}, tyre=tyre)).frames("tyre")
    before, after = ((frame["position"][:, :2] - 0.4) @ [1, 1j] for frame in (first, last))
    assert largest(after - 1j * before) < 0.05 * CELL


@pytest.mark.parametrize("size", [[0.35, 0.45], pytest.param([0.35, 0.3, 0.45], marks=pytest.mark.quick)])
def test_periodic_faces_leave_no_trace_whatever_the_count_of_cells(slurry, size):
    dim = len(size)

    def flight(domain, periodic):
        block = body([0.1] * dim, [0.2] * dim, velocity=["2 + 3*y", 1.5, 2][:dim], spin=5 if dim == 2 else [1, 2, 5])
        return slurry.run(scene(domain, 0.12, periodic=periodic, block=block)).particles("block")

    wrapped, free = flight(size, list("xyz"[:dim])), flight([1] * dim, None)
    assert (free["position"].max(axis=0)[:dim] > size).any()
    for column in "displacement", "velocity", "stress":
        assert largest(wrapped[column] - free[column]) < 1e-9 * largest(free[column])


def test_particles_leave_by_an_open_face_unhindered_and_are_counted(slurry):
    block = body([0.1, 0.1], [0.3, 0.3], velocity=[2, 0])
    history = slurry.run(scene([0.5, 0.4], 0.3, boundaries={"x_max": {"type": "outflow"}}, block=block)).history
    assert history["block.count"][-1] == 0
    assert (history["block.count"] + history["block.left_by_x_max"] == 64).all()
    assert history["block.momentum_x"] == pytest.approx(2 * history["block.mass"])


def busy_case(dim):
    """Two frictions, on faces of every kind and on fixed and moving obstacles."""

    def point(x, y, z):
        return [x, y, z][:dim]

    faces = {"x_min": {"type": "sticky"}, "y_min": {"velocity": point(0.5, 0, 0)}, "x_max": {"type": "slip"}}
    ball = {"shape": {"sphere": {"center": point(0.42, 0.12, 0.1), "radius": 0.09}}}
    rough = body(point(0, 0, 0), point(0.4, 0.35, 0.25))
    smooth = body(point(0.4, 0, 0), point(0.8, 0.3, 0.15), "soap", velocity=point(0.5, -1, 1))
    periodic = ["z"] if dim == 3 else None
    case = scene(
        point(0.8, 0.45, 0.35), 0.08, point(0, -GRAVITY, 0), faces, {"ball": ball}, periodic, a=rough, b=smooth
    )
    if dim == 2:
        ball["motion"] = {"position": ["0.5*t", 0], "rotation": {"angle": "200*t"}}
    return case


@pytest.mark.parametrize("dim, ranks", [(2, 8), (3, 3)])
def test_ranks_change_neither_contacts_nor_loads(slurry, dim, ranks):
    alone, shared = slurry.run(busy_case(dim)), slurry.run(busy_case(dim), ranks=ranks)
    for name in "ab":
        assert_same_particles(shared.particles(name), alone.particles(name), 1e-8)
    for monitor in "ball.force_x", "ball.torque_z", "x_min.force_y", "y_min.force_x", "x_max.force_x":
        assert largest(shared.history[monitor] - alone.history[monitor]) < 1e-8 * largest(alone.history[monitor])


@pytest.mark.parametrize("dim", [2, 3])
def test_contacts_repeat_to_the_bit_after_a_restart(slurry, dim):
    case = busy_case(dim) | {"time": {"steps": 90}}
    unbroken = slurry.run(case)
    slurry.run(case, "time.steps=37", output="out")
    resumed = slurry.resume(case)
    for name in "ab":
        assert_same_particles(resumed.particles(name), unbroken.particles(name))
    assert resumed.final == unbroken.final
