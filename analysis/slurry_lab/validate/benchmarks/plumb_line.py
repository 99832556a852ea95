"""A hanging rope stretches by its weight times half its length over its modulus, whatever the step of XPBD.

It does so with the substeps that Slurry chooses, and also with whole steps once the sweeps converge.
"""

from typing import Any

import numpy as np

from slurry_lab.validate.benchmark import Benchmark, Curve, Form, Outcome, Trial, together
from slurry_lab.validate.springs import GRAVITY, ROPE_MASS, last_places, one_substep, pinned, rope, springs_case

EXTENSION, END, BOUND = 0.2, 6, 0.01
RELAXATION = 0.04  # damping over stiffness, which leaves 0.2% of the bounce by the end


def judge(trial: Trial, name: str, scheme: dict[str, Any], nodes: int, steps: tuple[float, ...]) -> Outcome:
    stiffness = ROPE_MASS * GRAVITY / (2 * EXTENSION) * (nodes - 1)
    line = rope([[0, 0, 0], [0, 0, -1]], nodes, stiffness, RELAXATION * stiffness) | pinned([0, 0, 0]) | scheme
    runs = (trial.film(springs_case(line, {"end": END, "dt": dt}), 1, f"{name}_{dt:g}") for dt in steps)
    extensions = np.array([-last_places(run)[-1, 2] - 1 for run in runs])
    exact = np.array(steps), np.full(len(steps), EXTENSION)
    curve = Curve("dt", f"extension, {name.replace('_', ' ')}", (exact[0], extensions), exact, logarithmic="x")
    return Outcome([curve.worst_point(BOUND, EXTENSION)], [curve])


def form(nodes: int, *steps: float) -> Form:
    def measure(trial: Trial) -> Outcome:
        return together(
            [
                judge(trial, "chosen_substeps", {"integrator": "xpbd", "max_substeps": 10_000}, nodes, steps),
                judge(trial, "whole_steps", one_substep(4 * nodes**2), nodes, steps),
            ]
        )

    return Form(f"{nodes - 1} springs in a row, at steps from {steps[0]:g} to {steps[-1]:g} s", measure)


BENCHMARK = Benchmark(source="Hooke's law", full=form(11, 1e-4, 1e-3, 1e-2, 0.1), quick=form(5, 1e-3, 0.1))
