"""The same contact law in each program's words. Grains have unit mass and diameter, and gravity is 1.

LAMMPS takes a damping and Slurry a restitution. Both clip the normal force at zero, so that a collision ends when the
force does, and the restitutions here are those of such collisions.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

FRICTION = 0.5
COLLISION = 0.01  # about how long two grains touch under either law, at unit speed


@dataclass(frozen=True)
class Law:
    name: str
    material: dict[str, float]  # without density and friction
    base_restitution: float  # between a grain and a fixed one
    pair: Callable[[float], str]  # the commands, for a friction
    wall: Callable[[float], str]  # the arguments of fix wall/gran


def hooke_restitution(ratio: float) -> float:
    """Of x'' = -max(0, x + 2 ratio x')."""
    return math.exp(-2 * ratio * math.acos(ratio) / math.sqrt(1 - ratio**2))


def hertz_restitution(damping: float) -> float:
    """Of x'' = -max(0, x^1.5 + damping x^0.25 x'), by the midpoint rule."""

    def force(depth: float, speed: float) -> float:
        return math.sqrt(math.sqrt(depth)) * (math.pow(depth, 1.25) + damping * speed)

    depth, speed, dt = 0.0, 1.0, 1e-4
    while (push := force(depth, speed)) >= 0:
        middle = speed - dt / 2 * push
        depth, speed = depth + dt * middle, speed - dt * force(depth + dt / 2 * speed, middle)
    return -speed


def hooke(stiffness: float, ratio: float) -> Law:
    """LAMMPS damps by gamma m*. With one gamma for all pairs, a fixed grain's doubled m* damps more."""

    def coefficients(mass: float, friction: float) -> str:
        gamma = 2 * ratio * math.sqrt(stiffness / mass)
        return f"{stiffness} {2 / 7 * stiffness} {gamma} {math.sqrt(2 / 7) * gamma} {friction} 1 limit_damping"

    return Law(
        name="hooke",
        material={"stiffness": stiffness, "restitution": hooke_restitution(ratio)},
        base_restitution=hooke_restitution(math.sqrt(2) * ratio),
        pair=lambda friction: f"pair_style gran/hooke/history {coefficients(0.5, friction)}\npair_coeff * *",
        wall=lambda friction: f"hooke/history {coefficients(1, friction)}",
    )


def hertz(youngs_modulus: float, poisson_ratio: float, nominal_restitution: float) -> Law:
    """LAMMPS takes its damping from a polynomial in the nominal restitution, which is a fit for an unclipped force."""
    normal = youngs_modulus / (2 * (1 - poisson_ratio**2))
    shear = youngs_modulus / (4 * (2 - poisson_ratio) * (1 + poisson_ratio))
    damping = np.polyval([4.8218, -18.022, 27.467, -22.348, 11.087, -4.2783, 1.2728], nominal_restitution)
    restitution = hertz_restitution(float(damping))

    def coefficients(friction: float) -> str:
        tangential = f"mindlin {8 * shear} {math.sqrt(4 * shear / normal)} {friction}"
        return f"hertz {4 / 3 * normal} {nominal_restitution} tangential {tangential} damping tsuji limit_damping"

    return Law(
        name="hertz",
        material={"youngs_modulus": youngs_modulus, "poisson_ratio": poisson_ratio, "restitution": restitution},
        base_restitution=restitution,
        pair=lambda friction: f"pair_style granular\npair_coeff * * {coefficients(friction)}",
        wall=lambda friction: f"granular {coefficients(friction)}",
    )


HOOKE = hooke(stiffness=5e4, ratio=0.12)
HERTZ = hertz(youngs_modulus=2.5e6, poisson_ratio=0.3, nominal_restitution=0.7)
