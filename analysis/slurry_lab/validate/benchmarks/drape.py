"""In the example `cloth` a sheet falls over a ball. No node enters it, and the sheet ends lying on it.

It hardly shears, so it cannot take the ball's double curvature, and touches along a ridge.
"""

import numpy as np

from slurry_lab.launch import example_case
from slurry_lab.reading import Array, Run
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, together
from slurry_lab.validate.series import time_mean
from slurry_lab.validate.springs import GRAVITY

DEEPEST = 1e-3
CAP = 0.9  # the part of the ball that must be covered lies this many radii above its centre
LAST_SPAN = 0.5


def stays_outside(run: Run, centre: Array, radius: float) -> Outcome:
    time = np.array([snapshot.time for snapshot in run.snapshots])
    gaps = np.array([np.linalg.norm(each["sheet/position"] - centre, axis=1).min() for each in run.snapshots]) - radius
    check = Check(f"deepest node in the ball, in all {len(time) - 1} steps", max(-gaps.min(), 0), 0, DEEPEST)
    near, labels = gaps < 10 * DEEPEST, ("Slurry", "the bound")
    return Outcome([check], [Curve("t", "least gap", (time[near], gaps[near]), (time, 0 * time - DEEPEST), labels)])


def lies_on_top(run: Run, centre: Array, radius: float, nodes: int) -> Outcome:
    last = run.snapshots[-1].particles("sheet")
    x, y, z = (last["position"] - centre).T
    over_cap = (z > 0) & (np.hypot(x, y) < radius * np.sqrt(1 - CAP**2))
    covered = np.count_nonzero(over_cap) / (nodes - 1) ** 2 / (2 * np.pi * radius**2 * (1 - CAP))
    lift = np.sqrt(x**2 + y**2 + z**2)[over_cap] - radius
    weight = GRAVITY * last["mass"].sum()
    load = -time_mean(*run.since(run.snapshots[-1].time - LAST_SPAN, "ball.force_z")) / weight
    kinetic = run.history["sheet.kinetic_energy"]
    checks = [
        Check("sheet over the ball's top, over that area", covered, 1, 0.2, more_is_better=True),
        Check("its least height above the ball", float(lift.min(initial=np.inf)), 0, DEEPEST),
        Check("last kinetic energy, over the largest", kinetic[-1] / kinetic.max(), 0, 0.01),
        Check.between("last load on the ball, over the sheet's weight", load, 0.4, 1),
    ]
    return Outcome(checks, [])


def form(nodes: int) -> Form:
    def measure(trial: Trial) -> Outcome:
        case = example_case("cloth")
        ball = case["obstacles"]["ball"]["shape"]["sphere"]
        centre, radius = np.array(ball["center"]), ball["radius"]
        settings = {"output.snapshots": {"every_steps": 1}, "output.history": {"every_steps": 1}}
        run = trial.simulate(case, settings | {"particles.sheet.sheet.nodes": [nodes, nodes]})
        return together([stays_outside(run, centre, radius), lies_on_top(run, centre, radius, nodes)])

    return Form(f"{nodes}×{nodes} nodes", measure)


BENCHMARK = Benchmark(source="the ball's surface", full=form(101), quick=form(21))
