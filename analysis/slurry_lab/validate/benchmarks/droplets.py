"""Drops that push back on a Taylor-Green flow. The two phases exchange momentum, and its total must not change."""

from slurry_lab.launch import example_case
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, furthest

ROUND_OFF = {"double": 1e-12, "single": 1e-4}


def form(cells: int, count: int, diameter: float) -> Form:
    settings = {
        "domain.cells": [cells] * 3,
        "particles.droplets.place.count": count,
        "particles.droplets.diameter": diameter,
        "particles.droplets.velocity": [1, 0, 0],  # so that there is momentum to hand over
        "output.history.every_steps": 1,
    }

    def measure(trial: Trial) -> Outcome:
        run = trial.simulate(example_case("droplets"), settings)
        time, drops, fluid = (run.history[name] for name in ("time", "droplets.momentum_x", "fluid.momentum_x"))
        worst = furthest(drops + fluid, drops[0])
        check = Check.relative("total momentum", (drops + fluid)[worst], drops[0], ROUND_OFF[run.report["precision"]])
        labels = "gained by the fluid", "lost by the drops"
        return Outcome([check], [Curve("t", "momentum", (time, fluid), (time, drops[0] - drops), labels)])

    return Form(f"{count:,} drops on {cells}³ cells", measure)


BENCHMARK = Benchmark(source="the conservation of momentum", full=form(96, 10**6, 0.005), quick=form(24, 15625, 0.02))
