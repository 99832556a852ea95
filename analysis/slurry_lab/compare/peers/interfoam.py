"""A simulated second of the dam break, against OpenFOAM's interFoam on cells of the same size.

Two programs whose gauges pass the benchmark differ by at most twice its bounds, and no more is allowed here.
"""

import math
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from slurry_lab import water
from slurry_lab.compare.contest import Cells, Contest, Options, Sample, case_name
from slurry_lab.compare.openfoam import dam
from slurry_lab.compare.openfoam.runs import find_openfoam
from slurry_lab.compare.ours import simulate
from slurry_lab.errors import LabError
from slurry_lab.launch import example_case
from slurry_lab.reading import Array

SIZES = [(80, 25, 25)]
MOST_CELLS_FOR_PCG = 50_000  # up to which it is known to be the faster; beyond, GAMG is tried too
END = 2.5
TIMES = np.linspace(0.05, END - 0.05, 25)  # at which the gauges are compared


def sample(seconds: float, times: Array, heights: Array) -> Sample:
    """The errors are the rms of those at the quoted times, over the reservoir's depth."""
    measured, depth = water.MEASURED_HEIGHTS, water.RESERVOIR_HIGH[2]
    errors = {
        f"height at x = {x}": water.rms_difference((times, height), (measured["t"], measured[column]), END) / depth
        for x, height, column in zip(water.GAUGES, heights.T, water.GAUGE_COLUMNS, strict=True)
    }
    curves = np.concatenate([np.interp(TIMES, times, height) for height in heights.T])
    return Sample(seconds, curves.round(4).tolist(), errors)


def same_flow(ours: list[float], theirs: list[float]) -> bool:
    first, second = (np.reshape(curves, (-1, len(TIMES))) for curves in (ours, theirs))
    return all(
        water.rms_difference((TIMES, first[gauge]), (TIMES, second[gauge]), until) <= 2 * bound
        for gauge, until, bound in water.HEIGHT_BOUNDS
    )


def run_slurry(cells: Cells, options: Options) -> Sample:
    settings = {"domain.cells": cells, "time.end": END, "output.snapshots": "none", "output.probes.face": None}
    run = simulate(example_case("dam_break"), options.scratch, options.ranks, "double", settings)
    return sample(run.report["seconds_per_step"] * run.report["steps"] / END, *water.gauge_heights(run))


def run_interfoam(cells: Cells, solver: str, options: Options) -> Sample:
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        return sample(*dam.solve(Path(folder), cells, solver, END, options.ranks))


def contests(options: Options) -> Iterator[Contest]:
    if options.program:
        raise LabError("interfoam takes no --program: its programs come from the path")
    if any(len(cells) != 3 for cells in options.cells):
        raise LabError("the dam break is three-dimensional; give --cells NX,NY,NZ, such as 161,50,50")
    find_openfoam(dam.TOOLS)
    for cells in options.cells or SIZES:
        solvers = ["PCG"] if math.prod(cells) <= MOST_CELLS_FOR_PCG else list(dam.PRESSURE_SOLVERS)
        yield Contest(
            case=case_name("dam break", cells),
            timed="simulated second",
            compared="record of the gauges",
            ours=partial(run_slurry, cells, options),
            theirs={solver: partial(run_interfoam, cells, solver, options) for solver in solvers},
            agree=same_flow,
        )
