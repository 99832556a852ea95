"""In the example `splash` a paddle turns in a breaking wave. No particle enters it or a wall, and few are crowded.

The places are those after every step. The paddle's pose is worked out here, and not taken from the run.
"""

import math
import shutil
from typing import Any

import numpy as np

from slurry_lab.launch import example_case
from slurry_lab.reading import Array, Run
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, point

MOST_COMPRESSION = 0.01


def depth_in_box(position: Array, low: Array, high: Array) -> Array:
    """Below the nearest face; negative outside."""
    return np.asarray(np.minimum(position - low, high - position).min(axis=1))


def depth_in_paddle(position: Array, paddle: dict[str, Any], time: float) -> Array:
    """It is a box that turns steadily about z."""
    box, rotation = paddle["shape"]["box"], paddle["motion"]["rotation"]
    angle = math.radians(float(rotation["angle"].removesuffix("*t")) * time)
    turn = np.array([[math.cos(angle), -math.sin(angle), 0], [math.sin(angle), math.cos(angle), 0], [0, 0, 1]])
    return depth_in_box((position - rotation["center"]) @ turn + rotation["center"], box["min"], box["max"])


def judge(run: Run, case: dict[str, Any], spacing: float) -> Outcome:
    paddle, size, gaps = case["obstacles"]["paddle"], np.array(case["domain"]["size"]), []
    for snapshot in run.snapshots:
        position = snapshot["pool/position"].astype(float)
        in_paddle, in_tank = depth_in_paddle(position, paddle, snapshot.time), depth_in_box(position, 0 * size, size)
        gaps.append((snapshot.time, -in_paddle.max(), in_tank.min()))
    time, to_paddle, to_wall = np.transpose(gaps)
    count, compression = run.history["pool.count"], run.history["pbf.compression"]
    checks = [
        Check(f"least gap to the paddle, in all {len(time) - 1} steps", to_paddle.min(), 0, 0, more_is_better=True),
        Check("least gap to a wall", to_wall.min(), 0, 0, more_is_better=True),
        Check("particles left", count[-1], count[0], 0),
        Check("largest mean compression", compression.max(), 0, MOST_COMPRESSION),
    ]
    near, labels, zero = to_paddle < spacing, ("Slurry", "the bound"), point(time[-1], 0)
    curves = [
        Curve("t", "least gap to the paddle", (time[near], to_paddle[near]), zero, labels),
        Curve("t", "least gap to a wall", (time, to_wall), zero, labels),
        Curve("t", "mean compression", (run.history["time"], compression), point(time[-1], MOST_COMPRESSION), labels),
    ]
    return Outcome(checks, curves)


def form(spacing: float, end: float) -> Form:
    def measure(trial: Trial) -> Outcome:
        case = example_case("splash")
        outputs = {"snapshots": {"every_steps": 1, "fields": ["position"]}, "history": {"every_steps": 1}}
        run = trial.simulate(case, {"particles.pool.place.spacing": spacing, "time.end": end, "output": outputs})
        outcome = judge(run, case, spacing)
        if all(check.passed for check in outcome.checks) and not trial.resume:
            shutil.rmtree(run.folder)  # gigabytes of snapshots
        return outcome

    return Form(f"{end} s at a spacing of {spacing}", measure)


BENCHMARK = Benchmark(source="the paddle, the walls and the rest density", full=form(0.02, 4), quick=form(0.1, 1.2))
