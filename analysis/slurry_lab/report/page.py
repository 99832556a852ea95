"""Puts findings, figures and tables together."""

from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

import jinja2

from slurry_lab.report import cost_charts, method_charts, scaling_charts, tables
from slurry_lab.report.charts import Chart, LineChart
from slurry_lab.report.drawing import Palette, draw
from slurry_lab.report.files import encode, file_stem, write_figures
from slurry_lab.report.findings import find
from slurry_lab.report.loading import read_study
from slurry_lab.report.model import ASSUMPTIONS
from slurry_lab.report.results import Part, Study
from slurry_lab.writing import write_whole

# Each yields the charts that a part's data supports. A new figure is one more function here.
CHART_MAKERS = (
    method_charts.times,
    method_charts.integrator_cost,
    method_charts.accuracy,
    method_charts.iterations,
    method_charts.residual_histories,
    scaling_charts.measured_scaling,
    scaling_charts.modelled_scaling,
    cost_charts.phases,
    cost_charts.parallel_losses,
    cost_charts.particle_costs,
    cost_charts.memory_bandwidth,
)


@dataclass(frozen=True)
class Illustration:
    chart: Chart
    stem: str
    files: dict[str, bytes]  # by suffix
    table: tables.Table

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(self.files["svg"]).decode()


@dataclass(frozen=True)
class Section:
    name: str
    anchor: str
    figures: list[Illustration]
    table: tables.Table


def charts_of(study: Study, part: Part) -> list[Chart]:
    """Bar charts vary in height, so they come last, where they leave no holes in the page."""
    charts = [chart for maker in CHART_MAKERS for chart in maker(study, part)]
    return sorted(charts, key=lambda chart: not isinstance(chart, LineChart))


def make_section(study: Study, part: Part, anchor: str, palette: Palette) -> Section:
    figures = [
        Illustration(chart, f"{anchor}_{chart.name}", encode(draw(chart, palette)), tables.chart_table(chart))
        for chart in charts_of(study, part)
    ]
    return Section(part.name, anchor, figures, tables.part_table(part))


def render(study: Study, sections: list[Section]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("slurry_lab.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    charts = [figure.chart for section in sections for figure in section.figures]
    return environment.get_template("report.html").render(
        study=study,
        findings=find(study),
        sections=sections,
        assumptions=ASSUMPTIONS if any(isinstance(chart, LineChart) and chart.modelled for chart in charts) else [],
        left_out=tables.left_out_table(study),
        oversubscribed=any(tables.reason_left_out(row) == "oversubscribed" for row in study.rows),
        provenance=tables.provenance(study),
    )


def write_report(folder: Path) -> Path:
    """Writes report.html and figures/ into a study's folder, and returns the page's path."""
    study = read_study(folder)
    taken: set[str] = set()
    palette: Palette = {}
    sections = [make_section(study, part, file_stem(part.name, taken), palette) for part in study.parts]
    page = render(study, sections)
    figures = [figure for section in sections for figure in section.figures]
    files = {f"{figure.stem}.{suffix}": content for figure in figures for suffix, content in figure.files.items()}
    write_figures(folder / "figures", files)
    write_whole(folder / "report.html", page)
    return folder / "report.html"
