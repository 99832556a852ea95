"""A free box that spins about its middle axis turns over again and again, and keeps its angular momentum and energy.

The reference is a fine integration of Euler's equations, I dω/dt = Iω × ω.
"""

import math

import numpy as np

from slurry_lab.poses import Poses, Solid
from slurry_lab.reading import Array
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial
from slurry_lab.validate.rigid import at, rigid_case
from slurry_lab.validate.series import track

BOX = Solid((0.1, 0.3, 0.5))
SPIN = 0.2, 5, 0.2
BOUND, FRAMES_PER_SECOND = 0.01, 15


def exact_spins(time: Array) -> Array:
    """By the classical Runge-Kutta method, about the box's own axes."""
    moments, spins = BOX.moments, [np.array(SPIN)]

    def rate(spin: Array) -> Array:
        return np.asarray(np.cross(moments * spin, spin) / moments)

    for dt in np.diff(time):
        first = rate(spins[-1])
        second = rate(spins[-1] + dt / 2 * first)
        third = rate(spins[-1] + dt / 2 * second)
        spins.append(spins[-1] + dt / 6 * (first + 2 * second + 2 * third + rate(spins[-1] + dt * third)))
    return np.array(spins)


def first_flip(time: Array, spin: Array) -> float:
    after = int(np.argmax(spin < 0))
    return float(np.interp(0, spin[[after, after - 1]], time[[after, after - 1]])) if after else math.nan


def form(end: int) -> Form:
    def measure(trial: Trial) -> Outcome:
        case = rigid_case([4, 4, 4], {"box": {"shape": BOX.shape(), "spin": SPIN} | at([0, 0, 2])}, end)
        time, columns = track(trial.film(case | {"gravity": [0, 0, 0]}, FRAMES_PER_SECOND * end), "box")
        box = Poses([(BOX, {name: values[:, 0] for name, values in columns.items()})])  # a row for each time
        spin, momentum, energy = box.own_spin[:, 1], box.spin_momentum, np.sum(box.spin_momentum * box.spin, axis=1)
        fine = np.linspace(0, end, 100 * end)
        exact = exact_spins(fine)[:, 1]
        change = np.linalg.norm(momentum - momentum[0], axis=1) / np.linalg.norm(momentum[0])
        checks = [
            Check("largest relative change of the angular momentum", float(change.max()), 0, BOUND),
            Check("largest relative change of the energy", float(np.abs(energy / energy[0] - 1).max()), 0, BOUND),
            Check.relative("least spin about the middle axis", spin.min(), exact.min(), BOUND),
            Check.relative("time of the first flip", first_flip(time, spin), first_flip(fine, exact), 0.02),
        ]
        return Outcome(checks, [Curve("t", "spin about the middle axis", (time, spin), (fine, exact))])

    return Form(f"a box of 0.2×0.6×1 m at 5 rad/s for {end} s", measure)


BENCHMARK = Benchmark(source="Euler's equations", full=form(30), quick=form(4))
