"""A mass on a damped spring, let go at the spring's own length, has the momentum m g / ω exp(-γ t) sin(ω t).

Here γ = c / 2m, and ω² = k / m - γ².
"""

import math

import numpy as np

from slurry_lab.reading import Array
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial
from slurry_lab.validate.series import zero_times
from slurry_lab.validate.springs import EACH_FAMILY, GRAVITY, ROPE_MASS, pinned, rope, springs_case

MASS, PERIOD, DECAY = ROPE_MASS / 2, 0.5, 1.0
FREQUENCY = 2 * math.pi / PERIOD
PERIOD_BOUND, DECAY_BOUND = 0.001, 0.01
OTHERS = "explicit_euler", "leapfrog", "velocity_verlet", "midpoint", "heun", "rk3", "rk4"
# These add ω² dt / 2 to the decay, or take it away, so they get a step at which that is 0.4% of it.
FIXED_STEP = dict.fromkeys(("explicit_euler", "implicit_euler", "xpbd"), 0.008 * DECAY / FREQUENCY**2)


def period_and_decay(time: Array, swing: Array) -> tuple[float, float]:
    """From the passes through zero, and the areas between them."""
    passes = zero_times(time, swing, np.flatnonzero(swing[:-1] * swing[1:] < 0))
    if len(passes) < 3:
        return math.nan, math.nan
    area = np.r_[0, np.cumsum((swing[1:] + swing[:-1]) / 2 * np.diff(time))]
    lobes = np.abs(np.diff(np.interp(passes, time, area)))
    return 2 * float(np.diff(passes).mean()), -float(np.polyfit(passes[:-1], np.log(lobes), 1)[0])


def form(periods: int, *integrators: str) -> Form:
    spring = rope([[0, 0, 0], [0, 0, -1]], 2, MASS * (FREQUENCY**2 + DECAY**2), 2 * MASS * DECAY) | pinned([0, 0, 0])

    def measure(trial: Trial) -> Outcome:
        checks, curves = [], []
        for name in integrators:
            step = {"dt": FIXED_STEP[name]} if name in FIXED_STEP else {}
            case = springs_case(spring | {"integrator": name}, {"end": (periods + 0.1) * PERIOD} | step)
            time, momentum = trial.simulate(case, {}, name).since(0, "cloth.momentum_z")
            period, decay = period_and_decay(time, momentum)
            checks += [
                Check.relative(f"{name}: period", period, PERIOD, PERIOD_BOUND),
                Check.relative(f"{name}: rate of decay", decay, DECAY, DECAY_BOUND),
            ]
            exact = -MASS * GRAVITY / FREQUENCY * np.exp(-DECAY * time) * np.sin(FREQUENCY * time)
            if name in EACH_FAMILY:
                curves.append(Curve("t", f"momentum by {name}", (time, momentum), (time, exact)))
        return Outcome(checks, curves)

    return Form(f"one damped spring for {periods} periods", measure)


BENCHMARK = Benchmark(source="the exact solution", full=form(6, *EACH_FAMILY, *OTHERS), quick=form(2, *EACH_FAMILY))
