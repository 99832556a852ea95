"""Speed-up, efficiency and order of accuracy, as functions of plain numbers."""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

EFFICIENCY_FLOOR = 0.7


class Spread(NamedTuple):
    """The median of some repeats, and their extremes."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(statistics.median(values), min(values), max(values))

    @classmethod
    def exact(cls, value: float) -> "Spread":
        return cls(value, value, value)

    def times(self, factor: float) -> "Spread":
        return Spread(self.median * factor, self.low * factor, self.high * factor)

    def into(self, numerator: float) -> "Spread":
        return Spread(numerator / self.median, numerator / self.high, numerator / self.low)


def spread(values: Iterable[float | None]) -> Spread | None:
    known = [value for value in values if value is not None]
    return Spread.of(known) if known else None


def exactly(values: Mapping[float, float]) -> dict[float, Spread]:
    return {x: Spread.exact(value) for x, value in values.items()}


def efficiency(seconds: Mapping[int, Spread], weak: bool = False) -> dict[int, Spread]:
    """By rank count n, against the median on the fewest ranks m: m T(m) / (n T(n)), or T(m) / T(n) if weak."""
    base = min(seconds)
    return {
        ranks: seconds[ranks].into(seconds[base].median).times(1 if weak else base / ranks) for ranks in sorted(seconds)
    }


def speed_up(seconds: Mapping[int, Spread], weak: bool = False) -> dict[int, Spread]:
    """The rate of work over that on the fewest ranks m, whose ideal is n / m. If weak, this is the scaled speed-up."""
    base = min(seconds)
    return {ranks: value.times(ranks / base) for ranks, value in efficiency(seconds, weak).items()}


def first_below(efficiencies: Mapping[int, Spread]) -> int | None:
    return min((ranks for ranks, value in efficiencies.items() if value.median < EFFICIENCY_FLOOR), default=None)


def core_hours(runs: Iterable[tuple[int, float]]) -> float:
    """Of runs given as ranks and seconds."""
    return sum(ranks * seconds for ranks, seconds in runs) / 3600


def observed_order(steps: Sequence[float], differences: Sequence[float]) -> float | None:
    """The order from three step sizes h0 > h1 > h2 and the differences |u0 - u1| and |u1 - u2| of their solutions.

    If u(h) = u + C h^p, the ratio of the differences is (h0^p - h1^p) / (h1^p - h2^p). That is r^p for a constant
    refinement r; in general it rises with p, so bisection finds p. None if no order fits, as with a zero difference.
    """
    if min(differences) <= 0:
        return None
    coarse, fine = math.log(steps[0] / steps[1]), math.log(steps[2] / steps[1])

    def excess(order: float) -> float:
        ratio = -math.expm1(order * coarse) / math.expm1(order * fine) if order else -coarse / fine
        return ratio - differences[0] / differences[1]

    low, high = -32.0, 32.0
    if not excess(low) < 0 < excess(high):
        return None
    while high - low > 1e-12:
        middle = (low + high) / 2
        low, high = (middle, high) if excess(middle) < 0 else (low, middle)
    return high
