"""Sets of particles of each kind, and the company that the table of pairs allows them."""

import numpy as np

from .draft import LOOSELY

EXPLICIT = ("explicit_euler", "midpoint", "heun", "rk3", "rk4")
SYMPLECTIC = ("symplectic_euler", "leapfrog", "velocity_verlet")
# Side by side and well apart, also through a periodic face, so that two sets do not start in each other.
BANDS = ((0.06, 0.42), (0.56, 0.92))


def region(draft, band, bottom):
    return {"box": {"min": draft.point(band[0], 0.1, bottom), "max": draft.point(band[1], 0.85, 0.92)}}


def emission(draft, band, count):
    """About so many by the end."""
    nozzle = {"points": [draft.point(np.mean(band), 0.5, 0.8)]}
    rate = count / draft.end
    return draft.pick(nozzle, {"shape": region(draft, band, 0.62)}) | {
        "rate": draft.pick(rate, f"{rate:.6g}*(1 + sin({9 / draft.end:.6g}*t))"),
        **draft.maybe(0.3, start=0.21 * draft.end, end=0.73 * draft.end),
    }


def births(draft, band, spacing, count):
    """`count` of them fit into the top of the band at random."""
    shape = region(draft, band, draft.pick(0, 0.6))
    lattice = {"spacing": spacing, **draft.maybe(0.5, jitter=0.03 * spacing)}
    keys = {"place": {"shape": shape} | draft.pick(lattice, {"count": draft.whole(1, count)})}
    if draft.chance(0.25):
        keys = (keys if draft.chance(0.7) else {}) | {"emit": emission(draft, band, count)}
        draft.is_driven = draft.is_held = True
    if draft.chance(0.15):
        keys["lifetime"] = draft.between(0.3, 0.9) * draft.end
        draft.is_held = True
    return keys


def sizes(draft, largest):
    return draft.pick(
        largest,
        {"uniform": [0.6 * largest, largest]},
        {"normal": {"mean": 0.8 * largest, "deviation": 0.06 * largest}},
        {"lognormal": {"median": 0.7 * largest, "geometric_deviation": 1.12}},
        {"mixture": [{"diameter": 0.5 * largest, "share": 3}, {"diameter": largest}]},
    )


def at_walls(draft):
    choice = draft.pick("bounce", "bounce", "bounce", "stick", "leave")
    draft.is_held |= choice == "leave"
    return choice


def coupling(draft):
    return {"coupling": draft.pick("one_way", "two_way", "two_way")} if draft.has_fluid else {}


def tracers(draft, band, shared):
    diffusivity = draft.between(0.001, 0.03) * draft.speed * draft.length
    keys = {"kind": "tracer", "integrator": draft.pick(*EXPLICIT), **draft.maybe(0.3, diffusivity=diffusivity)}
    if draft.has_fluid and draft.chance(0.4):
        keys["record"] = ["pressure", "vorticity", *draft.case["fluid"].get("scalars", {})]
    driven, held = draft.is_driven, draft.is_held
    keys |= births(draft, band, 0.09 * draft.length, 60)
    draft.is_driven, draft.is_held = driven, held  # they have no mass
    return keys


def formula_tracers(draft, band, shared):
    velocity = draft.waves(0.3 * draft.speed, draft.vector(-1, 1) * draft.speed, draft.chance(0.5))
    return tracers(draft, band, shared) | {"velocity": velocity, "integrator": draft.pick("rk3", "rk4")}


def drops(draft, band, shared):
    bounce = draft.maybe(0.5, restitution=draft.between(0, 1), friction=draft.between(0, 1))
    return {
        "kind": "inertial",
        "material": draft.add_material(density=draft.pick(3, 100, 1000) * draft.density, **bounce),
        "diameter": sizes(draft, draft.pick(0.001, 0.01, 0.03) * draft.length),
        "drag": draft.pick("stokes", "schiller_naumann"),
        "at_walls": at_walls(draft),
        **coupling(draft),
        **draft.maybe(0.6, velocity=draft.launch()),
        **births(draft, band, 0.09 * draft.length, 60),
    }


def point_forces(draft, mass):
    reach, rate = draft.between(0.1, 0.25) * draft.length, 1 / draft.time
    push = 5 * mass * draft.speed * rate
    flock = {"radius": reach, "cohesion": 5 * rate**2, "alignment": 3 * rate, "separation": 20 * rate**2}
    forces = draft.pick(
        {"acceleration": draft.waves(2 * draft.speed * rate, varies=draft.chance(0.5))},
        {"acceleration": [f"-{2 * rate:.6g}*v{axis}" for axis in "xyz"[: draft.dim]]},
        {"pair_force": {"force": f"{push:.6g}*(1 - r/{reach:.13g})^2*r/{reach:.13g}", "cutoff": reach}},
        {"flocking": flock | draft.maybe(0.5, max_speed=draft.speed)},
    )
    draft.is_driven = True
    draft.is_held |= "pair_force" not in forces
    return forces


def points(draft, band, shared):
    mass = draft.between(0.1, 1) * draft.density * (0.05 * draft.length) ** draft.dim
    keys = {
        "kind": "point",
        "mass": mass,
        "integrator": draft.pick(*EXPLICIT, *SYMPLECTIC, "implicit_euler", "adaptive"),
        "velocity": draft.launch(),
        "at_walls": at_walls(draft),
        **births(draft, band, 0.11 * draft.length, 40),
    }
    if draft.chance(0.4) and keys["at_walls"] == "bounce":
        keys["material"] = draft.add_material(restitution=draft.between(0, 1), friction=draft.between(0, 1))
    if draft.models == ["point"]:
        draft.case["time"]["steps"] = 200
    return keys | (point_forces(draft, mass) if draft.chance(0.5) else {})


def grains(draft, band, shared):
    largest = draft.length * min(0.08, 1.2 / draft.resolution if draft.has_fluid else 1)
    density = draft.between(1.5, 8) * draft.density
    material = draft.add_material(
        density=density,
        youngs_modulus=density * (draft.between(25, 50) * draft.speed) ** 2,
        poisson_ratio=draft.between(0, 0.45),
        friction=draft.pick(0, 0.3, 0.9),
        restitution=draft.pick(0.1, 0.6, 1),
        **draft.maybe(0.4, rolling_friction=0.1),
    )
    keys = {"kind": "grain", "material": material, "diameter": sizes(draft, largest), **coupling(draft)}
    keys |= shared.setdefault("grain", {"contact": draft.pick("hertz", "hooke"), "integrator": draft.pick(*SYMPLECTIC)})
    if band == BANDS[1] and not draft.obstacle_moves and draft.chance(0.2):
        draft.is_held = True
        return keys | {"fixed": True, "place": {"shape": region(draft, band, 0), "spacing": 1.5 * largest}}
    keys |= {"velocity": draft.launch(0.6), **draft.maybe(0.5, spin=draft.axial(draft.speed / largest))}
    return keys | births(draft, band, 1.15 * largest, {2: 6, 3: 40}[draft.dim])


def spring_scheme(draft):
    integrator = draft.pick(*EXPLICIT, *SYMPLECTIC, *["symplectic_euler", "implicit_euler", "xpbd"] * 3)
    draft.is_driven |= integrator in EXPLICIT[:3]  # these gain energy on a spring
    draft.agreement = LOOSELY
    if not draft.has_fluid and draft.chance(0.5):
        draft.case["time"]["dt"] = draft.end / draft.whole(20, 50)
    return {"integrator": integrator, "self_collision": draft.chance(0.8)}


def spring_form(draft, band):
    """A sheet or a rope, its first node, its spacing, and the volume of a node."""
    start, end = draft.point(band[0], 0.25, draft.between(0.62, 0.72)), draft.point(band[1], 0.3, 0.66)
    nodes, thickness = draft.whole(4, 8), 0.01 * draft.length
    spacing = np.linalg.norm(end - start) / (nodes - 1)
    if draft.chance(0.4):
        rope = {"points": [start, end], "nodes": nodes, "thickness": thickness}
        return {"rope": rope}, start, spacing, spacing * thickness ** (draft.dim - 1)
    rows = draft.whole(2, 3 if draft.dim == 2 else 5)
    side = draft.point(0, 1, 0.2 if draft.dim == 3 else 1) - draft.origin
    side *= (rows - 1) * min(spacing, 0.1 * draft.length) / np.linalg.norm(side)
    sheet = {"corner": start, "edges": [end - start, side], "nodes": [nodes, rows], "thickness": thickness}
    return {"sheet": sheet}, start, spacing, spacing**2 * thickness ** (draft.dim - 2)


def springs(draft, band, shared):
    form, start, spacing, volume = spring_form(draft, band)
    density = draft.between(5, 50) * draft.density
    rate = draft.between(4, 12) * draft.speed / spacing
    stretch = density * volume * rate**2
    shear = draft.maybe(0.7 * ("sheet" in form), shear=0.3 * stretch)
    keys = {
        "kind": "springs",
        "material": draft.add_material(density=density, friction=draft.pick(0, 0.3, 0.9)),
        **form,
        "stiffness": {"stretch": stretch, **shear, **draft.maybe(0.5, bend=0.02 * stretch)},
        "damping": draft.pick(0, 0.05, 0.3) * stretch / rate,
        "velocity": draft.launch(),
        **coupling(draft),
    }
    if "springs" not in shared:
        shared["springs"] = spring_scheme(draft)
    if draft.chance(0.3):
        keys["pinned"] = {"sphere": {"center": start, "radius": 0.3 * spacing}}
        draft.is_held = True
        if draft.chance(0.5):
            sway = 0.04 * draft.length * draft.direction()
            keys["pin_motion"] = {"position": [f"{part:.6g}*sin({10 / draft.time:.6g}*t)" for part in sway]}
            draft.is_driven = True
    if not draft.has_fluid and draft.chance(0.25):
        keys["drag"] = {"density": draft.density, "wind": draft.waves(draft.speed, varies=True)}
        draft.is_driven = draft.is_held = True
    return keys | shared["springs"]


def liquid_material(draft, **keys):
    viscosity = draft.pick(0, 1e-4, 0.01) * draft.speed * draft.length
    density = draft.between(0.5, 2) * draft.density
    return draft.add_material(model="liquid", density=density, kinematic_viscosity=viscosity, **keys)


def pbf(draft, band, shared):
    spacing = draft.length * {2: draft.between(0.035, 0.06), 3: draft.between(0.07, 0.09)}[draft.dim]
    common = {"spacing": spacing, "tolerance": draft.pick(0.01, 0.01, 0.002)}
    common = shared.setdefault("pbf", common | draft.maybe(0.2, vorticity_confinement=0.5 / draft.time))
    if "vorticity_confinement" in common:
        draft.is_driven = draft.is_held = True
    keys = {"kind": "pbf", "material": liquid_material(draft), "velocity": draft.launch(), **common}
    return keys | births(draft, band, common["spacing"], {2: 12, 3: 30}[draft.dim])


KINDS = {
    "tracer": tracers,
    "formula": formula_tracers,
    "inertial": drops,
    "point": points,
    "grain": grains,
    "springs": springs,
    "pbf": pbf,
}


def add_sets(draft, kind, most=2):
    sets, shared = draft.case.setdefault("particles", {}), {}
    for band in BANDS[: draft.whole(1, most)]:
        sets[f"{kind}{len(sets)}"] = KINDS[kind](draft, band, shared)


def add_company(draft):
    """Further sets that pass through those that are there."""
    if draft.models == ["fluid"]:
        return
    kinds = ["formula"] + ["tracer", "inertial"] * draft.has_fluid
    if not {"pbf", "rigid", "solid", "liquid"} & set(draft.models):
        kinds.append("point")
    for kind in kinds:
        if draft.chance(0.2):
            add_sets(draft, kind, most=1)
    sets = draft.case.get("particles", {})
    solid = [name for name, keys in sets.items() if keys["kind"] in ("grain", "springs")]
    for keys in sets.values():
        if solid and keys["kind"] in ("point", "inertial"):
            keys["passes_through"] = solid
    if sets and draft.chance(0.5):
        draft.case["particles"] = dict(reversed(sets.items()))
