"""Draws a bar chart."""

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from slurry_lab.report.axes import WIDTH, add_legend, error_bars, label, set_axis
from slurry_lab.report.charts import Axis, BarChart
from slurry_lab.style import COLOURS
from slurry_lab.wording import percent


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
