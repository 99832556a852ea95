"""Shapes, each with a function of its own that tells how deep points lie in it, or less."""

from dataclasses import dataclass

import numpy as np
from numpy.linalg import norm


@dataclass
class Shape:
    keys: dict
    depth: callable


def sphere(draft, centre, radius):
    return Shape(
        {"sphere": {"center": centre, "radius": radius}}, lambda points: radius - norm(points - centre, axis=1)
    )


def box(draft, centre, radius):
    half = radius * draft.vector(0.85, 1) / np.sqrt(draft.dim)
    return Shape(
        {"box": {"center": centre, "size": 2 * half}}, lambda points: (half - abs(points - centre)).min(axis=1)
    )


def split(offsets, axis):
    """The distances along an axis and from it."""
    along = offsets @ axis
    return along, norm(offsets - np.outer(along, axis), axis=1)


def cylinder(draft, centre, radius):
    axis, half = draft.direction(), 0.7 * radius

    def depth(points):
        along, off = split(points - centre, axis)
        return half - np.maximum(abs(along), off)

    return Shape({"cylinder": {"center": centre, "axis": axis, "radius": half, "length": 2 * half}}, depth)


def capsule(draft, centre, radius):
    axis = draft.direction()

    def depth(points):
        along, off = split(points - centre, axis)
        return 0.65 * radius - np.hypot(np.maximum(abs(along) - 0.35 * radius, 0), off)

    return Shape({"capsule": {"center": centre, "axis": axis, "radius": 0.65 * radius, "length": 0.7 * radius}}, depth)


def cone(draft, centre, radius):
    axis, half = draft.direction(), 0.6 * radius

    def depth(points):
        along, off = split(points - centre, axis)
        return np.minimum(half - abs(along), 0.9 * (0.65 * radius - along / 4 - off))

    ends = {"base": centre - half * axis, "tip": centre + half * axis}
    return Shape({"cone": ends | {"radius": 0.8 * radius, "tip_radius": 0.5 * radius}}, depth)


def octahedron(draft, centre, radius):
    if draft.dim == 2:
        return box(draft, centre, radius)
    corners = "v 1 0 0\nv -1 0 0\nv 0 1 0\nv 0 -1 0\nv 0 0 1\nv 0 0 -1\n"
    draft.files["gem.obj"] = corners + "f 1 3 5\nf 3 2 5\nf 2 4 5\nf 4 1 5\nf 3 1 6\nf 2 3 6\nf 4 2 6\nf 1 4 6\n"
    keys = {"mesh": {"file": "gem.obj", "scale": radius, "offset": centre}}
    return Shape(keys, lambda points: (radius - abs(points - centre).sum(axis=1)) / np.sqrt(3))


CONVEX = (sphere, box, cylinder, capsule, cone, octahedron)


def union(draft, centre, radius):
    shift = 0.2 * radius * draft.direction()
    a, b = (draft.pick(sphere, box, capsule)(draft, centre + side * shift, 0.8 * radius) for side in (-1, 1))
    return Shape({"union": [a.keys, b.keys]}, lambda points: np.maximum(a.depth(points), b.depth(points)))


def difference(draft, centre, radius):
    whole = draft.pick(sphere, box)(draft, centre, radius)
    bite = sphere(draft, centre + 0.9 * radius * draft.direction(), 0.5 * radius)
    keys = {"difference": [whole.keys, bite.keys]}
    return Shape(keys, lambda points: np.minimum(whole.depth(points), -bite.depth(points)))


def ellipsoid(draft, centre, radius):
    """An expression, which does not wrap round."""
    radii = radius * draft.vector(0.7, 1)
    terms = (f"(({name} - ({at:.13g}))/{size:.13g})^2" for name, at, size in zip("xyz", centre, radii, strict=False))
    keys = {"expression": f"sqrt({' + '.join(terms)}) - 1"}
    return Shape(keys, lambda points: radii.min() * (1 - norm((points - centre) / radii, axis=1)))


def ramp(draft):
    normal = draft.vector(-0.15, 0.15)
    normal[draft.periodic], normal[draft.up] = 0, 1
    normal, point = normal / norm(normal), draft.point(0.5, 0.5, draft.between(0.05, 0.2))
    return Shape({"halfspace": {"point": point, "normal": normal}}, lambda points: (point - points) @ normal)
