"""The example's block of aluminium bars slumps, in plane strain.

The surface and the volume come from where the particles lie, and not from the volumes that they carry.
"""

import numpy as np

from slurry_lab.launch import example_case
from slurry_lab.reading import Array, Run, Table
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial

LENGTH, HEIGHT, BOX = 0.2, 0.1, (0.6, 0.12)  # of the example
PER_AXIS = 2
TOE = 0.4423  # the last published point
QUOTED = {
    "x": np.array([0.0196, 0.1001, 0.2000, 0.3022, 0.4022]),
    "y": np.array([0.0993, 0.0776, 0.0474, 0.0215, 0.0037]),
}


def published_surface(reference: Table | None) -> tuple[Array, Array]:
    """The file's surface ends where its second curve starts again from the wall."""
    table = reference or QUOTED
    [end, *_] = *(np.flatnonzero(np.diff(table["x"]) < 0) + 1), len(table["x"])
    return table["x"][:end], table["y"][:end]


def outline(position: Array, cell: float) -> tuple[Array, Array]:
    """Over each column of cells, half a spacing above the highest particle; with a point on the wall."""
    count = round(BOX[0] / cell)
    heights = np.zeros(count)
    columns = np.minimum(position[:, 0] // cell, count - 1).astype(int)
    np.maximum.at(heights, columns, position[:, 1] + cell / PER_AXIS / 2)
    return np.append(0, (np.arange(count) + 0.5) * cell), np.append(heights[0], heights)


def judge(run: Run, cell: float, reference: Table | None, rms: float, run_out: float, volume: float) -> Outcome:
    position = run.snapshots[-1].particles("column")["position"].astype(float)
    surface, (x, y) = outline(position, cell), published_surface(reference)
    misfit = np.sqrt(np.mean((np.interp(x, *surface) - y) ** 2))
    checks = [
        Check(f"surface, rms over {len(x)} points", float(misfit), 0, rms),
        Check.relative("run-out of the foremost particle, from the wall", position[:, 0].max(), TOE, run_out),
        Check.relative("area under the surface", surface[1][1:].sum() * cell, LENGTH * HEIGHT, volume),
    ]
    return Outcome(checks, [Curve("x", "y", surface, (x, y))])


def form(cell: float, rms: float, run_out: float, volume: float) -> Form:
    cells = [round(length / cell) for length in BOX]

    def measure(trial: Trial) -> Outcome:
        run = trial.simulate(example_case("sand_collapse"), {"domain.cells": cells, "output.snapshots": {"every": 1}})
        return judge(run, cell, trial.reference, rms, run_out, volume)

    return Form(f"{cells[0]}×{cells[1]} cells", measure)


BENCHMARK = Benchmark(
    source="Bui et al. (2008)",
    full=form(0.0025, 0.006, 0.1, 0.02),
    quick=form(0.005, 0.006, 0.2, 0.03),
    reference_file="bui2008_collapse.csv",
    reference_columns=("x", "y"),
)
