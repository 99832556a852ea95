"""A tower of 20 cubes stands, whether it is built exactly or with each cube a little off its place and turned."""

import numpy as np

from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, point, together
from slurry_lab.validate.rigid import boxes, fastest, rigid_case
from slurry_lab.validate.series import track

LEVELS = 20
MOST_OFFSET, MOST_TURN = 0.05, 10  # of a side, and in degrees


def judge(trial: Trial, name: str, end: float) -> Outcome:
    sloppiness = float(name == "sloppy")
    offsets = sloppiness * np.random.default_rng(0).uniform(-MOST_OFFSET, MOST_OFFSET, (LEVELS, 2))
    cubes = boxes([1, 1, 1], np.column_stack([offsets, np.arange(LEVELS) + 0.5]))
    cubes["rotation"] = [0, 0, f"{sloppiness * MOST_TURN}*sin(5*z)"]
    time, tower = track(trial.film(rigid_case([6, 6, LEVELS + 1], {"cubes": cubes}, end), 120, name), "cubes")
    moved = tower["position"] - tower["position"][0]
    sway = np.linalg.norm(moved[..., :2], axis=2).max(axis=1)
    checks = [
        Check(f"{name}: largest sway, over a side", float(sway.max()), 0, 0.05),
        Check.relative(f"{name}: last height", tower["position"][-1, -1, 2] + 0.5, LEVELS, 0.005),
        Check(f"{name}: largest last speed, over √(g side)", fastest(tower, 1), 0, 1e-3),
    ]
    return Outcome(checks, [Curve("t", f"sway of the {name} tower", (time, sway), point(0, 0))])


def form(end: float, *names: str) -> Form:
    return Form(f"cubes of 1 m for {end:g} s", lambda trial: together(judge(trial, name, end) for name in names))


BENCHMARK = Benchmark(source="statics", full=form(60, "exact", "sloppy"), quick=form(20, "sloppy"))
