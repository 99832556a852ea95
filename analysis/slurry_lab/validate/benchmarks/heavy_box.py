"""A cube rests on one that is 1,000 times lighter, and presses neither into that nor that into the floor."""

import numpy as np

from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, point, together
from slurry_lab.validate.rigid import WOOD, boxes, fastest, rigid_case
from slurry_lab.validate.series import track

RATIO, BOUND = 1000, 0.01
OFFSETS = {"centred": [0.0, 0.0], "offset": [0.1, 0.05]}


def judge(trial: Trial, name: str, end: float) -> Outcome:
    materials = {"wood": WOOD, "dense": WOOD | {"density": RATIO * WOOD["density"]}}
    bodies = {
        "light": boxes([1, 1, 1], [0, 0, 0.5]),
        "heavy": boxes([1, 1, 1], [*OFFSETS[name], 1.5]) | {"material": "dense"},
    }
    run = trial.film(rigid_case([4, 4, 4], bodies, end, materials), round(20 * end), name)
    time, heavy = track(run, "heavy")
    moved = heavy["position"][:, 0] - heavy["position"][0, 0]
    checks = [
        Check(f"{name}: deepest penetration, over a side", float(run.history["rigid.penetration"].max()), 0, BOUND),
        Check(f"{name}: largest move of the heavy cube", float(np.linalg.norm(moved, axis=1).max()), 0, BOUND),
        Check(f"{name}: its last speed, over √(g side)", fastest(heavy, 1), 0, 1e-3),
    ]
    return Outcome(checks, [Curve("t", f"sinking of the {name} cube", (time, -moved[:, 2]), point(0, 0))])


def form(end: float, *names: str) -> Form:
    return Form(f"cubes of 1 m for {end:g} s", lambda trial: together(judge(trial, name, end) for name in names))


BENCHMARK = Benchmark(source="statics", full=form(20, *OFFSETS), quick=form(5, "offset"))
