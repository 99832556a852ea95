"""The slowest standing wave in a tank of length L and depth H, for which ω² = g k tanh(k H) with k = π / L.

It starts level, with the wave's velocity, so that the lattice of particles does not have to follow a slope.
"""

import math
from typing import Any

import numpy as np

from slurry_lab.reading import Run
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial
from slurry_lab.validate.series import frequency
from slurry_lab.water import DENSITY, GRAVITY, basin

LENGTH, HEIGHT, DEPTH, AMPLITUDE = 1, 0.7, 0.5, 0.02
WAVENUMBER = math.pi / LENGTH
OMEGA = math.sqrt(GRAVITY * WAVENUMBER * math.tanh(WAVENUMBER * DEPTH))
PERIOD = 2 * math.pi / OMEGA
PERIODS = 4


def case(across: int) -> dict[str, Any]:
    speed = AMPLITUDE * OMEGA / math.sinh(WAVENUMBER * DEPTH)
    velocity = ["U*sin(k*x)*cosh(k*y)", "-U*cos(k*x)*sinh(k*y)"]
    return basin([LENGTH, HEIGHT], [across, round(across * HEIGHT / LENGTH)], [LENGTH, DEPTH], velocity=velocity) | {
        "constants": {"U": speed, "k": WAVENUMBER},
        "time": {"end": PERIODS * PERIOD},
        "output": {"history": {"every_steps": 1}},
    }


def judge(run: Run, bound: float) -> Outcome:
    time, momentum = run.history["time"], run.history["pool.momentum_x"]
    times = np.linspace(0, time[-1], 12 * PERIODS + 1)
    linear = 2 * DENSITY * AMPLITUDE * OMEGA / WAVENUMBER**2 * np.cos(OMEGA * times)
    shift = np.cumsum(momentum * np.gradient(time))  # of the centre of mass, in which sound leaves little ripple
    check = Check.relative("period", 1 / frequency(time, shift), PERIOD, bound)
    return Outcome([check], [Curve("t", "momentum along the tank", (time, momentum), (times, linear))])


def form(across: int, bound: float) -> Form:
    def measure(trial: Trial) -> Outcome:
        return judge(trial.simulate(case(across), {}), bound)

    return Form(f"{PERIODS} periods, {across} cells across", measure)


BENCHMARK = Benchmark(source="linear theory", full=form(80, 0.02), quick=form(20, 0.03))
