"""`slurry-lab plot`."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import yaml
from matplotlib.figure import Figure

from slurry_lab.errors import LabError
from slurry_lab.plot.figures import draw_monitor, draw_points, draw_profiles
from slurry_lab.reading import Run, open_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a run's folder; the pictures go to DIR/plots")


def run(arguments: argparse.Namespace) -> int:
    folder = arguments.folder / "plots"
    count = 0
    for name, figure in figures(open_run(arguments.folder)):
        folder.mkdir(exist_ok=True)
        figure.savefig(folder / f"{name}.png", dpi=150)
        print(folder / f"{name}.png")
        count += 1
    if not count:
        raise LabError(f"{arguments.folder} has no history or probes to draw; see output.history and output.probes")
    return 0


def figures(run: Run) -> Iterator[tuple[str, Figure]]:
    if "history.csv" in run.report["files"] and len(run.history["time"]):
        for name, values in run.history.items():
            first = int(name == "dt" and run.history["step"][0] == 0)  # no step led to the first state
            if name not in ("step", "time"):
                yield f"history.{name}", draw_monitor(name, run.history["time"][first:], values[first:])
    lines = line_probes(run) if run.probes else set()
    for name, probe in run.probes.items():
        if probe["time"].size:
            draw = draw_profiles if name in lines else draw_points
            yield f"probe.{name}", draw(name, probe, len(run.report["grid"]))


def line_probes(run: Run) -> set[str]:
    """Only the case tells a line from points that happen to be in a row."""
    path = run.folder / ("case.filled.yaml" if "case.filled.yaml" in run.report["files"] else "case.yaml")
    try:
        case = yaml.load(path.read_text(), yaml.BaseLoader)  # all text, so that a probe may be called `on` or `1`
        return {name for name, probe in case["output"]["probes"].items() if "from" in probe}
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):
        raise LabError(f"{path} no longer describes the run's probes") from None
