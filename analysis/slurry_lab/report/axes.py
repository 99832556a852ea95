"""Scales, ticks, labels and legends."""

import math
import textwrap
from collections.abc import Sequence
from typing import Literal

from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from slurry_lab.report.charts import Axis
from slurry_lab.report.measures import Spread
from slurry_lab.style import plain
from slurry_lab.wording import duration, number, percent

WIDTH = 6.4  # inches


def label(text: str, width: int = 60) -> str:
    """A legend would drop a label that starts with an underscore."""
    return plain(textwrap.fill(" " + text if text.startswith("_") else text, width, max_lines=3, placeholder="…"))


def log_ticks(low: float, high: float) -> list[float]:
    """The roundest numbers of which at least three lie in the range."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for multiples in ((1,), (1, 3), (1, 2, 5), (1, 1.5, 2, 3, 4, 6, 8)):
        ticks = [tick for decade in decades for m in multiples if low <= (tick := m * 10.0**decade) <= high]
        if len(ticks) >= 3:
            return ticks[:: math.ceil(len(ticks) / 7)]
    return list(ticker.MaxNLocator(4).tick_values(low, high))


def count_ticks(values: Sequence[float], most: int) -> list[float]:
    """The values themselves, less those that would crowd the one before."""
    gap = math.log(max(values) / min(values)) / most
    ticks = [min(values)]
    for value in sorted(set(values))[1:]:
        if math.log(value / ticks[-1]) >= gap:
            ticks.append(value)
    return ticks


def tick_text(axis: Axis, value: float) -> str:
    if value in axis.names:
        return axis.names[value]
    if axis.show is percent:
        return f"{100 * value:g}%"
    if axis.show is not number:
        return axis.show(value) if value else "0"
    if value >= (1000 if axis.scale == "symlog" else 99_950):
        return f"{value / 1e6:.3g}M" if value >= 999_500 else f"{value / 1e3:.3g}k"
    return f"{value:.0f}" if value >= 100 else f"{value:.4g}" if axis.scale == "linear" else number(value)


def set_axis(axes: Axes, side: Literal["x", "y"], axis: Axis, values: Sequence[float], most_ticks: int = 9) -> None:
    line, set_scale, set_limits = (
        (axes.xaxis, axes.set_xscale, axes.set_xlim) if side == "x" else (axes.yaxis, axes.set_yscale, axes.set_ylim)
    )
    low, high = min([*values, *axis.includes]), max([*values, *axis.includes])
    formatter: ticker.Formatter = ticker.FuncFormatter(lambda value, _: tick_text(axis, value))
    if axis.scale == "linear":
        margin = 0.05 * (high - low) or 0.05
        set_limits(low - margin if low else 0, high + margin)
        line.set_major_locator(ticker.MaxNLocator(7, steps=[1, 2, 5, 10]))
    elif axis.scale == "symlog":
        set_scale("symlog", linthresh=1, linscale=0.5)
        set_limits(0, 1.4 * high)
    else:
        margin = max((high / low) ** 0.06, 1.03)
        set_scale("log")
        set_limits(low / margin, high * margin)
        ticks = count_ticks(values, most_ticks) if axis.scale == "count" else log_ticks(low / margin, high * margin)
        line.set_major_locator(ticker.FixedLocator(ticks))
        if axis.scale == "log" and axis.show is not duration and low < 1e-3:
            formatter = ticker.LogFormatterSciNotation(minor_thresholds=(math.inf, math.inf))
    line.set_major_formatter(formatter)
    line.set_minor_locator(ticker.NullLocator())


def error_bars(values: Sequence[Spread]) -> list[list[float]]:
    return [[value.median - value.low for value in values], [value.high - value.median for value in values]]


def add_legend(figure: Figure, entries: dict[str, Artist]) -> None:
    """Above the panels, in as many columns as fit; the figure grows by its height."""
    if not entries:
        return
    labels = [label(text) for text in entries]
    longest = max(len(line) for text in labels for line in text.splitlines())
    rows = math.ceil(len(labels) / max(1, int(figure.get_figwidth() / (0.6 + 0.062 * longest))))
    figure.set_figheight(figure.get_figheight() + 0.2 * rows * max(text.count("\n") + 1 for text in labels))
    columns = math.ceil(len(labels) / rows)
    figure.legend(entries.values(), labels, loc="outside upper center", ncols=columns, fontsize=9, columnspacing=1.4)
