"""Sorts a part's points into series, along each of which only one thing changes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from slurry_lab.report.measures import Spread
from slurry_lab.report.results import Measure, Part, Point
from slurry_lab.wording import CELLS_PER_RANK, PARTICLES_PER_RANK, SELF_EXPLAINING, describe, is_grid, noun_of

Position = Callable[[Point], float | None]


@dataclass(frozen=True)
class Series:
    settings: dict[str, str]  # what sets it apart from the others
    points: dict[float, Point]

    @property
    def label(self) -> str:
        return describe(self.settings)

    def values(self, measure: Measure) -> dict[float, Spread]:
        return {x: value for x in sorted(self.points) if (value := measure(self.points[x]))}

    @property
    def seconds_by_ranks(self) -> dict[int, Spread]:
        return {point.ranks: seconds for point in self.points.values() if (seconds := point.timing())}


def follows(part: Part, key: str, position: Position) -> bool:
    """Whether the position settles the key's value, as the spacing does a time step that is refined with the grid."""
    pairs = {(x, point.settings[key]) for point in part.points if (x := position(point)) is not None}
    return noun_of(key) not in SELF_EXPLAINING and len(pairs) == len({x for x, _ in pairs})


def gather(placed: Iterable[tuple[dict[str, str], float | None, Point]]) -> list[Series]:
    found: dict[tuple[str, ...], Series] = {}
    for settings, x, point in placed:
        if x is not None:
            found.setdefault(tuple(settings.values()), Series(settings, {})).points[x] = point
    return list(found.values())


def along(part: Part, position: Position) -> list[Series]:
    keys = [key for key in part.vary if not follows(part, key, position)]
    return gather(({key: point.settings[key] for key in keys}, position(point), point) for point in part.points)


def work_per_rank(cells: float, ranks: int) -> str:
    return f"{cells / ranks:,.0f}"


def along_ranks(part: Part) -> list[Series]:
    """A strong series keeps its grid. In a weak one the domain grows with the ranks, and the cells per rank stay."""
    keys = [key for key in part.vary if key != "ranks"]
    if not part.weak:
        return gather(({key: point.settings[key] for key in keys}, point.ranks, point) for point in part.points)
    keys = [key for key in keys if not is_grid(key) and not follows(part, key, Point.size)]
    sized = [(point, work_per_rank(cells, point.ranks)) for point in part.points if (cells := point.size())]
    share = CELLS_PER_RANK if part.counted == "cells" else PARTICLES_PER_RANK
    several = len({work for _, work in sized}) > 1
    return gather(
        ({key: point.settings[key] for key in keys} | ({share: work} if several else {}), point.ranks, point)
        for point, work in sized
    )


def scaling_series(part: Part) -> list[Series]:
    """Those that were timed on two rank counts or more."""
    return [series for series in along_ranks(part) if len(series.seconds_by_ranks) > 1]
