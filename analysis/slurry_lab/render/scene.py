"""Chooses what to show from what a run stored. The choices hold for all times, so that frames can be compared."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from slurry_lab.errors import LabError
from slurry_lab.reading import Array, Run, Snapshot
from slurry_lab.render import particles

FLOW_FIELDS = ["velocity", "vorticity", "pressure", "q_criterion"]  # of which the first stored gives the colour
DERIVED_FIELDS = ["eddy_viscosity", "solid"]  # any other is a scalar, which goes before them all
CLIPPED_PERCENT = 2  # of the volume for a signed field, which may be singular in a corner; or of the particles
ENCLOSED_PERCENT = 15  # of the volume, inside the Q isosurface at a typical time
CONTAINER_SHARE = 0.15  # of the volume: more solid than this would hide a 3D flow
HOLLOW_SHAPES = re.compile(r"'(outside|difference|mesh|expression)':")  # anywhere in a shape, as Python prints it


@dataclass(frozen=True)
class Surface:
    name: str
    index: str
    hollow: bool  # it may hold particles, so it is translucent


@dataclass(frozen=True)
class Scene:
    view: str  # "particles", or a key of VIEWS in paraview_script.py
    index: str | None  # of the fluid, if it is shown
    clouds: list[particles.Cloud]
    flat: bool
    bounds: list[tuple[float, float]]
    field: str
    component: str | None  # of a vector, as ParaView names it
    label: str
    colour_range: tuple[float, float]
    signed: bool = False
    streamlines: bool = False
    q_level: float | None = None
    solid_opacity: float | None = None  # None without obstacles
    focus: Sequence[float] = ()  # where slices meet
    surfaces: Sequence[Surface] = ()  # of the obstacles, where there are no cells to show them
    floor: bool = False


def cell_volumes(snapshot: Snapshot) -> Array:
    dx, dy, dz = (np.diff(snapshot[axis]) for axis in "xyz")
    depth = dz if dz.any() else np.ones(1)  # a 2D layer has none
    return np.asarray(depth[:, None, None] * dy[:, None] * dx)


def in_fluid(snapshot: Snapshot, field: str, component: str | None) -> tuple[Array, Array]:
    """The values in the cells that are mostly fluid, and those cells' volumes. A failed run leaves NaN, which goes."""
    values = snapshot[field]
    if component:
        with np.errstate(over="ignore"):
            values = values[..., 2] if component == "Z" else np.linalg.norm(values, axis=-1)
    kept = np.isfinite(values)
    if field != "solid" and "solid" in snapshot.fields():
        kept &= snapshot["solid"] < 0.5
    return (values[kept], cell_volumes(snapshot)[kept]) if kept.any() else (np.zeros(1), np.ones(1))


def exceeded_in(percent: float, values: Array, volumes: Array) -> float:
    """The level that the values pass in this share of the volume. Cells of a stretched grid do not count alike."""
    order = np.argsort(values)
    below = np.cumsum(volumes[order])
    return float(values[order[np.searchsorted(below, below[-1] * (1 - percent / 100))]])


def colour_range(snapshots: list[Snapshot], field: str, component: str | None, signed: bool) -> tuple[float, float]:
    """Symmetric about zero for a signed field, from zero for a magnitude, and else from the least to the most."""
    shown = snapshots[1:] if signed and len(snapshots) > 1 else snapshots  # an impulsive start has sheets of vorticity
    samples = (in_fluid(snapshot, field, component) for snapshot in shown)
    if signed:
        top = max(exceeded_in(CLIPPED_PERCENT, np.abs(values), volumes) for values, volumes in samples) or 1.0
        return -top, top
    extremes = np.array([(values.min(), values.max()) for values, _ in samples], float)
    return widened(0.0 if component else float(extremes.min()), float(extremes.max()))


def widened(low: float, high: float) -> tuple[float, float]:
    return low, high if high > low else low + max(1.0, abs(low))


def solid_share_and_centre(snapshot: Snapshot) -> tuple[float, list[float]]:
    """Without any solid, the centre is the domain's."""
    volumes = cell_volumes(snapshot)
    solid = volumes * (snapshot["solid"] if "solid" in snapshot.fields() else 0)
    weights = solid if solid.any() else volumes
    others = (0, 1), (0, 2), (1, 2)
    centre = [np.average(at, weights=weights.sum(axis=axes)) for at, axes in zip(snapshot.centres, others, strict=True)]
    return float(solid.sum() / volumes.sum()), list(map(float, centre))


def default_field(stored: list[str]) -> str:
    scalars = [name for name in stored if name not in FLOW_FIELDS + DERIVED_FIELDS]
    return next(name for name in scalars + FLOW_FIELDS + DERIVED_FIELDS if name in stored)


def typical_q_level(snapshots: list[Snapshot]) -> float | None:
    """None for a flow without vortices."""
    levels = [exceeded_in(ENCLOSED_PERCENT, *in_fluid(snapshot, "q_criterion", None)) for snapshot in snapshots]
    positive = [level for level in levels if level > 0]
    return float(f"{np.median(positive):.2g}") if positive else None


def choose_scene(run: Run, field: str | None = None, q_level: float | None = None) -> Scene:
    """The particles are drawn over the fluid, and alone if the field is theirs only."""
    if not run.snapshots:
        raise LabError(f"{run.folder} has no snapshots; run the case with output.snapshots, such as {{every: 1}}")
    fields, columns = run.snapshots[0].fields(), particles.columns(run.snapshots[0])
    field = field or (default_field(fields) if fields else particles.default_column(run))
    if field not in fields + columns:
        raise LabError(f"the snapshots have no {field}; they hold {', '.join(dict.fromkeys(fields + columns))}")
    if q_level is not None and not (run.dimension == 3 and "q_criterion" in fields and field in fields):
        raise LabError("--q-level needs a 3D run with q_criterion in output.snapshots.fields")
    scene = fluid_scene(run, field, q_level) if field in fields else particle_scene(run, field)
    parts: list[particles.Cloud | Surface] = [*scene.clouds, *scene.surfaces]
    for index in filter(None, [scene.index, *(part.index for part in parts)]):
        require_indexed_files(Path(index))
    return scene


def label_of(field: str) -> str:
    return {"velocity": "speed", "stress": "stress norm", "normal_force": "contact force"}.get(field, field)


def surfaces_of(run: Run) -> list[Surface]:
    indexes = {name: run.folder.resolve() / f"{name}.xdmf" for name in run.case.get("obstacles") or {}}
    return [
        Surface(name, str(index), bool(HOLLOW_SHAPES.search(repr(run.case["obstacles"][name]["shape"]))))
        for name, index in indexes.items()
        if index.is_file()
    ]


def has_floor(run: Run) -> bool:
    """Whether things fall onto a solid z_min."""
    face = run.case["domain"].get("boundaries", {}).get("z_min", {})
    is_solid = "z" not in run.case["domain"].get("periodic", []) and face.get("type") not in ("inflow", "outflow")
    return run.dimension == 3 and "gravity" in run.case and is_solid


def particle_scene(run: Run, column: str) -> Scene:
    def extremes(snapshot: Snapshot) -> Array:
        """A few drops of spray must not set the range of a speed."""
        values = list(map(particles.magnitudes, particles.values_of(snapshot, column)))
        return particles.extremes(values, CLIPPED_PERCENT if is_vector else 0)

    is_vector = particles.values_of(run.snapshots[0], column)[0].ndim == 2
    found = particles.extremes([extremes(snapshot) for snapshot in run.snapshots])
    low, high = found.tolist() or (0, 0)
    sides = zip(run.report["origin"], run.report["size"], strict=True)
    return Scene(
        view="particles",
        index=None,
        clouds=particles.choose_clouds(run, column),
        flat=run.dimension == 2,
        bounds=[*((start, start + size) for start, size in sides), (0, 0)][:3],
        field=column,
        component="Magnitude" if is_vector else None,
        label=label_of(column),
        colour_range=widened(0 if is_vector else low, high),
        surfaces=surfaces_of(run),
        floor=has_floor(run),
    )


def fluid_scene(run: Run, field: str, q_level: float | None) -> Scene:
    first = run.snapshots[0]
    stored, flat = first.fields(), run.dimension == 2
    if q_level is None and not flat and "q_criterion" in stored:
        q_level = typical_q_level(run.snapshots)

    component = None if first[field].ndim == 3 else "Z" if flat and field == "vorticity" else "Magnitude"
    signed = field in FLOW_FIELDS and component != "Magnitude"
    solid_share, focus = solid_share_and_centre(run.snapshots[-1])
    opacity = 1 if flat or solid_share < CONTAINER_SHARE else 0.2
    return Scene(
        view="map" if flat else "slices" if q_level is None else "isosurfaces",
        index=str(run.folder.resolve() / "fluid.xdmf"),  # ParaView aborts on a relative path
        clouds=particles.choose_clouds(run, None),
        flat=flat,
        bounds=[(float(faces[0]), float(faces[-1])) for faces in (first["x"], first["y"], first["z"])],
        field=field,
        component=component,
        label=label_of(field),
        colour_range=colour_range(run.snapshots, field, component, signed),
        signed=signed,
        streamlines=flat and "velocity" in stored and not first.sets,
        q_level=q_level,
        solid_opacity=opacity if "solid" in stored and field != "solid" else None,
        focus=focus,
    )


def require_indexed_files(index: Path) -> None:
    """ParaView's reader aborts, without a useful word, on an index that names a missing file."""
    if not index.is_file():
        raise LabError(f"{index} is missing")
    for name in sorted(set(re.findall(r">([^<>:]+\.h5):", index.read_text()))):
        if not (index.parent / name).is_file():
            raise LabError(f"{index} names {name}, which is missing")
