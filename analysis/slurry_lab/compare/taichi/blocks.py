"""A spinning cube strikes a smooth floor. Its fastest particles cross a cell in 30 steps, so sorting is timed too."""

import math
from dataclasses import dataclass

CELL, DT, GRAVITY = 0.01, 1e-4, 9.81
DENSITY, YOUNGS_MODULUS, POISSON_RATIO, FRICTION_ANGLE = 1000, 1e6, 0.3, 30
MU = YOUNGS_MODULUS / (2 * (1 + POISSON_RATIO))
LAMBDA = 2 * MU * POISSON_RATIO / (1 - 2 * POISSON_RATIO)
SPEED = 2  # of the fall, and of the middles of the sides
PER_CELL = 8
HEADROOM = 2  # cells

LAWS: dict[str, dict[str, object]] = {
    "elastic": {"model": "neo_hookean"},
    "sand": {"model": "drucker_prager", "friction_angle": FRICTION_ANGLE},
}


@dataclass(frozen=True)
class Block:
    law: str
    side: int  # in cells
    steps: int

    @property
    def count(self) -> int:
        return PER_CELL * self.side**3

    @property
    def mass(self) -> float:
        return DENSITY * (self.side * CELL) ** 3

    @property
    def margin(self) -> int:
        """The cells on each side, which are no more than the spray needs."""
        return 1 + math.ceil(3 * SPEED * self.steps * DT / CELL)

    @property
    def cells(self) -> list[int]:
        return [self.side + 2 * self.margin] * 2 + [self.side + HEADROOM]

    def slurry_case(self) -> dict[str, object]:
        half, spin = self.side * CELL / 2, 2 * SPEED / (self.side * CELL)
        size = [cells * CELL for cells in self.cells]
        elasticity = {"density": DENSITY, "youngs_modulus": YOUNGS_MODULUS, "poisson_ratio": POISSON_RATIO}
        body = {
            "shape": {"box": {"min": [-half, -half, 0], "max": [half, half, 2 * half]}},
            "material": "stuff",
            "per_axis": 2,
            "velocity": [f"-{spin}*y", f"{spin}*x", -SPEED],
        }
        return {
            "gravity": [0, 0, -GRAVITY],
            "domain": {
                "origin": [-size[0] / 2, -size[1] / 2, 0],
                "size": size,
                "cells": self.cells,
                "boundaries": {"z_min": {"type": "slip"}},
            },
            "materials": {"stuff": LAWS[self.law] | elasticity | {"friction": 0}},
            "mpm": {"bodies": {"block": body}},
            "time": {"dt": DT, "steps": self.steps},
            "output": {"snapshots": "none", "history": {"every_steps": self.steps}},
        }

    def job(self) -> dict[str, object]:
        """For mls_mpm.py, in its units. The cone is the deviatoric strain that a unit of compression can bear."""
        stress_unit, speed = DENSITY * (CELL / DT) ** 2, SPEED * DT / CELL
        spin = 2 * speed / self.side
        cone = math.sin(math.radians(FRICTION_ANGLE)) * (LAMBDA + 2 * MU / 3) / (math.sqrt(2) * MU)
        return {
            "mu": MU / stress_unit,
            "lambda": LAMBDA / stress_unit,
            "cone": cone if self.law == "sand" else 0,
            "gravity": GRAVITY * DT**2 / CELL,
            "nodes": [cells + 3 for cells in self.cells],
            "side": self.side,
            "corner": [self.margin, self.margin, 0],
            "velocity": [speed, -speed, -speed],
            "gradient": [[0, -spin, 0], [spin, 0, 0], [0, 0, 0]],
            "steps": self.steps,
        }

    def kinetic_energy(self, mean_square_speed: float) -> float:
        """From a speed in those units."""
        return self.mass * mean_square_speed * (CELL / DT) ** 2 / 2
