"""Flow between a turning cylinder and a fixed one of twice its radius, at Re 10 by the gap and the inner wall's speed.

The exact speed is A r + B / r, and the torque on the inner cylinder is -4 pi nu B.
"""

import math

import numpy as np

from slurry_lab.reading import Array, Run
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial

INNER, OUTER, SPIN = 1.0, 2.0, 1.0
VISCOSITY = SPIN * INNER * (OUTER - INNER) / 10
B = SPIN * INNER**2 * OUTER**2 / (OUTER**2 - INNER**2)
A = -B / OUTER**2
TORQUE = -4 * math.pi * VISCOSITY * B

CASE = {
    "domain": {"origin": [-2.17, -2.21], "size": [4.4, 4.4]},  # off centre, so that no symmetry of the grid helps
    "obstacles": {
        "inner": {"shape": {"sphere": {"center": [0, 0], "radius": INNER}}, "velocity": [f"-{SPIN}*y", f"{SPIN}*x"]},
        "outer": {"shape": {"outside": {"sphere": {"center": [0, 0], "radius": OUTER}}}},
    },
    "fluid": {"kinematic_viscosity": VISCOSITY},
    "time": {"end": 30, "until_steady": 1e-6},
}
SNAPSHOTS = {"fields": ["velocity", "solid"], "precision": "double"}


def velocity_error(run: Run) -> float:
    """The root mean square over the cells that are all fluid, as a share of the wall's speed."""
    last = run.snapshots[-1]
    x, y = (places[last["solid"][0] == 0] for places in np.meshgrid(*last.centres[:2]))
    exact = (A + B / (x**2 + y**2)) * np.array([-y, x, np.zeros_like(x)])
    difference = last["velocity"][last["solid"] == 0] - exact.T
    return math.sqrt(np.mean(np.sum(difference**2, axis=1))) / (SPIN * INNER)


def convergence(cells: Array, errors: Array) -> tuple[Check, Curve]:
    order = -np.polyfit(np.log(cells), np.log(errors), 1)[0]
    slope = cells, errors[-1] * (cells[-1] / cells) ** 2
    curve = Curve("cells across", "velocity error, L2", (cells, errors), slope, ("Slurry", "second order"), "xy")
    return Check("order of the velocity in L2", float(order), 2, 0.2, more_is_better=True), curve


def form(grids: tuple[int, ...], torque_bound: float) -> Form:
    def measure(trial: Trial) -> Outcome:
        runs = [trial.simulate(CASE, {"domain.cells": [n, n], "output.snapshots": SNAPSHOTS}, str(n)) for n in grids]
        cells = np.array(grids, float)
        order, errors = convergence(cells, np.array([velocity_error(run) for run in runs]))
        inner, outer = (np.array([run.history[f"{name}.torque_z"][-1] for run in runs]) for name in ("inner", "outer"))
        torques = [
            Check.relative("torque on the inner cylinder", inner[-1], TORQUE, torque_bound),
            Check.relative("torque on the outer cylinder", outer[-1], -TORQUE, torque_bound),
        ]
        exact = cells, np.full_like(cells, TORQUE)
        return Outcome([order, *torques], [errors, Curve("cells across", "inner torque", (cells, inner), exact)])

    return Form(f"Re 10 on {grids[0]}² to {grids[-1]}² cells", measure)


BENCHMARK = Benchmark(source="the exact solution", full=form((32, 64, 128, 256), 0.02), quick=form((24, 48, 96), 0.02))
