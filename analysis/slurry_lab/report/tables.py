"""The numbers behind the figures, as rows of text."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from slurry_lab.report.charts import BarChart, Chart, LineChart
from slurry_lab.report.costs import particle_step_seconds
from slurry_lab.report.measures import Spread
from slurry_lab.report.results import Part, Point, Row, Study
from slurry_lab.wording import describe, duration, number, percent, without


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # those that follow hold numbers

    def without_empty_columns(self) -> "Table":
        kept = [index for index in range(len(self.header)) if any(row[index] for row in self.rows)]
        rows = [[row[index] for index in kept] for row in self.rows]
        return Table([self.header[index] for index in kept], rows, sum(index < self.text_columns for index in kept))


def median(value: Spread | None, show: Callable[[float], str] = number) -> str:
    return show(value.median) if value else ""


def extent(value: Spread | None, show: Callable[[float], str]) -> str:
    return f"{show(value.low)} – {show(value.high)}" if value and value.low < value.high else ""


def chart_table(chart: Chart) -> Table:
    if isinstance(chart, BarChart):
        show, names = chart.axis.show, list(dict.fromkeys(name for bar in chart.bars for name in bar.shares))
        rows = [
            [bar.label, median(bar.value, show), extent(bar.value, show)]
            + [percent(bar.shares.get(name, 0)) for name in names]
            for bar in chart.bars
        ]
        return Table(["Run", chart.axis.label, "Range", *names], rows).without_empty_columns()
    assert isinstance(chart, LineChart)
    rows = [
        [describe(curve.settings), curve.kind if chart.modelled else "", chart.x.show(x)]
        + [median(value, chart.y.show), extent(value, chart.y.show)]
        for curve in chart.curves
        for x, value in curve.values.items()
        if curve.kind in ("measured", "model")
    ]
    return Table(["Series", "Source", chart.x.label, chart.y.label, "Range"], rows, 2).without_empty_columns()


def part_table(part: Part) -> Table:
    columns: dict[str, Callable[[Point], str]] = {
        "Settings": lambda point: describe(without(point.settings, "ranks")),
        "Ranks": lambda point: str(point.ranks),
        "Cells": lambda point: number(cells) if (cells := point.given("cells")) else "",
        "Particles": lambda point: median(point.outcome("mean_particles")),
        "Timed runs": lambda point: f"{len(point.timed)} of {len(point.rows)}",
        f"Time per {part.unit}": lambda point: median(point.timing(), duration),
        "Range": lambda point: extent(point.timing(), duration),
        "Per particle-step": lambda point: median(particle_step_seconds(point), duration),
        "Particle imbalance": lambda point: median(point.outcome("particle_imbalance")),
        "Set-up": lambda point: median(point.timing("setup_seconds"), duration),
        "Iterations": lambda point: median(point.outcome("iterations")),
        "Residual": lambda point: median(point.outcome("residual")),
        "Peak memory": lambda point: median(
            point.outcome("peak_memory_bytes"), lambda size: f"{number(size / 1e6)} MB"
        ),
    }
    rows = [[cell(point) for cell in columns.values()] for point in part.points]
    return Table(list(columns), rows).without_empty_columns()


def reason_left_out(row: Row) -> str:
    if not row.finished:
        return row.text["status"].replace("_", " ")
    return "no time recorded" if row.timing_valid else "oversubscribed"


def left_out_table(study: Study) -> Table:
    counts = Counter(
        (part.name, describe(point.settings), reason_left_out(row), row.text.get("error", ""))
        for part in study.parts
        for point in part.points
        for row in point.rows
        if not row.timed
    )
    rows = [[*entry, str(count)] for entry, count in counts.items()]
    return Table(["Part", "Settings", "Reason", "Message", "Runs"], rows, 4).without_empty_columns()


def provenance(study: Study) -> dict[str, dict[str, str]]:
    def rate(value: float) -> str:
        return f"{number(value / 1e9)} GB/s"

    limits: dict[str, tuple[str, Callable[[float], str]]] = {
        "ranks": ("ranks", number),
        "nodes": ("nodes", number),
        "memory_bytes_per_second": ("memory, all ranks", rate),
        "one_rank_memory_bytes_per_second": ("memory, one rank", rate),
        "message_latency_seconds": ("message latency", duration),
        "message_bytes_per_second": ("message bandwidth", rate),
        "reduction_seconds": ("reduction", duration),
    }
    return {
        "Versions": {key.replace("_", " "): str(value) for key, value in study.versions.items()},
        "Machine": {key.replace("_", " "): str(value) for key, value in study.machine.items()},
        "Measured limits": {
            name: show(study.limits[key]) for key, (name, show) in limits.items() if study.limits.get(key)
        },
    }
