"""Cases of point masses that several files of tests share. The set is always called `dots`."""

import numpy as np

ORDERS = {
    "explicit_euler": 1,
    "implicit_euler": 1,
    "symplectic_euler": 1,
    "leapfrog": 2,
    "velocity_verlet": 2,
    "midpoint": 2,
    "heun": 2,
    "rk3": 3,
    "rk4": 4,
}
SYMPLECTIC = ["symplectic_euler", "leapfrog", "velocity_verlet"]


def swarm(size, place, time, periodic="", origin=None, **keys):
    """`place` is a section, or a list of points. Snapshots are in double precision."""
    return {
        "domain": {"size": list(size), "origin": list(origin or [0] * len(size)), "periodic": list(periodic)},
        "particles": {
            "dots": {"kind": "point", "place": place if isinstance(place, dict) else {"points": place}, **keys}
        },
        "time": time,
        "output": {"snapshots": {"precision": "double"}},
        "checkpoint": "none",
    }


def lattice(spacing, jitter=0.0):
    return {"shape": {"expression": "x - 100"}, "spacing": spacing, "jitter": jitter}


def orbit(time, **keys):
    """An ellipse with eccentricity 1/2, period 2 pi and energy -1/2."""
    pull = [f"-{axis}/(x^2 + y^2)^1.5" for axis in "xy"]
    return swarm([4, 4], [[0.5, 0]], time, origin=[-2, -2], velocity=[0, "sqrt(3)"], acceleration=pull, **keys)


def orbit_energy(dots):
    return np.sum(dots["velocity"] ** 2) / 2 - 1 / np.linalg.norm(dots["position"])


def gas(dim, time, periodic="xyz", **keys):
    """Soft particles that stream through each other in a unit box. Their force is smooth at its cut-off."""
    velocity = ["1 + sin(40*y + 17*x)", "cos(31*x - 23*y)", "sin(29*x + 37*z)"][:dim]
    keys = {"velocity": velocity, "pair_force": {"force": "20*(1 - r/0.22)^6", "cutoff": 0.22}} | keys
    return swarm([1] * dim, lattice(1 / 8 if dim == 2 else 1 / 5, 0.03), time, periodic[:dim], **keys)


def separations(positions, period=None):
    """From each particle to the nearest image of each other, indexed [from, to, axis]."""
    apart = positions[None, :, :] - positions[:, None, :]
    return apart - period * np.round(apart / period) if period else apart
