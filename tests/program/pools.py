"""Cases of position-based fluid."""

G, DENSITY, SPACING = 9.81, 1000, 0.02


def vector(dim, x, up, y=0):
    return [x, y, up] if dim == 3 else [x, up]


def box(low, high):
    return {"box": {"min": low, "max": high}}


def liquid(shape=None, material="water", **keys):
    place = {"spacing": SPACING} | ({"shape": shape} if shape else {})
    return {"kind": "pbf", "material": material, "place": place, **keys}


def emitter(**emit):
    return {"kind": "pbf", "material": "water", "spacing": SPACING, "emit": emit}


def pool_case(size, sets, end, gravity=G, viscosity=1e-6, **keys):
    """`size` is the domain's, or all of that section. The limit on the steps ends a run that has blown up."""
    domain = size if isinstance(size, dict) else {"size": size}
    return {
        "gravity": vector(len(domain["size"]), 0, -gravity),
        "domain": domain,
        "materials": {"water": {"model": "liquid", "density": DENSITY, "kinematic_viscosity": viscosity}},
        "particles": sets,
        "time": {"end": end, "steps": 20000},
        "output": {"history": {"every_steps": 1}, "snapshots": {"every": end / 10}},
        **keys,
    }


def tank(dim, end, width=0.4, depth=0.4, thickness=0.16, **keys):
    water = liquid(box([0] * dim, vector(dim, width, depth, thickness)))
    return pool_case(vector(dim, width, 2 * depth, thickness), {"water": water}, end, **keys)


def dam(dim, end, **keys):
    column = liquid(box([0] * dim, vector(dim, 0.3, 0.4, 0.16)))
    return pool_case(vector(dim, 1, 0.8, 0.16), {"water": column}, end, **keys)
