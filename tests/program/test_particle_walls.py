"""Particles that bounce off, rest on, stick to and leave by faces and obstacles."""

import numpy as np
import pytest

from harness import assert_same_particles, largest

SKIN = 2e-6  # a little more than particles keep off an obstacle in a unit box
SWIRL = ["20*sin(1e4*x + 3e3*y)", "20*cos(7e3*x - 1e4*y)"]  # as good as random
BOWL = {"outside": {"sphere": {"center": [0.5, 0.5], "radius": 0.45}}}


def box(particles, *, dt, steps, obstacles=None, dim=2, gravity=0, material=None, **domain):
    """A unit box with the set `balls`, which are points unless they say otherwise."""
    case = {
        "domain": {"size": [1] * dim, **domain},
        "obstacles": obstacles or {},
        "particles": {"balls": {"kind": "point", **particles}},
        "time": {"dt": dt, "steps": steps},
        "output": {"snapshots": {"every_steps": steps, "precision": "double"}, "history": {"every_steps": 1}},
    }
    if gravity:
        case["gravity"] = [0] * (dim - 1) + [-gravity]
    if material:
        case["materials"] = {"stuff": material}
        case["particles"]["balls"]["material"] = "stuff"
    return case


def at(*points, **keys):
    return {"place": {"points": list(points)}, **keys}


def slope(degrees, point=(0.5, 0.2)):
    """The ground, rising to the right."""
    angle = np.radians(degrees)
    return {"halfspace": {"point": list(point), "normal": [-float(np.sin(angle)), float(np.cos(angle))]}}


def ring(radius, thickness):
    discs = [{"sphere": {"center": [0.5, 0.5], "radius": r}} for r in (radius + thickness, radius)]
    return {"difference": discs}


def within(radius, count):
    return {"count": count, "shape": {"sphere": {"center": [0.5, 0.5], "radius": radius}}}


def distances_from_middle(particles):
    return np.linalg.norm(particles["position"][:, :2] - 0.5, axis=1)


def total_force(history, axis):
    return sum(column for name, column in history.items() if name.endswith(f".force_{axis}"))


@pytest.mark.quick
@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("is_obstacle", [False, True], ids=["faces", "container"])
def test_fast_particles_follow_the_unfolded_line_through_many_bounces_a_step(slurry, dim, is_obstacle):
    low, width = (0.125, 0.75) if is_obstacle else (0, 1)
    inside = {"box": {"min": [low] * dim, "max": [low + width] * dim}}
    balls = {"place": {"count": 100}, "velocity": [*SWIRL, "9*x"][:dim]}
    obstacles = {"container": {"shape": {"outside": inside}}} if is_obstacle else None
    first, last = slurry.run(box(balls, dt=0.25, steps=3, dim=dim, obstacles=obstacles)).frames("balls")
    phase = ((first["position"] + last.time * first["velocity"])[:, :dim] - low) / width % 2
    allowed = 20 * 2 * SKIN if is_obstacle else 1e-12
    assert largest(last["position"][:, :dim] - low - width * np.minimum(phase, 2 - phase)) < allowed
    assert largest(last["velocity"][:, :dim] - np.sign(1 - phase) * first["velocity"][:, :dim]) < 1e-12


def test_shot_into_a_corner_comes_straight_back(slurry):
    last = slurry.run(box(at([0.5] * 3, velocity=[1] * 3), dt=0.25, steps=3, dim=3)).particles("balls")
    assert largest(last["position"] - 0.75) < 1e-14
    assert largest(last["velocity"] + 1) < 1e-14


@pytest.mark.parametrize("shape", [None, slope(25), BOWL, {"sphere": {"center": [0.5, 0], "radius": 0.3}}], ids=str)
def test_elastic_bounces_keep_energy_under_gravity(slurry, shape):
    balls = {"place": within(0.1, 50), "velocity": [f"{formula}/20" for formula in SWIRL]}
    case = box(balls, dt=0.004, steps=1500, gravity=10, obstacles=shape and {"ground": {"shape": shape}})
    first, last = (
        (frame["velocity"] ** 2).sum(axis=1) / 2 + 10 * frame["position"][:, 1]
        for frame in slurry.run(case).frames("balls")
    )
    assert largest(last / first - 1) < 1e-9


def test_bounce_has_its_restitution_and_friction_in_the_frame_of_a_belt(slurry):
    balls = at([0.2, 0.1], [0.6, 0.1], velocity=["x < 0.5 ? 0 : 1.9", -1])
    belt = {"y_min": {"velocity": [2, 0], "friction": 0.2}}
    case = box(balls, dt=0.03, steps=5, material={"restitution": 0.5}, boundaries=belt)
    last = slurry.run(case).particles("balls")
    np.testing.assert_allclose(last["velocity"][:, :2], [[0.3, 0.5], [2, 0.5]], rtol=1e-12)
    np.testing.assert_allclose(last["position"][:, :2], [[0.215, 0.025], [0.89, 0.025]], rtol=1e-12)


@pytest.mark.quick
@pytest.mark.parametrize("integrator", ["velocity_verlet", "symplectic_euler"])
@pytest.mark.parametrize("degrees", [None, 0, 20, 75], ids=["face", "flat", "wide_groove", "narrow_groove"])
def test_particle_comes_to_rest_and_puts_its_weight_on_the_ground(slurry, integrator, degrees):
    ground = None if degrees is None else {"left": {"shape": slope(-degrees)}, "right": {"shape": slope(degrees)}}
    balls = at([0.51, 0.3], mass=3, integrator=integrator)
    run = slurry.run(box(balls, dt=0.002, steps=1500, gravity=10, obstacles=ground, material={"restitution": 0.5}))
    assert largest(run.history["balls.kinetic_energy"][-100:]) < 1e-18
    assert largest(total_force(run.history, "y")[-100:] + 30) < 1e-6
    assert largest(total_force(run.history, "x")[-100:]) < 1e-6
    assert 0 <= run.particles("balls")["position"][0, 1] - (0.2 if ground else 0) < 4 * SKIN


@pytest.mark.parametrize("friction", [0.2, 0.6])
def test_particle_on_a_slope_slides_or_holds_as_coulomb_says(slurry, friction):
    ground = {"ground": {"shape": slope(30), "friction": friction}}
    case = box(at([0.5, 0.2 + SKIN / 2]), dt=0.001, steps=300, gravity=10, obstacles=ground)
    first, last = slurry.run(case).frames("balls")
    acceleration = max(10 * (0.5 - friction * np.sqrt(0.75)), 0)
    assert np.linalg.norm(last["velocity"]) == pytest.approx(acceleration * 0.3, abs=1e-9)
    assert np.linalg.norm(last["position"] - first["position"]) == pytest.approx(acceleration * 0.045, abs=SKIN)


@pytest.mark.quick
@pytest.mark.parametrize("restitution", [1, 0])
def test_thin_shell_holds_fast_particles(slurry, restitution):
    balls = {"place": within(0.29, 200), "velocity": SWIRL}
    shell = {"shell": {"shape": ring(0.3, 1e-4)}}
    case = box(balls, dt=0.02, steps=15, obstacles=shell, material={"restitution": restitution})
    assert distances_from_middle(slurry.run(case).particles("balls")).max() < 0.3


@pytest.mark.parametrize("turns", [0, 1], ids=["still", "turning"])
@pytest.mark.parametrize(
    "balls", [{"velocity": [*SWIRL, "9*x"]}, {"kind": "tracer", "velocity": [3, 2, -1]}], ids=["points", "tracers"]
)
def test_thin_case_that_is_flatter_than_a_step_holds_its_particles(slurry, balls, turns):
    size = np.array([0.5, 0.2, 0.01])
    outer, inner = ({"box": {"center": [0.5] * 3, "size": (size + walls).tolist()}} for walls in (2e-4, 0))
    holder = {"shape": {"difference": [outer, inner]}, "motion": {"rotation": f"{900 * turns}*t"}}
    case = box({"place": {"count": 30, "shape": inner}, **balls}, dt=0.01, steps=20, dim=3, obstacles={"case": holder})
    assert (np.abs(slurry.run(case).particles("balls")["position"] - 0.5) < size / 2).all()


def test_billiard_in_a_circle_keeps_its_angular_momentum(slurry):
    case = box({"place": within(0.4, 200), "velocity": SWIRL}, dt=0.02, steps=20, obstacles={"bowl": {"shape": BOWL}})
    first, last = (np.cross(f["position"] - [0.5, 0.5, 0], f["velocity"]) for f in slurry.run(case).frames("balls"))
    assert largest(last - first) < 20 * 20 * SKIN  # so many bounces at such a speed


def test_sliding_tracers_stop_at_a_thin_fin(slurry):
    fin = {"box": {"min": [0.7, 0.1], "max": [0.7001, 0.25]}}
    tracers = {"kind": "tracer", "velocity": [1, -1], "place": {"count": 50, "shape": {"box": {"size": [0.4, 0.6]}}}}
    case = box(tracers, dt=0.13, steps=8, obstacles={"ground": {"shape": {"union": [slope(0), fin]}}})
    assert largest(slurry.run(case).particles("balls")["position"] - [0.7, 0.2, 0]) < SKIN


def test_thin_piston_throws_a_particle_at_twice_its_speed_through_a_periodic_face(slurry):
    piston = {"shape": {"box": {"min": [0.7999, 0.2], "max": [0.8, 0.8]}}, "motion": {"position": ["3*t", 0]}}
    run = slurry.run(box(at([0.02, 0.6]), dt=0.05, steps=3, obstacles={"piston": piston}, periodic=["x"]))
    assert largest(run.particles("balls")["velocity"] - [6, 0, 0]) < 1e-9
    assert largest(run.particles("balls")["position"] - [0.02 + 2 * (0.45 - 0.22), 0.6, 0]) < 2 * SKIN
    assert run.history["piston.force_x"].sum() * 0.05 == pytest.approx(-6)
    assert run.history["piston.torque_z"].sum() * 0.05 == pytest.approx(0.6)


def stirred(balls, steps=40):
    """A thin blade that turns in a bowl, and divides it in two."""
    blade = {"shape": {"box": {"center": [0.5, 0.5], "size": [0.95, 1e-4]}}, "motion": {"rotation": "900*t"}}
    obstacles = {"bowl": {"shape": BOWL}, "blade": blade}
    return box({"place": {"count": 200}, **balls}, dt=0.01, steps=steps, obstacles=obstacles)


@pytest.mark.quick
@pytest.mark.parametrize(
    "balls",
    [
        {"velocity": SWIRL},
        {"kind": "tracer", "velocity": [1, 0]},
        {"kind": "tracer", "velocity": [0, 0], "diffusivity": 1},
    ],
    ids=["points", "tracers", "walkers"],
)
def test_turning_blade_lets_nothing_through(slurry, balls):
    first, last = slurry.run(stirred(balls)).frames("balls")
    assert np.array_equal(last["position"][:, 1] > 0.5, first["position"][:, 1] > 0.5)
    assert np.abs(last["position"][:, 1] - 0.5).min() > 5e-5
    assert distances_from_middle(last).max() < 0.45


def test_surfaces_take_the_momentum_that_particles_lose(slurry):
    case = stirred({"velocity": SWIRL, "mass": 2})
    case["obstacles"]["bowl"]["friction"] = 0.3
    run = slurry.run(case)
    first, last = run.frames("balls")
    lost = 2 * (first["velocity"] - last["velocity"]).sum(axis=0)
    np.testing.assert_allclose([total_force(run.history, axis).sum() * 0.01 for axis in "xy"], lost[:2], rtol=1e-10)


@pytest.mark.quick
def test_particles_stick_to_a_wheel_and_ride_it_whatever_their_rule(slurry):
    wheel = {
        "type": "sticky",
        "shape": {"sphere": {"center": [0.5, 0.5], "radius": 0.2}},
        "motion": {"rotation": "90*t"},
    }
    balls = at([0.9, 0.5], velocity=[-2, 0], at_walls="leave")
    last = slurry.run(box(balls, dt=0.025, steps=44, obstacles={"wheel": wheel})).particles("balls")
    assert largest(last["position"] - [0.5, 0.7, 0]) < 1e-5
    assert largest(last["velocity"] - [-0.1 * np.pi, 0, 0]) < 1e-5
    assert last["stuck"] > 0


def test_particle_leaves_by_the_first_surface_in_its_way(slurry):
    plate = {"plate": {"shape": {"box": {"min": [0.5, 0], "max": [0.5001, 0.4]}}}}
    balls = at([0.1, 0.1], [0.1, 0.2], [0.1, 0.6], velocity=[100, 0], at_walls="leave")
    final = slurry.run(box(balls, dt=0.1, steps=1, obstacles=plate)).final
    assert {name: count for name, count in final.items() if "left_by" in name and count} == {
        "balls.left_by_plate": 2,
        "balls.left_by_x_max": 1,
    }


def test_obstacle_beyond_an_open_face_sends_nothing_back(slurry):
    beyond = {"beyond": {"shape": {"halfspace": {"point": [1.1, 0], "normal": [-1, 0]}}}}
    case = box(
        at([0.9, 0.5], velocity=[1, 0]), dt=0.5, steps=1, obstacles=beyond, boundaries={"x_max": {"type": "outflow"}}
    )
    assert slurry.run(case).final["balls.count"] == 0


@pytest.mark.parametrize("rule", ["bounce", "stick"])
def test_drops_come_to_lie_on_their_surface_and_weigh_on_it(slurry, rule):
    drops = at([0.25, 0.3], [0.75, 0.3], kind="inertial", diameter=0.04, at_walls=rule)
    step = {"step": {"shape": {"box": {"min": [0.5, -1], "max": [2, 0.125]}}}}
    case = box(drops, dt=0.005, steps=200, gravity=10, obstacles=step, material={"density": 1000, "restitution": 0.3})
    case["domain"]["cells"] = [8, 8]
    case["fluid"] = {"density": 1, "kinematic_viscosity": 1e-4}
    run = slurry.run(case)
    assert largest(run.particles("balls")["position"][:, 1] - [0.02, 0.145]) < SKIN
    assert largest(run.particles("balls")["velocity"]) < 1e-12
    weight = 999 * 10 * np.pi * 0.02**2
    loads = [run.final[name] for name in ("step.force_y", "y_min.force_y", "y_min.torque_z")]
    assert loads == pytest.approx([-weight, -weight, weight / 4], rel=1e-4)


@pytest.mark.parametrize("degrees", [20, 70])
def test_grain_rests_quietly_in_a_groove(slurry, degrees):
    material = {"density": 1, "youngs_modulus": 1e4, "poisson_ratio": 0.3, "friction": 0, "restitution": 0.3}
    grain = at([0.5001, 0.201 + 0.05 / float(np.cos(np.radians(degrees)))], kind="grain", diameter=0.1)
    groove = {"groove": {"shape": {"union": [slope(-degrees), slope(degrees)]}}}
    run = slurry.run(box(grain, dt=1e-4, steps=6000, gravity=10, obstacles=groove, material=material))
    assert largest(run.particles("balls")["velocity"]) < 1e-9
    assert run.final["groove.force_y"] == pytest.approx(-10 * np.pi * 0.05**2, rel=1e-6)


def test_rank_counts_agree_and_a_restart_gives_the_same_bits(slurry):
    case = stirred({"velocity": [f"{formula}/10" for formula in SWIRL]}, steps=20)
    case["obstacles"]["trap"] = {"type": "sticky", "shape": {"sphere": {"center": [0.5, 0.9], "radius": 0.1}}}
    one, three = slurry.run(case), slurry.run(case, ranks=3)
    assert one.particles("balls")["stuck"].any()
    assert_same_particles(three.particles("balls"), one.particles("balls"), 1e-12)
    np.testing.assert_allclose(three.history["blade.torque_z"], one.history["blade.torque_z"], rtol=1e-10)
    slurry.run(case, "time.steps=10", output="out", ranks=3)
    resumed = slurry.resume(case, ranks=3)
    assert_same_particles(resumed.particles("balls"), three.particles("balls"))
    np.testing.assert_equal(resumed.history, three.history)
