"""The lid-driven cavity at Re 1000: the steady velocity along both centre lines.

The figures are from tables 9 and 10 of Botella and Peyret, "Benchmark spectral results on the lid-driven cavity flow",
Computers & Fluids 27 (1998), mirrored to a lid that moves towards +x: the tabulated extremes, and the centre.
"""

from functools import partial

import numpy as np

from slurry_lab.launch import example_case
from slurry_lab.reading import Table
from slurry_lab.validate.benchmark import Benchmark, Curve, Form, Outcome, Trial

QUOTED: Table = {
    "y": np.array([0.1719, 0.5, 0.9766]),
    "u": np.array([-0.3885691, -0.0620561, 0.6644227]),
    "x": np.array([0.1563, 0.5, 0.9063]),
    "v": np.array([0.3769189, 0.0257995, -0.5264392]),
}


def measure(cells: int, bound: float, trial: Trial) -> Outcome:
    run = trial.simulate(example_case("cavity"), {"domain.cells": [cells, cells]})
    published = trial.reference or QUOTED
    curves = []
    for line, axis, component, column in ("vertical", "y", "u", "velocity_x"), ("horizontal", "x", "v", "velocity_y"):
        probe = run.probes[line]
        computed = probe[axis][-1], probe[column][-1]
        curves.append(Curve(axis, component, computed, (published[axis], published[component])))
    return Outcome([curve.worst_point(bound) for curve in curves], curves)


BENCHMARK = Benchmark(
    source="Botella and Peyret (1998)",
    full=Form("Re 1000 on 128² cells", partial(measure, 128, 0.01)),
    # The scheme is of second order, so half the cells may have four times the error.
    quick=Form("Re 1000 on 64² cells", partial(measure, 64, 0.04)),
    reference_file="botella1998_re1000.csv",
    reference_columns=tuple(QUOTED),
)
