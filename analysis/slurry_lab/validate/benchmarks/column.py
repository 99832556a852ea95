"""A column of height H stands on a slip floor under its own weight. Its vertical stress is -ρg (H - y).

That is exact only without Poisson's effect, which would bend the foot against the flat floor.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from slurry_lab.reading import Run
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, furthest
from slurry_lab.validate.solids import BAR_SPEED, DENSITY, GRAVITY, LAST_STATE, elastic_case, gentle_gravity

HEIGHT, WIDTH = 1, 0.2
LOADING = 5.5 * 4 * HEIGHT / BAR_SPEED  # an odd count of half periods leaves its slowest mode still
YY = 3


def case(along: int) -> dict[str, Any]:
    column = {"shape": {"box": {"min": [WIDTH, 0], "max": [2 * WIDTH, HEIGHT]}}}
    standing = elastic_case([3 * WIDTH, 1.2 * HEIGHT], HEIGHT / along, {"column": column}, poisson_ratio=0)
    standing["domain"]["boundaries"] = {"y_min": {"type": "slip"}}
    return standing | {"gravity": gentle_gravity(LOADING), "time": {"end": 1.25 * LOADING}}


def judge(run: Run) -> Outcome:
    column = run.snapshots[-1].particles("column")
    heights, stresses = (column["position"] - column["displacement"])[:, 1], column["stress"][:, YY]
    foot = DENSITY * GRAVITY * HEIGHT
    exact = foot * (heights / HEIGHT - 1)
    worst, rising = furthest(stresses, exact), np.argsort(heights)
    checks = [
        Check(f"stress, worst of {len(exact)} at y = {heights[worst]:.3f}", stresses[worst], exact[worst], 0.03, foot),
        Check.relative("force on the floor", run.history["y_min.force_y"][-1], -foot * WIDTH, 0.01),
    ]
    marks = np.linspace(0, HEIGHT, 11)
    curve = Curve("y", "vertical stress", (heights[rising], stresses[rising]), (marks, foot * (marks / HEIGHT - 1)))
    return Outcome(checks, [curve])


def form(along: int) -> Form:
    def measure(trial: Trial) -> Outcome:
        explicit = judge(trial.simulate(case(along), LAST_STATE))
        implicit = judge(trial.simulate(case(along), LAST_STATE | {"mpm.integrator": "implicit_euler"}, "implicit"))
        checks = [replace(check, quantity=f"implicit_euler: {check.quantity}") for check in implicit.checks]
        return Outcome(explicit.checks + checks, explicit.curves)

    return Form(f"{along} cells high", measure)


BENCHMARK = Benchmark(source="the exact solution", full=form(60), quick=form(20))
