"""Draws the charts of one report."""

from matplotlib.figure import Figure

from slurry_lab.report.bars import draw_bars
from slurry_lab.report.charts import BarChart, Chart, LineChart
from slurry_lab.report.lines import draw_lines
from slurry_lab.style import use_style
from slurry_lab.wording import noun_of

# By the keys that a legend tells apart, the series met so far, so that a solver has one colour in every figure.
Palette = dict[tuple[str, ...], list[str]]


def draw(chart: Chart, palette: Palette) -> Figure:
    use_style()
    if isinstance(chart, BarChart):
        return draw_bars(chart)
    assert isinstance(chart, LineChart)
    return draw_lines(chart, palette.setdefault(tuple(noun_of(key) for key in chart.legend_keys()), []))
