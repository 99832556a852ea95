"""The error of each run in a refinement series, as its distance from the next finer run.

If u(h) = u + C h^p and the runs are refined by a constant ratio r, that distance is C h^p (1 - r^-p). It falls at the
same order as the true error, and no exact solution is needed.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from slurry_lab.errors import LabError
from slurry_lab.reading import Array, Snapshot, open_run
from slurry_lab.study.plan import Plan
from slurry_lab.study.points import Json, Point, series_along
from slurry_lab.study.rules import coarseness, refined_key
from slurry_lab.study.spec import Part
from slurry_lab.study.store import Record

STENCIL = 4  # cubic, so that the interpolation's own error is far below that of a second-order scheme


def interpolate_along(axis: int, values: Array, known: Array, wanted: Array) -> Array:
    """Lagrange interpolation through the nearest known points, which may be unevenly spaced."""
    width = min(STENCIL, len(known))
    first = np.clip(np.searchsorted(known, wanted) - width // 2, 0, len(known) - width)
    values = np.moveaxis(values, axis, -1)
    result = np.zeros((*values.shape[:-1], len(wanted)))
    for i in range(width):
        others = (known[first + j] for j in range(width) if j != i)
        result += values[..., first + i] * math.prod((wanted - x) / (known[first + i] - x) for x in others)
    return np.moveaxis(result, -1, axis)


def restrict(field: Array, fine: Sequence[Array], coarse: Sequence[Array]) -> Array:
    """From one grid's cell centres along x, y and z to another's. The field is indexed [z, y, x, ...]."""
    for axis, (known, wanted) in enumerate(zip(fine, coarse, strict=True)):
        if not np.array_equal(known, wanted):
            field = interpolate_along(2 - axis, field, known, wanted)
    return field


def fluid_difference(coarse: Snapshot, fine: Snapshot, dimension: int) -> Array:
    if not all(np.allclose(coarse[axis][[0, -1]], fine[axis][[0, -1]], atol=0) for axis in "xyz"[:dimension]):
        raise LabError("the next finer run has another domain")
    return coarse["velocity"] - restrict(fine["velocity"], fine.centres, coarse.centres)


def particle_difference(coarse: Snapshot, fine: Snapshot) -> Array:
    pairs = [(coarse.particles(name), fine.particles(name)) for name in coarse.sets if name in fine.sets]
    if coarse.sets != fine.sets or not all(np.array_equal(ours["id"], theirs["id"]) for ours, theirs in pairs):
        raise LabError("the next finer run ends with other particles")
    if not any(len(ours["id"]) for ours, _ in pairs):
        raise LabError("it ends without particles")
    return np.concatenate([ours["velocity"] - theirs["velocity"] for ours, theirs in pairs])


def distance(coarse: Snapshot, fine: Snapshot, dimension: int) -> float:
    if not math.isclose(coarse.time, fine.time, rel_tol=1e-9):
        raise LabError(f"it ends at time {coarse.time:g} and the next finer run at {fine.time:g}; stop by time.end")
    difference = fluid_difference(coarse, fine, dimension) if coarse.fields() else particle_difference(coarse, fine)
    return math.sqrt(np.mean(np.sum(difference**2, axis=-1)))


def final_state(record: Record) -> Snapshot:
    snapshots = open_run(record.folder).snapshots
    if not snapshots:
        raise LabError(f"{record.folder} has lost its snapshots")
    return snapshots[-1]


def spacing(state: Snapshot, grids: list[list[int]]) -> float:
    """The geometric mean over the axes that the series refines, or over all if it refines none."""
    axes = range(len(grids[0]))
    refined = [axis for axis in axes if len({grid[axis] for grid in grids}) > 1] or axes
    return float(math.prod(np.mean(np.diff(state["xyz"[axis]])) for axis in refined) ** (1 / len(refined)))


def convergence_columns(plan: Plan, records: dict[str, Record], warn: Callable[[str], None]) -> dict[str, Json]:
    """`spacing` and `solution_error`, by the key of the run."""
    finished = {
        (job.point, job.repeat): records[job.key]
        for job in plan.jobs
        if job.key in records and records[job.key].columns["status"] == "finished"
    }
    columns: dict[str, Json] = {}
    for part in plan.study.parts:
        for series in refinement_series(plan, part):
            grids = [plan.sizes[point]["grid"] or [] for point in series]
            for repeat in range(1, part.repeats + 1):
                runs = [finished.get((point, repeat)) for point in series]
                for coarse, fine in pairwise([*runs, None]):
                    if coarse:
                        columns[coarse.key] = compare_runs(coarse, fine, grids, warn)
    return columns


def refinement_series(plan: Plan, part: Part) -> list[list[Point]]:
    """Each from coarse to fine."""
    sizes = plan.points(part)
    groups = series_along(refined_key(part, sizes), sizes) if part.convergence else []
    return [sorted(group, key=lambda point: -coarseness(part, sizes[point])) for group in groups]


def compare_runs(coarse: Record, fine: Record | None, grids: list[list[int]], warn: Callable[[str], None]) -> Json:
    columns = {}
    try:
        state = final_state(coarse)
        if state.fields():
            columns["spacing"] = spacing(state, grids)
        if fine:
            columns["solution_error"] = distance(state, final_state(fine), len(grids[0]))
    except (LabError, OSError) as error:
        warn(f"{coarse.label} has no solution_error: {error}")
    return columns
