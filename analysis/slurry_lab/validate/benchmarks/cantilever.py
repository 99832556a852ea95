"""A beam on a sticky wall bends under its own weight, by `implicit_euler` at 50 times the explicit step.

Timoshenko's deflection under the load q is q x² (6 L² - 4 L x + x²) / (24 E I) + q x (2 L - x) / (2 κ G A). In plane
strain E is Young's modulus over 1 - ν².
"""

import math

import numpy as np

from slurry_lab.reading import Array, Run
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial
from slurry_lab.validate.solids import DENSITY, GRAVITY, LAST_STATE, elastic_case, gentle_gravity

DEPTH, MODULUS, POISSON_RATIO = 0.1, 1e8, 0.3
BENDING = MODULUS / (1 - POISSON_RATIO**2) * DEPTH**3 / 12
SHEARING = 5 / 6 * MODULUS / (2 + 2 * POISSON_RATIO) * DEPTH
EXPLICIT_STEPS = 50


def deflection(x: Array, length: float) -> Array:
    bent = x**2 * (6 * length**2 - 4 * length * x + x**2) / (24 * BENDING)
    return DENSITY * GRAVITY * DEPTH * (bent + x * (2 * length - x) / (2 * SHEARING))


def judge(run: Run, length: float) -> Outcome:
    beam = run.snapshots[-1].particles("beam")
    places, section = np.unique((beam["position"] - beam["displacement"])[:, 0].round(5), return_inverse=True)
    sags = np.bincount(section, -beam["displacement"][:, 1]) / np.bincount(section)
    checks = [
        Check.relative("tip deflection", sags[-1], deflection(places, length)[-1], 0.05),
        Check.relative(
            "force on the wall", run.history["x_min.force_y"][-1], -DENSITY * GRAVITY * DEPTH * length, 0.01
        ),
        Check("steps that were halved", run.history["mpm.rejected_steps"][-1], 0, 0),
    ]
    marks = np.linspace(0, length, 11)
    return Outcome(checks, [Curve("x", "deflection", (places, sags), (marks, deflection(marks, length)))])


def form(length: float, across: int) -> Form:
    beam = {"shape": {"box": {"min": [0, DEPTH], "max": [length, 2 * DEPTH]}}}
    # A load that grows in this way for 5/2 periods leaves no vibration behind.
    loading = 2.5 * 2 * math.pi / 3.516 * length**2 * math.sqrt(DENSITY * DEPTH / BENDING)
    case = elastic_case([length + DEPTH, 3 * DEPTH], DEPTH / across, {"beam": beam}, POISSON_RATIO)
    case["domain"]["boundaries"] = {"x_min": {"type": "sticky"}}
    case["materials"]["rubber"]["youngs_modulus"] = MODULUS
    case["gravity"] = gentle_gravity(loading)

    def measure(trial: Trial) -> Outcome:
        dt = EXPLICIT_STEPS * float(trial.simulate(case, {"time.steps": 1}, "explicit").history["dt"][-1])
        settings = {"mpm.integrator": "implicit_euler", "time.dt": dt, "time.steps": math.ceil(1.1 * loading / dt)}
        return judge(trial.simulate(case, settings | LAST_STATE), length)

    return Form(f"{length / DEPTH:g} times as long as deep, {across} cells deep", measure)


BENCHMARK = Benchmark(source="Timoshenko's beam", full=form(1, 8), quick=form(0.6, 4))
