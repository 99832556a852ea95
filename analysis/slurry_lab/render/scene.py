"""Chooses what to show from what a run stored. The choices hold for all times, so that frames can be compared."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from slurry_lab.errors import LabError
from slurry_lab.reading import Array, Run, Snapshot

COLOUR_PREFERENCE = ["velocity", "vorticity", "pressure", "q_criterion"]
CLIPPED_PERCENT = 1  # of the cells of a signed field, which may be singular in a corner
ENCLOSED_PERCENT = 15  # of the volume, inside the Q isosurface at a typical time


@dataclass(frozen=True)
class Scene:
    view: str  # a key of VIEWS in paraview_script.py
    index: str
    bounds: list[tuple[float, float]]
    field: str
    component: str | None  # of a vector, as ParaView names it
    label: str
    colour_range: tuple[float, float]
    signed: bool
    streamlines: bool
    q_level: float | None


def finite(values: Array) -> Array:
    """The last snapshot of a failed run holds NaN."""
    kept = values[np.isfinite(values)]
    return kept if kept.size else np.zeros(1)


def colour_range(snapshots: list[Snapshot], field: str, component: str | None) -> tuple[float, float]:
    """From zero for a magnitude, and symmetric about zero for a signed field."""
    top = 0.0
    for snapshot in snapshots:
        values = snapshot[field]
        if component == "Magnitude":
            with np.errstate(over="ignore"):
                top = max(top, float(finite(np.linalg.norm(values, axis=-1)).max()))
        else:
            signed = values[..., 2] if component == "Z" else values
            top = max(top, float(np.percentile(np.abs(finite(signed)), 100 - CLIPPED_PERCENT)))
    top = top or 1.0
    return (0.0 if component == "Magnitude" else -top), top


def typical_q_level(snapshots: list[Snapshot]) -> float | None:
    """None for a flow without vortices."""
    levels = [float(np.percentile(finite(snapshot["q_criterion"]), 100 - ENCLOSED_PERCENT)) for snapshot in snapshots]
    positive = [level for level in levels if level > 0]
    return float(f"{np.median(positive):.2g}") if positive else None


def choose_scene(run: Run, field: str | None = None, q_level: float | None = None) -> Scene:
    index = run.folder.resolve() / "fluid.xdmf"  # ParaView aborts on a relative path
    if not run.snapshots or not index.is_file():
        raise LabError(f"{run.folder} has no snapshots; run the case with output.snapshots, such as {{every: 1}}")
    require_indexed_files(index)
    first = run.snapshots[0]
    stored, flat = first.fields(), len(run.report["grid"]) == 2
    field = field or next((name for name in COLOUR_PREFERENCE if name in stored), stored[0])
    if field not in stored:
        raise LabError(f"the snapshots have no {field}; they hold {', '.join(stored)}")
    if not flat and "q_criterion" in stored:
        q_level = typical_q_level(run.snapshots) if q_level is None else q_level
    elif q_level is not None:
        raise LabError("--q-level needs a 3D run with q_criterion in output.snapshots.fields")

    component = None if first[field].ndim == 3 else "Z" if flat and field == "vorticity" else "Magnitude"
    return Scene(
        view="map" if flat else "slices" if q_level is None else "isosurfaces",
        index=str(index),
        bounds=[(float(faces[0]), float(faces[-1])) for faces in (first["x"], first["y"], first["z"])],
        field=field,
        component=component,
        label="speed" if field == "velocity" else field,
        colour_range=colour_range(run.snapshots, field, component),
        signed=component != "Magnitude",
        streamlines=flat and "velocity" in stored,
        q_level=q_level,
    )


def require_indexed_files(index: Path) -> None:
    """ParaView's reader aborts, without a useful word, on an index that names a missing file."""
    for name in sorted(set(re.findall(r">([^<>:]+\.h5):", index.read_text()))):
        if not (index.parent / name).is_file():
            raise LabError(f"{index} names {name}, which is missing")
