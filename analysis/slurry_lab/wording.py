"""Numbers and settings as a reader would write them."""

import re
from collections.abc import Mapping, Sequence

Settings = Mapping[str, str]

SELF_EXPLAINING = ("solver", "integrator", "problem")
CELLS_PER_RANK = "cells per rank"
PARTICLES_PER_RANK = "particles per rank"


def number(value: float) -> str:
    """Three significant digits, or all those before the point."""
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 or 0.695 <= share < 0.7 else f"{share:.0%}"


def duration(seconds: float) -> str:
    units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")]
    scale, name = next((unit for unit in units if seconds >= 0.9995 * unit[0]), (1e-9, "ns"))
    return f"{number(seconds / scale)} {name}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Sequence[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def noun_of(key: str) -> str:
    """`solver`, for `pressure.solver`."""
    return key.rpartition(".")[2]


def without(settings: Settings, *keys: str) -> dict[str, str]:
    return {key: text for key, text in settings.items() if key not in keys}


def is_grid(key: str) -> bool:
    return noun_of(key) in ("grid", "cells")


def describe_setting(key: str, text: str) -> str:
    if key == "ranks":
        return counted(int(text), "rank")
    if key in (CELLS_PER_RANK, PARTICLES_PER_RANK):
        return f"{text} {key}"
    if noun_of(key) in SELF_EXPLAINING and text:
        return text
    if is_grid(key) and re.fullmatch(r"\[?\d+(, ?\d+){1,2}\]?", text):
        counts = re.findall(r"\d+", text)
        return counts[0] + "²³"[len(counts) - 2] if len(set(counts)) == 1 else "×".join(counts)
    return f"{key} = {text or 'default'}"


def describe(settings: Settings) -> str:
    """The method comes first and the rank count last."""
    keys = sorted(settings, key=lambda key: (noun_of(key) not in SELF_EXPLAINING, key == "ranks"))
    return ", ".join(describe_setting(key, settings[key]) for key in keys)
