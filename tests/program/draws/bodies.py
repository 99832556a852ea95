"""Rigid bodies with their joints, and bodies of material points."""

import numpy as np

from . import shapes
from .draft import LOOSELY
from .sets import BANDS, births, liquid_material, region


def rigid_set(draft, radius):
    bounce = draft.maybe(0.5, restitution=draft.pick(0.3, 0.9))
    density, friction = draft.between(0.5, 5) * draft.density, draft.pick(0, 0.3, 0.9)
    return {
        "shape": draft.pick(*shapes.CONVEX)(draft, np.zeros(draft.dim), radius).keys,
        "material": draft.add_material(density=density, friction=friction, **bounce),
        "velocity": draft.launch(0.6),
        **draft.maybe(0.6, rotation="random"),
        **draft.maybe(0.6, spin=draft.axial(5 / draft.time)),
    }


def joint(draft, first, second, centres):
    """Between two bodies with these centres."""
    kind = draft.pick("ball", "hinge", "hinge", "slider", "fixed", "distance")
    keys = {"type": kind, "between": [first, second]}
    keys |= {"anchors": centres} if kind == "distance" else {"anchor": np.mean(centres, axis=0)}
    if kind == "slider" or (kind == "hinge" and draft.dim == 3):
        keys["axis"] = draft.direction()
    if kind in ("hinge", "slider"):
        reach, unit = (25, 1) if kind == "hinge" else (0.05 * draft.length, 0.1 * draft.length)
        keys |= draft.maybe(0.4, limits={"min": -reach, "max": reach})
        if draft.chance(0.3):
            force = draft.density * (0.1 * draft.length) ** draft.dim * draft.speed / draft.time
            most = {"max_torque": force * 0.1 * draft.length} if kind == "hinge" else {"max_force": force}
            keys["motor"] = {"speed": draft.between(-3, 3) * unit / draft.time, **most}
            draft.is_driven = True
    return keys


def add_linkage(draft, band):
    centres = [draft.point(across, 0.5, 0.75) for across in np.linspace(*band, 3)]
    rigid = draft.case["rigid"]
    rigid["bodies"]["links"] = rigid_set(draft, 0.055 * draft.length) | {"place": {"points": centres}}
    rigid["joints"] = {f"tie{i}": joint(draft, f"links.{i}", f"links.{i + 1}", centres[i : i + 2]) for i in range(2)}
    if draft.chance(0.5):
        rigid["joints"]["hook"] = joint(draft, "links.0", "world", [centres[0], draft.point(band[0], 0.5, 0.9)])
        draft.is_held = True


def add_rigid(draft):
    radius = draft.between(0.04, 0.06) * draft.length
    rigid = draft.case["rigid"] = {"bodies": {}, **draft.maybe(0.3, substeps=draft.whole(1, 8))}
    for index, band in enumerate(BANDS[: draft.whole(1, 2)]):
        if index and draft.chance(0.6):
            add_linkage(draft, band)
        else:
            placing = births(draft, band, 2.2 * radius, {2: 3, 3: 12}[draft.dim])
            rigid["bodies"][f"blocks{index}"] = rigid_set(draft, radius) | placing
    draft.agreement = LOOSELY
    draft.case["time"] |= draft.maybe(0.5, dt=draft.end / draft.whole(10, 40))


def solid_material(draft):
    density = draft.between(0.5, 2) * draft.density
    modulus = density * (draft.between(6, 12) * draft.speed) ** 2
    if draft.chance(0.2):
        return liquid_material(draft, bulk_modulus=modulus)
    law = draft.pick(
        {"model": "neo_hookean"},
        {"model": "corotated"},
        {"model": "von_mises", "yield_stress": 0.02 * modulus, **draft.maybe(0.5, hardening=0.1 * modulus)},
        {"model": "drucker_prager", "friction_angle": draft.between(15, 40), **draft.maybe(0.4, dilatancy_angle=10)},
        {"model": "snow"},
    )
    elastic = {"density": density, "youngs_modulus": modulus, "poisson_ratio": draft.between(0, 0.4)}
    return draft.add_material(**law, **elastic, **draft.maybe(0.5, friction=draft.between(0, 1)))


def mpm_body(draft, band, material):
    centre = draft.point(np.mean(band), 0.5, draft.between(0.55, 0.8))
    lump = draft.pick(*shapes.CONVEX)(draft, centre, 0.24 * draft.length).keys
    return {
        "material": material,
        "shape": draft.pick(lump, region(draft, band, draft.pick(0, 0.5))),
        "velocity": draft.launch(draft.pick(0, 0.2)),
        **draft.maybe(0.2, per_axis=3 if draft.dim == 2 else 2),
        **draft.maybe(0.4, spin=draft.axial(3 / draft.time)),
    }


def add_mpm(draft, model):
    draft.add_cells(*{2: (14, 24), 3: (10, 12)}[draft.dim])
    material = liquid_material if model == "liquid" else solid_material
    bodies = {f"body{i}": mpm_body(draft, band, material(draft)) for i, band in enumerate(BANDS[: draft.whole(1, 2)])}
    mpm = draft.case["mpm"] = {"transfer": draft.pick("apic", "apic", "pic", "flip"), "bodies": bodies}
    if model == "liquid":
        draft.case["pressure"] = {"solver": draft.pick("auto", "auto", "auto", "pcg_ic", "lu"), "tolerance": 1e-11}
        return
    mpm["integrator"] = draft.pick(*["symplectic_euler"] * 4, "implicit_euler", "midpoint", "heun", "rk3", "rk4")
    draft.case["time"]["end"] = draft.end = 0.6 * draft.end
    if mpm["integrator"] == "implicit_euler":
        draft.agreement = LOOSELY
