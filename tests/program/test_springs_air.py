"""Sheets and ropes in still air, in a wind and in a fluid, and the momentum that goes back."""

import numpy as np
import pytest

from harness import CONFIGS, NUMERICAL_FAILURE, assert_same_flow, assert_same_particles, largest

GRAVITY, DENSITY, THICKNESS, AIR, COEFFICIENT, FRICTION = 9.81, 400, 1e-3, 1.2, 1.2, 0.01
SCHEMES = ["symplectic_euler", "xpbd", "implicit_euler"]


def schemes_on(*ranks):
    return list(zip(SCHEMES, ranks, strict=True))


def springs(scheme, stiffness=20, **keys):
    ((form, shape),) = ((key, keys.pop(key)) for key in ("sheet", "rope", "mesh") if key in keys)
    return {
        "kind": "springs",
        "material": "cotton",
        "integrator": scheme,
        form: {"thickness": THICKNESS, **shape},
        "stiffness": {"stretch": stiffness} | ({"shear": stiffness / 4} if form == "sheet" else {}),
        "self_collision": False,
        **keys,
    }


def case_of(size, sets, time, gravity=GRAVITY, **domain):
    return {
        "gravity": [0] * (len(size) - 1) + [-gravity],
        "domain": {"size": size, **domain},
        "materials": {"cotton": {"density": DENSITY, "friction": 0.3}},
        "particles": sets,
        "time": time,
        "output": {"snapshots": {"precision": "double"}, "history": {"every_steps": 1}},
    }


def terminal_speed(volume_over_area, air, coefficient=COEFFICIENT):
    return np.sqrt(2 * (DENSITY - air) * GRAVITY * volume_over_area / (air * coefficient))


def falling(scheme, air, time):
    """Returns the case, and the terminal speed of each set."""
    keys = {"stiffness": 0.02, "drag": {"density": air, "friction": 0.3}}
    sets = {
        "flat": springs(scheme, sheet={"corner": [1, 1, 9], "edges": [[1, 0, 0], [0, 2, 0]], "nodes": [4, 5]}, **keys),
        "edgewise": springs(
            scheme, sheet={"corner": [3, 1, 9], "edges": [[1, 1, 0], [0, 0, -1]], "nodes": [3, 3]}, **keys
        ),
        "level": springs(scheme, rope={"points": [[1, 4, 9], [3, 4.5, 9]], "nodes": 5}, **keys),
        "upright": springs(scheme, rope={"points": [[4, 4, 9], [4, 4, 8]], "nodes": 5}, **keys),
    }
    speeds = {
        "flat": terminal_speed(THICKNESS, air),
        "edgewise": terminal_speed(THICKNESS / 2, air, 0.3),
        "level": terminal_speed(np.pi / 4 * THICKNESS, air),
        "upright": terminal_speed(THICKNESS / 4, air, 0.3),
    }
    return case_of([5, 5, 10], sets, time), speeds


def speed_of(history, name, axis):
    return history[f"{name}.momentum_{axis}"] / history[f"{name}.mass"]


@pytest.mark.parametrize("scheme", [*SCHEMES, "velocity_verlet", "rk4"])
def test_fall_follows_the_hyperbolic_tangent(slurry, scheme):
    case, speeds = falling(scheme, AIR, {"end": 2, "dt": 0.004})
    history = slurry.run(case).history
    for name, speed in speeds.items():
        exact = speed * np.tanh(GRAVITY * (1 - AIR / DENSITY) * history["time"] / speed)
        assert largest(speed_of(history, name, "z") + exact) < 0.01 * speed, name
        assert speed_of(history, name, "z")[-1] == pytest.approx(-speed, rel=1e-4), name


@pytest.mark.parametrize("scheme", SCHEMES)
def test_dense_air_bears_the_weight_at_steps_far_beyond_its_response(slurry, scheme):
    air = 300
    case, speeds = falling(scheme, air, {"steps": 8, "dt": 0.5})
    for settings in case["particles"].values():
        settings |= {"tolerance": 1e-9} if scheme == "implicit_euler" else {}
    history = slurry.run(case).history
    for name, speed in speeds.items():
        weight = history[f"{name}.mass"][-1] * GRAVITY * (1 - air / DENSITY)
        assert speed_of(history, name, "z")[-1] == pytest.approx(-speed, rel=1e-6), name
        assert history[f"{name}.drag_z"][-1] == pytest.approx(weight, rel=1e-6), name
        assert largest(speed_of(history, name, "z")) < 1.1 * speed, name


@pytest.mark.quick
def test_strip_and_solid_reach_their_terminal_speeds_in_2d(slurry):
    air, side = 200, 0.02
    keys = {"drag": {"density": air, "friction": 0}, "tolerance": 1e-5}
    block = {"corner": [0.5, 1.8], "edges": [[side, 0], [0, side]], "nodes": [21, 21]}
    sets = {
        "strip": springs("implicit_euler", rope={"points": [[0.1, 1.8], [0.3, 1.8]], "nodes": 7}, **keys),
        "solid": springs("implicit_euler", 1e5, sheet=block, **keys),
    }
    history = slurry.run(case_of([1, 2], sets, {"steps": 20, "dt": 0.05}), ranks=2).history
    assert speed_of(history, "strip", "y")[-1] == pytest.approx(-terminal_speed(THICKNESS, air), rel=1e-6)
    # The four corners face aslant.
    assert speed_of(history, "solid", "y")[-1] == pytest.approx(-terminal_speed(side, air), rel=0.02)


def test_winding_of_a_mesh_does_not_matter(slurry):
    slurry.write("v 1 1 9\nv 2 1 9\nv 2 2 9\nv 1 3 9\nf 1 2 3\nf 1 4 3\n", "kite.obj")
    kite = springs("xpbd", mesh={"file": "kite.obj"}, drag={"density": 300})
    velocity = slurry.run(case_of([5, 5, 10], {"kite": kite}, {"steps": 50, "dt": 0.01})).particles("kite")["velocity"]
    assert velocity[:, 2] == pytest.approx(-terminal_speed(THICKNESS, 300), rel=1e-6)


# In a wind along them that outruns their waves, they would flutter.
BREEZE = 1.5


def hanging(scheme, **keys):
    keys |= {"pinned": {"box": {"min": [0, 0, 0.799], "max": [1, 1, 1]}}, "damping": 1e-3}
    sheet = {"corner": [0.3, 0.2, 0.8], "edges": [[0, 0.2, 0], [0, 0, -0.3]], "nodes": [4, 5]}
    sets = {
        "sheet": springs(scheme, 200, sheet=sheet, **keys),
        "rope": springs(scheme, 2, rope={"points": [[0.3, 0.7, 0.8], [0.3, 0.7, 0.5]], "nodes": 6}, **keys),
    }
    case = case_of([1, 1, 1], sets, {"end": 4, "dt": 0.02})
    if "drag" not in keys:
        case["domain"] |= {"cells": [6, 6, 6], "periodic": ["x", "y", "z"]}
        case["fluid"] = {"density": AIR, "kinematic_viscosity": 1e-5, "velocity": [BREEZE, 0, 0]}
    return case


def assert_hang_at_their_angles(run):
    """Each hangs straight, where the weight across it balances the pressure: sin(angle) = ratio cos(angle)^2."""
    for name, volume_over_area in ("sheet", THICKNESS), ("rope", np.pi / 4 * THICKNESS):
        ratio = (BREEZE / terminal_speed(volume_over_area, AIR)) ** 2
        exact = np.arcsin((np.sqrt(1 + 4 * ratio**2) - 1) / (2 * ratio))
        x, _, z = run.particles(name)["position"].T
        is_free = z < 0.799
        assert np.arctan2(x[is_free] - 0.3, 0.8 - z[is_free]) == pytest.approx(exact, rel=0.005), name


@pytest.mark.parametrize(("scheme", "ranks"), schemes_on(2, 1, 3))
def test_sheet_and_rope_hang_aslant_in_a_wind(slurry, scheme, ranks):
    case = hanging(scheme, drag={"density": AIR, "wind": [f"{BREEZE}*min(2*t, 1)", 0, 0]})
    assert_hang_at_their_angles(slurry.run(case, ranks=ranks))


@pytest.mark.parametrize(("scheme", "ranks"), schemes_on(1, 3, 2))
def test_sheet_and_rope_hang_aslant_in_a_fluid(slurry, scheme, ranks):
    assert_hang_at_their_angles(slurry.run(hanging(scheme), ranks=ranks))


def test_pinned_sheet_feels_a_sheared_gust_where_it_stands(slurry):
    sheet = {"corner": [10, 20, 30], "edges": [[0, 1, 0], [0, 0, 2]], "nodes": [3, 9]}
    keys = {"pinned": {"box": {"min": [9, 19, 29], "max": [13, 23, 33]}}}
    sets = {
        "sign": springs("xpbd", sheet=sheet, drag={"density": AIR, "wind": ["sqrt(t*(z - 29))", 2, 0]}, **keys),
        "sheltered": springs("xpbd", sheet=sheet, **keys),
    }
    final = slurry.run(case_of([4, 4, 4], sets, {"steps": 3, "dt": 1}, origin=[9, 19, 29])).final
    area, mean_square = 2, 2.5 * 2
    assert final["sign.drag_x"] == pytest.approx(AIR / 2 * COEFFICIENT * area * mean_square, rel=1e-9)
    assert final["sign.drag_y"] == pytest.approx(AIR / 2 * FRICTION * 2 * area * 2**2, rel=1e-9)
    assert "sheltered.drag_x" not in final


def stirred(scheme, dim=3, **keys):
    """They cross the periodic faces, in a shear flow."""
    keys |= {"coupling": "two_way", "velocity": [1.5, "2*x", -1][:dim], "stiffness": 1}
    sets = {
        "rope": springs(scheme, rope={"points": [[0.5, 0.7, 0.05][:dim], [0.95, 0.9, 0.3][:dim]], "nodes": 12}, **keys)
    }
    if dim == 3:
        sheet = {"corner": [0.6, 0.1, 0.1], "edges": [[0.35, 0, 0.2], [0, 0.5, 0.1]], "nodes": [7, 8]}
        sets["sheet"] = springs(scheme, sheet=sheet, **keys)
    case = case_of([1] * dim, sets, {"steps": 16, "dt": 0.01}, 0, cells=[8] * dim, periodic=list("xyz"[:dim]))
    case["fluid"] = {"density": AIR, "kinematic_viscosity": 1e-3, "velocity": [0.3, "sin(2*pi*x)", 0][:dim]}
    return case


@pytest.mark.quick
@pytest.mark.parametrize(("scheme", "dim"), [*((scheme, 3) for scheme in SCHEMES), ("velocity_verlet", 2), ("rk4", 2)])
def test_total_momentum_is_kept(slurry, scheme, dim):
    case = stirred(scheme, dim, self_collision=True) | {"time": {"steps": 8, "dt": 0.03}}  # of several passes each
    history = slurry.run(case, ranks=2).history
    for axis in "xyz"[:dim]:
        own = sum(history[f"{name}.momentum_{axis}"] for name in case["particles"])
        assert np.ptp(own) > 0.01 * largest(own)
        assert np.ptp(own + history[f"fluid.momentum_{axis}"]) < 1e-11 * np.ptp(own)


def screen(coefficient):
    """A fixed strip spans a stream."""
    strip = springs(
        "xpbd",
        rope={"points": [[1, 0], [1, 1]], "nodes": 33},
        pinned={"box": {"min": [0, -1], "max": [2, 2]}},
        drag={"coefficient": coefficient},
        coupling="two_way",
    )
    sides = {f"y_{end}": {"type": "slip"} for end in ("min", "max")}
    faces = {"x_min": {"type": "inflow", "velocity": [2, 0]}, "x_max": {"type": "outflow"}, **sides}
    case = case_of([2, 1], {"screen": strip}, {"end": 0.3}, 0, cells=[16, 8], boundaries=faces)
    return case | {"fluid": {"density": AIR, "kinematic_viscosity": 1e-3}}


@pytest.mark.parametrize("coefficient", [1.2, 100])
def test_pressure_drops_across_a_screen(slurry, coefficient):
    run = slurry.run(screen(coefficient))
    exact = coefficient * AIR / 2 * 2**2
    pressure = run.last["pressure"][0]
    assert run.final["screen.drag_x"] == pytest.approx(exact, rel=1e-3)
    assert pressure[:, 0] - pressure[:, -1] == pytest.approx(exact, rel=0.01)


def test_fixed_step_that_the_fluid_cannot_follow_fails(slurry):
    assert "cannot follow the drag" in slurry.run(screen(100), "time.dt=0.02", status=NUMERICAL_FAILURE).stderr


@pytest.mark.parametrize(("ranks", "self_collision"), [(2, False), (3, True)])
def test_ranks_agree(slurry, ranks, self_collision):
    case = stirred("symplectic_euler", self_collision=self_collision)
    run, expected = slurry.run(case, ranks=ranks), slurry.run(case)
    for name in case["particles"]:
        assert_same_particles(run.particles(name), expected.particles(name), 1e-9)
    assert_same_flow(run.last, expected.last, 1e-9)


@pytest.mark.parametrize(("scheme", "ranks"), schemes_on(3, 2, 1))
def test_restart_gives_the_same_bits(slurry, scheme, ranks):
    case = stirred(scheme) | {"time": {"steps": 12}}
    unbroken = slurry.run(case, ranks=ranks)
    slurry.run(case, "time.steps=7", output="out", ranks=ranks)
    resumed = slurry.resume(case, ranks=ranks)
    assert_same_particles(resumed.particles("sheet"), unbroken.particles("sheet"))
    assert_same_flow(resumed.last, unbroken.last, 0)
    assert resumed.final == unbroken.final


def test_flag_flaps_and_pulls_on_its_pins_with_the_drag(slurry):
    history = slurry.run(
        CONFIGS / "flag.yaml", "time.end=1", "output={history: {every_steps: 1}, snapshots: none}"
    ).history
    late = {name: column[history["time"] > 0.5] for name, column in history.items()}
    drag, pull = (np.sum(np.diff(late["time"]) * late[name][1:]) for name in ("flag.drag_x", "springs.pin_force_x"))
    assert np.count_nonzero(np.diff(np.sign(late["flag.drag_y"]))) >= 4
    assert pull == pytest.approx(drag - (late["flag.momentum_x"][-1] - late["flag.momentum_x"][0]), rel=0.05)


STILL = ["fluid=null", "domain.cells=null", "particles.rope.coupling=one_way"]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (["fluid.density=null"], "fluid.density"),
        (["particles.rope.drag={density: 1}"], "particles.rope.drag.density"),
        (["particles.rope.drag={wind: [1, 0]}"], "particles.rope.drag.wind"),
        (STILL[:2], "no `fluid` to push"),
        ([*STILL, "particles.rope.drag={wind: [1, 0]}"], "particles.rope.drag.density"),
    ],
)
def test_bad_case_is_refused(slurry, settings, complaint):
    assert complaint in slurry.refuse(stirred("xpbd", 2), *settings)


def test_wind_that_is_not_finite_fails_by_key(slurry):
    drag = "particles.rope.drag={density: 1, wind: [sqrt(1 - 20*t*x), 0]}"
    assert "particles.rope.drag.wind" in slurry.run(stirred("xpbd", 2), *STILL, drag, status=NUMERICAL_FAILURE).stderr
