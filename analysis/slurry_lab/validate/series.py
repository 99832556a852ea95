"""Measures of a monitor, or of particles, over time."""

import numpy as np
from numpy.typing import NDArray

from slurry_lab.reading import Array, Run, Table


def track(run: Run, name: str) -> tuple[Array, Table]:
    """The snapshots' times, and a set's columns indexed [snapshot, body]."""
    frames = [snapshot.particles(name) for snapshot in run.snapshots]
    columns = {column: np.array([frame[column] for frame in frames]) for column in frames[0]}
    return np.array([snapshot.time for snapshot in run.snapshots]), columns


def time_mean(time: Array, values: Array) -> float:
    return float(np.average((values[1:] + values[:-1]) / 2, weights=np.diff(time)))


def zero_times(time: Array, values: Array, before: NDArray[np.intp]) -> Array:
    """When straight lines from these samples to the next ones pass through zero."""
    return time[before] - values[before] * np.diff(time)[before] / np.diff(values)[before]


def frequency(time: Array, values: Array) -> float:
    """From the rises through the middle of the range. Not a number without a whole period."""
    swing = values - (values.max() + values.min()) / 2
    rises = zero_times(time, swing, np.flatnonzero((swing[:-1] < 0) & (swing[1:] >= 0)))
    return float((len(rises) - 1) / (rises[-1] - rises[0])) if len(rises) > 1 else np.nan
