"""Cases with bodies of material points."""

MATERIALS = {
    "rubber": {"density": 1000, "youngs_modulus": 1e5, "poisson_ratio": 0.3},
    "sand": {
        "model": "drucker_prager",
        "density": 1600,
        "youngs_modulus": 1e5,
        "poisson_ratio": 0.3,
        "friction_angle": 30,
    },
    "syrup": {"model": "liquid", "density": 1200, "bulk_modulus": 1e5},
    "water": {"model": "liquid", "density": 1000},
}


def block(low, high):
    return {"box": {"min": list(low), "max": list(high)}}


def body(shape, material="rubber", **keys):
    return {"material": material, "shape": shape, **keys}


def unit_box(dim=2, cells=10, steps=0, **bodies):
    return {
        "domain": {"size": [1] * dim, "cells": [cells] * dim},
        "materials": MATERIALS,
        "mpm": {"bodies": bodies},
        "time": {"steps": steps},
        "output": {"snapshots": {"precision": "double"}},
    }


def collision(dim, steps):
    """A spinning ball hits sand across the middle, where the cuts meet. Sand wraps round x, and leaves by y_min."""
    rest = [0] * (dim - 2)
    ball = {"sphere": {"center": [0.5, 0.62] + [0.5] * (dim - 2), "radius": 0.21}}
    case = unit_box(
        dim,
        cells=24 if dim == 2 else 12,
        steps=steps,
        ball=body(ball, velocity=[0.5, -2, *rest], spin=4 if dim == 2 else [1, 2, 4]),
        bed=body(block([0.3, 0] + [0.3] * (dim - 2), [1, 0.4] + [0.7] * (dim - 2)), "sand", velocity=[2, -1, *rest]),
    )
    case["domain"] |= {"periodic": ["x"], "boundaries": {"y_min": {"type": "outflow"}}}
    case["output"]["probes"] = {"line": {"from": [0, 0.3] + [0.5] * (dim - 2), "to": [1, 0.6] + [0.5] * (dim - 2)}}
    return case | {"gravity": [0, -10, *rest]}
