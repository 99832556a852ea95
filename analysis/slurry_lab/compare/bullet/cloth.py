"""A level sheet that swings down from one edge. Its springs are meant not to stretch, so all strain is error."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slurry_lab.compare.contest import Sample
from slurry_lab.reading import Array

DT, STEPS, STEPS_PER_FRAME, GRAVITY = 1 / 60, 120, 6, 9.81
SPACING, THICKNESS, DENSITY = 0.01, 5e-4, 400
FULL_LENGTH = 0.99  # a shorter sheet is given less gravity
STIFFNESS = 1e9  # a sheet 1 m long would stretch by 1e-9 under its weight; Bullet's links have no compliance at all
STRETCH = "mean strain"

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Cloth:
    """The nodes come in rows along x, and the first row is pinned."""

    across: int
    down: int

    @property
    def length(self) -> float:
        return SPACING * (self.down - 1)

    @property
    def gravity(self) -> float:
        """No sheet swings more often than one of the full length: the schemes' errors of phase grow with each swing."""
        return GRAVITY * min(self.length / FULL_LENGTH, 1)

    @cached_property
    def position(self) -> Array:
        """About the origin, where single precision is finest."""
        row, column = np.indices((self.down, self.across)).reshape(2, -1)
        return SPACING * np.column_stack([column - (self.across - 1) / 2, row, 0 * row])

    @cached_property
    def mass(self) -> Array:
        shares = (np.r_[0.5, np.ones(count - 2), 0.5] for count in (self.down, self.across))
        return np.asarray(DENSITY * THICKNESS * SPACING**2 * np.outer(*shares).ravel())

    @cached_property
    def links_by_colour(self) -> Indices:
        """Along both axes and both diagonals. The links of a colour share no node."""
        nodes = np.arange(self.down * self.across).reshape(self.down, self.across)
        families = [
            (nodes.T[:-1], nodes.T[1:]),
            (nodes[:-1], nodes[1:]),
            (nodes[:-1, :-1], nodes[1:, 1:]),
            (nodes[:-1, 1:], nodes[1:, :-1]),
        ]
        colours = [[np.sort(ends[parity::2], axis=None) for ends in family] for family in families for parity in (0, 1)]
        return np.hstack(colours).T

    @property
    def links_by_row(self) -> Indices:
        return self.links_by_colour[np.argsort(self.links_by_colour[:, 0], kind="stable")]

    def lengths(self, position: Array) -> Array:
        first, second = self.links_by_colour.T
        return np.asarray(np.linalg.norm(position[second] - position[first], axis=1))

    def sample(self, seconds: float, frames: Array) -> Sample:
        """The result is the path of the centre of mass, over the sheet's length."""
        rest = self.lengths(self.position)
        strain = np.mean([np.abs(self.lengths(frame) / rest - 1).mean() for frame in frames])
        path = np.average(frames, axis=1, weights=self.mass) / self.length
        return Sample(seconds, path.ravel().tolist(), {STRETCH: float(strain)})

    def case(self, substeps: int) -> dict[str, Any]:
        width, reach = SPACING * (self.across - 1), 3 * self.length
        sheet = {
            "corner": self.position[0].tolist(),
            "edges": [[width, 0, 0], [0, self.length, 0]],
            "nodes": [self.across, self.down],
            "thickness": THICKNESS,
        }
        springs = {
            "kind": "springs",
            "material": "cotton",
            "integrator": "xpbd",
            "sheet": sheet,
            "stiffness": {"stretch": STIFFNESS, "shear": STIFFNESS},
            "pinned": {"box": {"min": [-width, -SPACING / 2, -SPACING / 2], "max": [width, SPACING / 2, SPACING / 2]}},
            "self_collision": False,
            "substeps": substeps,
            "max_substeps": substeps,
        }
        return {
            "gravity": [0, 0, -self.gravity],
            "domain": {"origin": [-width, -reach, -reach], "size": [2 * width, 2 * reach, 2 * reach]},
            "materials": {"cotton": {"density": DENSITY, "friction": 0}},
            "particles": {"sheet": springs},
            "time": {"dt": DT, "steps": STEPS},
            "output": {"snapshots": {"every_steps": STEPS_PER_FRAME}, "history": {"every_steps": STEPS}},
        }
