"""Blocks of each plastic material are strained evenly, far past yield.

Each is so heavy that its stress cannot slow it. Its velocity stays nearly linear, and every particle is a test of a
single point. Only x is stretched, so a particle's stretch is the ratio of its volumes.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from slurry_lab.reading import Array
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, furthest

YOUNG, POISSON = 1e6, 0.3
MU, LAMBDA = YOUNG / (2 * (1 + POISSON)), YOUNG * POISSON / ((1 + POISSON) * (1 - 2 * POISSON))
YIELD_STRESS, HARDENING = 2e3, 2e4
FRICTION, COHESION = math.radians(30), 200
COMPRESSION, STRETCH, PACKING = 0.025, 0.0075, 10
XX, XY, XZ, YY, YZ, ZZ = range(6)
SNAPSHOTS, BOUND = 5, 1e-3

METAL = {"model": "von_mises", "yield_stress": YIELD_STRESS, "hardening": HARDENING}
SOIL = {"model": "drucker_prager", "friction_angle": math.degrees(FRICTION), "cohesion": COHESION}
SNOW = {"model": "snow", "critical_compression": COMPRESSION, "critical_stretch": STRETCH, "hardening": PACKING}

# From the stresses, indexed [component, particle], and the stretches: the particles' strength, and the theory's.
Comparison = Callable[[Array, Array], tuple[Array, Array]]


def root_of_j2(stress: Array) -> Array:
    return np.asarray(np.sqrt(1.5 * stress[[XX, YY, ZZ]].var(axis=0) + np.sum(stress[[XY, XZ, YZ]] ** 2, axis=0)))


def hardened_metal(stress: Array, stretch: Array) -> tuple[Array, Array]:
    """Under a strain along one axis, Kirchhoff's equivalent stress is 2 mu |ln stretch| - 3 mu plastic_strain."""
    plastic = (2 * MU * np.abs(np.log(stretch)) - stretch * YIELD_STRESS) / (3 * MU + stretch * HARDENING)
    return math.sqrt(3) * root_of_j2(stress), YIELD_STRESS + HARDENING * plastic


def coulomb(pressure: Array) -> Array:
    return pressure * math.sin(FRICTION) + COHESION * math.cos(FRICTION)


def mohr_circle(stress: Array, _: Array) -> tuple[Array, Array]:
    return np.hypot((stress[XX] - stress[YY]) / 2, stress[XY]), coulomb(-(stress[XX] + stress[YY]) / 2)


def cone(stress: Array, _: Array) -> tuple[Array, Array]:
    return root_of_j2(stress), coulomb(-stress[[XX, YY, ZZ]].mean(axis=0))


def snow_along_x(stress: Array, stretch: Array) -> tuple[Array, Array]:
    elastic = np.clip(stretch, 1 - COMPRESSION, 1 + STRETCH)
    stiffening = np.exp(PACKING * (1 - stretch / elastic))
    return stress[XX], stiffening * (2 * MU + LAMBDA) * elastic * (elastic - 1) / stretch


@dataclass(frozen=True)
class Specimen:
    name: str
    material: Mapping[str, object]
    dimension: int
    lengthening: float  # the rates of the velocity along x, by x and by y
    shear: float
    compare: Comparison

    def case(self, steps: int) -> dict[str, object]:
        dim = self.dimension
        block = {
            "shape": {"box": {"min": [-1] * dim, "max": [1] * dim}},
            "material": "sample",
            "velocity": [f"{self.lengthening} * x + {self.shear} * y"] + [0] * (dim - 1),
        }
        return {
            "domain": {"origin": [-4] * dim, "size": [8] * dim, "cells": [8] * dim},
            "materials": {
                "sample": {"density": 1e14, "youngs_modulus": YOUNG, "poisson_ratio": POISSON, **self.material}
            },
            "mpm": {"bodies": {"block": block}},
            "time": {"dt": 1 / steps, "steps": steps},
        }

    def strain(self, trial: Trial, steps: int) -> tuple[Check, Curve]:
        settings = {"output.snapshots": {"every_steps": steps // SNAPSHOTS, "precision": "double"}}
        snapshots = trial.simulate(self.case(steps), settings, self.name.replace(" ", "_")).snapshots
        times = np.array([snapshot.time for snapshot in snapshots[1:]])
        first, *frames = (snapshot.particles("block") for snapshot in snapshots)
        pairs = [self.compare(frame["stress"].T, frame["volume"] / first["volume"]) for frame in frames]
        found, theory = np.array(pairs).swapaxes(0, 1)
        worst = furthest(found / theory, 1)
        check = Check.relative(f"{self.name}, worst particle and time", found.flat[worst], theory.flat[worst], BOUND)
        return check, Curve("t", f"strength of {self.name}", (times, found.mean(axis=1)), (times, theory.mean(axis=1)))


SPECIMENS = (
    Specimen("squeezed metal", METAL, 3, -0.1, 0, hardened_metal),
    Specimen("soil in plane shear", SOIL, 2, -1e-3, 1, mohr_circle),
    Specimen("squeezed and sheared soil", SOIL, 3, -0.01, 0.5, cone),
    Specimen("packed snow", SNOW, 3, -0.2, 0, snow_along_x),
    Specimen("torn snow", SNOW, 2, 0.1, 0, snow_along_x),
)


def form(steps: int) -> Form:
    def measure(trial: Trial) -> Outcome:
        checks, curves = zip(*(specimen.strain(trial, steps) for specimen in SPECIMENS), strict=True)
        return Outcome(list(checks), list(curves))

    return Form(f"even strain in {steps} steps", measure)


BENCHMARK = Benchmark(source="the yield conditions", full=form(1000), quick=form(20))
