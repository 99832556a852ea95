"""The names ranks, px, py and pz, which a study's values may use."""

import math
import re
from collections.abc import Iterator


def factorings(number: int, count: int, least: int = 1) -> Iterator[tuple[int, ...]]:
    """Every way to write the number as so many rising factors."""
    if count == 1:
        yield (number,)
        return
    for factor in range(least, math.isqrt(number) + 1):
        if number % factor == 0:
            yield from ((factor, *rest) for rest in factorings(number // factor, count - 1, factor))


def even_factors(ranks: int, dimension: int) -> tuple[int, ...]:
    """The least sum gives the least surface. The factors rise, since Slurry would rather not cut across x."""
    return min(factorings(ranks, dimension), key=lambda factors: (sum(factors), factors[-1]))


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def rank_constants(values: object, ranks: int, dimension: int) -> dict[str, int]:
    """Settings for only those names that the values use, since Slurry refuses a constant that nothing needs."""
    used = {name for text in texts_in(values) for name in re.findall(r"[\w.]+", text)}
    px, py, pz, *_ = (*even_factors(ranks, dimension), 1)
    constants = {"ranks": ranks, "px": px, "py": py, "pz": pz}
    return {f"constants.{name}": value for name, value in constants.items() if name in used}
