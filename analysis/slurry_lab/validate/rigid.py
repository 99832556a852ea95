"""Rigid bodies at the default settings, which leave the step to Slurry."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from slurry_lab.reading import Table

GRAVITY = 9.81
WOOD = {"density": 600, "friction": 0.6}
ONE_MATERIAL = {"wood": WOOD}


def rigid_case(
    size: Sequence[float], bodies: Mapping[str, Any], end: float, materials: Mapping[str, Any] = ONE_MATERIAL
) -> dict[str, Any]:
    """The last axis is up, and the origin is the middle of the floor. Bodies are of wood unless they say otherwise."""
    return {
        "gravity": [0] * (len(size) - 1) + [-GRAVITY],
        "domain": {"origin": [-length / 2 for length in size[:-1]] + [0], "size": list(size)},
        "materials": dict(materials),
        "rigid": {"bodies": {name: {"material": "wood"} | body for name, body in bodies.items()}},
        "time": {"end": end},
        "output": {"history": {"every_steps": 1}, "snapshots": {"fields": ["velocity", "orientation", "spin"]}},
    }


def at(points: Any) -> dict[str, Any]:
    """The keys of a body that place one at each point."""
    return {"place": {"points": np.atleast_2d(points).tolist()}}


def boxes(size: Iterable[float], points: Any) -> dict[str, Any]:
    return {"shape": {"box": {"size": list(size)}}} | at(points)


def balls(radius: float, points: Any) -> dict[str, Any]:
    return {"shape": {"sphere": {"radius": radius}}} | at(points)


def fastest(columns: Table, length: float) -> float:
    """The largest last speed in a track, over that of a fall from half of this height."""
    return float(np.linalg.norm(columns["velocity"][-1], axis=1).max()) / math.sqrt(GRAVITY * length)
