"""Vortex shedding behind a cylinder in a channel at Re 100: case 2D-2 of Schäfer and Turek (1996)."""

from slurry_lab import wakes
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, point
from slurry_lab.validate.series import frequency

WINDOW = 1  # the last three periods


def form(per_diameter: int, drag_bound: float, lift_bound: float, strouhal_bound: float) -> Form:
    def measure(trial: Trial) -> Outcome:
        settings = {"domain.cells": wakes.cylinder_cells(per_diameter), "output.probes": None}
        run = trial.simulate(wakes.cylinder_case(), settings)
        start = run.report["time"] - WINDOW
        checks, curves = [], []
        peaks = ("drag", "x", wakes.PEAK_DRAG, drag_bound), ("lift", "y", wakes.PEAK_LIFT, lift_bound)
        for name, axis, published, bound in peaks:
            time, force = run.since(start, f"cylinder.force_{axis}")
            coefficient = wakes.cylinder_coefficient(force)
            checks.append(Check.relative(f"peak {name}", wakes.peak(time, coefficient), published, bound))
            top = point(time[coefficient.argmax()], published)
            curves.append(Curve("t", f"{name} coefficient", (time, coefficient), top))
        strouhal = frequency(*run.since(start, "cylinder.force_y")) * wakes.CYLINDER_DIAMETER
        return Outcome([*checks, Check("Strouhal number", strouhal, wakes.STROUHAL, strouhal_bound)], curves)

    return Form(f"Re 100, {per_diameter} cells per diameter", measure)


BENCHMARK = Benchmark(
    source="Schäfer and Turek (1996), 2D-2",
    full=form(40, drag_bound=0.02, lift_bound=0.04, strouhal_bound=0.005),
    quick=form(10, drag_bound=0.06, lift_bound=0.25, strouhal_bound=0.012),
)
