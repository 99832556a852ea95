"""A rigid box on a slope of angle θ sticks while μ > tan θ, and otherwise gains speed at g (sin θ - μ cos θ).

That holds whichever way the slope falls. It is a face of the domain under tilted gravity, or an obstacle.
"""

import math
from typing import Any

import numpy as np

from slurry_lab.reading import Array
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, together
from slurry_lab.validate.rigid import GRAVITY, WOOD, boxes, rigid_case

GRADE, BOUND, END = 0.5, 0.01, 2
ANGLE = math.atan(GRADE)
FRICTIONS = {"holding": (1 + BOUND) * GRADE, "slipping": (1 - BOUND) * GRADE, "sliding": 0.8 * GRADE, "smooth": 0.1}
SIZE, LANE = (1, 0.8, 0.4), 2


def slope_axes(degrees: float, tilt: float) -> Array:
    """Down the slope, across it and out of it."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    down = np.array([cos * math.cos(tilt), sin * math.cos(tilt), -math.sin(tilt)])
    return np.array([down, [-sin, cos, 0], np.cross(down, [-sin, cos, 0])])


def case(surface: str, degrees: float) -> tuple[dict[str, Any], Array]:
    """With the direction down the slope."""
    on_obstacle = surface == "obstacle"
    down, across, out = slope_axes(degrees, ANGLE if on_obstacle else 0)
    middle = np.array([0, 0, 8 if on_obstacle else 0])
    turned = {"rotation": [0, math.degrees(ANGLE), degrees]} if on_obstacle else {}
    bodies = {
        name: boxes(SIZE, middle + LANE * (lane - 1.5) * across + SIZE[2] / 2 * out) | turned | {"material": name}
        for lane, name in enumerate(FRICTIONS)
    }
    slope = rigid_case([24, 24, 12], bodies, END, {name: WOOD | {"friction": mu} for name, mu in FRICTIONS.items()})
    if on_obstacle:
        slope["obstacles"] = {"ramp": {"shape": {"halfspace": {"point": middle.tolist(), "normal": out.tolist()}}}}
    else:
        slope["gravity"] = (GRAVITY * (math.sin(ANGLE) * down - math.cos(ANGLE) * out)).tolist()
    return slope, down


def acceleration(name: str) -> float:
    return GRAVITY * (math.sin(ANGLE) - FRICTIONS[name] * math.cos(ANGLE))


def descend(trial: Trial, surface: str, degrees: float) -> dict[str, float]:
    slope, down = case(surface, degrees)
    run = trial.simulate(slope, {}, f"{surface}_{degrees:g}")
    late, mass = run.history["time"] >= END / 2, WOOD["density"] * math.prod(SIZE)
    velocity = {
        name: np.column_stack([run.history[f"{name}.momentum_{axis}"][late] for axis in "xyz"]) / mass
        for name in FRICTIONS
    }
    gain = {name: np.polyfit(run.history["time"][late], velocity[name], 1)[0] / acceleration(name) for name in velocity}
    return {
        "creep": float(np.linalg.norm(velocity["holding"], axis=1).max()) / (acceleration("slipping") * END),
        "slip": float(gain["slipping"] @ down),
        "gain": float(gain["sliding"] @ down),
        "error": float(np.max([np.linalg.norm(gain[name] - down) for name in ("sliding", "smooth")])),
    }


def judge(trial: Trial, surface: str, directions: Array) -> Outcome:
    found = [descend(trial, surface, degrees) for degrees in directions.tolist()]
    creep, slip, gain, error = (np.array([each[key] for each in found]) for key in ("creep", "slip", "gain", "error"))
    checks = [
        Check(f"{surface}: speed at μ = 1.01 tan θ, over that due at 0.99", float(creep.max()), 0, BOUND),
        Check(f"{surface}: acceleration at 0.99, over that due", float(slip.min()), 1, 0.5, more_is_better=True),
        Check(f"{surface}: relative error of the acceleration at 0.8 and 0.2", float(error.max()), 0, BOUND),
    ]
    label = f"acceleration on the {surface}, over that due"
    return Outcome(checks, [Curve("direction", label, (directions, gain), (directions, np.ones(len(directions))))])


def form(*directions: float) -> Form:
    return Form(
        f"slopes that fall towards {', '.join(f'{degrees}°' for degrees in directions)}",
        lambda trial: together(judge(trial, surface, np.array(directions)) for surface in ("face", "obstacle")),
    )


BENCHMARK = Benchmark(source="Coulomb's law", full=form(0, 10, 22.5, 45, 70, 90, 160, 215, 300), quick=form(215))
