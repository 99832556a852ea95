"""What a figure shows, apart from how it is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from slurry_lab.report.measures import Spread
from slurry_lab.report.results import Measure, Part
from slurry_lab.report.series import Series
from slurry_lab.wording import SELF_EXPLAINING, describe, duration, is_grid, noun_of, number, percent

SERIES_IN_ONE_PANEL = 4


@dataclass(frozen=True)
class Axis:
    label: str
    scale: Literal["linear", "log", "count", "symlog"] = "linear"  # a count is logarithmic, with ticks at the data
    show: Callable[[float], str] = number
    includes: tuple[float, ...] = ()
    names: dict[float, str] = field(default_factory=dict)  # of ticks, in place of their numbers


RANKS = Axis("Ranks", "count")
EFFICIENCY = Axis("Parallel efficiency", show=percent, includes=(0, 1.05))


def size_axis(part: Part) -> Axis:
    """Ticks name the grids, as in 64³, if those names are short and each size has only one."""
    grids = {
        (cells, describe({key: text}))
        for point in part.points
        for key, text in point.settings.items()
        if is_grid(key) and (cells := point.size())
    }
    usable = len(dict(grids)) == len(grids) and all(len(name) <= 7 for _, name in grids)
    return Axis(part.counted.capitalize(), "count", names=dict(grids) if usable else {})


def time_axis(part: Part) -> Axis:
    return Axis(f"Time per {part.unit}", "log", duration)


@dataclass(frozen=True)
class Curve:
    settings: dict[str, str]
    values: dict[float, Spread]
    kind: Literal["measured", "history", "model", "guide"] = "measured"
    note: str = ""  # follows the label; a guide has only this


@dataclass(frozen=True)
class Bar:
    label: str
    value: Spread
    shares: dict[str, float] = field(default_factory=dict)  # if given, these are drawn, and the value is written


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caption: str


@dataclass(frozen=True)
class LineChart(Chart):
    x: Axis
    y: Axis
    curves: list[Curve]
    levels: dict[str, float] = field(default_factory=dict)  # labelled horizontal lines

    @property
    def modelled(self) -> bool:
        return any(curve.kind == "model" for curve in self.curves)

    def legend_keys(self) -> list[str]:
        """The keys that colours tell apart. With many series that is one key, and the others choose the panel."""
        settings = [curve.settings for curve in self.curves if curve.settings]
        keys = list(settings[0]) if settings else []
        methods = [key for noun in SELF_EXPLAINING for key in keys if noun_of(key) == noun]
        few = len({describe(entry) for entry in settings}) <= SERIES_IN_ONE_PANEL
        return keys if few else (methods or keys)[:1]


@dataclass(frozen=True)
class BarChart(Chart):
    axis: Axis
    bars: list[Bar]


def curves_of(all_series: Sequence[Series], measure: Measure) -> list[Curve]:
    """Nothing, unless some series has two points to join."""
    curves = [Curve(series.settings, values) for series in all_series if (values := series.values(measure))]
    return curves if any(len(curve.values) > 1 for curve in curves) else []


def bars_of(part: Part, measure: Measure) -> list[Bar]:
    return [Bar(describe(point.settings) or part.name, value) for point in part.points if (value := measure(point))]
