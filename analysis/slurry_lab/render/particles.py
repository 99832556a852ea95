"""How each set of particles is drawn."""

from dataclasses import dataclass

import numpy as np

from slurry_lab.reading import Array, Run, Snapshot

HIDDEN_COLUMNS = ("position", "cells")


@dataclass(frozen=True)
class Cloud:
    name: str
    index: str
    spheres: bool  # of their diameters; otherwise dots
    coloured: bool  # by the scene's field; otherwise plain
    most: int  # particles at any one time


def columns(snapshot: Snapshot) -> list[str]:
    """Those of any set."""
    names = (column for name in snapshot.sets for column in snapshot.fields(name))
    return [name for name in dict.fromkeys(names) if name not in HIDDEN_COLUMNS]


def values_of(snapshot: Snapshot, column: str) -> list[Array]:
    return [snapshot[f"{name}/{column}"] for name in snapshot.sets if column in snapshot.fields(name)]


def extremes(arrays: list[Array]) -> Array:
    """The least and the largest of the finite values; empty if there are none."""
    values = np.concatenate(arrays)
    finite = values[np.isfinite(values)]
    return np.array([finite.min(), finite.max()] if finite.size else [])


def choose_clouds(run: Run, column: str | None) -> list[Cloud]:
    first = run.snapshots[0]
    return [
        Cloud(
            name=name,
            index=str(run.folder.resolve() / f"{name}.xdmf"),
            spheres=run.report["sets"][name]["kind"] == "grain" and "diameter" in first.fields(name),
            coloured=column in first.fields(name),
            most=max(len(snapshot[f"{name}/id"]) for snapshot in run.snapshots),
        )
        for name in first.sets
    ]
