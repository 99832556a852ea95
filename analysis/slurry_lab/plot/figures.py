"""The figure of a group of monitors, of a probe, and of the averages."""

import re
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from slurry_lab.reading import Array, Table
from slurry_lab.style import COLOURS, plain, use_style

AXES = ("x", "y", "z")
PROBED_VECTORS = ("velocity", "wall_shear")
MOST_PROFILES = 12
LOG_SPAN = 1e3
START_SHARE = 0.03  # of the rows, in which a start's spike does not set the scale
SPIKE = 3  # times the span of what follows


def stack(title: str, quantities: Iterable[str]) -> tuple[Figure, dict[str, Axes]]:
    """One panel for each quantity, above a shared axis."""
    names = list(quantities)
    use_style()
    figure = Figure(figsize=(7.5, max(4, 1 + 2 * len(names))), layout="constrained")
    figure.suptitle(plain(title))
    column = dict(zip(names, figure.subplots(len(names), sharex=True, squeeze=False)[:, 0], strict=True))
    for quantity, axes in column.items():
        axes.set_ylabel(plain(quantity))
    return figure, column


def crop_start(axes: Axes, values: Array) -> None:
    """An impulsive start gives forces and fluxes a spike that would flatten all the rest."""
    later = values[int(START_SHARE * len(values)) :]
    span = np.ptp(later)
    if np.isfinite(values).all() and np.ptp(values) > SPIKE * span > 0:
        axes.set_ylim(later.min() - span / 4, later.max() + span / 4)


def draw_monitors(title: str, time: Array, monitors: Table, on_surface: bool) -> Figure:
    figure, column = stack(title, monitors)
    for name, axes in column.items():
        values = monitors[name]
        axes.plot(time, values, marker="o" if len(time) == 1 else None)
        later = values[1:][np.isfinite(values[1:])]  # the first row is often zero: a fluid at rest, or no step yet
        if on_surface:
            crop_start(axes, values)
        elif len(later) and later.min() > 0 and later.max() > LOG_SPAN * later.min():
            axes.set_yscale("log", nonpositive="mask")
    axes.set_xlabel("time")
    return figure


def draw_averages(profile: Table, dimensions: int) -> Figure:
    """A vector's or a tensor's components share a panel."""
    along = next(axis for axis in AXES if axis in profile)
    groups: dict[str, list[str]] = {}
    for name in profile:
        vector = re.fullmatch(r"(velocity|.*\.flux)_([xyz])|(stress)\.([xyz]{2})", name)
        if vector and (dimensions == 3 or not name.endswith("z")):
            groups.setdefault(vector[1] or vector[3], []).append(name)
        elif not vector and name not in (along, "width"):
            groups[name] = [name]
    figure, column = stack("averages", groups)
    for group, axes in column.items():
        for name in groups[group]:
            axes.plot(profile[along], profile[name], label=name[len(group) + 1 :])
        if len(groups[group]) > 1:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    axes.set_xlabel(along)
    return figure


def panels(name: str, probe: Table, dimensions: int) -> tuple[Figure, dict[str, Axes]]:
    unused = ("time", *AXES, *(f"{vector}_{axis}" for vector in PROBED_VECTORS for axis in AXES[dimensions:]))
    return stack(name, (column for column in probe if column not in unused))


def positions(probe: Table, dimensions: int) -> Array:
    return np.stack([probe[axis][0] for axis in AXES[:dimensions]], axis=1)


def draw_points(name: str, probe: Table, dimensions: int) -> Figure:
    """Each point against time. With more points than colours, a colour bar stands in for the legend."""
    figure, column = panels(name, probe, dimensions)
    points = positions(probe, dimensions)
    shades = ScalarMappable(Normalize(0, len(points) - 1), "viridis")
    few = len(points) <= len(COLOURS)
    colours = COLOURS if few else shades.to_rgba(np.arange(len(points)))
    marker = "o" if len(probe["time"]) == 1 else None
    for quantity, axes in column.items():
        for index, colour in zip(range(len(points)), colours, strict=False):
            axes.plot(probe["time"][:, index], probe[quantity][:, index], color=colour, marker=marker)
    axes.set_xlabel("time")
    if few:
        labels = [f"({', '.join(f'{value:g}' for value in point)})" for point in points]
        figure.axes[0].legend(axes.lines, labels, loc="upper left", bbox_to_anchor=(1, 1), title="point")
    else:
        figure.colorbar(shades, ax=list(column.values()), label="point number", aspect=40)
    return figure


def draw_profiles(name: str, probe: Table, dimensions: int) -> Figure:
    """The last profile in black, over earlier ones coloured by time."""
    figure, column = panels(name, probe, dimensions)
    points, times = positions(probe, dimensions), probe["time"][:, 0]
    varying = np.flatnonzero(points[0] != points[-1])
    if len(varying) == 1:
        label, along = AXES[varying[0]], points[:, varying[0]]
    else:
        label, along = "distance along the line", np.linalg.norm(points - points[0], axis=1)
    earlier = np.unique(np.linspace(0, len(times) - 1, MOST_PROFILES).round().astype(int))[:-1]
    shades = ScalarMappable(Normalize(times[0], times[-1]), "viridis_r")
    for quantity, axes in column.items():
        for row, colour in zip(earlier, shades.to_rgba(times[earlier]), strict=True):
            axes.plot(along, probe[quantity][row], color=colour, linewidth=0.9)
        axes.plot(along, probe[quantity][-1], color="black", linewidth=1.8, label=f"t = {times[-1]:g}")
    axes.set_xlabel(label)
    figure.axes[0].legend()
    if len(earlier):
        figure.colorbar(shades, ax=list(column.values()), label="time", aspect=40)
    return figure
