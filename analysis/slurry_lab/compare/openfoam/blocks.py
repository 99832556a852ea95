"""Body-fitted meshes for blockMesh: a lattice of blocks less the body's, which for a round body has a curved ring."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from slurry_lab.compare.openfoam.files import Dictionary
from slurry_lab.reading import Array

Index = tuple[int, ...]
Quad = list[Index]
Box = tuple[list[str], list["Span"]]  # the names of its corners, and its extents
Faces = dict[str, list[list[str]]]  # the names of their corners, by patch

HEXAHEDRON = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
FACES = [[f"{axis}_min", f"{axis}_max"] for axis in "xyz"]


@dataclass(frozen=True)
class Span:
    """A stretch of an axis: its share of the cells, and its last cell's width over its first's."""

    start: float
    end: float
    weight: float | None  # None for the single cell across a flat mesh
    grading: float = 1

    def cells(self, fineness: float) -> int:
        return max(1, round(self.weight * fineness)) if self.weight else 1


def side(block: Index, axis: int, high: int) -> Quad:
    """The lattice corners of a block's face, anticlockwise as seen from outside."""
    corners = [np.add(block, np.roll((high, *offset[:2]), axis)) for offset in HEXAHEDRON[:4]]
    return [tuple(map(int, corner)) for corner in (corners if high else corners[::-1])]


@dataclass(frozen=True)
class Lattice:
    axes: tuple[Sequence[Span], Sequence[Span], Sequence[Span]]
    centre: tuple[float, float, float]  # of the body

    @property
    def hole(self) -> Index:
        return tuple(
            next(index for index, span in enumerate(spans) if span.start <= middle < span.end)
            for spans, middle in zip(self.axes, self.centre, strict=True)
        )

    def boxes(self) -> list[Index]:
        return [block for block in np.ndindex(*map(len, self.axes)) if block != self.hole]

    def spans(self, block: Index) -> list[Span]:
        return [spans[index] for spans, index in zip(self.axes, block, strict=True)]

    def face_name(self, corners: Sequence[Index]) -> str | None:
        """The domain's face that holds all these corners of the lattice."""
        for axis, high in np.ndindex(3, 2):
            if all(corner[axis] == high * len(self.axes[axis]) for corner in corners):
                return FACES[axis][high]
        return None

    def position(self, corner: Index) -> Array:
        breaks = [[spans[0].start, *(span.end for span in spans)] for spans in self.axes]
        return np.array([places[index] for places, index in zip(breaks, corner, strict=True)], float)

    def hole_sides(self) -> list[Quad]:
        quads = (side(self.hole, axis, high) for axis, high in np.ndindex(3, 2))
        return [quad for quad in quads if not self.face_name(quad)]


@dataclass(frozen=True)
class Blocks(Lattice):
    """Faces of the body's block that lie on the domain's own are planes of symmetry, and cut the body."""

    ring: Span  # from the body's radius outwards

    @property
    def flat(self) -> bool:
        return self.axes[2][0].weight is None

    def ring_spans(self, quad: Quad) -> list[Span]:
        directions = (int(np.flatnonzero(np.subtract(quad[end], quad[0]))[0]) for end in (1, 3))
        return [*(self.spans(self.hole)[axis] for axis in directions), self.ring]

    def count(self, fineness: float) -> int:
        blocks = [*map(self.spans, self.boxes()), *map(self.ring_spans, self.hole_sides())]
        return sum(math.prod(span.cells(fineness) for span in spans) for spans in blocks)

    def fineness(self, cells: int) -> float:
        """That of the largest mesh with no more cells than these."""
        low, high = 0.0, float(cells)
        while high - low > 1e-6:
            middle = (low + high) / 2
            low, high = (middle, high) if self.count(middle) <= cells else (low, middle)
        return low

    def on_body(self, point: Array) -> Array:
        offset = (point - self.centre) * (1, 1, not self.flat)
        return point + offset * (self.ring.start / np.linalg.norm(offset) - 1)


def outer(corner: Index) -> str:
    return "v" + "".join(map(str, corner))


def inner(corner: Index) -> str:
    return f"{outer(corner)}body"


def edges_of(quad: Quad) -> Iterator[tuple[Index, Index]]:
    return itertools.pairwise([*quad, quad[0]])


def lattice_vertices(mesh: Lattice) -> dict[str, Array]:
    return {outer(corner): mesh.position(corner) for corner in np.ndindex(*(len(spans) + 1 for spans in mesh.axes))}


def lattice_boxes(mesh: Lattice) -> list[Box]:
    return [([outer(tuple(np.add(box, step))) for step in HEXAHEDRON], mesh.spans(box)) for box in mesh.boxes()]


def lattice_faces(mesh: Lattice) -> Faces:
    faces: Faces = {}
    for quad in (side(box, axis, high) for box in mesh.boxes() for axis, high in np.ndindex(3, 2)):
        if name := mesh.face_name(quad):
            faces.setdefault(name, []).append(list(map(outer, quad)))
    return faces


def describe(
    vertices: dict[str, Array], boxes: list[Box], faces: Faces, fineness: float, patch_types: dict[str, str]
) -> dict[str, object]:
    return {
        "vertices": [("name", name, point) for name, point in vertices.items()],
        "blocks": [
            ("hex", names, [span.cells(fineness) for span in spans], "simpleGrading", [span.grading for span in spans])
            for names, spans in boxes
        ],
        "boundary": [(name, {"type": patch_types[name], "faces": quads}) for name, quads in faces.items()],
    }


def lattice_mesh(mesh: Lattice, fineness: float, patch_types: dict[str, str]) -> Dictionary:
    """The body is the missing block."""
    faces = {"body": [list(map(outer, quad[::-1])) for quad in mesh.hole_sides()]} | lattice_faces(mesh)
    return describe(lattice_vertices(mesh), lattice_boxes(mesh), faces, fineness, patch_types)


def arcs(mesh: Blocks) -> list[object]:
    pairs = sorted({tuple(sorted(edge)) for quad in mesh.hole_sides() for edge in edges_of(quad)})
    return [
        ("arc", inner(first), inner(second), mesh.on_body((mesh.position(first) + mesh.position(second)) / 2))
        for first, second in pairs
        if not mesh.flat or first[2] == second[2]
    ]


def patch_faces(mesh: Blocks) -> Faces:
    faces = {"body": [list(map(inner, quad[::-1])) for quad in mesh.hole_sides()]} | lattice_faces(mesh)
    for edge in (edge for quad in mesh.hole_sides() for edge in edges_of(quad)):
        if name := mesh.face_name(edge):
            faces[name].append([*map(inner, edge), *map(outer, edge[::-1])])
    return faces


def block_mesh(mesh: Blocks, fineness: float, patch_types: dict[str, str]) -> Dictionary:
    body = {inner(corner): mesh.on_body(mesh.position(corner)) for quad in mesh.hole_sides() for corner in quad}
    ring = [([*map(inner, quad), *map(outer, quad)], mesh.ring_spans(quad)) for quad in mesh.hole_sides()]
    faces = patch_faces(mesh)
    return describe(lattice_vertices(mesh) | body, lattice_boxes(mesh) + ring, faces, fineness, patch_types) | {
        "geometry": {"ball": {"type": "sphere", "centre": list(mesh.centre), "radius": mesh.ring.start}},
        "edges": arcs(mesh),
        "faces": [] if mesh.flat else [("project", face, "ball") for face in faces["body"]],
    }
