"""Joints, motors and chains, against the laws of mechanics. One run holds several mechanisms, side by side."""

import re

import numpy as np
import pytest

from harness import CONFIGS, NUMERICAL_FAILURE, assert_same_particles, largest
from restarts import rewound
from slurry_lab.validate.rigid import GRAVITY, WOOD, rigid_case

both_dimensions = pytest.mark.parametrize("dim", [2, 3], ids=["2d", "3d"])
DENSITY = WOOD["density"]
# Of the bar that most tests use.
LENGTH, WIDTH = 1, 0.2


class Rig:
    """A case in the making. Points are (x, height), and each mechanism has a bay of its own along x."""

    def __init__(self, dim, end, dt=1 / 120, gravity=True):
        self.dim, self.bay = dim, -45
        self.case = rigid_case([100] + [20] * (dim - 1), {}, end)
        self.case["time"]["dt"] = dt
        self.case["output"]["snapshots"] = {"every": end, "precision": "double"}
        self.case["rigid"]["joints"] = {}
        if not gravity:
            del self.case["gravity"]
        self.up = "xyz"[dim - 1]
        # In 3D, -y points at one who sees x to the right and z up, as z does in 2D.
        self.normal, self.sign = ("y", -1) if dim == 3 else ("z", 1)
        self.mass = DENSITY * LENGTH * WIDTH ** (dim - 1)
        self.inertia = self.mass * (LENGTH**2 / 3 + WIDTH**2 / 12)  # about an end

    def vector(self, x, up, y=0):
        return [float(part) for part in ([x, y, up] if self.dim == 3 else [x, up])]

    def point(self, x, up, y=0):
        return self.vector(self.bay + x, 10 + up, y)

    def next_bay(self):
        self.bay += 7

    def body(self, name, shape, *points, **keys):
        place = {"points": [self.point(*point) for point in points]}
        self.case["rigid"]["bodies"][name] = {"shape": shape, "material": "wood", "place": place} | keys

    def bar(self, name, *points, **keys):
        """It lies along x; by default from the middle of the bay."""
        size = [LENGTH] + [WIDTH] * (self.dim - 1)
        self.body(name, {"box": {"size": size}}, *(points or [(LENGTH / 2, 0)]), **keys)

    def ball(self, name, radius, *points, **keys):
        self.body(name, {"sphere": {"radius": radius}}, *points, **keys)

    def joint(self, name, kind, between, anchor=(0, 0), **keys):
        if kind == "distance":
            keys["anchors"] = [self.point(*point) for point in anchor]
        else:
            keys["anchor"] = self.point(*anchor)
        if kind == "hinge" and self.dim == 3:
            keys.setdefault("axis", [0, -1, 0])
        self.case["rigid"]["joints"][name] = {"type": kind, "between": list(between)} | keys

    def mounted_bar(self, name, kind, **keys):
        """In a new bay, with a joint of this name at its left end."""
        self.next_bay()
        self.bar(f"{name}_bar")
        self.joint(name, kind, (f"{name}_bar", "world"), **keys)

    def torque(self, history, name):
        """Anticlockwise."""
        return self.sign * history[f"{name}.torque_{self.normal}"]


def exact_period(length, amplitude):
    """By the arithmetic-geometric mean."""
    a, b = 1, np.cos(amplitude / 2)
    for _ in range(6):
        a, b = (a + b) / 2, np.sqrt(a * b)
    return 2 * np.pi * np.sqrt(length / GRAVITY) / a


def period_of(time, signal):
    rising = np.flatnonzero((signal[:-1] < 0) & (signal[1:] >= 0))
    crossings = time[rising] - signal[rising] * np.diff(time)[rising] / np.diff(signal)[rising]
    return np.diff(crossings).mean()


@both_dimensions
def test_pendulums_keep_their_period_and_their_energy(slurry, dim):
    rig, arm, amplitude = Rig(dim, 20), 3, np.radians(80)
    bob = (arm * np.sin(amplitude), -arm * np.cos(amplitude))
    gyration = 0.4 if dim == 3 else 0.5
    pendulums = {  # the joint, the bob's radius, and whether the bob turns with the arm
        "hinge": ({"kind": "hinge"}, 0.3, True),
        "ball": ({"kind": "ball"}, 0.3, True),
        "speck": ({"kind": "ball"}, 0.06, True),
        "rod": ({"kind": "distance", "anchor": [bob, (0, 0)]}, 0.3, False),
        "rope": ({"kind": "distance", "anchor": [bob, (0, 0)], "limits": {"max": arm}}, 0.3, False),
    }
    for name, (keys, radius, _) in pendulums.items():
        rig.next_bay()
        rig.ball(f"{name}_bob", radius, bob)
        rig.joint(name, between=(f"{name}_bob", "world"), **keys)
    history = slurry.run(rig.case).history
    for name, (_, radius, turns) in pendulums.items():
        period = exact_period(arm + turns * gyration * radius**2 / arm, amplitude)
        assert period_of(history["time"], history[f"{name}_bob.momentum_x"]) == pytest.approx(period, rel=1e-3), name
        mass = DENSITY * np.pi * radius**dim * (4 / 3 if dim == 3 else 1)
        kinetic = history[f"{name}_bob.kinetic_energy"]
        late = history["time"] > 20 - period
        assert kinetic[late].max() == pytest.approx(mass * GRAVITY * (arm + bob[1]), rel=5e-3), name
        tension = mass * GRAVITY * (1 + 2 * (arm + bob[1]) / (arm + turns * gyration * radius**2 / arm))
        assert history[f"{name}.force_{rig.up}"][late].max() == pytest.approx(tension, rel=5e-3), name


@pytest.mark.quick
@both_dimensions
def test_joints_at_rest_carry_the_weight_and_its_moment(slurry, dim):
    rig = Rig(dim, 1)
    rig.mounted_bar("fixed", "fixed")
    rig.mounted_bar("slider", "slider", axis=rig.vector(1, 0))
    rig.mounted_bar("stop", "hinge", limits={"min": 0})
    rig.mounted_bar("servo", "hinge", motor={"angle": 0})
    rig.mounted_bar("brake", "hinge", motor={"speed": 0, "max_torque": rig.mass * GRAVITY})
    rig.next_bay()
    rig.bar("beam", (0.5, 0), (1.5, 0))
    rig.joint("root", "fixed", ("world", "beam.0"))
    rig.joint("splice", "fixed", ("beam.1", "beam.0"), (1, 0))
    final, weight = slurry.run(rig.case).final, rig.mass * GRAVITY
    for name in ("fixed", "slider", "stop", "servo", "brake", "splice"):
        assert final[f"{name}.force_{rig.up}"] == pytest.approx(weight, rel=1e-3), name
        assert rig.torque(final, name) == pytest.approx(weight / 2, rel=1e-3), name
    assert (final[f"root.force_{rig.up}"], rig.torque(final, "root")) == pytest.approx((-2 * weight,) * 2, rel=1e-3)
    assert (final["servo.effort"], final["brake.effort"]) == pytest.approx((weight / 2,) * 2, rel=1e-3)
    assert largest([final[f"{name}.angle"] for name in ("stop", "servo", "brake")]) < 0.05


@both_dimensions
def test_joints_move_freely_up_to_their_limits(slurry, dim):
    rig = Rig(dim, 2)
    rig.mounted_bar("hinge", "hinge", limits={"min": -40, "max": 10})
    rig.mounted_bar("cone", "ball", cone=25, **({"axis": [1, 0, 0]} if dim == 3 else {}))
    rig.mounted_bar("slider", "slider", axis=rig.vector(4, -3), limits={"max": 2})
    rig.mounted_bar("rope", "distance", anchor=[(0.5, 0), (0.5, 1)], limits={"max": 3})
    rig.mounted_bar("strut", "distance", anchor=[(0.5, 0), (0.5, -3)], limits={"min": 1})
    history = slurry.run(rig.case).history
    fall = GRAVITY * history["time"] ** 2 / 2
    for name, exact in {
        "slider.position": np.minimum(0.6 * fall, 2),
        "rope.length": np.minimum(1 + fall, 3),
        "strut.length": np.maximum(3 - fall, 1),
    }.items():
        assert largest(history[name] - exact) < 0.01, name
        assert history[name][-1] == pytest.approx(exact[-1], abs=0.002 * WIDTH), name
    for name, limit in {"hinge.angle": 40, "cone.angle": 25}.items():
        assert (largest(history[name]), abs(history[name][-1])) == pytest.approx((limit, limit), abs=0.05), name
    assert not history[f"rope.force_{rig.up}"][fall < 1.9].any()


@both_dimensions
def test_motors_follow_their_orders_with_the_effort_that_it_takes(slurry, dim):
    rig = Rig(dim, 3, gravity=False)
    torque, force = 2 * rig.inertia, rig.mass
    frames = [{"time": 0.5, "position": 0}, {"time": 2.5, "position": 1}]
    rig.mounted_bar("steady", "hinge", motor={"speed": 10})
    rig.mounted_bar("weak", "hinge", motor={"speed": -4, "max_torque": torque})
    rig.mounted_bar("wave", "hinge", motor={"angle": "45*(1 - cos(2*t))"})
    rig.mounted_bar("slow", "hinge", motor={"angle": 500, "max_speed": 2, "max_torque": 1e9}, limits={"max": 200})
    rig.mounted_bar("keyed", "slider", axis=rig.vector(1, 1), motor={"keyframes": frames})
    rig.mounted_bar("ram", "slider", axis=rig.vector(0, 1), motor={"speed": 100, "max_force": force})
    rig.mounted_bar("winch", "distance", anchor=[(0.5, 0), (0.5, 3)], motor={"position": "3 - t^2/4"})
    history = slurry.run(rig.case).history
    time = history["time"]
    share = np.clip((time - 0.5) / 2, 0, 1)
    for name, exact in {
        "steady.angle": np.degrees(10 * time),
        "weak.angle": -np.degrees(np.where(time < 2, time**2, 4 * time - 4)),
        "wave.angle": 45 * (1 - np.cos(2 * time)),
        "slow.angle": np.minimum(np.degrees(2 * time), 200),
        "keyed.position": share**2 * (3 - 2 * share),
        "ram.position": time**2 / 2,
        "winch.length": 3 - time**2 / 4,
    }.items():
        assert largest(history[name] - exact) < 2e-3 * largest(exact), name
    going = time > 0.2
    assert largest((history["wave.effort"] / (rig.inertia * np.pi) - np.cos(2 * time))[going]) < 0.01
    assert history["weak.effort"][going & (time < 1.9)] == pytest.approx(-torque)
    assert history["winch.effort"][going] == pytest.approx(-rig.mass / 2, rel=1e-3)
    pull = np.hypot(history["steady.force_x"], history[f"steady.force_{rig.up}"])
    assert pull[going] == pytest.approx(rig.mass * 10**2 / 2, rel=1e-3)


def test_a_weak_motor_brings_a_heavy_load_to_its_goal_and_does_not_overshoot(slurry):
    rig = Rig(2, 5, gravity=False)
    rig.mounted_bar("servo", "hinge", motor={"angle": 90, "max_torque": 30 * rig.inertia})
    rig.ball("load", 0.5, (1.5, 0))
    rig.joint("grip", "fixed", ("load", "servo_bar"), (1, 0))
    history = slurry.run(rig.case).history
    assert largest(history["servo.effort"]) == pytest.approx(30 * rig.inertia)
    assert history["servo.angle"].max() < 90.5
    assert history["servo.angle"][history["time"] > 4] == pytest.approx(90, abs=0.01)


@both_dimensions
def test_a_bead_on_a_turning_rod_runs_out_as_cosh(slurry, dim):
    rig = Rig(dim, 2, gravity=False)
    rig.mounted_bar("drive", "hinge", motor={"speed": 1})
    rig.ball("bead", 0.15, (0.5, 0))
    rig.joint("track", "slider", ("bead", "drive_bar"), (0.5, 0), axis=rig.vector(1, 0))
    history = slurry.run(rig.case).history
    assert 0.5 + history["track.position"] == pytest.approx(0.5 * np.cosh(history["time"]), rel=3e-3)


def test_a_gyroscope_precesses_and_keeps_its_energy(slurry):
    rig, radius, arm, spin = Rig(3, 4), 0.3, 0.3, 150
    disc = {"cylinder": {"radius": radius, "length": 0.05, "axis": [1, 0, 0]}}
    rig.body("disc", disc, (arm, 0), spin=[spin, 0, 0])
    rig.joint("stand", "ball", ("disc", "world"))
    results = slurry.run(rig.case)
    x, y, _ = results.particles("disc")["position"][0] - rig.point(0, 0)
    assert np.arctan2(y, x) == pytest.approx(4 * GRAVITY * arm / (radius**2 / 2 * spin), rel=0.01)
    energy = results.history["disc.kinetic_energy"]
    assert energy == pytest.approx(energy[0], rel=5e-4)


def snake(dim, end, velocity):
    """Bars in a row with every type of joint between them, which a motor makes writhe."""
    rig = Rig(dim, end, gravity=False)
    rig.bay = -3
    rig.bar("bars", *((link + 0.5, 0) for link in range(6)), velocity=velocity)
    rig.joint("ball", "ball", ("bars.0", "bars.1"), (1, 0))
    rig.joint("hinge", "hinge", ("bars.2", "bars.1"), (2, 0), motor={"angle": "20*sin(3*t)^2"})
    rig.joint("slider", "slider", ("bars.2", "bars.3"), (3, 0), axis=rig.vector(1, 0), limits={"min": -0.2, "max": 0})
    rig.joint("fixed", "fixed", ("bars.4", "bars.3"), (4, 0))
    rig.joint("rod", "distance", ("bars.4", "bars.5"), [(4.8, 0), (5.2, 0)])
    return rig


@both_dimensions
def test_joints_keep_the_momenta_of_what_they_join(slurry, dim):
    history = slurry.run(snake(dim, 3, ["sin(2*x)", "cos(3*x + 1)", "sin(x + 1)"][:dim]).case).history
    for quantity, tolerance in {"momentum": 1e-10, "angular_momentum": 1e-3}.items():
        parts = np.array([column for name, column in history.items() if name.startswith(f"bars.{quantity}_")])
        assert largest(parts - parts[:, :1]) < tolerance * largest(parts), quantity


def test_a_heavy_load_on_a_light_chain_adds_substeps_until_the_joints_hold(slurry):
    rig, links = Rig(3, 3), 40
    rig.ball("links", 0.05, *((0, -0.1 * link - 0.05) for link in range(links)))
    rig.ball("load", 0.25, (0, -0.1 * links - 0.25))
    names = ["world", *(f"links.{link}" for link in range(links)), "load"]
    for link in range(links + 1):
        rig.joint(f"j{link}", "ball", (names[link + 1], names[link]), (0, -0.1 * link))
    results = slurry.run(rig.case, "rigid.joints.j0.monitored=true")
    weight = DENSITY * GRAVITY * 4 / 3 * np.pi * (0.25**3 + links * 0.05**3)
    assert results.final["j0.force_z"] == pytest.approx(weight, rel=0.01)
    assert "j1.force_z" not in results.final
    sag = rig.point(0, -0.1 * links - 0.25)[2] - results.particles("load")["position"][0, 2]
    assert 0 < sag < (links + 1) * 0.002 * 0.1


def test_jointed_bodies_collide_only_if_asked_to(slurry):
    rig = Rig(2, 1)
    for name, collide in {"solid": True, "ghostly": False}.items():
        rig.mounted_bar(f"{name}_shelf", "fixed")
        rig.bar(f"{name}_bar", (0.5, 1))
        rig.joint(name, "slider", (f"{name}_bar", f"{name}_shelf_bar"), (0.5, 1), axis=[0, 1], collide=collide)
    final = slurry.run(rig.case).final
    assert final["solid.position"] == pytest.approx(WIDTH - 1, abs=2e-3)
    assert final["ghostly.position"] == pytest.approx(-GRAVITY / 2, rel=5e-3)


def test_a_pendulum_rebounds_from_the_floor_as_the_restitution_says(slurry):
    rig = Rig(2, 1, gravity=False)
    rig.case["materials"]["wood"] = WOOD | {"restitution": 0.8, "friction": 0}
    rig.ball("bob", 0.2, (1, -9.3), velocity=[0, -1], spin=-1)
    rig.joint("pivot", "hinge", ("bob", "world"), (0, -9.3))
    assert slurry.run(rig.case).particles("bob")["spin"][0, 2] == pytest.approx(0.8, rel=0.02)


def add_arm(rig, name, target, links=2, **elbow):
    """It starts straight along x. Returns the names of its joints."""
    rig.next_bay()
    rig.bar(f"{name}_bars", *((link + 0.5, 0) for link in range(links)))
    names = ["world", *(f"{name}_bars.{link}" for link in range(links))]
    for link in range(links):
        rig.joint(f"{name}{link}", "hinge", (names[link + 1], names[link]), (link, 0), **(elbow if link else {}))
    place = [f"{middle} + {offset}" for middle, offset in zip(rig.point(0, 0), target, strict=True)]
    chain = {"body": names[-1], "tip": rig.point(links, 0), "target": place, "max_speed": 2}
    rig.case["rigid"].setdefault("chains", {})[name] = chain
    return [f"{name}{link}" for link in range(links)]


def test_chains_come_as_near_as_they_can_and_then_stay_calm(slurry):
    rig = Rig(2, 6)
    arms = {  # the target, the least distance from it, and more keys
        "near": ((0.5, 1), 0, {}),
        "dead_ahead": ((1.2, 0), 0, {"limits": {"min": 0}}),
        "behind": ((-1.5, 0), 0, {"links": 5}),
        "rim": ((0, 2), 0, {}),
        "far": ((-3, 4), 3, {}),
        "stiff": ((0.2, 0.3), 2 * np.cos(np.pi / 6) - np.hypot(0.2, 0.3), {"limits": {"min": -60, "max": 60}}),
        "weak": ((1, -1), 0, {"motor": {"max_torque": rig.mass * GRAVITY}}),
    }
    joints = [joint for name, (target, _, keys) in arms.items() for joint in add_arm(rig, name, target, **keys)]
    history = slurry.run(rig.case).history
    late = history["time"] > 5
    for name, (_, least, _) in arms.items():
        assert history[f"{name}.distance"][late] == pytest.approx(least, abs=5e-3), name
    for name in joints:
        speed = np.radians(np.diff(history[f"{name}.angle"]) / np.diff(history["time"]))
        assert largest(speed[late[1:]]) < 0.01, name
        assert largest(np.convolve(speed, np.ones(12) / 12)) < 2.1 or name == "weak1", name
    assert largest(history["stiff1.angle"]) < 60.1


def test_a_chain_with_a_slider_tracks_a_moving_target(slurry):
    rig = Rig(2, 4)
    add_arm(rig, "arm", ("2.5 + sin(2*t)/2", "cos(2*t)/2"), links=1)
    rig.ball("cart", 0.2, (0, 0))
    rig.joint("rail", "slider", ("world", "cart"), axis=[1, 0])
    rig.joint("arm0", "hinge", ("cart", "arm_bars"))
    history = slurry.run(rig.case).history
    assert history["arm.distance"][history["time"] > 2].max() < 1e-3


def test_the_example_arm_clears_the_pedestal(slurry):
    results = slurry.run(CONFIGS / "arm.yaml", "output.snapshots.every=5")
    history = results.history
    assert history["arm.distance"][history["time"] < 2.5].max() < 0.01
    assert results.final["arm.distance"] == pytest.approx(np.hypot(2.2, 1.5) - 2.05, abs=2e-3)
    assert results.particles("blocks")["position"][:, 2].max() < 0.5


def workshop(end):
    """The snake, and an arm far from it with a rope to a weight, so that joints cross every cut."""
    rig = snake(2, end, [1, 0])
    rig.case["gravity"] = [0, -2]
    add_arm(rig, "arm", ("1 + t/4", 1), motor={"max_torque": 500})
    rig.ball("weight", 0.3, (30, 0))
    rig.joint("tow", "distance", ("weight", "arm_bars.0"), [(30, 0), (0.5, 0)], limits={"max": 29.5})
    rig.case["output"]["snapshots"]["every"] = 10
    rig.case["checkpoint"] = {"every_minutes": 1e-9, "keep": 999}
    return rig.case


def assert_same_places(results, expected, tolerance):
    for name in ("bars", "arm_bars", "weight"):
        assert largest(results.particles(name)["position"] - expected.particles(name)["position"]) < tolerance, name


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_and_restarts_do_not_change_a_mechanism(slurry, ranks):
    case = workshop(0.5)
    alone, unbroken = slurry.run(case), slurry.run(case, ranks=ranks)
    assert_same_places(unbroken, alone, 0.01)
    same = slurry.resume(case, output=rewound(unbroken, 25, slurry.folder / "same").folder, ranks=ranks)
    np.testing.assert_equal(same.history, unbroken.history)
    assert_same_particles(same.particles("bars"), unbroken.particles("bars"))
    other = slurry.resume(case, output=rewound(unbroken, 25, slurry.folder / "other").folder)
    assert_same_places(other, alone, 0.01)


def test_a_new_run_takes_over_a_mechanism_as_it_stands(slurry):
    rig = Rig(3, 1)
    rig.bar("bars", (0.5, 0), (1.5, 0), rotation=[30, 0, 0])
    rig.joint("top", "hinge", ("bars.0", "world"))
    rig.joint("knee", "hinge", ("bars.1", "bars.0"), (1, 0))
    whole, first = slurry.run(rig.case), slurry.run(rig.case, "time.end=0.5")
    second = slurry.run(rig.case, "time.end=0.5", f"initial.from={first.folder}")
    for name in ("top.angle", "knee.angle"):
        assert second.history[name][0] == pytest.approx(first.final[name], abs=1e-6)
        assert second.final[name] == pytest.approx(whole.final[name], abs=0.1)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_mechanism_passes_through_periodic_faces(slurry, ranks):
    rig = snake(2, 2, [6, 0])
    rig.ball("car", 0.2, (3, 6), velocity=[9, 0])
    rig.joint("rail", "slider", ("car", "world"), (3, 6), axis=[1, 0])
    expected = slurry.run(rig.case)
    wrapped = slurry.run(rig.case, "domain={origin: [-4, 0], size: [8, 20], periodic: [x]}", ranks=ranks)
    offset = wrapped.particles("bars")["position"] - expected.particles("bars")["position"]
    assert largest((offset + 4) % 8 - 4) < (1e-6 if ranks == 1 else 0.01)
    assert wrapped.final["rail.position"] == pytest.approx(18)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_joint_lets_go_once_its_body_has_left(slurry, ranks):
    rig = Rig(2, 2)
    rig.case["domain"]["boundaries"] = {"y_min": {"type": "outflow"}}
    rig.mounted_bar("pivot", "fixed")
    rig.ball("stone", 0.2, (1, -2))
    rig.joint("cable", "distance", ("stone", "pivot_bar"), [(1, -2), (1, 0)], motor={"speed": "10*t"})
    final = slurry.run(rig.case, ranks=ranks).final
    assert (final["stone.count"], final["cable.force_y"]) == (0, 0)
    assert final["cable.length"] == pytest.approx(10, abs=0.2)
    assert final["pivot.force_y"] == pytest.approx(rig.mass * GRAVITY, rel=1e-3)


def sound_case():
    rig = Rig(3, 1)
    rig.mounted_bar("pivot", "hinge")
    add_arm(rig, "arm", (1, 0, 1))
    return rig.case


PIVOT, ARM = "rigid.joints.pivot", "rigid.chains.arm"
ROPE = "{type: distance, between: [pivot_bar, arm_bars.0], limits: {max: 2}}"
REFUSALS = [
    (f"{PIVOT}.between=[pivot_bat, world]", f"{PIVOT}.between: .*did you mean 'pivot_bar'"),
    (f"{PIVOT}.between=[arm_bars.2, world]", f"{PIVOT}.between: there is no body arm_bars.2.*end at 1"),
    (f"{PIVOT}.between=[arm_bars, world]", f"{PIVOT}.between: arm_bars has several bodies"),
    (f"{PIVOT}.between=[arm_bars.x, world]", f"{PIVOT}.between: expected a set and the id"),
    (f"{PIVOT}.between=[pivot_bar, pivot_bar.0]", f"{PIVOT}.between: both ends"),
    (f"{PIVOT}.between=[pivot_bar]", f"{PIVOT}.between: expected two names"),
    ("rigid.bodies.pivot_bar.lifetime=5", f"{PIVOT}.between: pivot_bar has a lifetime"),
    (f"{PIVOT}.axis=[0, 0, 0]", f"{PIVOT}.axis: gives no direction"),
    (f"{PIVOT}.type=fixed", f"{PIVOT}.axis: only a hinge"),
    (f"{PIVOT}.cone=30", f"{PIVOT}.cone: only a ball"),
    (f"{PIVOT}.limits={{min: 5, max: -5}}", f"{PIVOT}.limits.max: must be at least min"),
    (f"{PIVOT}.limits.min=20", f"{PIVOT}.limits: the joint starts at 0"),
    (f"rigid.joints.rope={ROPE}", "rigid.joints.rope.limits: the joint starts at 7"),
    (f"{PIVOT}.motor.angle=30", f"{PIVOT}.motor: asks for 30 at t = 0"),
    (f"{PIVOT}.motor.position=t", f"{PIVOT}.motor.position: a hinge has an `angle`"),
    (f"{PIVOT}.motor.max_torque=1", f"{PIVOT}.motor: needs one of speed"),
    ("rigid.joints.arm1.motor.speed=1", "rigid.joints.arm1.motor: the chain arm drives this joint"),
    ("rigid.joints.arm0={type: ball, between: [arm_bars.0, world], anchor: [0, 0, 1]}", f"{ARM}.body: nothing can"),
]


@pytest.mark.parametrize(("setting", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_a_wrong_joint_is_refused_by_its_key(slurry, setting, message):
    assert re.search(message, slurry.refuse(sound_case(), setting))


def test_a_motor_whose_orders_stop_being_finite_ends_the_run(slurry):
    results = slurry.run(sound_case(), f"{PIVOT}.motor.speed=sqrt(0.1 - t)", status=NUMERICAL_FAILURE)
    assert f"{PIVOT}.motor.speed" in results.stderr
