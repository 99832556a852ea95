"""Position-based fluid rests in a tank, in 2D and in 3D. It keeps its level, and the stir of its settling dies away.

The level is found twice: from the particles' mean height, which is half the depth, and from the topmost layer.
"""

import math

import numpy as np

from slurry_lab.reading import Run
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, together
from slurry_lab.validate.series import time_mean, track
from slurry_lab.water import DENSITY, GRAVITY, pbf_basin

WIDTHS, HEIGHT, DEPTH = (0.8, 0.4), 0.6, 0.4
LEVEL_BOUND = 0.02
CALM_SPEED, CALM_ENERGY = 0.01, 0.1  # in the last tenth of the run: of the wave speed, and of the largest energy


def keeps_level(run: Run, spacing: float, name: str, top_bound: float) -> Outcome:
    time, pool = track(run, "pool")
    heights = np.sort(pool["position"][..., run.dimension - 1].astype(float))
    layer = round(heights.shape[1] * spacing / DEPTH)
    levels = {"level": 2 * heights.mean(axis=1), "top layer": heights[:, -layer:].mean(axis=1) + spacing / 2}
    still = time, np.full(len(time), DEPTH)
    curves = [Curve("t", f"{name}: {kind}", (time, level), still) for kind, level in levels.items()]
    return Outcome([curves[0].worst_point(LEVEL_BOUND, DEPTH), curves[1].worst_point(top_bound, DEPTH)], curves)


def calms_down(run: Run, mass: float, name: str) -> Outcome:
    time, energy = run.history["time"][1:], run.history["pool.kinetic_energy"][1:]
    last, wave_speed = time_mean(*run.since(0.9 * time[-1], "pool.kinetic_energy")), math.sqrt(GRAVITY * DEPTH)
    checks = [
        Check(f"{name}: last rms speed, over the wave speed", math.sqrt(2 * last / mass), 0, CALM_SPEED, wave_speed),
        Check(f"{name}: last kinetic energy, over the largest", last, 0, CALM_ENERGY, float(energy.max())),
    ]
    speeds, bound = np.sqrt(2 * energy / mass), (time[-1:], np.array([CALM_SPEED * wave_speed]))
    return Outcome(checks, [Curve("t", f"{name}: rms speed", (time, speeds), bound, ("Slurry", "the bound"), "y")])


def rest(trial: Trial, dim: int, layers: int, end: float, top_bound: float) -> Outcome:
    widths, spacing, name = WIDTHS[: dim - 1], DEPTH / layers, f"{dim}D"
    settings = {"time.end": end, "output.snapshots": {"every": end / 100}, "output.history": {"every": end / 500}}
    run = trial.simulate(pbf_basin([*widths, HEIGHT], [*widths, DEPTH], spacing), settings, name)
    mass = DENSITY * math.prod(widths) * DEPTH
    return together([keeps_level(run, spacing, name, top_bound), calms_down(run, mass, name)])


def form(plane_layers: int, solid_layers: int, end: float, top_bound: float) -> Form:
    def measure(trial: Trial) -> Outcome:
        return together([rest(trial, 2, plane_layers, end, top_bound), rest(trial, 3, solid_layers, end, top_bound)])

    return Form(f"{end} s at rest, {plane_layers} particles deep in 2D and {solid_layers} in 3D", measure)


BENCHMARK = Benchmark(source="hydrostatics", full=form(40, 20, 10, LEVEL_BOUND), quick=form(16, 8, 5, 2 * LEVEL_BOUND))
