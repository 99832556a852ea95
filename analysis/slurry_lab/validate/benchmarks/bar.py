"""A bar of length L, held at one end, vibrates in its slowest mode: u = V/ω sin(πx / 2L) sin(ωt), with ω = πc / 2L."""

import math
from typing import Any

import numpy as np

from slurry_lab.reading import Run
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial
from slurry_lab.validate.series import frequency
from slurry_lab.validate.solids import BAR_SPEED, LAST_STATE, elastic_case

OMEGA = math.pi * BAR_SPEED / 2  # the length is 1
PERIOD = 2 * math.pi / OMEGA
SPEED = 1e-6 * BAR_SPEED  # keeps it linear


def case(along: int) -> dict[str, Any]:
    cell = 1 / along
    bar = {"shape": {"box": {"min": [0, 2 * cell], "max": [1, 4 * cell]}}, "velocity": [f"{SPEED}*sin(pi*x/2)", 0]}
    held = elastic_case([1.25, 6 * cell], cell, {"bar": bar}, poisson_ratio=0)
    held["domain"]["boundaries"] = {"x_min": {"type": "sticky"}}
    return held | {"time": {"end": 2.125 * PERIOD}, "output": {"history": {"every_steps": 1}}}


def displacement_error(run: Run) -> float:
    """The rms at the end, over the amplitude."""
    last = run.snapshots[-1]
    bar = last.particles("bar")
    shape = np.sin(math.pi / 2 * bar["position"][:, 0]) * math.sin(OMEGA * last.time)
    return float(np.sqrt(np.mean((bar["displacement"][:, 0] * OMEGA / SPEED - shape) ** 2)))


def judge(runs: dict[int, Run]) -> Outcome:
    checks = [
        Check.relative(f"period, {along} cells", 1 / frequency(*run.since(0, "bar.momentum_x")), PERIOD, 0.01)
        for along, run in runs.items()
    ]
    cells, errors = np.array(list(runs), dtype=float), np.array([displacement_error(run) for run in runs.values()])
    order = float(np.log2(errors[:-1] / errors[1:]).min())
    checks.append(Check("least order of the displacement's error", order, 2, 0.3, more_is_better=True))
    square = errors[0] * (cells[0] / cells) ** 2
    return Outcome(
        checks, [Curve("cells", "error", (cells, errors), (cells, square), ("Slurry", "second order"), "xy")]
    )


def form(*resolutions: int) -> Form:
    def measure(trial: Trial) -> Outcome:
        return judge({along: trial.simulate(case(along), LAST_STATE, f"cells_{along}") for along in resolutions})

    return Form(f"{resolutions[0]} to {resolutions[-1]} cells along it", measure)


BENCHMARK = Benchmark(source="the exact solution", full=form(16, 32, 64, 128), quick=form(8, 16))
