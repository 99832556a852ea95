"""Reads study.json and results.csv, and gathers the repeats of each combination."""

import csv
import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from slurry_lab.errors import LabError
from slurry_lab.report.measures import Spread
from slurry_lab.report.model import Network, Traffic

REQUIRED_COLUMNS = ("part", "run", "status", "ranks", "timing_valid", "seconds")
NUMERIC_COLUMNS = (
    *("nodes", "cells", "steps", "dt", "spacing", "seconds", "setup_seconds", "wall_seconds", "iterations"),
    *("iterations_per_step", "residual", "imbalance", "memory_traffic_bytes", "peak_memory_bytes", "solution_error"),
    *("particles", "mean_particles", "particle_imbalance"),
)


@dataclass(frozen=True)
class Row:
    """One run."""

    text: dict[str, str]
    numbers: dict[str, float]  # without those that are empty or not finite
    ranks: int

    @property
    def finished(self) -> bool:
        return self.text["status"] == "finished"

    @property
    def timed(self) -> bool:
        return self.finished and self.text["timing_valid"].lower() == "true" and self.numbers.get("seconds", 0) > 0


@dataclass(frozen=True)
class Point:
    """One combination of settings, with its repeats."""

    settings: dict[str, str]  # every varied key
    rows: list[Row]

    @property
    def ranks(self) -> int:
        return self.rows[0].ranks

    @property
    def timed(self) -> list[Row]:
        return [row for row in self.rows if row.timed]

    def timing(self, column: str = "seconds") -> Spread | None:
        """A figure that depends on the clock, from the runs whose times count."""
        return spread(row.numbers.get(column) for row in self.timed)

    def outcome(self, column: str) -> Spread | None:
        """A figure that does not depend on the clock, so oversubscribed runs count too."""
        return spread(row.numbers.get(column) for row in self.rows if row.finished)

    def given(self, column: str) -> float | None:
        """A figure that is the same in every repeat."""
        return next((row.numbers[column] for row in self.rows if column in row.numbers), None)

    def size(self) -> float | None:
        """The cells, or the particles at the start if there are none."""
        return self.given("cells") or self.given("particles")


Measure = Callable[[Point], Spread | None]


@dataclass(frozen=True)
class Prediction:
    settings: dict[str, str]
    ranks: int
    cells: float
    cells_per_rank: float
    per_step: Traffic | None
    per_iteration: Traffic | None  # None if unknown; nothing for a direct solver


@dataclass(frozen=True)
class Part:
    name: str
    unit: str  # what `seconds` is the time of
    weak: bool
    convergence: str | None
    vary: list[str]
    points: list[Point]
    predictions: list[Prediction]

    @property
    def counted(self) -> str:
        """What a point's size counts."""
        has_cells = any(point.given("cells") for point in self.points)
        return "cells" if has_cells or not any(point.given("mean_particles") for point in self.points) else "particles"

    def key_for(self, noun: str) -> str | None:
        """The varied key that chooses, say, the solver: `solver` or `pressure.solver`."""
        return next((key for key in self.vary if key.rpartition(".")[2] == noun), None)


@dataclass(frozen=True)
class Study:
    folder: Path
    name: str
    parts: list[Part]
    versions: dict[str, Any]
    machine: dict[str, Any]
    limits: dict[str, Any]  # from `slurry bench machine`
    skipped: list[str]

    @property
    def rows(self) -> list[Row]:
        return [row for part in self.parts for point in part.points for row in point.rows]

    @property
    def network(self) -> Network | None:
        keys = ("message_latency_seconds", "message_bytes_per_second", "reduction_seconds", "ranks")
        if not all(self.limits.get(key) for key in keys) or self.limits["ranks"] < 2:
            return None
        return Network(*(self.limits[key] for key in keys))

    def memory_bandwidth(self, ranks: int, nodes: float) -> float | None:
        """What so many ranks can draw: that of their nodes, or one rank's times their number if that is less."""
        whole, one = self.limits.get("memory_bytes_per_second"), self.limits.get("one_rank_memory_bytes_per_second")
        if not whole:
            return None
        available = whole * nodes / (self.limits.get("nodes") or 1)
        return float(min(available, ranks * (one or available)))


def spread(values: Iterable[float | None]) -> Spread | None:
    known = [value for value in values if value is not None]
    return Spread.of(known) if known else None


def parse_row(text: dict[str, str]) -> Row:
    if None in text or None in text.values():
        raise ValueError("the row and the header differ in length")
    columns = [name for name in text if text[name] and (name in NUMERIC_COLUMNS or name.startswith("phase_"))]
    numbers = {name: float(text[name]) for name in columns}
    if int(text["ranks"]) < 1:
        raise ValueError("ranks must be at least 1")
    return Row(text, {name: value for name, value in numbers.items() if math.isfinite(value)}, int(text["ranks"]))


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        reader = csv.DictReader(file)
        try:
            if missing := [name for name in REQUIRED_COLUMNS if name not in (reader.fieldnames or REQUIRED_COLUMNS)]:
                raise ValueError(f"there is no column {missing[0]}")
            return [parse_row(text) for text in reader]
        except (ValueError, csv.Error) as error:
            raise LabError(f"{path}:{reader.line_num}: {error}") from error


def parse_traffic(counts: dict[str, float] | None) -> Traffic | None:
    return Traffic(counts["messages"], counts["bytes"], counts["reductions"]) if counts else None


def parse_prediction(entry: dict[str, Any]) -> Prediction:
    return Prediction(
        entry["settings"],
        entry["ranks"],
        float(entry["cells"]),
        float(entry["cells_per_rank"]),
        parse_traffic(entry["traffic_per_step"]),
        parse_traffic(entry["traffic_per_iteration"]) if entry["iterative"] else Traffic(),
    )


def parse_part(entry: dict[str, Any], rows: list[Row]) -> Part:
    points: dict[tuple[object, ...], Point] = {}
    for row in rows:
        if row.text["part"] == entry["name"]:
            settings = {key: row.text[key] for key in entry["vary"]}
            points.setdefault((row.ranks, *settings.values()), Point(settings, [])).rows.append(row)
    return Part(
        name=entry["name"],
        unit="solve" if entry["kind"] == "bench" else "step",
        weak=entry.get("scaling") == "weak",
        convergence=entry.get("convergence"),
        vary=entry["vary"],
        points=list(points.values()),
        predictions=[parse_prediction(prediction) for prediction in entry.get("predictions") or []],
    )


def read_study(folder: Path) -> Study:
    for name in ("study.json", "results.csv"):
        if not (folder / name).is_file():
            raise LabError(f"{folder} is not a study's folder: it has no {name}; make one with `slurry-lab study`")
    rows = read_rows(folder / "results.csv")
    try:
        plan = json.loads((folder / "study.json").read_text(encoding="utf-8"))
        parts = [parse_part(entry, rows) for entry in plan["parts"]]
        versions, machine, limits = (dict(plan.get(key) or {}) for key in ("versions", "machine", "bench_machine"))
        study = Study(folder, plan["name"], parts, versions, machine, limits, plan.get("skipped") or [])
    except (ValueError, KeyError, TypeError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise LabError(f"cannot read the study in {folder / 'study.json'}: {reason}") from error
    if strangers := {row.text["part"] for row in rows} - {part.name for part in parts}:
        raise LabError(f"{folder / 'results.csv'} has runs of {min(strangers)!r}, which is no part of this study")
    if not rows:
        raise LabError(f"{folder / 'results.csv'} has no runs yet")
    return study


def read_residual_history(study: Study, row: Row) -> dict[float, float]:
    """The residual by iteration; empty if the run's folder is gone or holds none."""
    try:
        solve = json.loads((study.folder / row.text["run"] / "bench.json").read_text(encoding="utf-8"))
        history = zip(solve["history_iterations"], solve["residual_history"], strict=True)
        return {iteration: residual for iteration, residual in history if residual and 0 < residual < math.inf}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
