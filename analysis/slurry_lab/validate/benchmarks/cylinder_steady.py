"""Steady flow past a cylinder in a channel at Re 20: case 2D-1 of Schäfer and Turek (1996).

The figures are the spectral ones of Nabh (1998), which lie within Schäfer and Turek's intervals.
"""

from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, point
from slurry_lab.wakes import cylinder_case, cylinder_cells, cylinder_coefficient

DRAG, LIFT, PRESSURE_DIFFERENCE = 5.579535, 0.0106189, 0.117520
PEAK_SPEED, MEAN_SPEED = 0.3, 0.2
SHOWN_FROM = 1  # after the impulsive start


def form(per_diameter: int, drag_bound: float, pressure_bound: float, lift_bound: float) -> Form:
    def measure(trial: Trial) -> Outcome:
        settings = {
            "constants.U": PEAK_SPEED,
            "domain.cells": cylinder_cells(per_diameter),
            "time": {"end": 30, "until_steady": 1e-4},
        }
        run = trial.simulate(cylinder_case(), settings)
        front, back = run.probes["ends"]["pressure"][-1]
        checks, curves = [Check.relative("pressure difference", front - back, PRESSURE_DIFFERENCE, pressure_bound)], []
        for name, axis, published, bound in ("drag", "x", DRAG, drag_bound), ("lift", "y", LIFT, lift_bound):
            time, force = run.since(SHOWN_FROM, f"cylinder.force_{axis}")
            coefficient = cylinder_coefficient(force, MEAN_SPEED)
            checks.append(Check.relative(name, coefficient[-1], published, bound))
            curves.append(Curve("t", f"{name} coefficient", (time, coefficient), point(time[-1], published)))
        return Outcome(checks, curves)

    return Form(f"Re 20, {per_diameter} cells per diameter", measure)


BENCHMARK = Benchmark(
    source="Schäfer and Turek (1996), 2D-1",
    full=form(40, drag_bound=0.01, pressure_bound=0.02, lift_bound=0.15),
    quick=form(10, drag_bound=0.02, pressure_bound=0.08, lift_bound=0.3),
)
