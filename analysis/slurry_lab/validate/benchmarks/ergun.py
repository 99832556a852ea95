"""The pressure that a flow loses in a fixed bed of equal spheres, of void fraction 0.4, against Ergun's equation.

The spheres have unit diameter and lie on a body-centred lattice, in the middle of a column with periodic sides.
"""

import math

import numpy as np

from slurry_lab.reading import Array
from slurry_lab.validate.benchmark import Benchmark, Curve, Form, Outcome, Trial

VOID = 0.4
SIDE = (math.pi / 3 / (1 - VOID)) ** (1 / 3)  # of the lattice's cube
WIDTH, CLEAR = 3, 6  # in such cubes: of the column, and of the fluid before and after the bed
BOUND = 0.25


def ergun(reynolds: Array) -> Array:
    """The pressure gradient at unit speed and density."""
    return (1 - VOID) / VOID**3 * (150 * (1 - VOID) / reynolds + 1.75)


def column(layers: int) -> dict[str, object]:
    corners = np.indices((WIDTH, WIDTH, layers)).reshape(3, -1).T + np.array([0, 0, CLEAR])
    points = SIDE * np.concatenate([corners + 0.25, corners + 0.75])
    cubes = np.array([WIDTH, WIDTH, layers + 2 * CLEAR])
    ends = {"z_min": {"type": "inflow", "velocity": [0, 0, 1]}, "z_max": {"type": "outflow"}}
    bed = {"kind": "grain", "material": "beads", "diameter": 1, "fixed": True, "coupling": "two_way"}
    beads = {"density": 2, "youngs_modulus": 1e6, "poisson_ratio": 0.3, "friction": 0.5, "restitution": 0.5}
    return {
        "domain": {
            "size": (SIDE * cubes).tolist(),
            "cells": (2 * cubes // 3).tolist(),
            "periodic": ["x", "y"],
            "boundaries": ends,
        },
        "fluid": {"density": 1},
        "materials": {"beads": beads},
        "particles": {"bed": {**bed, "place": {"points": points.tolist()}}},
        "time": {"steps": 40},
    }


def form(layers: int, reynolds: Array) -> Form:
    def gradient(trial: Trial, number: float) -> float:
        settings = {"fluid.kinematic_viscosity": 1 / number, "output.snapshots": {"fields": ["pressure"]}}
        pressure = trial.simulate(column(layers), settings, f"re{number:g}").snapshots[-1]["pressure"]
        return float((pressure[0].mean() - pressure[-1].mean()) / (layers * SIDE))

    def measure(trial: Trial) -> Outcome:
        found = np.array([gradient(trial, float(number)) for number in reynolds])
        curve = Curve("Re", "pressure gradient", (reynolds, found), (reynolds, ergun(reynolds)), logarithmic="xy")
        return Outcome([curve.worst_point(BOUND, ergun(reynolds))], [curve])

    return Form(f"{layers * SIDE:.0f} diameters deep, Re {reynolds[0]:g} to {reynolds[-1]:g}", measure)


BENCHMARK = Benchmark(
    source="Ergun's equation",
    full=form(90, np.array([0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000])),
    quick=form(30, np.array([0.1, 10, 1000])),
)
