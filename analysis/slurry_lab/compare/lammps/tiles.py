"""Small disordered beds, which LAMMPS prepares. Large ones are copies of them side by side."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from slurry_lab.compare.lammps.beds import COLUMNS, Bed
from slurry_lab.compare.lammps.laws import COLLISION, FRICTION, HOOKE, Law
from slurry_lab.compare.lammps.runs import DATA, Setting, call_lammps, script

SIDE, GRAINS, DEPTH = 10, 2000, 18
SLOPE, SURFACE_SPEED = 24, 7  # the second is near that of the steady flow
DUMP = "write_dump free custom tile.dump x y z vx vy vz omegax omegay omegaz modify sort id format float %.17g"


@dataclass(frozen=True)
class Workshop:
    """It uses one rank, so that the beds are the same for any number of them."""

    program: Path
    folder: Path

    def evolve(self, bed: Bed, law: Law, friction: float, drag: float, steps: int) -> Bed:
        bed.write_data(self.folder / DATA)
        commands = script(bed, law, Setting(0.2, 1), friction, COLLISION / 10)
        commands += f"fix drag free viscous {drag}\nrun {steps}\n{DUMP}\n"
        call_lammps(self.program, commands, 1, self.folder)
        free = np.loadtxt(self.folder / "tile.dump", skiprows=9)
        free[:, :2] %= SIDE
        return replace(bed, free=free)

    def pour(self, slope: float, fixed_heights: list[float]) -> Bed:
        """Grains at random places, which push each other apart against a heavy drag."""
        fixed, free = (np.zeros((count, len(COLUMNS))) for count in (len(fixed_heights), GRAINS - len(fixed_heights)))
        fixed[:, :3] = np.column_stack([*np.divmod(np.arange(len(fixed)), SIDE), fixed_heights]) + [0.5, 0.5, 0]
        lowest = max(fixed_heights, default=0) + 1.5
        free[:, :3] = np.random.default_rng(1).uniform([0, 0, lowest], [SIDE, SIDE, DEPTH], (len(free), 3))
        return self.evolve(Bed((SIDE, SIDE), slope, free, fixed), HOOKE, friction=0, drag=400, steps=1000)

    def settled(self, law: Law) -> Bed:
        """On a flat floor. Files hold no contact history, so it settles without friction, and stands without any."""
        bed = self.evolve(self.pour(0, []), law, friction=0, drag=0.5, steps=8000)
        return self.evolve(bed, law, friction=0, drag=10, steps=2000)

    def flowing(self, law: Law) -> Bed:
        """Down a slope, on a layer of fixed grains at uneven heights. It starts from Bagnold's profile."""
        bed = self.pour(SLOPE, np.random.default_rng(2).uniform(0.6, 1.4, SIDE**2).tolist())
        height = (bed.free[:, 2] - bed.free[:, 2].min()) / np.ptp(bed.free[:, 2])
        bed.free[:, 3] = SURFACE_SPEED * (1 - (1 - height) ** 1.5)
        return self.evolve(bed, law, FRICTION, drag=0, steps=8000)
