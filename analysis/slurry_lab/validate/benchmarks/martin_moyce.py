"""A plane column of water, of width a and height 2a, collapses on a dry floor.

Z is the front's distance from the back wall over a, and T = t sqrt(2 g / a). The figures are for a = 2.25 in, from
table 2 of Martin and Moyce, "An experimental study of the collapse of liquid columns on a rigid horizontal plane",
Phil. Trans. R. Soc. Lond. A 244 (1952). Their origin of time is uncertain, and a delay is added to the simulated T.
"""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from slurry_lab.validate.benchmark import Benchmark, Curve, Form, Outcome, Trial
from slurry_lab.water import GRAVITY, basin

WIDTH = 0.05715
BOX = 6, 2.5  # in widths
SIZE, COLUMN = [side * WIDTH for side in BOX], [WIDTH, 2 * WIDTH]
RATE = math.sqrt(2 * GRAVITY / WIDTH)
DELAY, LAST = 0.175, 3.4
QUOTED = {"T": np.array([0.84, 1.63, 2.51, 3.33]), "Z": np.array([1.22, 1.89, 3.00, 4.11])}


def follow_front(trial: Trial, case: Mapping[str, object], bound: float) -> Outcome:
    settings = {"time.end": (LAST - DELAY) / RATE, "output.snapshots": {"every": 0.05 / RATE}}
    snapshots = trial.simulate(case, settings).snapshots
    times = np.array([snapshot.time * RATE + DELAY for snapshot in snapshots])
    foremost = np.array([snapshot["pool/position"][:, 0].max() / WIDTH for snapshot in snapshots])
    front = foremost + (1 - foremost[0])  # the water reaches half a spacing beyond its particles
    published = trial.reference or QUOTED
    curve = Curve("T", "Z", (times, front), (published["T"], published["Z"]))
    return Outcome([curve.worst_point(bound, published["Z"])], [curve])


def form(across: int, bound: float) -> Form:
    case = basin(SIZE, [round(side * across) for side in BOX], COLUMN)
    return Form(f"{across} cells across the column", partial(follow_front, case=case, bound=bound))


BENCHMARK = Benchmark(
    source="Martin and Moyce (1952)",
    full=form(32, 0.1),
    quick=form(8, 0.15),
    reference_file="martin_moyce1952_front.csv",
    reference_columns=("T", "Z"),
    reference_series="table_n2_2",
)
