"""A rigid ball with restitution e rebounds to e² of the height that it fell from, wherever in a step it lands."""

import math

import numpy as np

from slurry_lab.reading import Array
from slurry_lab.validate.benchmark import Benchmark, Curve, Form, Outcome, Trial, furthest
from slurry_lab.validate.rigid import GRAVITY, WOOD, balls, rigid_case
from slurry_lab.validate.series import track

RADIUS, BOUND = 0.1, 0.02


def apex(time: Array, height: Array, rise: Array) -> float:
    """Of the first flight, by a parabola through the three frames about its top. Not a number without one."""
    tops = np.flatnonzero((rise[:-2] > 0) & (rise[1:-1] <= 0))
    if not len(tops):
        return math.nan
    frames = slice(tops[0], tops[0] + 3)
    curvature, slope, level = np.polyfit(time[frames] - time[tops[0]], height[frames], 2)
    return float(level - slope**2 / (4 * curvature))


def form(restitutions: tuple[float, ...], drops: int) -> Form:
    def measure(trial: Trial) -> Outcome:
        heights, asked = np.linspace(1, 2, drops), np.array(restitutions)
        materials = {f"e{100 * e:.0f}": WOOD | {"restitution": e} for e in restitutions}
        bodies = {
            f"ball_{name}": balls(RADIUS, [[row - 4.5, lane - 4.5, RADIUS + z] for lane, z in enumerate(heights)])
            | {"material": name}
            for row, name in enumerate(materials)
        }
        run = trial.film(rigid_case([10, 10, 3], bodies, 2.2 * math.sqrt(2 * heights[-1] / GRAVITY), materials), 50)
        worst = []
        for name, e in zip(bodies, asked, strict=True):
            time, ball = track(run, name)
            flights = zip(ball["position"][..., 2].T - RADIUS, ball["velocity"][..., 2].T, strict=True)
            shares = np.array([apex(time, *flight) for flight in flights]) / heights
            worst.append(shares[furthest(shares, e**2)])
        curve = Curve("e", "share of the height regained", (asked, np.array(worst)), (asked, asked**2))
        return Outcome([curve.worst_point(BOUND, asked**2)], [curve])

    return Form(f"balls of 20 cm from {drops} heights of 1 to 2 m", measure)


BENCHMARK = Benchmark(
    source="Newton's law of impact",
    full=form((0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1), 10),
    quick=form((0.3, 0.6, 0.9), 4),
)
