"""Cases of grains, and the exact quantities that tests hold them to."""

import numpy as np

G = 9.81
DIAMETER = 0.01
SOFT = {"density": 2500, "youngs_modulus": 5e6, "poisson_ratio": 0.3, "friction": 0.5, "restitution": 0.6}
DOUBLE = {"snapshots": {"precision": "double"}}
SIZES = {"uniform": [0.8 * DIAMETER, 1.2 * DIAMETER]}


def grain_set(**keys):
    return {"kind": "grain", "material": "beads", "diameter": DIAMETER} | keys


def box_of(size, end, material=None, **sets):
    """Under gravity along the last axis."""
    return {
        "gravity": [0] * (len(size) - 1) + [-G],
        "domain": {"size": list(size)},
        "materials": {"beads": SOFT | (material or {})},
        "particles": sets,
        "time": {"end": end},
        "output": dict(DOUBLE),
    }


def lattice(low, high, spacing=1.3 * DIAMETER):
    return {"shape": {"box": {"min": list(low), "max": list(high)}}, "spacing": spacing, "jitter": 0.03 * spacing}


def swirl(speed, dim):
    """A velocity that differs from each grain to the next."""
    phases = ["700*x + 1300*y", "1100*x + 500*y + 1", "900*x + 1700*y + 2"]
    return [f"{speed}*sin({phase}{' + 1500*z' if dim == 3 else ''})" for phase in phases[:dim]]


def masses(grains, dim=3):
    diameter = grains["diameter"]
    return SOFT["density"] * (np.pi / 6 * diameter**3 if dim == 3 else np.pi / 4 * diameter**2)


def inertias(grains, dim=3):
    return masses(grains, dim) * grains["diameter"] ** 2 / (10 if dim == 3 else 8)


def spins(grains):
    """As vectors, also in 2D."""
    spin = grains["spin"]
    return spin if spin.ndim == 2 else np.outer(spin, [0, 0, 1])


def deepest_overlap(*sets):
    """As a share of the smaller diameter, without periodic images."""
    position, diameter = (np.concatenate([grains[name] for grains in sets]) for name in ("position", "diameter"))
    first, second = np.triu_indices(len(diameter), 1)
    depth = (diameter[first] + diameter[second]) / 2 - np.linalg.norm(position[first] - position[second], axis=1)
    return (depth / np.minimum(diameter[first], diameter[second])).max()


def total_force(final, axis):
    """On all walls and obstacles."""
    return sum(value for name, value in final.items() if name.endswith(f".force_{axis}"))
