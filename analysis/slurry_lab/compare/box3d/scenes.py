"""Bodies of about unit size, which both programs start from the same poses, and how accurately they end."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from slurry_lab.poses import Poses, Solid, random_orientations
from slurry_lab.reading import Array, Table

DT, GRAVITY, DENSITY, FRICTION = 1 / 60, 10, 100, 0.6  # those of Box3D's benchmark `large_pyramid`
BOXES = {"boxes": Solid((0.5, 0.5, 0.5))}
MIXED = BOXES | {"spheres": Solid((0, 0, 0), 0.5), "capsules": Solid((0, 0, 0.45), 0.4)}
PYRAMID_STEPS, PYRAMID_MARGIN = 200, 10
HEAP_STEPS, HEAP_LAYERS, HEAP_SPACING = 300, 20, 1.8  # the spacing clears a cube's diagonal
COLUMNS = "x,y,z,orientation_w,orientation_x,orientation_y,orientation_z"


@dataclass(frozen=True)
class Scene:
    """The bodies take the solids in turn."""

    name: str
    solids: Mapping[str, Solid]
    position: Array
    orientation: Array
    size: tuple[float, float, float]  # of the domain, whose floor has its middle at the origin
    has_walls: bool  # that bodies reach
    steps: int
    errors: Callable[["Scene", Poses], dict[str, float]]  # each would be 0 for truly rigid bodies at rest

    @property
    def corners(self) -> tuple[list[float], list[float]]:
        x, y, z = self.size
        return [-x / 2, -y / 2, 0], [x / 2, y / 2, z]

    def by_set(self, columns: Table) -> dict[str, Table]:
        return {
            name: {column: values[first :: len(self.solids)] for column, values in columns.items()}
            for first, name in enumerate(self.solids)
        }

    def poses(self, sets: Mapping[str, Table]) -> Poses:
        return Poses([(solid, sets[name]) for name, solid in self.solids.items()])

    @property
    def start(self) -> dict[str, Table]:
        rest = np.zeros_like(self.position)
        return self.by_set({"position": self.position, "orientation": self.orientation, "velocity": rest, "spin": rest})

    def slurry_case(self, folder: Path) -> dict[str, object]:
        """Writes the tables of poses that it names into the folder."""
        bodies = {}
        for name, columns in self.start.items():
            table = np.hstack([columns["position"], columns["orientation"]])
            np.savetxt(folder / f"{name}.csv", table, fmt="%.9g", delimiter=",", header=COLUMNS, comments="")
            bodies[name] = {"shape": self.solids[name].shape(), "material": "stuff", "place": {"file": f"{name}.csv"}}
        at_ends: dict[str, object] = {"every_steps": self.steps}
        return {
            "gravity": [0, 0, -GRAVITY],
            "domain": {"origin": self.corners[0], "size": self.size},
            "materials": {"stuff": {"density": DENSITY, "friction": FRICTION}},
            "rigid": {"bodies": bodies},
            "time": {"dt": DT, "steps": self.steps},
            "output": {"snapshots": at_ends | {"fields": ["velocity", "orientation", "spin"]}, "history": at_ends},
        }


def rms(values: Array) -> float:
    return math.sqrt(np.sum(values**2) / max(len(values), 1))


def drift(scene: Scene, end: Poses) -> dict[str, float]:
    """Over a box's side."""
    moved = np.linalg.norm(end.position - scene.position, axis=1)
    return {"drift of the top box": float(moved[-1]), "rms drift": rms(moved), "largest drift": float(moved.max())}


def unrest(scene: Scene, end: Poses) -> dict[str, float]:
    """Over a box's side, and over the energy that the fall set free."""
    depths = end.penetrations(*scene.corners)
    released = GRAVITY * float(end.mass.sum()) * (scene.poses(scene.start).height - end.height)
    return {
        "rms penetration": rms(depths),
        "deepest penetration": float(depths.max(initial=0)),
        "kinetic energy left": end.kinetic_energy / released,
    }


def pyramid(bodies: int) -> Scene:
    """One box thick, with each box on two others."""
    base = max(round(math.sqrt(2 * bodies + 0.25) - 0.5), 2)
    row, column = np.triu_indices(base)
    position = np.column_stack([column - row / 2 + (1 - base) / 2, np.zeros(len(row)), row + 0.5])
    upright = np.tile([1.0, 0, 0, 0], (len(row), 1))
    size = base + 2 * PYRAMID_MARGIN, 2 * PYRAMID_MARGIN, base + PYRAMID_MARGIN
    return Scene("pyramid", BOXES, position, upright, size, False, PYRAMID_STEPS, drift)


def heap(name: str, solids: Mapping[str, Solid], bodies: int) -> Scene:
    """A lattice of randomly turned bodies falls into a square bin. More of them make it wider, and no higher."""
    across = max(round(math.sqrt(bodies / HEAP_LAYERS)), 2)
    sites = np.indices((HEAP_LAYERS, across, across)).reshape(3, -1).T[:, ::-1]
    generator = np.random.default_rng(0)
    shifts = generator.uniform(-0.5, 0.5, (HEAP_LAYERS, 3)) * [1, 1, 0]  # of each layer, or columns would stand
    position = HEAP_SPACING * (sites + 0.5 - [across / 2, across / 2, 0] + shifts[sites[:, 2]])
    size = HEAP_SPACING * (across + 1), HEAP_SPACING * (across + 1), HEAP_SPACING * (HEAP_LAYERS + 1)
    return Scene(name, solids, position, random_orientations(len(sites), generator), size, True, HEAP_STEPS, unrest)


def scenes(bodies: int) -> list[Scene]:
    return [pyramid(bodies), heap("heap", BOXES, bodies), heap("mixed heap", MIXED, bodies)]
