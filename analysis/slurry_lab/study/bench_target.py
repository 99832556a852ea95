"""Runs of `slurry bench poisson`, one solver at a time."""

import json
import math
import re
import tempfile
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from threading import Lock
from typing import Any

from slurry_lab.errors import BAD_INPUT, LabError
from slurry_lab.launch import call_slurry_json, set_flags
from slurry_lab.study.points import Json, Point, as_text
from slurry_lab.study.rank_constants import rank_constants
from slurry_lab.writing import write_json

FLAGS = {"problem": "--problem", "solver": "--solvers", "tolerance": "--tolerance", "time_limit": "--time-limit"}
DEFAULTS = {"cells": [64, 64, 64], "solver": "pcg_multigrid"}
FEWEST_CELLS, MOST_CELLS = 2, 100_000
# The benchmark has neither expressions nor a check of its own, so `slurry check` works out its grid in this case.
STAND_IN = "{fluid: {kinematic_viscosity: 1}, pressure: {solver: pcg_jacobi}, time: {steps: 1}}"


def evaluate_grid(cells: list[object], ranks: int) -> list[int]:
    settings = {"domain.size": [1] * len(cells), "domain.cells": cells} | rank_constants(cells, ranks, len(cells))
    with tempfile.TemporaryDirectory() as scratch:
        case = Path(scratch) / "bench.yaml"
        case.write_text(STAND_IN)
        return list(call_slurry_json("check", case, *set_flags(settings), "--ranks", ranks)["grid"])


def solver_flags(point: Point) -> list[str]:
    settings = DEFAULTS | point.settings
    return [word for key, flag in FLAGS.items() if key in settings for word in (flag, as_text(settings[key]))]


class BenchTarget:
    def __init__(self) -> None:
        self.answers: dict[str, Future[Any]] = {}
        self.lock = Lock()

    def once(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Many points ask the same question at the same time, and each asking would start a program."""
        mine: Future[Any] = Future()
        with self.lock:
            answer = self.answers.setdefault(repr(arguments), mine)
        if answer is mine:
            try:
                mine.set_result(function(*arguments))
            except Exception as error:
                mine.set_exception(error)
        return answer.result()

    def inputs(self, point: Point) -> list[Path]:
        return []

    def check(self, point: Point) -> Json:
        grid = self.checked_grid(point)
        solver = as_text((DEFAULTS | point.settings)["solver"])
        if "," in solver:
            raise point.refusal("solver", "expected one solver; list several under vary")
        tiny = ",".join(["16"] * len(grid))
        try:
            self.once(call_slurry_json, "bench", "poisson", "--cells", tiny, "--repeats", 1, *solver_flags(point))
        except LabError as error:
            if error.status != BAD_INPUT:
                raise
            key = next((key for key, flag in FLAGS.items() if str(error).startswith(flag)), "solver")
            raise point.refusal(key, str(error).removeprefix(f"{FLAGS[key]} ")) from None
        return {"cells": math.prod(grid), "grid": grid, "pressure_solver": solver}

    def checked_grid(self, point: Point) -> list[int]:
        cells = (DEFAULTS | point.settings)["cells"]
        if not isinstance(cells, list) or len(cells) not in (2, 3):
            raise point.refusal("cells", "expected 2 or 3 counts, as in [64, 64]; under vary, a list of such lists")
        try:
            grid: list[int] = self.once(evaluate_grid, cells, point.ranks)
        except LabError as error:
            if error.status != BAD_INPUT:
                raise
            raise point.refusal("cells", re.sub(r"^.*domain\.cells(\[\d\])?: ", "", str(error))) from None
        if min(grid) < FEWEST_CELLS or max(grid) > MOST_CELLS:
            raise point.refusal("cells", f"expected counts from {FEWEST_CELLS} to {MOST_CELLS}")
        return grid

    def options(self, point: Point, sizes: Json) -> list[str]:
        return ["--cells", ",".join(map(str, sizes["grid"])), *solver_flags(point)]

    def arguments(self, point: Point, sizes: Json, folder: Path) -> list[str]:
        return ["bench", "poisson", *self.options(point, sizes), "--json"]

    def collect(self, sizes: Json, folder: Path, printed: str) -> Json:
        (result,) = json.loads(printed)
        write_json(folder / "bench.json", result)
        return {
            "status": "finished" if result["converged"] else "timed_out" if result["timed_out"] else "failed",
            "error": None if result["converged"] else result["note"],
            "spacing": 1 / max(sizes["grid"]),
            "seconds": result["solve_seconds"],
            "setup_seconds": result["setup_seconds"],
            "wall_seconds": result["setup_seconds"] + result["solve_seconds"],
            "iterations": result["iterations"],
            "residual": result["residual"],
            "memory_traffic_bytes": result["memory_traffic_bytes"],
        }
