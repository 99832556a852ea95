"""Measures of a bed of grains."""

import numpy as np

from slurry_lab.reading import Table


def solid_fraction(grains: Table, bottom: float, top: float, area: float) -> float:
    """Between two heights. A sphere that either plane cuts counts with its part between them."""
    radius, height = grains["diameter"].astype(float) / 2, grains["position"][:, 2]
    low, high = (np.clip(level - height, -radius, radius) for level in (bottom, top))
    return float(np.pi * np.sum(radius**2 * (high - low) - (high**3 - low**3) / 3) / (area * (top - bottom)))
