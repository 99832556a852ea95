"""The flows past a cylinder and a sphere that both `validate` and `compare` run, and their published coefficients.

The cylinder is that of Schäfer and Turek, "Benchmark computations of laminar flow around a cylinder", Notes on
Numerical Fluid Mechanics 52 (1996). The peaks of their case 2D-2 are the middles of their intervals.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from slurry_lab.launch import example_case
from slurry_lab.reading import Array

Case = dict[str, object]

CYLINDER_DIAMETER = 0.1
PEAK_DRAG, PEAK_LIFT, STROUHAL = 3.23, 1.0, 0.3

SPHERE_DRAG = 1.09
SPHERE_VISCOSITY = 0.01  # Re 100, at unit speed and diameter
SPHERE_BOX = (-5.0, 11.0), (0.0, 5.0), (0.0, 5.0)
SPHERE: Case = {"sphere": {"center": [0, 0, 0], "radius": 0.5}}
SPHERE_STRETCH: Case = {"x": {"sinh": 4, "about": 0}, "y": {"sinh": 3.5}, "z": {"sinh": 3.5}}


def cylinder_case() -> dict[str, Any]:
    """The built-in example without its dye, which would only take time."""
    return {key: value for key, value in example_case("cylinder").items() if key != "particles"}


def cylinder_cells(per_diameter: int) -> list[int]:
    return [round(side * per_diameter / CYLINDER_DIAMETER) for side in (2.2, 0.41)]


def cylinder_coefficient(force: Array, mean_speed: float = 1.0) -> Array:
    return 2 * force / (mean_speed**2 * CYLINDER_DIAMETER)


def sphere_coefficient(quarter_force: Array) -> Array:
    return 4 * quarter_force / (math.pi / 8)


def peak(time: Array, values: Array) -> float:
    """The top of the parabola through the largest value and its neighbours, since steps miss the peak itself."""
    top = int(np.argmax(values))
    if not 0 < top < len(values) - 1 or not np.isfinite(values[top]):
        return float(values[top])
    near = slice(top - 1, top + 2)
    curvature, slope, value = np.polyfit(time[near] - time[top], values[near], 2)
    return float(value - slope**2 / (4 * curvature))


def quarter_sphere(cells: Sequence[int], shape: Mapping[str, object] = SPHERE) -> Case:
    """The sphere's centre is on the edge of the box, where two slip planes stand for the other three quarters."""
    slip = {face: {"type": "slip"} for face in ("y_min", "y_max", "z_min", "z_max")}
    return {
        "domain": {
            "origin": [low for low, _ in SPHERE_BOX],
            "size": [high - low for low, high in SPHERE_BOX],
            "cells": list(cells),
            "boundaries": {"x_min": {"type": "inflow", "velocity": [1, 0, 0]}, "x_max": {"type": "outflow"}, **slip},
        },
        "obstacles": {"sphere": {"shape": shape}},
        "fluid": {"kinematic_viscosity": SPHERE_VISCOSITY, "velocity": [1, 0, 0]},
    }
