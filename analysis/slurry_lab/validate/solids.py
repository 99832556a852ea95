"""Elastic bodies of material points, in plane strain."""

import math
from typing import Any

DENSITY, MODULUS, GRAVITY = 1000, 1e7, 9.81
BAR_SPEED = math.sqrt(MODULUS / DENSITY)
# The settings that keep the last state.
LAST_STATE = {"output.snapshots": {"every": 1000, "precision": "double"}}


def elastic_case(size: list[float], cell: float, bodies: dict[str, Any], poisson_ratio: float = 0.3) -> dict[str, Any]:
    rubber = {"model": "neo_hookean", "density": DENSITY, "youngs_modulus": MODULUS, "poisson_ratio": poisson_ratio}
    return {
        "domain": {"size": size, "cells": [round(length / cell) for length in size]},
        "materials": {"rubber": rubber | {"friction": 0.5}},
        "mpm": {"bodies": {name: {"material": "rubber"} | body for name, body in bodies.items()}},
    }


def gentle_gravity(duration: float, tilt: float = 0) -> list[str]:
    """It grows smoothly from nothing, so that a body does not ring. The tilt is towards x, in radians."""
    growth = f"sin(pi/2*min(t/{duration}, 1))^2"
    return [f"{GRAVITY * math.sin(tilt)}*{growth}", f"{-GRAVITY * math.cos(tilt)}*{growth}"]
