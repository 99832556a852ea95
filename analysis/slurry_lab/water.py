"""Cases with water that `validate` and `compare` run, and what the places of its particles say of its volume.

The dam break's heights are MARIN's measurements, from Kleefsman, Fekken, Veldman, Iwanowski and Buchner, "A
volume-of-fluid based simulation method for wave impact problems", J. Comput. Phys. 206 (2005).
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from slurry_lab.reading import Array, Run

DENSITY, VISCOSITY, GRAVITY = 1000, 1e-6, 9.81
WATER = {"model": "liquid", "density": DENSITY, "kinematic_viscosity": VISCOSITY}

# Of the example dam_break.
TANK_LOW, TANK_HIGH = (0.0, -0.5, 0.0), (3.22, 0.5, 1.0)
BLOCK_LOW, BLOCK_HIGH = (0.6635, -0.2015, 0.0), (0.8245, 0.2015, 0.161)
RESERVOIR_LOW, RESERVOIR_HIGH = (1.992, -0.5, 0.0), (3.22, 0.5, 0.55)
GAUGES = 0.992, 2.638  # along x, on y = 0
HEIGHT_BOUNDS = (1, 2.5, 0.02), (0, 2.5, 0.07), (0, 1.2, 0.02)  # the gauge, until when, and the rms
GAUGE_COLUMNS = "h2_x0.992", "h4_x2.638"
MEASURED_HEIGHTS = {
    "t": np.array([0.3, 0.6, 0.9, 1.2, 1.5, 1.8, 2.1, 2.4]),
    GAUGE_COLUMNS[0]: np.array([0.001, 0.120, 0.166, 0.195, 0.236, 0.333, 0.297, 0.309]),
    GAUGE_COLUMNS[1]: np.array([0.486, 0.395, 0.303, 0.233, 0.182, 0.147, 0.125, 0.108]),
}


def basin(size: Sequence[float], cells: Sequence[int], filled: Sequence[float], **body: object) -> dict[str, Any]:
    """A plane box, with the body `pool` from its low corner to `filled`."""
    pool: Mapping[str, object] = {"shape": {"box": {"min": [0, 0], "max": filled}}, "material": "water", **body}
    return {
        "gravity": [0, -GRAVITY],
        "domain": {"size": size, "cells": cells},
        "materials": {"water": dict(WATER)},
        "mpm": {"bodies": {"pool": pool}},
    }


def pbf_basin(size: Sequence[float], filled: Sequence[float], spacing: float, **keys: object) -> dict[str, Any]:
    """The same with position-based fluid, in 2D or 3D."""
    corner = [0] * len(size)
    place = {"shape": {"box": {"min": corner, "max": filled}}, "spacing": spacing}
    return {
        "gravity": [*corner[1:], -GRAVITY],
        "domain": {"size": size},
        "materials": {"water": dict(WATER)},
        "particles": {"pool": {"kind": "pbf", "material": "water", "place": place, **keys}},
    }


def gauge_heights(run: Run) -> tuple[Array, Array]:
    """The times of the probe `gauges`, and its heights indexed [time, gauge]."""
    return run.probes["gauges"]["time"][:, 0], run.probes["gauges"]["surface_height"]


def rms_difference(computed: tuple[Array, Array], published: tuple[Array, Array], until: float) -> float:
    """At the published times. Not a number if there are none, or if the run did not reach one."""
    times, values = (column[published[0] <= until] for column in published)
    differences = np.interp(times, *computed, right=np.nan) - values
    return float(np.sqrt(np.mean(differences**2))) if len(times) else np.nan


def volume_in_tank(position: Array, width: float) -> float:
    """Of the dam break's water, in columns of about this width. Each is twice as deep as its median particle is high.

    The particles' own volumes play no part, so crowding shows as a loss, and spray counts for next to nothing.
    """

    def edges(axis: int) -> Array:
        breaks = TANK_LOW[axis], BLOCK_LOW[axis], BLOCK_HIGH[axis], TANK_HIGH[axis]
        parts = zip(breaks, breaks[1:], strict=False)
        return np.unique(np.concatenate([np.linspace(a, b, 1 + max(1, round((b - a) / width))) for a, b in parts]))

    x, y = edges(0), edges(1)
    i, j = np.digitize(position[:, 0], x[1:-1]), np.digitize(position[:, 1], y[1:-1])
    volume = 0.0
    for row, column in set(zip(i.tolist(), j.tolist(), strict=True)):
        on_block = BLOCK_LOW[0] <= x[row] < BLOCK_HIGH[0] and BLOCK_LOW[1] <= y[column] < BLOCK_HIGH[1]
        half_depth = np.median(position[(i == row) & (j == column), 2]) - on_block * BLOCK_HIGH[2]
        volume += 2 * half_depth * (x[row + 1] - x[row]) * (y[column + 1] - y[column])
    return float(volume)
