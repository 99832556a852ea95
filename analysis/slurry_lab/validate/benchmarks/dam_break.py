"""The example's dam break, which strikes a block, against MARIN's measurements."""

import math
from collections.abc import Sequence

import numpy as np

from slurry_lab import water
from slurry_lab.launch import example_case
from slurry_lab.reading import Array, Run, Table
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, point

THRESHOLD, ARRIVAL, ARRIVAL_BOUND = 500, 0.39, 0.05
VOLUME_BOUND = 0.02
COLUMN_WIDTH = 0.1


def impact(run: Run, slack: float) -> tuple[Check, Curve]:
    time, pressure = (run.probes["face"][column][:, 0] for column in ("time", "pressure"))
    arrival = next(iter(time[pressure > THRESHOLD]), np.nan)
    return (
        Check(f"time at which the lower probe passes {THRESHOLD} Pa", arrival, ARRIVAL, slack * ARRIVAL_BOUND),
        Curve("t", "pressure at the lower probe", (time, pressure), point(ARRIVAL, THRESHOLD)),
    )


def height_curves(run: Run, published: Table) -> list[Curve]:
    time, heights = water.gauge_heights(run)
    return [
        Curve("t", f"height at x = {x}", (time, height), (published["t"], published[column]))
        for x, height, column in zip(water.GAUGES, heights.T, water.GAUGE_COLUMNS, strict=True)
    ]


def height_check(curve: Curve, until: float, bound: float) -> Check:
    rms = water.rms_difference(curve.computed, curve.published, until)
    return Check(f"{curve.y_label}, rms error to {until:g} s", rms, 0, bound)


def volume_check(run: Run, slack: float) -> Check:
    mass: Array = run.history["reservoir.mass"]
    left = (mass[0] - mass[-1]) / water.DENSITY
    stayed = water.volume_in_tank(run.snapshots[-1]["reservoir/position"], COLUMN_WIDTH)
    released = math.prod(np.subtract(water.RESERVOIR_HIGH, water.RESERVOIR_LOW))
    quantity = f"volume under the last level, with the {left:.2g} that left"
    return Check.relative(quantity, stayed + left, released, slack * VOLUME_BOUND)


def judge(run: Run, reference: Table | None, slack: float) -> Outcome:
    arrival, pressure = impact(run, slack)
    curves = height_curves(run, reference or water.MEASURED_HEIGHTS)
    heights = (height_check(curves[gauge], until, slack * bound) for gauge, until, bound in water.HEIGHT_BOUNDS)
    return Outcome([arrival, *heights, volume_check(run, slack)], [pressure, *curves])


def form(cells: Sequence[int], slack: float) -> Form:
    def measure(trial: Trial) -> Outcome:
        settings = {"domain.cells": cells, "output.snapshots": {"every": 1}}
        return judge(trial.simulate(example_case("dam_break"), settings), trial.reference, slack)

    return Form(f"6 s on {'×'.join(map(str, cells))} cells", measure)


BENCHMARK = Benchmark(
    source="Kleefsman et al. (2005)",
    full=form([161, 50, 50], 1),
    quick=form([40, 13, 13], 2),
    reference_file="kleefsman2005_heights.csv",
    reference_columns=("t", *water.GAUGE_COLUMNS),
)
