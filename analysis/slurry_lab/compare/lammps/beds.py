"""A bed of equal grains that is periodic in x and y, and its files for either program."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from slurry_lab.compare.lammps.laws import FRICTION, Law
from slurry_lab.reading import Array

DENSITY = 6 / math.pi
HEIGHT = 26
COLUMNS = ["x", "y", "z", *(f"{vector}_{axis}" for vector in ("velocity", "spin") for axis in "xyz")]
FREE, FIXED = 1, 2  # types of atom


@dataclass(frozen=True)
class Bed:
    """It lies on a flat floor, or on fixed grains if it has any. Each row holds a grain's COLUMNS."""

    sides: tuple[int, int]
    slope: float  # in degrees, falling along x
    free: Array
    fixed: Array

    @property
    def count(self) -> int:
        return len(self.free) + len(self.fixed)

    @property
    def gravity(self) -> list[float]:
        return [math.sin(math.radians(self.slope)), 0, -math.cos(math.radians(self.slope))]

    def tiled(self, grains: int) -> "Bed":
        """The whole number of copies that comes nearest, in the squarest block. Its longer side is along y."""
        copies = max(1, round(grains / self.count))
        across = max(factor for factor in range(1, math.isqrt(copies) + 1) if copies % factor == 0)
        block = across, copies // across
        shifts = np.zeros((copies, 1, len(COLUMNS)))
        shifts[:, 0, :2] = np.array(list(np.ndindex(block))) * self.sides
        free, fixed = ((rows + shifts).reshape(-1, len(COLUMNS)) for rows in (self.free, self.fixed))
        return replace(self, sides=(block[0] * self.sides[0], block[1] * self.sides[1]), free=free, fixed=fixed)

    def write_data(self, path: Path) -> None:
        rows, ids = np.vstack([self.free, self.fixed]), np.arange(1, self.count + 1)
        types = np.where(ids <= len(self.free), FREE, FIXED)
        with path.open("w") as file:
            file.write(f"A bed of grains\n\n{self.count} atoms\n2 atom types\n\n")
            for axis, side in zip("xyz", (*self.sides, HEIGHT), strict=True):
                file.write(f"0 {side} {axis}lo {axis}hi\n")
            file.write("\nAtoms\n\n")
            np.savetxt(file, np.column_stack([ids, types, rows[:, :3]]), f"%d %d 1 {DENSITY} %.12g %.12g %.12g")
            file.write("\nVelocities\n\n")
            np.savetxt(file, np.column_stack([ids, rows[:, 3:]]), "%d" + 6 * " %.12g")

    def write_tables(self, folder: Path) -> None:
        for name, rows, columns in (("grains", self.free, COLUMNS), ("base", self.fixed[:, :3], COLUMNS[:3])):
            if len(rows):
                np.savetxt(folder / f"{name}.csv", rows, "%.12g", ",", header=",".join(columns), comments="")

    def slurry_case(self, law: Law, dt: float, steps: int) -> dict[str, object]:
        """It reads the tables from its own folder."""
        material = law.material | {"density": DENSITY, "friction": FRICTION}
        materials, keys = {"beads": material}, {"kind": "grain", "contact": law.name, "diameter": 1}
        sets = {"grains": keys | {"material": "beads", "place": {"file": "grains.csv"}}}
        if len(self.fixed):  # two materials meet with the geometric mean
            materials["rough"] = material | {"restitution": law.base_restitution**2 / material["restitution"]}
            sets["base"] = keys | {"material": "rough", "place": {"file": "base.csv"}, "fixed": True}
        return {
            "gravity": self.gravity,
            "domain": {"size": [*self.sides, HEIGHT], "periodic": ["x", "y"]},
            "materials": materials,
            "particles": sets,
            "time": {"dt": dt, "steps": steps},
            "output": {"snapshots": "none", "history": {"every_steps": steps}},
        }
