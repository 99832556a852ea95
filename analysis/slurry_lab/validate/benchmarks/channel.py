"""Turbulent flow in a plane channel at a friction Reynolds number of 180: the friction, the mean and the fluctuations.

The figures are from case chan180 of Moser, Kim and Mansour, "Direct numerical simulation of turbulent channel flow up
to Re_tau = 590", Phys. Fluids 11 (1999).
"""

import math

import numpy as np

from slurry_lab.launch import example_case
from slurry_lab.reading import Array, Run, Table
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial
from slurry_lab.validate.series import time_mean

FRICTION_REYNOLDS, PEAK_RMS = 178.12, 2.658
VISCOSITY = 2 / 5585
QUOTED: Table = {
    "y_plus": np.array([5.3381, 15.281, 30.019, 79.164, 178.12]),
    "u_mean_plus": np.array([5.1133, 10.967, 13.87, 16.515, 18.301]),
    "u_rms_plus": np.array([1.7628, 2.6581, 2.2157, 1.3988, 0.81398]),
}


def folded(profile: Array) -> Array:
    """The mean of the two halves of the channel, from the wall's zero onwards."""
    return np.append(0, (profile + profile[::-1]) / 2)


def judge(run: Run, start: float, published: Table, bounds: tuple[float, float, float]) -> Outcome:
    # The walls' shear balances the driving force on the half-height, which is 1.
    friction_speed = math.sqrt(time_mean(*run.since(start, "fluid.bulk_force_x")))
    reynolds = friction_speed / VISCOSITY
    averages = run.averages
    y_plus = np.append(0, averages["y"]) * reynolds
    shown = slice(len(y_plus) // 2 + 3)  # past the centre, where a lower friction puts the last published point
    off_wall = published["y_plus"] > 0

    def curve(label: str, profile: Array, column: str) -> Curve:
        theirs = published["y_plus"][off_wall], published[column][off_wall]
        return Curve("y+", label, (y_plus[shown], profile[shown] / friction_speed), theirs, logarithmic="x")

    mean = curve("mean u+", folded(averages["velocity_x"]), "u_mean_plus")
    rms = curve("rms u+", np.sqrt(folded(averages["stress.xx"])), "u_rms_plus")
    checks = [
        Check.relative("friction Reynolds number", reynolds, FRICTION_REYNOLDS, bounds[0]),
        mean.worst_point(bounds[1], relative_to=mean.published[1]),
        Check.relative("peak rms u+", rms.computed[1].max(), PEAK_RMS, bounds[2]),
    ]
    return Outcome(checks, [mean, rms])


def form(cells: int, start: float, end: float, bounds: tuple[float, float, float]) -> Form:
    def measure(trial: Trial) -> Outcome:
        settings = {"domain.cells": [cells] * 3, "time.end": end, "output.averages.start": start}
        return judge(trial.simulate(example_case("channel"), settings), start, trial.reference or QUOTED, bounds)

    return Form(f"bulk Re 5585 on {cells}³ cells, averaged from t = {start} to {end}", measure)


BENCHMARK = Benchmark(
    source="Moser, Kim and Mansour (1999)",
    full=form(96, 200, 600, bounds=(0.03, 0.03, 0.08)),
    quick=form(32, 100, 200, bounds=(0.06, 0.08, 0.16)),
    reference_file="moser1999_channel_retau180.csv",
    reference_columns=tuple(QUOTED),
)
