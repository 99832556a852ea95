"""Draws a line chart, in several panels if it has many series."""

import math
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from slurry_lab.report.axes import WIDTH, add_legend, error_bars, label, set_axis
from slurry_lab.report.charts import Curve, LineChart
from slurry_lab.style import COLOURS, MARKERS
from slurry_lab.wording import describe, without

GUIDE: dict[str, Any] = {"color": "#777777", "linestyle": ":", "linewidth": 1.1, "zorder": 1.8}
LEVEL: dict[str, Any] = GUIDE | {"linestyle": "-.", "linewidth": 0.8}
MODEL: dict[str, Any] = {"linestyle": "--", "markerfacecolor": "white", "linewidth": 1.1}


def series_style(index: int, curve: Curve) -> dict[str, Any]:
    """When the colours run out they come round again, with other markers and dashes."""
    lap = index // len(COLOURS)
    style = {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[(index + lap) % len(MARKERS)],
        "linestyle": ["-", "-."][lap % 2],
        "markersize": 4.5,
        "linewidth": 1.4,
    }
    return style | {"model": MODEL, "history": {"markevery": [len(curve.values) - 1]}}.get(curve.kind, {})


def level_style(level: float) -> dict[str, Any]:
    return GUIDE if level == 1 else LEVEL


def split_panels(chart: LineChart) -> dict[str, list[tuple[str, Curve]]]:
    """By title, the panels' curves with their names."""
    keys = chart.legend_keys()
    panels: dict[str, list[tuple[str, Curve]]] = {}
    for curve in chart.curves:
        title = describe(without(curve.settings, *keys))
        panels.setdefault(title, []).append((describe({key: curve.settings[key] for key in keys}), curve))
    return panels


def draw_panel(axes: Axes, curves: list[tuple[str, Curve]], names: list[str], notes: bool) -> dict[str, Artist]:
    """Returns the legend's entries for its series."""
    entries: dict[str, Artist] = {}
    guides = [curve.values for _, curve in curves if curve.kind == "guide"]
    last_measured: dict[str, tuple[float, float]] = {}
    for name, curve in curves:
        x, values = list(curve.values), list(curve.values.values())
        y, style = [value.median for value in values], series_style(names.index(name), curve)
        own = len(guides) > 1 and guides.count(curve.values) == 1  # a guide that series share stays grey
        guide = GUIDE | ({"color": style["color"]} if own else {})
        axes.plot(x, y, **(guide if curve.kind == "guide" else style))
        if curve.kind == "model" and (start := last_measured.get(name)):
            axes.plot([start[0], x[0]], [start[1], y[0]], **style | {"marker": ""}, zorder=1.9)
        if curve.kind == "measured":
            last_measured[name] = x[-1], y[-1]
        if any(value.low < value.high for value in values):
            axes.errorbar(x, y, error_bars(values), fmt="none", ecolor=style["color"], elinewidth=0.9, capsize=2.5)
        if curve.kind in ("measured", "history"):
            text = ", ".join(filter(None, [name, curve.note if notes else ""]))
            entries[text or "measured"] = Line2D([], [], **style | {"markevery": None})
    return entries


def other_entries(chart: LineChart) -> dict[str, Artist]:
    """The legend's entries for the lines that are no series."""
    entries: dict[str, Artist] = {}
    if chart.modelled:
        entries["model, not measured"] = Line2D([], [], color="#444444", marker="o", markersize=4.5, **MODEL)
    entries |= {curve.note: Line2D([], [], **GUIDE) for curve in chart.curves if curve.kind == "guide"}
    return entries | {name: Line2D([], [], **level_style(level)) for name, level in chart.levels.items()}


def draw_lines(chart: LineChart, names: list[str]) -> Figure:
    """A series' place in `names` chooses its colour; new ones are appended."""
    panels = split_panels(chart)
    names += dict.fromkeys(name for curves in panels.values() for name, _ in curves if name not in names)
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    size = (WIDTH, 3.7) if len(panels) == 1 else (WIDTH + 0.8, 2.3 * rows + 1)
    figure = Figure(figsize=size, layout="constrained")
    xs = [x for curve in chart.curves for x in curve.values]
    ys = [y for curve in chart.curves for value in curve.values.values() for y in value]
    entries: dict[str, Artist] = {}
    for index, (title, curves) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, columns, index + 1)
        entries |= draw_panel(axes, curves, names, notes=len(panels) == 1)
        for level in chart.levels.values():
            axes.axhline(level, **level_style(level))
        set_axis(axes, "x", chart.x, xs, most_ticks=[13, 6, 4][columns - 1])
        set_axis(axes, "y", chart.y, ys)
        axes.set_title(label(title, 80 // columns), fontsize=10)
        axes.tick_params(labelleft=index % columns == 0, labelsize=9)
        if len(panels) == 1:
            axes.set(xlabel=chart.x.label, ylabel=chart.y.label)
    if len(panels) > 1:
        figure.supxlabel(chart.x.label, fontsize=10)
        figure.supylabel(chart.y.label, fontsize=10)
    entries |= other_entries(chart)
    add_legend(figure, {} if list(entries) == ["measured"] else entries)
    return figure
