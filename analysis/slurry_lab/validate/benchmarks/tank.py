"""Water rests in a tank for ten seconds: once with its surface on the faces of the cells, and once between them.

The volume comes from where the particles are, whose mean height is half the depth, and not from what they carry.
"""

import math

import numpy as np

from slurry_lab.reading import Run
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, furthest, together
from slurry_lab.water import DENSITY, GRAVITY, basin

WIDTH, HEIGHT, DEPTH = 0.8, 0.6, 0.4
END, BOUND = 10, 0.01


def judge(run: Run, depth: float) -> Outcome:
    """Each check takes the worst particle or time. The first snapshot comes before any solve, and has no pressure."""
    frames = [snapshot.particles("pool") for snapshot in run.snapshots[1:]]
    heights = np.concatenate([frame["position"][:, 1] for frame in frames])
    pressures = np.concatenate([frame["pressure"] for frame in frames])
    exact = DENSITY * GRAVITY * (depth - heights)
    worst, on_floor = furthest(pressures, exact), DENSITY * GRAVITY * depth
    volumes = np.array([2 * WIDTH * frame["position"][:, 1].mean(dtype=float) for frame in frames])
    speed = np.max([np.linalg.norm(frame["velocity"], axis=1).max() for frame in frames])
    checks = [
        Check(f"depth {depth:g}: pressure, over the floor's", pressures[worst], exact[worst], BOUND, on_floor),
        Check.relative(f"depth {depth:g}: volume", volumes[furthest(volumes, WIDTH * depth)], WIDTH * depth, BOUND),
        Check(f"depth {depth:g}: current, over the wave speed", speed, 0, BOUND, math.sqrt(GRAVITY * depth)),
    ]
    order, levels = np.argsort(frames[-1]["position"][:, 1]), np.linspace(0, depth, 9)
    profile = frames[-1]["position"][order, 1], frames[-1]["pressure"][order]
    return Outcome(checks, [Curve("height", "pressure", profile, (levels, DENSITY * GRAVITY * (depth - levels)))])


def form(cell: float) -> Form:
    cells = [round(WIDTH / cell), round(HEIGHT / cell)]

    def rest(trial: Trial, depth: float) -> Outcome:
        settings = {"time.end": END, "output.snapshots": {"every": END / 20}}
        return judge(trial.simulate(basin([WIDTH, HEIGHT], cells, [WIDTH, depth]), settings, f"{depth:g}"), depth)

    def measure(trial: Trial) -> Outcome:
        return together(rest(trial, depth) for depth in (DEPTH, DEPTH + cell / 2))

    return Form(f"{END} s at rest on {cells[0]}×{cells[1]} cells", measure)


BENCHMARK = Benchmark(source="hydrostatics", full=form(0.01), quick=form(0.04))
