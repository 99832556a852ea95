"""A point is one combination of a part's varied values."""

import itertools
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from slurry_lab.errors import LabError
from slurry_lab.study.source import Entry
from slurry_lab.study.spec import Part

Json = dict[str, Any]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True, eq=False)
class Point:
    part: Part
    ranks: int
    chosen: dict[str, Entry]  # the varied keys other than ranks

    @property
    def entries(self) -> dict[str, Entry]:
        return {key: entry for key, entry in (self.part.fixed | self.chosen).items() if key != "ranks"}

    @property
    def settings(self) -> Json:
        return {key: entry.value for key, entry in self.entries.items()}

    @property
    def texts(self) -> dict[str, str]:
        return {key: as_text(entry.value) for key, entry in self.chosen.items()} | {"ranks": str(self.ranks)}

    @property
    def label(self) -> str:
        return " ".join([f"{self.part.name}:", *(f"{key}={text}" for key, text in self.texts.items())])

    def refusal(self, key: str | None, message: str) -> LabError:
        """Blames the line that gives `key`, or else the line that names the case or benchmark."""
        if key in self.entries:
            return self.entries[key].error(message)
        return self.part.keys[self.part.kind].error(f"{message} (in {self.label})")


def points_of(part: Part) -> list[Point]:
    points = []
    for entries in itertools.product(*part.varied.values()):
        chosen = dict(zip(part.varied, entries, strict=True))
        ranks = chosen.pop("ranks", part.fixed.get("ranks"))
        points.append(Point(part, ranks.value if ranks else 1, chosen))
    return points


def series_along(key: str, points: Iterable[Point]) -> list[list[Point]]:
    """Groups one part's points into those that differ only in `key`."""
    groups: dict[tuple[str, ...], list[Point]] = {}
    for point in points:
        groups.setdefault(tuple(text for name, text in point.texts.items() if name != key), []).append(point)
    return list(groups.values())
