"""A case in the making: its dice, its units and its box, and what may be expected of its run."""

import math
import random

import numpy as np

# How far rank counts may differ, as a share of the units: by round-off and the pressure's tolerance, or by the residual
# of sweeps and implicit steps.
CLOSELY, LOOSELY = 1e-6, 0.02


class Dice:
    """Built on random() alone, the one method whose sequence Python keeps from release to release."""

    def __init__(self, seed):
        self.random = random.Random(seed).random

    def chance(self, share):
        return self.random() < share

    def between(self, low, high):
        return float(f"{low + (high - low) * self.random():.3g}")

    def whole(self, low, high):
        return low + int((high - low + 1) * self.random())

    def pick(self, *choices):
        return choices[self.whole(0, len(choices) - 1)]

    def maybe(self, share, **keys):
        return keys if self.chance(share) else {}


def plain(value):
    """Without NumPy's types, and without the last digits of sums."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    return float(f"{value:.13g}") if isinstance(value, float) else value


class Draft(Dice):
    """Any axis may be up. Places are given as shares of the box, along `across`, `deep` and `up`. Obstacles keep to the
    lower 0.56 of it, so that what is drawn node by node fits above."""

    def __init__(self, number, models):
        super().__init__(number)
        self.models, self.has_fluid = models, "fluid" in models
        self.dim = self.pick(2, 3)
        self.length, self.speed, self.density = self.pick(1, 1, 0.01, 50), self.pick(1, 0.1, 7), self.pick(1, 1000)
        self.time = self.length / self.speed
        self.size = self.length * np.array([self.between(1, 1.4) for _ in range(self.dim)])
        self.origin = self.length * self.pick(0, 1, 1, 300) * self.vector(-1, 1)
        self.up = self.whole(0, self.dim - 1)
        self.across = (self.up + 1) % self.dim
        share_periodic = self.pick(0, 0.4, 0.4, 1)
        self.periodic = [axis for axis in range(self.dim) if self.chance(share_periodic)]
        self.end = self.between(0.2, 0.4) * self.time
        self.gravity = np.zeros(self.dim)
        self.case, self.files, self.solids = {"seed": self.whole(0, 999), "time": {"end": self.end}}, {}, []
        self.ranks, self.stop_share, self.stops_in_parallel = self.pick(2, 2, 3, 4), self.random(), self.chance(0.4)
        self.agreement = CLOSELY
        self.is_driven = False  # something but gravity puts energy in
        self.is_held = False  # something but gravity and the surfaces changes the momentum
        self.bounded_scalars, self.kept_scalars = [], []

    def vector(self, low, high):
        return np.array([self.between(low, high) for _ in range(self.dim)])

    def direction(self):
        vector = self.vector(0.2, 1) * [self.pick(-1, 1) for _ in range(self.dim)]
        return vector / np.linalg.norm(vector)

    def axial(self, size):
        """A spin or a turn."""
        return size * (self.vector(-1, 1) if self.dim == 3 else self.between(-1, 1))

    def point(self, across, deep, up):
        shares = np.full(self.dim, float(deep))
        shares[self.across], shares[self.up] = across, up
        return self.origin + self.size * shares

    def coordinate(self, axis):
        """From 0 to 1 over the box."""
        return f"({'xyz'[axis]} - ({self.origin[axis]:.13g}))/{self.size[axis]:.13g}"

    def wave(self, size, mean=0, varies=False):
        """A smooth formula that has the box's period."""
        phase = " + ".join(f"{self.whole(0, 2)}*{self.coordinate(axis)}" for axis in range(self.dim))
        rate = f" + {self.between(2, 9) / self.time:.6g}*t" if varies else ""
        return f"{mean:.6g} + {size:.6g}*sin(2*pi*({phase}) + {self.between(0, 6)}{rate})"

    def waves(self, size, mean=None, varies=False):
        return [self.wave(size, 0 if mean is None else mean[axis], varies) for axis in range(self.dim)]

    def launch(self, swirl=0.3):
        """A velocity that heads for the obstacles and the floor."""
        mean = self.vector(-0.7, 0.7)
        mean[self.up] = -self.between(0.5, 1.2)
        return self.waves(swirl * self.speed, mean * self.speed) if swirl else mean * self.speed

    def add_material(self, **keys):
        materials = self.case.setdefault("materials", {})
        name = f"stuff{len(materials)}"
        materials[name] = keys
        return name

    def add_cells(self, least, most):
        """So many in each unit of length, give or take one along each axis."""
        self.resolution = self.whole(least, most)
        cells = [math.ceil(self.resolution * side / self.length) + self.whole(0, 1) for side in self.size]
        self.case["domain"]["cells"] = cells

    def finish(self):
        output = {"snapshots": {"every": self.end / 5, "precision": "double"}, "history": {"every_steps": 1}}
        if "cells" in self.case["domain"] and self.chance(0.3):
            output["averages"] = {"over": [axis for axis in "xyz"[: self.dim] if self.chance(0.4)], "every_steps": 2}
        if (self.has_fluid or {"pbf", "solid", "liquid"} & set(self.models)) and self.chance(0.4):
            output["probes"] = {"line": {"from": self.point(0, 0.3, 0.9), "to": self.point(0.9, 0.6, 0.6), "count": 7}}
        self.case = plain(self.case | {"output": output})
