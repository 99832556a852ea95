"""Runs of a case: `slurry check` and `slurry run`."""

import os
from pathlib import Path
from typing import Any

import yaml

from slurry_lab.errors import BAD_INPUT, LabError
from slurry_lab.launch import NO_CHECKPOINTS, call_slurry_json, set_flags
from slurry_lab.reading import open_run
from slurry_lab.study.document import Limits, read_document
from slurry_lab.study.points import Json, Point
from slurry_lab.study.rank_constants import rank_constants, texts_in
from slurry_lab.study.spec import Part

UNTIMED_PHASES = ("setup", "output")


# Those of Slurry itself.
CASE_LIMITS = Limits(file_bytes=64_000_000, characters=16_000_000, values=1_000_000)


def read_loosely(path: Path) -> Any:
    """Every scalar stays text. What is wrong with a case is for Slurry to say."""
    try:
        root = read_document(path, CASE_LIMITS)
        return root and yaml.constructor.BaseConstructor().construct_document(root)
    except (LabError, yaml.YAMLError):
        return None


def look_up(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def forced_settings(part: Part) -> Json:
    forced: Json = {**NO_CHECKPOINTS, "time.warm_up": part.warm_up}
    if part.convergence:
        forced["output.snapshots"] = {"fields": ["velocity"], "precision": "double"}
    return forced


def is_forced(key: str, part: Part) -> bool:
    return any(f"{key}.".startswith(f"{section}.") for section in forced_settings(part))


class CaseTarget:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.case = read_loosely(path)
        self.files = self.files_named_in(self.case)

    def files_named_in(self, value: object) -> set[Path]:
        folder = self.path.parent
        return {folder / text for text in set(texts_in(value)) if os.path.isfile(os.path.join(folder, text))}

    def inputs(self, point: Point) -> list[Path]:
        return [self.path, *sorted(self.files | self.files_named_in(point.settings))]

    def dimension(self, settings: Json) -> int:
        size = (
            settings.get("domain.size") or look_up(settings, "domain", "size") or look_up(self.case, "domain", "size")
        )
        return 2 if isinstance(size, list) and len(size) == 2 else 3

    def flags(self, point: Point) -> list[str]:
        own = {key: value for key, value in point.settings.items() if not is_forced(key, point.part)}
        settings = rank_constants(own, point.ranks, self.dimension(own)) | own
        sections_first = sorted(settings, key=lambda key: (key.count("."), key))
        return list(set_flags({key: settings[key] for key in sections_first} | forced_settings(point.part)))

    def check(self, point: Point) -> Json:
        for key in point.chosen:
            if is_forced(key, point.part):
                raise point.refusal(key, "cannot be varied, since the study sets it for every run")
        steps = point.settings.get("time.steps")
        if isinstance(steps, int) and 0 <= steps <= point.part.warm_up and not point.part.convergence:
            raise point.refusal("time.steps", f"leaves no step to time after a warm_up of {point.part.warm_up}")
        try:
            return dict(call_slurry_json("check", self.path, *self.flags(point), "--ranks", point.ranks))
        except LabError as error:
            if error.status != BAD_INPUT:
                raise
            message = str(error)
            for key, value in point.settings.items():
                _, flag = set_flags({key: value})
                if message.startswith(f"--set {key}="):
                    raise point.refusal(key, message.removeprefix(f"--set {flag}: ").removeprefix(f"{key}: ")) from None
            raise point.refusal(None, message) from None

    def options(self, point: Point, sizes: Json) -> list[str]:
        return self.flags(point)

    def arguments(self, point: Point, sizes: Json, folder: Path) -> list[str]:
        return ["run", str(self.path), "-o", str(folder), *self.flags(point)]

    def collect(self, sizes: Json, folder: Path, printed: str) -> Json:
        report = open_run(folder).report
        steps, solves = report["steps"], report["pressure_solves_per_step"]
        has_fixed_step = look_up(read_loosely(folder / "case.yaml"), "time", "dt") is not None
        columns = {
            "status": "finished",
            "steps": steps,
            "dt": sizes["dt"] if has_fixed_step or not steps else report["time"] / steps,
            "setup_seconds": report["phases"]["setup"],
            "wall_seconds": report["wall_seconds"],
            "peak_memory_bytes": report["peak_memory_bytes"],
        }
        if not (timed := report["timed_steps"]):
            return columns
        phases = {name: seconds for name, seconds in report["phases"].items() if name not in UNTIMED_PHASES}
        return columns | {
            "seconds": report["seconds_per_step"],
            **{f"phase_{name}": seconds / timed for name, seconds in phases.items()},
            "iterations": report["pressure_iterations_per_step"] / solves if solves else None,
            "iterations_per_step": report["pressure_iterations_per_step"],
            "imbalance": report["time_imbalance"],
            "mean_particles": report["particle_steps"] / timed or None,
            "particle_imbalance": report["imbalance"] if report["particle_steps"] else None,
            "memory_traffic_bytes": report["memory_traffic_bytes_per_step"],
        }
