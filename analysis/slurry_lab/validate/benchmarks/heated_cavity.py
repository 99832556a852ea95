"""Natural convection of air in a square cavity with a hot and a cold side: the heat that crosses it.

The figures are from table V of de Vahl Davis, "Natural convection of air in a square cavity: a bench mark numerical
solution", Int. J. Numer. Meth. Fluids 3 (1983).
"""

import math

import numpy as np

from slurry_lab.launch import example_case
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial

RAYLEIGH = np.array([1e4, 1e5, 1e6])
NUSSELT = np.array([2.243, 4.519, 8.800])
PRANDTL = 0.71


def nusselt(trial: Trial, rayleigh: float, grid: dict[str, object]) -> float:
    """The hot wall's flux over that of conduction alone, which is the diffusivity."""
    settings = {"constants": {"Ra": rayleigh, "Pr": PRANDTL}, "time.until_steady": 1e-5, **grid}
    run = trial.simulate(example_case("heated_cavity"), settings, f"ra{rayleigh:.0f}")
    return float(run.history["x_min.temperature_flux"][-1]) * math.sqrt(rayleigh * PRANDTL)


def form(description: str, grid: dict[str, object], bound: float) -> Form:
    def measure(trial: Trial) -> Outcome:
        measured = np.array([nusselt(trial, float(rayleigh), grid) for rayleigh in RAYLEIGH])
        checks = [
            Check.relative(f"Nusselt number at Ra {rayleigh:.0e}", ours, theirs, bound)
            for rayleigh, ours, theirs in zip(RAYLEIGH, measured, NUSSELT, strict=True)
        ]
        curve = Curve("Ra", "Nusselt number", (RAYLEIGH, measured), (RAYLEIGH, NUSSELT), logarithmic="x")
        return Outcome(checks, [curve])

    return Form(f"Ra 1e4 to 1e6 on {description}", measure)


BENCHMARK = Benchmark(
    source="de Vahl Davis (1983)",
    full=form("256² cells", {}, 0.01),
    quick=form("40² cells, finer at the sides", {"domain.cells": [40, 40], "domain.stretch.x.tanh": 1.5}, 0.02),
)
