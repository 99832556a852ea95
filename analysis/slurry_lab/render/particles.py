"""How each set of particles is drawn."""

from dataclasses import dataclass

import numpy as np

from slurry_lab.reading import Array, Run, Snapshot

HIDDEN_COLUMNS = ("position", "cells", "orientation")
CONTACTS, LOAD = "contacts", "normal_force"  # of rigid bodies
LOOKS = {"liquid": "liquid", "drucker_prager": "granular", "snow": "granular"}  # by material model; others are "solid"
TENSOR_WEIGHTS = 1, 2, 2, 1, 2, 1  # how often each stored component is in the whole tensor
SPACING_PROBES = 50


@dataclass(frozen=True)
class Cloud:
    name: str
    index: str
    # "spheres" of their diameters, "dots", for material points "granular", "solid" or "liquid", and for rigid bodies
    # "faceted" or "rounded", with their contacts as "lines". Springs are a "sheet" or "lines", and pbf is "liquid"
    look: str
    coloured: bool  # by the scene's field; otherwise plain
    most: int  # particles at any one time
    spacing: float | None = None  # of a body's particles at the start
    bounds: list[list[float]] | None = None  # of a liquid over all times, by axis


def columns(snapshot: Snapshot) -> list[str]:
    """Those of any set."""
    names = [column for name in snapshot.sets for column in snapshot.fields(name)]
    names += [LOAD] if LOAD in snapshot.fields(CONTACTS) else []
    return [name for name in dict.fromkeys(names) if name not in HIDDEN_COLUMNS]


def groups(snapshot: Snapshot, column: str | None) -> list[str]:
    """Those that are drawn: the contacts only if their load gives the colour."""
    return snapshot.sets + ([CONTACTS] if column == LOAD and LOAD in snapshot.fields(CONTACTS) else [])


def values_of(snapshot: Snapshot, column: str) -> list[Array]:
    return [snapshot[f"{name}/{column}"] for name in groups(snapshot, column) if column in snapshot.fields(name)]


def extremes(arrays: list[Array], clipped_percent: float = 0) -> Array:
    """The least and the largest of the finite values, without that share at the top; empty if there are none."""
    values = np.concatenate(arrays)
    finite = values[np.isfinite(values)]
    return np.percentile(finite, [0, 100 - clipped_percent], method="higher") if finite.size else np.empty(0)


def magnitudes(values: Array) -> Array:
    """Of vectors or symmetric tensors. Scalars keep their sign."""
    if values.ndim == 1:
        return values.astype(float)
    return np.asarray(np.sqrt(np.square(values, dtype=float) @ (TENSOR_WEIGHTS if values.shape[1] > 3 else (1, 1, 1))))


def body_look(run: Run, name: str) -> str | None:
    """None for a set that is not a body of material points."""
    body = (run.case.get("mpm") or {}).get("bodies", {}).get(name)
    return LOOKS.get(run.case["materials"][body["material"]]["model"], "solid") if body else None


def rigid_look(run: Run, name: str) -> str | None:
    """None for a group that has no surface."""
    if not run.snapshots[0].fields(f"{name}.surface"):
        return None
    body = run.case["rigid"]["bodies"].get(name)
    return "lines" if not body else "faceted" if body["shape"].keys() & {"box", "mesh"} else "rounded"


def body_spacing(run: Run, name: str) -> float | None:
    """None if its volumes are not stored, or it has no particles."""
    first = run.snapshots[0]
    volumes = first[f"{name}/volume"] if "volume" in first.fields(name) else np.empty(0)
    return float(np.median(volumes) ** (1 / run.dimension)) if len(volumes) else None


def apparent_spacing(run: Run, name: str) -> float | None:
    """The usual distance to the second nearest particle when there are most, as the case may hold an expression."""
    position = max((snapshot[f"{name}/position"] for snapshot in run.snapshots), key=len)
    if len(position) < 3:
        return None
    probes = position[:: len(position) // SPACING_PROBES + 1]
    return float(np.median([np.partition(np.linalg.norm(position - probe, axis=1), 2)[2] for probe in probes]))


def extent(run: Run, name: str) -> list[list[float]] | None:
    frames = (snapshot[f"{name}/position"] for snapshot in run.snapshots)
    found = [[extremes([coordinates]) for coordinates in positions.T] for positions in frames]
    sides = [extremes(list(each)).tolist() for each in zip(*found, strict=True)]
    return sides if all(sides) else None


def choose_cloud(run: Run, name: str, column: str | None) -> Cloud:
    stored = run.snapshots[0].fields(name)
    index, most = str(run.folder.resolve() / f"{name}.xdmf"), max(len(each[f"{name}/id"]) for each in run.snapshots)
    if look := rigid_look(run, name):
        return Cloud(name, index, look, column in stored, most)
    if (look := body_look(run, name)) and (spacing := body_spacing(run, name)):
        return Cloud(
            name, index, look, column in stored, most, spacing, extent(run, name) if look == "liquid" else None
        )
    kind = run.report["sets"][name]["kind"]
    if kind == "springs":
        return Cloud(name, index, "lines" if "rope" in run.case["particles"][name] else "sheet", column in stored, most)
    if kind == "pbf" and (spacing := apparent_spacing(run, name)):
        return Cloud(name, index, "liquid", column in stored, most, spacing, extent(run, name))
    spheres = kind == "grain" and "diameter" in stored
    return Cloud(name, index, "spheres" if spheres else "dots", column in stored, most)


def choose_clouds(run: Run, column: str | None) -> list[Cloud]:
    return [choose_cloud(run, name, column) for name in groups(run.snapshots[0], column)]


def default_column(run: Run) -> str:
    """The stress where all are solids, since they move little."""
    all_solid = all(body_look(run, name) == "solid" for name in run.snapshots[0].sets)
    stored = columns(run.snapshots[0])
    return "stress" if all_solid and "stress" in stored else "velocity" if "velocity" in stored else "id"
