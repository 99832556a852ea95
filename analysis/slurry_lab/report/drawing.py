"""Draws a chart with Matplotlib."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any, Literal

from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from slurry_lab.report.charts import Axis, BarChart, Chart, Curve, LineChart
from slurry_lab.report.measures import Spread
from slurry_lab.report.wording import describe, duration, number, percent
from slurry_lab.style import COLOURS, MARKERS, plain, use_style

WIDTH = 6.4  # inches
GUIDE: dict[str, Any] = {"color": "#777777", "linestyle": ":", "linewidth": 1.1, "zorder": 1.8}
LEVEL: dict[str, Any] = GUIDE | {"linestyle": "-.", "linewidth": 0.8}
MODEL: dict[str, Any] = {"linestyle": "--", "markerfacecolor": "white", "linewidth": 1.1}


def label(text: str, width: int = 60) -> str:
    """A legend would drop a label that starts with an underscore."""
    return plain(textwrap.fill(" " + text if text.startswith("_") else text, width, max_lines=3, placeholder="…"))


def log_ticks(low: float, high: float) -> list[float]:
    """The roundest numbers of which at least three lie in the range."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for multiples in ((1,), (1, 3), (1, 2, 5), (1, 1.5, 2, 3, 5, 7)):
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


def short_number(value: float) -> str:
    return f"{value / 1e6:.3g}M" if value >= 999_500 else f"{value / 1e3:.3g}k" if value >= 10_000 else number(value)


def set_axis(axes: Axes, side: Literal["x", "y"], axis: Axis, values: Sequence[float], most_ticks: int = 9) -> None:
    line = axes.xaxis if side == "x" else axes.yaxis
    low, high = min([*values, *axis.includes]), max([*values, *axis.includes])
    show = short_number if axis.show is number else axis.show
    if axis.scale == "linear":
        margin = 0.05 * (high - low) or 0.05
        axes.set(**{f"{side}lim": (low - margin if low else 0, high + margin)})
        line.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
        line.set_major_formatter(
            lambda value, _: f"{100 * value:g}%" if show is percent else show(value) if value else "0"
        )
    elif axis.scale == "symlog":
        (axes.set_xscale if side == "x" else axes.set_yscale)("symlog", linthresh=1, linscale=0.3)
        axes.set(**{f"{side}lim": (0, 1.3 * high)})
    else:
        margin = max((high / low) ** 0.06, 1.03)
        axes.set(**{f"{side}scale": "log"})
        axes.set(**{f"{side}lim": (low / margin, high * margin)})
        ticks = count_ticks(values, most_ticks) if axis.scale == "count" else log_ticks(low / margin, high * margin)
        line.set_major_locator(ticker.FixedLocator(ticks))
        if axis.scale == "log" and show is not duration and low < 1e-3:
            line.set_major_formatter(ticker.LogFormatterSciNotation(minor_thresholds=(math.inf, math.inf)))
        else:
            line.set_major_formatter(lambda value, _: show(value))
    line.set_minor_locator(ticker.NullLocator())


def error_bars(values: Sequence[Spread]) -> list[list[float]]:
    return [[value.median - value.low for value in values], [value.high - value.median for value in values]]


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


def add_legend(figure: Figure, entries: dict[str, Artist]) -> None:
    """Above the panels, in as many columns as fit; the figure grows by its height."""
    if not entries:
        return
    labels = [label(text) for text in entries]
    longest = max(len(line) for text in labels for line in text.splitlines())
    rows = math.ceil(len(labels) / max(1, int(figure.get_figwidth() / (0.65 + 0.068 * longest))))
    figure.set_figheight(figure.get_figheight() + 0.2 * rows * max(text.count("\n") + 1 for text in labels))
    columns = math.ceil(len(labels) / rows)
    figure.legend(entries.values(), labels, loc="outside upper center", ncols=columns, fontsize=9, columnspacing=1.4)


def split_panels(chart: LineChart) -> dict[str, list[tuple[str, Curve]]]:
    """By title, the panels' curves with their names."""
    keys = chart.legend_keys()
    panels: dict[str, list[tuple[str, Curve]]] = {}
    for curve in chart.curves:
        title = describe({key: text for key, text in curve.settings.items() if key not in keys})
        panels.setdefault(title, []).append((describe({key: curve.settings[key] for key in keys}), curve))
    return panels


def draw_panel(axes: Axes, curves: list[tuple[str, Curve]], names: list[str], notes: bool) -> dict[str, Artist]:
    """Returns the legend's entries for its series."""
    entries: dict[str, Artist] = {}
    for name, curve in curves:
        x, values = list(curve.values), list(curve.values.values())
        y, style = [value.median for value in values], series_style(names.index(name), curve)
        axes.plot(x, y, **(GUIDE if curve.kind == "guide" else style))
        if any(value.low < value.high for value in values):
            axes.errorbar(x, y, error_bars(values), fmt="none", ecolor=style["color"], elinewidth=0.9, capsize=2.5)
        if curve.kind in ("measured", "history"):
            text = ", ".join(filter(None, [name, curve.note if notes else ""]))
            entries[text or "measured"] = Line2D([], [], **style | {"markevery": None})
    return entries


def draw_lines(chart: LineChart) -> Figure:
    panels = split_panels(chart)
    names = list(dict.fromkeys(name for curves in panels.values() for name, _ in curves))
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    size = (WIDTH, 3.7) if len(panels) == 1 else (WIDTH + 0.8, 2.3 * rows + 0.8)
    figure = Figure(figsize=size, layout="constrained")
    xs = [x for curve in chart.curves for x in curve.values]
    ys = [y for curve in chart.curves for value in curve.values.values() for y in value]
    entries: dict[str, Artist] = {}
    for index, (title, curves) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, columns, index + 1)
        entries |= draw_panel(axes, curves, names, notes=len(panels) == 1)
        for level in chart.levels.values():
            axes.axhline(level, **(GUIDE if level == 1 else LEVEL))
        set_axis(axes, "x", chart.x, xs, most_ticks=[13, 7, 4][columns - 1])
        set_axis(axes, "y", chart.y, ys)
        axes.set_title(label(title, 80 // columns), fontsize=10)
        axes.tick_params(labelleft=index % columns == 0, labelsize=9)
        if len(panels) == 1:
            axes.set(xlabel=chart.x.label, ylabel=chart.y.label)
    if len(panels) > 1:
        figure.supxlabel(chart.x.label, fontsize=10)
        figure.supylabel(chart.y.label, fontsize=10)
    if chart.modelled:
        entries["model, not measured"] = Line2D([], [], color="#444444", marker="o", markersize=4.5, **MODEL)
    entries |= {curve.note: Line2D([], [], **GUIDE) for curve in chart.curves if curve.kind == "guide"}
    entries |= {name: Line2D([], [], **(GUIDE if level == 1 else LEVEL)) for name, level in chart.levels.items()}
    add_legend(figure, {} if list(entries) == ["measured"] else entries)
    return figure


def draw_shares(axes: Axes, chart: BarChart) -> dict[str, Artist]:
    starts = [0.0] * len(chart.bars)
    entries: dict[str, Artist] = {}
    for index, name in enumerate(dict.fromkeys(name for bar in chart.bars for name in bar.shares)):
        shares = [bar.shares.get(name, 0) for bar in chart.bars]
        colour, hatch = COLOURS[index % len(COLOURS)], "//" * (index // len(COLOURS))
        axes.barh(range(len(shares)), shares, 0.7, starts, color=colour, hatch=hatch)
        entries[name] = Patch(facecolor=colour, hatch=hatch)
        starts = [start + share for start, share in zip(starts, shares, strict=True)]
    set_axis(axes, "x", Axis("", show=percent), [0, 1])
    axes.set(xlim=(0, 1), xlabel=f"Share of the {chart.axis.label.lower()}")
    return entries


def draw_values(axes: Axes, chart: BarChart) -> None:
    """A bar's length means nothing on a logarithmic axis, so that gets points."""
    values = [bar.value for bar in chart.bars]
    medians, places = [value.median for value in values], range(len(values))
    if chart.axis.scale == "linear":
        axes.barh(places, medians, 0.7, color=COLOURS[0])
    else:
        axes.plot(medians, places, "o", color=COLOURS[0])
    if any(value.low < value.high for value in values):
        axes.errorbar(medians, places, xerr=error_bars(values), fmt="none", ecolor="black", elinewidth=0.9, capsize=2.5)
    set_axis(axes, "x", chart.axis, [x for value in values for x in value])
    axes.set_xlabel(chart.axis.label)


def draw_bars(chart: BarChart) -> Figure:
    labels = [label(bar.label, 40) for bar in chart.bars]
    lines = max(text.count("\n") + 1 for text in labels)
    pitch = (0.16 if len(labels) > 10 else 0.3) + 0.15 * (lines - 1)
    figure = Figure(figsize=(WIDTH, 0.8 + pitch * max(len(labels), 2)), layout="constrained")
    axes = figure.subplots()
    if chart.bars[0].shares:
        add_legend(figure, draw_shares(axes, chart))
    else:
        draw_values(axes, chart)
    for place, bar in enumerate(chart.bars):
        text = chart.axis.show(bar.value.median)
        axes.text(1.02, place, text, transform=axes.get_yaxis_transform(), va="center", fontsize=8.5)
    axes.set_yticks(range(len(labels)), labels, fontsize=8.5)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params("x", labelsize=9)
    axes.grid(chart.axis.scale != "linear", axis="y")
    return figure


def draw(chart: Chart) -> Figure:
    use_style()
    if isinstance(chart, BarChart):
        return draw_bars(chart)
    assert isinstance(chart, LineChart)
    return draw_lines(chart)
