"""A cylinder towed through still fluid at Re 40, between slip walls, against a fixed one in a stream.

Both start impulsively, so they are one flow seen from two frames, and differ only in how the grid meets the body.
"""

from slurry_lab.reading import Array
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial
from slurry_lab.validate.series import time_mean

WIDTH, CLEARANCE = 8, 8  # in diameters: between the walls, and the least from the cylinder to either end
SLIP = {"type": "slip"}
CYLINDER = {"shape": {"sphere": {"center": [0, 0], "radius": 0.5}}}
STREAM: dict[str, object] = {
    "domain.boundaries.x_min": {"type": "inflow", "velocity": [1, 0]},
    "domain.boundaries.x_max": {"type": "outflow"},
    "fluid.velocity": [1, 0],
}
TOWING: dict[str, object] = {"obstacles.cylinder.motion": {"position": ["-t", 0]}}


def tank(start: int, per_diameter: int, end: int) -> dict[str, object]:
    """Long enough for the whole way that the cylinder, or its wake, travels."""
    size = [end + 2 * CLEARANCE, WIDTH]
    return {
        "domain": {
            "origin": [start, -WIDTH / 2],
            "size": size,
            "cells": [side * per_diameter for side in size],
            "boundaries": {"y_min": SLIP, "y_max": SLIP},
        },
        "obstacles": {"cylinder": CYLINDER},
        "fluid": {"kinematic_viscosity": 1 / 40},
        "time": {"end": end},
        "output": {"history": {"every_steps": 1}},
    }


def form(per_diameter: int, end: int, bound: float) -> Form:
    def drag(trial: Trial, name: str, start: int, settings: dict[str, object]) -> tuple[Array, Array]:
        run = trial.simulate(tank(start, per_diameter, end), settings, name)
        time, force = run.since(end / 2, "cylinder.force_x")
        return time, 2 * force

    def measure(trial: Trial) -> Outcome:
        fixed, towed = drag(trial, "fixed", -CLEARANCE, STREAM), drag(trial, "towed", -CLEARANCE - end, TOWING)
        check = Check.relative("mean drag", time_mean(*towed), time_mean(*fixed), bound)
        return Outcome([check], [Curve("t", "drag coefficient", towed, fixed, ("towed", "fixed in a stream"))])

    return Form(f"Re 40, {per_diameter} cells per diameter", measure)


BENCHMARK = Benchmark(source="a fixed cylinder in a stream", full=form(24, 20, 0.03), quick=form(10, 8, 0.03))
