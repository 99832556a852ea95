"""A block on a slope of angle θ sticks while tan θ < μ, and otherwise gains speed at g (sin θ - μ cos θ).

The slope is a face of the domain under tilted gravity, or an obstacle that lies across the cells.
"""

import math
from typing import Any

import numpy as np

from slurry_lab.reading import Array, Run
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, together
from slurry_lab.validate.solids import GRAVITY, elastic_case, gentle_gravity

FRICTION = 0.5  # holds up to 26.6 degrees
GENTLE, STEEP = 24, 35
LENGTH, HEIGHT = 0.4, 0.1
LOADING, END = 0.05, 0.45


def block(corner: Array, incline: float) -> dict[str, Any]:
    along, up = np.array([math.cos(incline), -math.sin(incline)]), np.array([math.sin(incline), math.cos(incline)])
    far = corner + LENGTH * along + HEIGHT * up
    sides = (corner, -along), (corner, -up), (far, along), (far, up)
    return {"intersection": [{"halfspace": {"point": at.tolist(), "normal": out.tolist()}} for at, out in sides]}


def case(high: int, degrees: float, on_obstacle: bool) -> dict[str, Any]:
    angle = math.radians(degrees)
    incline, corner = (angle, np.array([0.1, 0.5])) if on_obstacle else (0, np.array([0.1, 0]))
    slope = elastic_case([0.8, 0.8], HEIGHT / high, {"block": {"shape": block(corner, incline)}})
    if on_obstacle:
        plane = {"point": corner.tolist(), "normal": [math.sin(angle), math.cos(angle)]}
        slope["obstacles"] = {"ramp": {"shape": {"halfspace": plane}, "friction": FRICTION}}
    else:
        slope["domain"]["boundaries"] = {"y_min": {"friction": FRICTION}}
    output = {"history": {"every_steps": 10}}
    return slope | {"gravity": gentle_gravity(LOADING, angle - incline), "time": {"end": END}, "output": output}


def descent(run: Run, incline: float) -> tuple[Array, Array]:
    """The block's speed down the slope, once it has settled under its whole weight."""
    time, across = run.since(2 * LOADING, "block.momentum_x")
    _, up = run.since(2 * LOADING, "block.momentum_y")
    return time, (across * math.cos(incline) - up * math.sin(incline)) / run.history["block.mass"][0]


def judge(trial: Trial, high: int, on_obstacle: bool) -> Outcome:
    name = "obstacle" if on_obstacle else "face"

    def speeds(degrees: float) -> tuple[Array, Array]:
        run = trial.simulate(case(high, degrees, on_obstacle), {}, f"{name}_{degrees}")
        return descent(run, math.radians(degrees) if on_obstacle else 0)

    creep, (time, speed) = float(np.mean(speeds(GENTLE)[1])), speeds(STEEP)
    exact = GRAVITY * (math.sin(math.radians(STEEP)) - FRICTION * math.cos(math.radians(STEEP)))
    checks = [
        Check(f"{name}: mean speed at {GENTLE}°, over the last at {STEEP}°", creep / speed[-1], 0, 1e-3),
        Check.relative(f"{name}: acceleration at {STEEP}°", np.polyfit(time, speed, 1)[0], exact, 0.03),
    ]
    marks = np.linspace(time[0], time[-1], 8)
    return Outcome(checks, [Curve("t", f"speed on the {name}", (time, speed), (marks, exact * (marks - LOADING / 2)))])


def form(high: int) -> Form:
    return Form(
        f"a block {high} cells high",
        lambda trial: together(judge(trial, high, on_obstacle) for on_obstacle in (False, True)),
    )


BENCHMARK = Benchmark(source="Coulomb's law", full=form(12), quick=form(4))
