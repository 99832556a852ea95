"""Steady flow past a sphere at Re 100, given as a shape and as an STL file.

The drag coefficient of 1.09 is that of Johnson and Patel, "Flow past a sphere up to a Reynolds number of 300",
J. Fluid Mech. 378 (1999), for an unbounded stream.
"""

import itertools

import numpy as np

from slurry_lab import wakes
from slurry_lab.reading import Array
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, point
from slurry_lab.writing import write_whole

SUBDIVISIONS = 5  # 8,192 triangles, within 0.1% of the radius
STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
SHOWN_FROM = 2  # after the impulsive start


def unit_sphere() -> Array:
    """Outward triangles, indexed [triangle, corner, axis], from an octahedron whose faces are split again and again."""
    octants = itertools.product((1.0, -1.0), repeat=3)
    triangles = np.array([np.diag(signs)[:: int(np.prod(signs))] for signs in octants])
    for _ in range(SUBDIVISIONS):
        middles = triangles + np.roll(triangles, -1, axis=1)
        middles /= np.linalg.norm(middles, axis=2, keepdims=True)
        tips = np.stack([triangles, middles, np.roll(middles, 1, axis=1)], axis=2)
        triangles = np.concatenate([tips.reshape(-1, 3, 3), middles])
    return triangles


def binary_stl(triangles: Array) -> bytes:
    records = np.zeros(len(triangles), STL_TRIANGLE)
    records["corners"] = triangles
    return bytes(80) + len(records).to_bytes(4, "little") + records.tobytes()


def form(grid: str, cells: list[int], stretch: wakes.Case, bound: float) -> Form:
    # Each solve starts from the last, so a steady answer does not depend on the tolerance.
    settings = {"domain.stretch": stretch, "pressure.tolerance": 1e-3, "time": {"end": 40, "until_steady": 1e-3}}

    def drag(trial: Trial, name: str, shape: wakes.Case) -> tuple[Array, Array]:
        run = trial.simulate(wakes.quarter_sphere(cells, shape), settings, name)
        time, force = run.since(SHOWN_FROM, "sphere.force_x")
        return time, wakes.sphere_coefficient(force)

    def measure(trial: Trial) -> Outcome:
        write_whole(trial.folder / "sphere.stl", binary_stl(unit_sphere() / 2))
        drags = {
            "shape": drag(trial, "shape", wakes.SPHERE),
            "STL": drag(trial, "stl", {"mesh": {"file": "sphere.stl"}}),
        }
        checks, curves = [], []
        for name, (time, values) in drags.items():
            checks.append(Check.relative(f"drag, as {name}", values[-1], wakes.SPHERE_DRAG, bound))
            curves.append(
                Curve("t", f"drag coefficient, as {name}", (time, values), point(time[-1], wakes.SPHERE_DRAG))
            )
        shape, mesh = (check.measured for check in checks)
        return Outcome([*checks, Check.relative("STL against shape", mesh, shape, 0.01)], curves)

    return Form(f"Re 100, {grid}", measure)


BENCHMARK = Benchmark(
    source="Johnson and Patel (1999)",
    full=form("16 cells per diameter", [256, 80, 80], {}, 0.05),
    quick=form("a stretched grid of 28×24×24", [28, 24, 24], wakes.SPHERE_STRETCH, 0.06),
)
