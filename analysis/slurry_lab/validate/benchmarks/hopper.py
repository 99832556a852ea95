"""The example's silo drains through round outlets of several diameters D.

Beverloo's law is W = C rho sqrt(g) (D - k d)^2.5, with the bed's bulk density rho. So W^0.4 is linear in D, and a
straight line through it gives C and k.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from slurry_lab.launch import example_case
from slurry_lab.reading import Array, Run
from slurry_lab.validate.beds import solid_fraction
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, furthest

DENSITY, GRAVITY, AREA = 2500, 9.81, 0.06**2  # of the example
BULK = 0.02, 0.05  # heights above the plate, clear of the outlet and under the surface
WINDOWS = 4


@dataclass(frozen=True)
class Silo:
    diameter: float
    outlets: tuple[float, ...]  # in diameters
    start: float  # of the steady flow
    end: float
    settings: Mapping[str, object]

    def drain(self, trial: Trial, outlet: float) -> Run:
        settings = {
            "constants": {"d": self.diameter, "outlet": outlet * self.diameter},
            "time.end": self.end,
            "output": {"snapshots": {"every": self.start}, "history": {"every": self.end / 500}},
        }
        return trial.simulate(example_case("hopper"), {**settings, **self.settings}, f"outlet_{outlet:g}")

    def rates(self, run: Run) -> Array:
        """The mass flow in each of a few equal spans of time."""
        times = np.linspace(self.start, self.end, WINDOWS + 1)
        return np.asarray(-np.diff(np.interp(times, run.history["time"], run.history["grains.mass"])) / np.diff(times))


def bulk_density(run: Run) -> float:
    """At the start of the steady flow."""
    return DENSITY * solid_fraction(run.snapshots[1].particles("grains"), *BULK, AREA)


def steadiness(outlet: float, rates: Array, bound: float) -> Check:
    worst = rates[furthest(rates, rates.mean())]
    return Check.relative(f"flow at D = {outlet:g} d, worst of {len(rates)} spans", worst, rates.mean(), bound)


def beverloo(outlets: Array, flows: Array, density: float, diameter: float) -> tuple[float, float, Array]:
    """C, k, and the flows that they give."""
    slope, offset = np.polyfit(outlets, flows**0.4, 1)
    coefficient = slope**2.5 / (density * math.sqrt(GRAVITY) * diameter**2.5)
    return float(coefficient), float(-offset / slope), (slope * outlets + offset) ** 2.5


def form(silo: Silo, steady: float, fit: float, c_range: tuple[float, float], k_range: tuple[float, float]) -> Form:
    def measure(trial: Trial) -> Outcome:
        runs = [silo.drain(trial, outlet) for outlet in silo.outlets]
        outlets, rates = np.array(silo.outlets), np.array([silo.rates(run) for run in runs])
        flows, density = rates.mean(axis=1), float(np.mean([bulk_density(run) for run in runs]))
        coefficient, k, fitted = beverloo(outlets, flows, density, silo.diameter)
        law = Curve("D/d", "mass flow", (outlets, flows), (outlets, fitted))
        checks = [
            *(steadiness(outlet, each, steady) for outlet, each in zip(outlets, rates, strict=True)),
            law.worst_point(fit, fitted),
            Check.between(f"C, with a bulk density of {density:.0f}", coefficient, *c_range),
            Check.between("k", k, *k_range),
        ]
        time, mass = runs[-1].history["time"], runs[-1].history["grains.mass"]
        spans = np.linspace(silo.start, silo.end, WINDOWS + 1)
        line = spans, np.interp(silo.start, time, mass) - fitted[-1] * (spans - silo.start)
        return Outcome(checks, [law, Curve("t", f"mass in the silo, D = {outlets[-1]:g} d", (time, mass), line)])

    return Form(
        f"grains of {1000 * silo.diameter:g} mm, outlets of {silo.outlets[0]:g} to {silo.outlets[-1]:g} d", measure
    )


BENCHMARK = Benchmark(
    source="Beverloo's law",
    full=form(Silo(0.002, (8, 10, 12), 0.4, 1.5, {}), 0.05, 0.03, (0.5, 0.7), (1, 2.5)),
    quick=form(
        Silo(0.004, (6, 7, 8), 0.3, 0.7, {"materials.beads.youngs_modulus": 2e5}), 0.15, 0.06, (0.4, 0.8), (0.5, 3)
    ),
)
