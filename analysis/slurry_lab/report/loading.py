"""Reads a study's folder: study.json, results.csv and the residuals of its solves."""

import csv
import json
import math
from pathlib import Path
from typing import Any

from slurry_lab.errors import LabError
from slurry_lab.report.model import Traffic
from slurry_lab.report.results import Part, Point, Prediction, Row, Study

REQUIRED_COLUMNS = ("part", "run", "status", "ranks", "timing_valid", "seconds")
NUMERIC_COLUMNS = (
    *("nodes", "cells", "steps", "dt", "spacing", "seconds", "setup_seconds", "wall_seconds", "iterations"),
    *("iterations_per_step", "residual", "imbalance", "memory_traffic_bytes", "peak_memory_bytes", "solution_error"),
    *("particles", "mean_particles", "particle_imbalance"),
)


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
