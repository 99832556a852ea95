"""Sheets and ropes of cotton, far from any wall."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from slurry_lab.reading import Array, Run

GRAVITY, DENSITY, SHEET_THICKNESS, ROPE_THICKNESS = 9.81, 400, 5e-4, 0.01
ROPE_MASS = DENSITY * np.pi / 4 * ROPE_THICKNESS**2  # per length, in 3D
# It stops the swinging, which springs do not damp, and buoys next to nothing.
THICK_AIR = {"density": 0.01, "coefficient": 1e4, "friction": 1e3}
EACH_FAMILY = "symplectic_euler", "implicit_euler", "xpbd"


def springs_case(cloth: Mapping[str, Any], time: Mapping[str, float], dim: int = 3, reach: float = 4) -> dict[str, Any]:
    """One set, which is called `cloth`. The last axis is up, and the origin is the domain's middle."""
    return {
        "gravity": [0] * (dim - 1) + [-GRAVITY],
        "domain": {"origin": [-reach] * dim, "size": [2 * reach] * dim},
        "materials": {"cotton": {"density": DENSITY, "friction": 0.4}},
        "particles": {"cloth": {"kind": "springs", "material": "cotton", "self_collision": False, **cloth}},
        "time": dict(time),
        "output": {"history": {"every_steps": 1}, "snapshots": {"precision": "double"}},
    }


def rope(points: Sequence[Sequence[float]], nodes: int, stiffness: float, damping: float = 0) -> dict[str, Any]:
    drawn = {"points": list(points), "nodes": nodes, "thickness": ROPE_THICKNESS}
    return {"rope": drawn, "stiffness": {"stretch": stiffness}, "damping": damping}


def square(nodes: int, stiffness: float, damping: float = 0, dim: int = 3) -> dict[str, Any]:
    """Of side 1, along x and y and about the origin."""
    edges = np.eye(2, dim)
    drawn = {"corner": (-edges.sum(axis=0) / 2).tolist(), "edges": edges.tolist(), "nodes": [nodes, nodes]}
    return {
        "sheet": drawn | {"thickness": SHEET_THICKNESS},
        "stiffness": {"stretch": stiffness, "shear": stiffness / 10, "bend": stiffness / 100},
        "damping": damping,
    }


def pinned(*points: Sequence[float]) -> dict[str, Any]:
    spheres = [{"sphere": {"center": list(point), "radius": 1e-3}} for point in points]
    return {"pinned": {"union": spheres} if len(spheres) > 1 else spheres[0]}


def one_substep(iterations: int) -> dict[str, Any]:
    """XPBD that takes each step whole."""
    return {"integrator": "xpbd", "max_substeps": 1, "iterations": iterations}


def last_places(run: Run) -> Array:
    return run.snapshots[-1].particles("cloth")["position"]
