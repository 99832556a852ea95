"""Rigid boxes, spheres and capsules, measured from their poses alone, whichever program moved them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from slurry_lab.reading import Array, Table

Rows = NDArray[np.intp]

HALVINGS = 50  # of a capsule's core, in the search for its closest point to another


@dataclass(frozen=True)
class Solid:
    """All within a radius of a core, which is a box: a box itself has no radius, and a capsule's core lies along z."""

    half: tuple[float, float, float]
    radius: float = 0

    def shape(self) -> dict[str, object]:
        """As a case gives it."""
        if not self.radius:
            return {"box": {"size": [2 * half for half in self.half]}}
        if not self.half[2]:
            return {"sphere": {"radius": self.radius}}
        return {"capsule": {"radius": self.radius, "length": 2 * self.half[2]}}

    @property
    def volume(self) -> float:
        return float(8 * np.prod(self.half) + np.pi * self.radius**2 * (2 * self.half[2] + 4 / 3 * self.radius))

    @property
    def moments(self) -> Array:
        """Of inertia about x, y and z, at unit density."""
        squares, half, radius = np.square(self.half), self.half[2], self.radius
        if not radius:
            return np.asarray(self.volume * (squares.sum() - squares) / 3)
        bar, caps = 2 * np.pi * radius**2 * half, 4 / 3 * np.pi * radius**3
        across = bar * (radius**2 / 4 + half**2 / 3) + caps * (0.4 * radius**2 + half**2 + 0.75 * half * radius)
        return np.array([across, across, (bar / 2 + 0.4 * caps) * radius**2])


def axes_of(orientation: Array) -> Array:
    """A body's own axes, indexed [body, axis, component], from quaternions that start with w."""
    unit = orientation / np.linalg.norm(orientation, axis=1, keepdims=True)
    w, vector = unit[:, None, :1], unit[:, None, 1:]
    twice = 2 * np.cross(vector, np.eye(3))
    return np.asarray(np.eye(3) + w * twice + np.cross(vector, twice))


def random_orientations(count: int, generator: np.random.Generator) -> Array:
    quaternions = generator.normal(size=(count, 4))
    return np.asarray(quaternions / np.linalg.norm(quaternions, axis=1, keepdims=True))


def near_pairs(position: Array, reach: float) -> tuple[Rows, Rows]:
    """By a sweep along x."""
    order = np.argsort(position[:, 0])
    x, y, z = position[order].T.copy()
    pairs = [np.empty((2, 0), np.intp)]
    for lag in range(1, int((np.searchsorted(x, x + reach) - np.arange(len(x))).max())):
        near = np.flatnonzero(sum((along[lag:] - along[:-lag]) ** 2 for along in (x, y, z)) < reach**2)
        pairs.append(order[np.array([near, near + lag])])
    first, second = np.hstack(pairs)
    return first, second


class Poses:
    """Sets of bodies as one, each from its solid and the columns of a snapshot. Their density is 1."""

    def __init__(self, sets: Sequence[tuple[Solid, Table]]) -> None:
        def joined(column: str) -> Array:
            return np.concatenate([table[column] for _, table in sets]).astype(float)

        def repeated(quantity: str) -> Array:
            counts = [len(table["position"]) for _, table in sets]
            return np.repeat([getattr(solid, quantity) for solid, _ in sets], counts, axis=0).astype(float)

        self.position, self.velocity, self.spin = map(joined, ("position", "velocity", "spin"))
        self.half, self.radius, self.mass, self.moments = map(repeated, ("half", "radius", "volume", "moments"))
        self.axes = axes_of(joined("orientation"))

    @property
    def own_spin(self) -> Array:
        """About each body's axes."""
        return np.asarray(np.einsum("nac,nc->na", self.axes, self.spin))

    @property
    def spin_momentum(self) -> Array:
        """Each body's angular momentum about its centre."""
        return np.asarray(np.einsum("na,nac->nc", self.moments * self.own_spin, self.axes))

    @property
    def kinetic_energy(self) -> float:
        return float(np.sum(self.mass[:, None] * self.velocity**2 + self.moments * self.own_spin**2) / 2)

    @property
    def height(self) -> float:
        """Of the centre of mass."""
        return float(np.average(self.position[:, 2], weights=self.mass))

    def extents(self, rows: Rows, directions: Array) -> Array:
        """How far bodies reach from their centres, along directions that are indexed [body, direction, component]."""
        cosines = np.abs(directions @ self.axes[rows].transpose(0, 2, 1))
        return np.asarray(np.einsum("nda,na->nd", cosines, self.half[rows]) + self.radius[rows, None])

    def closest_in_core(self, rows: Rows, points: Array) -> Array:
        axes, centre, half = self.axes[rows], self.position[rows], self.half[rows]
        local = np.clip(np.einsum("nac,nc->na", axes, points - centre), -half, half)
        return np.asarray(centre + np.einsum("na,nac->nc", local, axes))

    def shortest_way(self, rounded: Rows, other: Rows) -> Array:
        """From a core that is a line or a point to any other. The distance is convex along a line, so this bisects.

        Projecting on each core in turn would all but stall where the two are nearly parallel.
        """
        points, step = self.position[rounded], self.half[rounded, 2:] * self.axes[rounded, 2]
        for _ in range(HALVINGS if self.radius.any() else 0):
            step = step / 2
            way = self.closest_in_core(other, points) - points
            points = points + step * np.sign(np.sum(way * step, axis=1, keepdims=True))
        return np.asarray(self.closest_in_core(other, points) - points)

    def parting_directions(self, first: Rows, second: Rows) -> Array:
        """The normals of faces, those of pairs of edges, and for round bodies the line between the closest points."""
        way = self.shortest_way(*np.where(self.radius[first] > 0, [first, second], [second, first]))
        edges = np.cross(self.axes[first][:, :, None], self.axes[second][:, None]).reshape(-1, 9, 3)
        directions = np.hstack([self.axes[first], self.axes[second], edges, way[:, None]])
        lengths = np.linalg.norm(directions, axis=2, keepdims=True)
        return np.asarray(directions / np.where(lengths > 1e-9, lengths, np.nan))

    def penetrations(self, low: Sequence[float], high: Sequence[float]) -> Array:
        """The least move that parts each pair that overlaps, and each body and wall of a domain with these corners."""
        first, second = near_pairs(self.position, 2 * (np.linalg.norm(self.half, axis=1) + self.radius).max())
        directions = self.parting_directions(first, second)
        apart = np.abs(np.einsum("ndc,nc->nd", directions, self.position[second] - self.position[first]))
        between = np.nanmin(self.extents(first, directions) + self.extents(second, directions) - apart, axis=1)
        extents = self.extents(np.arange(len(self.mass)), np.eye(3)[None])
        at_walls = np.maximum(np.array(low) - self.position, self.position - np.array(high)) + extents
        depths = np.concatenate([between, at_walls.ravel()])
        return np.asarray(depths[depths > 0])
