"""What a peer's module provides, and how the peers are found."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from slurry_lab.compare import peers
from slurry_lab.errors import MISSED, LabError

Cells = tuple[int, ...]
Result = float | list[float]


@dataclass(frozen=True)
class Options:
    ranks: int
    cells: Sequence[Cells]  # empty for the peer's own sizes
    program: str | None
    scratch: Path  # an empty folder, removed afterwards
    counts: Sequence[int] = ()  # of grains, particles or bodies, for a peer whose sizes are those


@dataclass(frozen=True)
class Sample:
    seconds: float
    result: Result  # shows what was computed
    errors: Mapping[str, float] = field(default_factory=dict)  # relative to published or exact values, by quantity


class FailedRun(LabError):
    """A run gave no answer. In the trials of a peer's settings this rules out only that setting."""

    def __init__(self, message: str) -> None:
        super().__init__(message, MISSED)


@dataclass(frozen=True)
class Contest:
    """One problem, which Slurry solves in one way and the peer with each of its named settings."""

    case: str
    timed: str  # what the seconds cover
    compared: str  # what the result is
    ours: Callable[[], Sample]
    theirs: Mapping[str, Callable[[], Sample]]
    agree: Callable[[Any, Any], bool]  # takes our result and theirs


def case_name(problem: str, cells: Cells) -> str:
    return f"{problem} {'x'.join(map(str, cells))}"


def peer_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(peers.__path__))


def find_contests(peer: str, options: Options) -> list[Contest]:
    contests: Iterable[Contest] = importlib.import_module(f"{peers.__name__}.{peer}").contests(options)
    return list(contests)
