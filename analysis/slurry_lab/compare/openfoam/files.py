"""Writes OpenFOAM's dictionaries."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

Dictionary = Mapping[str, object]


def spell(value: object) -> str:
    """A mapping is a dictionary, a list has brackets, and a tuple is its items in a row."""
    if isinstance(value, Mapping):
        return f"{{\n{entries(value)}}}"
    if isinstance(value, tuple):
        return " ".join(map(spell, value))
    if isinstance(value, list | np.ndarray):
        return f"({spell(tuple(value))})"
    return str(value)


def entries(dictionary: Dictionary) -> str:
    return "".join(
        f"{key} {spell(value)}{'' if isinstance(value, Mapping) else ';'}\n" for key, value in dictionary.items()
    )


def write_dictionary(path: Path, dictionary: Dictionary, kind: str = "dictionary") -> None:
    header = {"version": 2.0, "format": "ascii", "class": kind, "object": path.name}
    path.parent.mkdir(exist_ok=True)
    path.write_text(entries({"FoamFile": header, **dictionary}))
