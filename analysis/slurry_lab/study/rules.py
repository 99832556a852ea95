"""What a scaling or convergence study must satisfy to mean anything."""

from fractions import Fraction

from slurry_lab.study.points import Json, Point, series_along
from slurry_lab.study.spec import Part

GROWING = {"cells": "[64*px, 64*py, 64*pz]", "particles": "count: 10000*ranks"}


def work_unit(sizes: Json) -> str:
    return "cells" if sizes["cells"] else "particles"


def constant_work(part: Part, ranks: int, sizes: Json) -> Fraction:
    """What must not change with the ranks: the cells in a strong study, and the cells per rank in a weak one.

    In a case without cells the particles stand in for them.
    """
    return Fraction(sizes[work_unit(sizes)], ranks if part.scaling == "weak" else 1)


def check_scaling(part: Part, sizes: dict[Point, Json]) -> None:
    for first, *others in series_along("ranks", sizes) if part.scaling else []:
        for other in others:
            before, after = (constant_work(part, point.ranks, sizes[point]) for point in (first, other))
            if before == after:
                continue
            found = f"{float(before):.10g} at ranks={first.ranks} and {float(after):.10g} at ranks={other.ranks}"
            unit = work_unit(sizes[first])
            raise part.keys["scaling"].error(
                f"a weak study needs the same work per rank, but the {unit} per rank are {found}; "
                f"let the {unit} grow, as in {GROWING[unit]}"
                if part.scaling == "weak"
                else f"a strong study needs the same work on any ranks, but the {unit} are {found}"
            )


def coarseness(part: Part, sizes: Json) -> float:
    return float(-sizes["cells"] if part.convergence == "space" else sizes["dt"])


def refined_key(part: Part, sizes: dict[Point, Json]) -> str:
    """The varied key that refines the grid or the step. Others, such as the integrator, can change the step too."""
    refining = [
        key
        for key, values in part.varied.items()
        if len(values) > 1
        and all(len({coarseness(part, sizes[p]) for p in series}) == len(series) for series in series_along(key, sizes))
        and key != "ranks"
    ]
    if not refining:
        what = "grid, such as domain.cells" if part.convergence == "space" else "step, such as time.dt"
        raise part.keys["convergence"].error(f"needs a key under vary whose every value gives another {what}")
    section = "domain." if part.convergence == "space" else "time."
    return min(refining, key=lambda key: (not key.startswith(section), not key.startswith("constants.")))
