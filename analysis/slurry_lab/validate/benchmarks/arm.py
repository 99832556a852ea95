"""An arm of two links on a turning shoulder reaches a target, and points calmly at one beyond its reach.

It starts stretched out, which is a singular pose, and bears its own weight.
"""

from typing import Any

import numpy as np

from slurry_lab.poses import axes_of
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, point, together
from slurry_lab.validate.rigid import balls, boxes, rigid_case
from slurry_lab.validate.series import track

SHOULDER, LINK = np.array([0, 0, 2.5]), np.array([1.0, 0, 0])
REACH, MAX_SPEED, END = 2, 2, 6
BOUND = 0.01
Target = tuple[float, float, float]  # from the shoulder


def case(target: Target) -> dict[str, Any]:
    def hinge(first: str, second: str, links: int, axis: list[int]) -> dict[str, Any]:
        return {"type": "hinge", "between": [first, second], "anchor": (SHOULDER + links * LINK).tolist(), "axis": axis}

    bodies = {
        "hub": balls(0.15, SHOULDER),
        "upper": boxes([1, 0.1, 0.1], SHOULDER + 0.5 * LINK),
        "lower": boxes([1, 0.1, 0.1], SHOULDER + 1.5 * LINK),
    }
    arm = rigid_case([6, 6, 5], bodies, END)
    arm["rigid"]["joints"] = {
        "turntable": hinge("hub", "world", 0, [0, 0, 1]),
        "shoulder": hinge("upper", "hub", 0, [0, 1, 0]),
        "elbow": hinge("lower", "upper", 1, [0, 1, 0]),
    }
    ends = {"tip": (SHOULDER + REACH * LINK).tolist(), "target": (SHOULDER + target).tolist()}
    arm["rigid"]["chains"] = {"arm": {"body": "lower", "max_speed": MAX_SPEED} | ends}
    return arm


def judge(trial: Trial, target: Target) -> Outcome:
    name = ", ".join(f"{part:g}" for part in target)
    run = trial.film(case(target), 60, f"to_{name.replace(', ', '_')}")
    time, lower = track(run, "lower")
    tip = lower["position"][:, 0] + axes_of(lower["orientation"][:, 0])[:, 0] / 2
    distance, least = np.linalg.norm(tip - SHOULDER - target, axis=1), max(float(np.linalg.norm(target)) - REACH, 0)
    spins = np.concatenate([track(run, "upper")[1]["spin"], lower["spin"]], axis=1)[time >= 0.75 * END]
    checks = [
        Check(f"({name}): the tip's last distance", float(distance[-1]), least, BOUND, relative_to=REACH),
        Check(f"({name}): the links' late spin", float(np.linalg.norm(spins, axis=2).max()), 0, BOUND, MAX_SPEED),
    ]
    return Outcome(checks, [Curve("t", f"distance from ({name})", (time, distance), point(END, least))])


def form(*targets: Target) -> Form:
    return Form(f"a reach of {REACH} m", lambda trial: together(judge(trial, target) for target in targets))


BENCHMARK = Benchmark(
    source="geometry",
    full=form((0.6, 1, 0.5), (1.2, 0, 0), (-1, -0.5, -0.8), (1.5, 2, 1), (-20, 30, -10)),
    quick=form((0.6, 1, 0.5), (1.5, 2, 1)),
)
