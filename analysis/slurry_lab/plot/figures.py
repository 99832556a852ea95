"""The figure of a monitor, and of a probe."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from slurry_lab.reading import Array, Table
from slurry_lab.style import COLOURS, new_figure, plain, use_style

AXES = ("x", "y", "z")
MOST_PROFILES = 12
LOG_SPAN = 1e3


def draw_monitor(name: str, time: Array, values: Array) -> Figure:
    figure, axes = new_figure("time", plain(name))
    axes.plot(time, values, marker="o" if len(time) == 1 else None)
    later = values[1:][np.isfinite(values[1:])]  # the first row is often zero: a fluid at rest, or no step yet
    if len(later) and later.min() > 0 and later.max() > LOG_SPAN * later.min():
        axes.set_yscale("log", nonpositive="mask")
    return figure


def panels(name: str, probe: Table, dimensions: int) -> tuple[Figure, dict[str, Axes]]:
    """One panel for each quantity, above a shared axis."""
    unused = ("time", *AXES, *(f"velocity_{axis}" for axis in AXES[dimensions:]))
    quantities = [column for column in probe if column not in unused]
    use_style()
    figure = Figure(figsize=(7.5, 1 + 2 * len(quantities)), layout="constrained")
    figure.suptitle(plain(name))
    column = dict(zip(quantities, figure.subplots(len(quantities), sharex=True, squeeze=False)[:, 0], strict=True))
    for quantity, axes in column.items():
        axes.set_ylabel(plain(quantity))
    return figure, column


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
