"""A square pyramid of cubes, which the cuts between ranks pass through, stands as it does on one rank."""

from dataclasses import replace

import numpy as np

from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial
from slurry_lab.validate.rigid import GRAVITY, WOOD, boxes, fastest, rigid_case
from slurry_lab.validate.series import track

RANKS = 1, 2, 3, 8
PITCH = 1.05


def form(levels: int, end: float) -> Form:
    points = [
        [PITCH * (i - (across - 1) / 2), PITCH * (j - (across - 1) / 2), levels - across + 0.5]
        for across in range(levels, 0, -1)
        for i, j in np.ndindex(across, across)
    ]

    def measure(trial: Trial) -> Outcome:
        case = rigid_case([levels + 4] * 3, {"cubes": boxes([1, 1, 1], points)}, end)
        runs = {ranks: replace(trial, ranks=ranks).film(case, 20, f"ranks_{ranks}") for ranks in RANKS}
        tracks = {ranks: track(run, "cubes") for ranks, run in runs.items()}
        weight, checks = len(points) * WOOD["density"] * GRAVITY, []
        for ranks, (_, cubes) in tracks.items():
            expected, what = (tracks[1][1]["position"][-1], "one rank's") if ranks > 1 else (points, "the first")
            off = float(np.linalg.norm(cubes["position"][-1] - expected, axis=1).max())
            load = -runs[ranks].history["z_min.force_z"][-1] / weight
            checks += [
                Check(f"on {ranks}: largest distance from {what} places", off, 0, 0.002 if ranks > 1 else 0.02),
                Check.relative(f"on {ranks}: load on the floor, over the weight", load, 1, 0.005),
                Check(f"on {ranks}: largest last speed, over √(g side)", fastest(cubes, 1), 0, 1e-3),
            ]
        tops = {ranks: (time, points[-1][2] - cubes["position"][:, -1, 2]) for ranks, (time, cubes) in tracks.items()}
        curves = [Curve("t", "sinking of the top", tops[n], tops[1], (f"{n} ranks", "one rank")) for n in RANKS[1:]]
        return Outcome(checks, curves)

    return Form(f"{len(points)} cubes of 1 m for {end:g} s", measure)


BENCHMARK = Benchmark(source="one rank", full=form(10, 10), quick=form(5, 2))
