"""`slurry-lab plot`."""

import argparse
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from matplotlib.figure import Figure

from slurry_lab.errors import LabError
from slurry_lab.plot.figures import AXES, draw_averages, draw_monitors, draw_points, draw_profiles
from slurry_lab.reading import AVERAGES, Run, Table, open_run

SURFACE_MONITOR = re.compile(r"(.+\.(?:force|torque))_[xyz]|.+\..+_flux")  # of a wall or an obstacle
SCALAR_MONITOR = re.compile(r"(.+)\.(?:total|min|max)")
VECTOR_MONITOR = re.compile(r"(.+\..+)_[xyz]")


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


def monitor_groups(names: Iterable[str]) -> dict[str, list[str]]:
    """The components of a vector share a picture, and so do a scalar's total and bounds."""
    groups: dict[str, list[str]] = {}
    for name in names:
        match = SURFACE_MONITOR.fullmatch(name) or SCALAR_MONITOR.fullmatch(name) or VECTOR_MONITOR.fullmatch(name)
        groups.setdefault((match and match[1]) or name, []).append(name)
    return groups


def history_figures(history: Table) -> Iterator[tuple[str, Figure]]:
    for group, names in monitor_groups(name for name in history if name not in ("step", "time")).items():
        on_surface = bool(SURFACE_MONITOR.fullmatch(names[0]))
        # No step led to the first state, so it has no length of step, and no force over one.
        first = int((on_surface or group == "dt") and history["step"][0] == 0 and len(history["step"]) > 1)
        monitors = {name: history[name][first:] for name in names}
        yield f"history.{group}", draw_monitors(group, history["time"][first:], monitors, on_surface)


def figures(run: Run) -> Iterator[tuple[str, Figure]]:
    if "history.csv" in run.report["files"] and len(run.history["time"]):
        yield from history_figures(run.history)
    if (run.folder / AVERAGES).is_file() and any(axis in run.averages for axis in AXES):
        yield "averages", draw_averages(run.averages, run.dimension)
    lines = line_probes(run) if run.probes else set()
    for name, probe in run.probes.items():
        if probe["time"].size:
            draw = draw_profiles if name in lines else draw_points
            yield f"probe.{name}", draw(name, probe, run.dimension)


def line_probes(run: Run) -> set[str]:
    """Only the case tells a line from points that happen to be in a row."""
    try:
        return {name for name, probe in run.case["output"]["probes"].items() if "from" in probe}
    except (KeyError, TypeError, AttributeError):
        raise LabError(f"the case in {run.folder} no longer describes the run's probes") from None
