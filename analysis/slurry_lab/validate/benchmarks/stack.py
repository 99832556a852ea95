"""Under three stacked boxes the contacts carry one, two and three weights."""

import math

import numpy as np

from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, together
from slurry_lab.validate.rigid import GRAVITY, WOOD, boxes, rigid_case

BOUND = 0.005


def judge(trial: Trial, side: float, dim: int) -> Outcome:
    up, name, above = dim - 1, f"{side:g} m in {dim}D", np.array([1.0, 2, 3])
    stack = boxes([side] * dim, side * np.outer(above - 0.5, np.eye(dim)[up]))
    case = rigid_case([4 * side] * dim, {"boxes": stack}, 2 * math.sqrt(side))
    run = trial.simulate(case, {"output.snapshots": {"every": 1000}}, f"{side:g}m_{dim}d")
    weight, last = WOOD["density"] * side**dim * GRAVITY, run.snapshots[-1]
    levels, forces = np.rint(last["contacts/position"][:, up] / side), last["contacts/normal_force"]
    carried = np.array([forces[levels == 3 - count].sum() for count in above]) / weight
    on_floor = -run.history[f"{'xyz'[up]}_min.force_{'xyz'[up]}"][-1] / weight
    curve = Curve("boxes above", f"{name}: weights carried", (above, carried), (above, above))
    return Outcome(
        [curve.worst_point(BOUND, above), Check.relative(f"{name}: on the floor", on_floor, 3, BOUND)], [curve]
    )


def form(description: str, *stacks: tuple[float, int]) -> Form:
    return Form(description, lambda trial: together(judge(trial, side, dim) for side, dim in stacks))


BENCHMARK = Benchmark(
    source="statics",
    full=form("cubes of 1 m and of 1 cm, and squares", (1, 3), (0.01, 3), (1, 2)),
    quick=form("cubes of 1 m", (1, 3)),
)
