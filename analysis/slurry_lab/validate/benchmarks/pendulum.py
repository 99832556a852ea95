"""A ball that swings rigidly about a joint has the period 2π √(I / m g l) / M(1, cos(θ/2)) at the amplitude θ.

I is its moment of inertia about the joint, and M the arithmetic-geometric mean.
"""

import math

import numpy as np

from slurry_lab.validate.benchmark import Benchmark, Curve, Form, Outcome, Trial, together
from slurry_lab.validate.rigid import GRAVITY, balls, rigid_case
from slurry_lab.validate.series import frequency

LENGTH, RADIUS, HEIGHT, BOUND = 1, 0.2, 2, 0.005
JOINTS = {"hinge": {"axis": [0, 1, 0]}, "ball": {}}


def exact_period(degrees: float) -> float:
    arithmetic, geometric = 1.0, math.cos(math.radians(degrees) / 2)
    for _ in range(8):
        arithmetic, geometric = (arithmetic + geometric) / 2, math.sqrt(arithmetic * geometric)
    return 2 * math.pi * math.sqrt((LENGTH**2 + 0.4 * RADIUS**2) / (GRAVITY * LENGTH)) / arithmetic


def judge(trial: Trial, kind: str, amplitudes: tuple[int, ...], swings: int) -> Outcome:
    bodies, joints = {}, {}
    for lane, degrees in enumerate(amplitudes):
        anchor, angle, name = np.array([0, lane - 2, HEIGHT]), math.radians(degrees), f"bob_{degrees}"
        bodies[name] = balls(RADIUS, anchor + LENGTH * np.array([math.sin(angle), 0, -math.cos(angle)]))
        pivot = {"type": kind, "between": [name, "world"], "anchor": anchor.tolist()}
        joints[f"pivot_{degrees}"] = pivot | JOINTS[kind]
    exact, angles = np.array([exact_period(degrees) for degrees in amplitudes]), np.array(amplitudes, float)
    run = trial.simulate(rigid_case([4, 6, 3], bodies, swings * float(exact.max())), {"rigid.joints": joints}, kind)
    periods = np.array([1 / frequency(*run.since(0, f"{name}.momentum_x")) for name in bodies])
    curve = Curve("amplitude", f"period on a {kind} joint", (angles, periods), (angles, exact))
    return Outcome([curve.worst_point(BOUND, exact)], [curve])


def form(amplitudes: tuple[int, ...], swings: int, *kinds: str) -> Form:
    return Form(
        f"1 m long, for {swings} swings",
        lambda trial: together(judge(trial, kind, amplitudes, swings) for kind in kinds),
    )


BENCHMARK = Benchmark(
    source="the exact period", full=form((2, 15, 30, 45, 60), 10, *JOINTS), quick=form((2, 60), 3, "hinge")
)
