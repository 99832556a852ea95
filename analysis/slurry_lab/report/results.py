"""A study's results: its parts, their combinations of settings, and the runs that repeat each."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from slurry_lab.report.measures import Spread, spread
from slurry_lab.report.model import Network, Traffic
from slurry_lab.wording import noun_of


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
    def timing_valid(self) -> bool:
        return self.text["timing_valid"].lower() == "true"

    @property
    def timed(self) -> bool:
        return self.finished and self.timing_valid and self.numbers.get("seconds", 0) > 0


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
        return next((key for key in self.vary if noun_of(key) == noun), None)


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
