"""Frictionless spheres rain onto a floor, between periodic sides, and come to rest in a random close packing.

Their diameters spread by a tenth either way, so that they do not crystallise.
"""

import math

import numpy as np

from slurry_lab.validate.beds import solid_fraction
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial

DIAMETER, GRAVITY, LOOSE_FRACTION = 0.002, 9.81, 0.25
LEAST, MOST = 0.62, 0.65
MARGIN = 2.5  # diameters left out next to the floor and the surface


def case(side: float, count: int, youngs_modulus: float) -> dict[str, object]:
    size = [side, side, count * math.pi / 6 * DIAMETER**3 / (LOOSE_FRACTION * side**2)]
    material = {"density": 2500, "youngs_modulus": youngs_modulus, "poisson_ratio": 0.3}
    return {
        "gravity": [0, 0, -GRAVITY],
        "domain": {"size": size, "periodic": ["x", "y"]},
        "materials": {"beads": material | {"friction": 0, "restitution": 0.3}},
        "particles": {
            "grains": {
                "kind": "grain",
                "material": "beads",
                "diameter": {"uniform": [0.9 * DIAMETER, 1.1 * DIAMETER]},
                "place": {"shape": {"box": {"min": [0, 0, 0], "max": size}}, "count": count},
            }
        },
        "time": {"end": 4 * math.sqrt(2 * size[2] / GRAVITY)},
    }


def form(across: int, count: int, youngs_modulus: float) -> Form:
    def measure(trial: Trial) -> Outcome:
        side = across * DIAMETER
        run = trial.simulate(case(side, count, youngs_modulus), {"output.snapshots": {"precision": "double"}})
        grains = run.snapshots[-1].particles("grains")
        depth = 2 * float(np.average(grains["position"][:, 2], weights=grains["diameter"] ** 3)) / DIAMETER

        def fraction(bottom: float, top: float) -> float:
            return solid_fraction(grains, bottom * DIAMETER, top * DIAMETER, side**2)

        check = Check.between("solid fraction", fraction(MARGIN, depth - MARGIN), LEAST, MOST)
        heights, bulk = np.arange(0.5, depth + 2, 0.25), np.array([MARGIN, depth - MARGIN])
        profile = np.array([fraction(height - 0.5, height + 0.5) for height in heights])
        expected = bulk, np.full(2, check.reference)
        return Outcome([check], [Curve("height in diameters", "solid fraction", (heights, profile), expected)])

    return Form(f"{count:,} frictionless grains, {across} diameters across", measure)


BENCHMARK = Benchmark(source="random close packing", full=form(14, 5000, 5e7), quick=form(7, 700, 2e7))
