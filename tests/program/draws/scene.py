"""The box, its faces, gravity and obstacles."""

import itertools
from dataclasses import dataclass

import numpy as np

from . import shapes


@dataclass
class Solid:
    """A shape that sways by sway * sin(frequency * t), and turns about an axis through its centre."""

    shape: shapes.Shape
    images: np.ndarray
    centre: np.ndarray = 0
    sway: np.ndarray = 0
    frequency: float = 0
    axis: np.ndarray = None
    turn_rate: float = 0

    def turned_back(self, offsets, time):
        if not self.turn_rate:
            return offsets
        dim, angle = offsets.shape[1], -self.turn_rate * time
        offsets = np.pad(offsets, ((0, 0), (0, 3 - dim)))
        along = np.outer(offsets @ self.axis, self.axis)
        return (along + np.cos(angle) * (offsets - along) + np.sin(angle) * np.cross(self.axis, offsets))[:, :dim]

    def depth(self, points, time):
        offsets = points - self.centre - self.sway * np.sin(self.frequency * time)
        depths = [self.shape.depth(self.centre + self.turned_back(offsets + image, time)) for image in self.images]
        return np.max(depths, axis=0)


def surface_keys(draft):
    if draft.models == ["fluid"] or draft.chance(0.5):
        return {}
    if draft.chance(0.5) or "liquid" in draft.models:
        return {"friction": draft.pick(0, 0.3, 1)}
    return {"material": draft.add_material(friction=draft.between(0, 1), restitution=draft.between(0.2, 1))}


def solid_face(draft, axis):
    kind = draft.pick("wall", "wall", "wall", "slip", "sticky")
    face = {"type": kind} | (surface_keys(draft) if kind == "wall" else {})
    if kind == "wall" and draft.chance(0.12):
        face["velocity"] = draft.waves(0.3 * draft.speed, draft.vector(-1, 1) * draft.speed, draft.chance(0.3))
        face["velocity"][axis] = 0
        draft.is_driven = True
    return face


def faces_of(draft, axis):
    faces = [solid_face(draft, axis), solid_face(draft, axis)]
    if draft.chance(0.2):
        side = draft.whole(0, 1)
        faces[side] = {"type": "outflow"}
        if draft.has_fluid and draft.chance(0.7):
            mean = draft.vector(-0.2, 0.2)
            mean[axis] = 1 if side else -1
            faces[1 - side] = {"type": "inflow", "velocity": draft.waves(0.2 * draft.speed, mean * draft.speed)}
            draft.is_driven = True
        draft.open_axes.append(axis)
    return {f"{'xyz'[axis]}_{side}": face for side, face in zip(("min", "max"), faces, strict=True)}


def add_obstacle(draft, solid, **keys):
    obstacles = draft.case.setdefault("obstacles", {})
    surface = {"type": "sticky"} if draft.chance(0.15) else surface_keys(draft)
    obstacles[f"solid{len(obstacles)}"] = {"shape": solid.shape.keys} | surface | keys
    draft.solids.append(solid)


def images_of(draft):
    shifts = [(-side, 0, side) if axis in draft.periodic else (0,) for axis, side in enumerate(draft.size)]
    return np.array(list(itertools.product(*shifts)))


def lump(draft, centre):
    return draft.pick(*shapes.CONVEX, shapes.union, shapes.difference)(draft, centre, 0.19 * draft.length)


def add_fixed_obstacle(draft):
    """It may reach through faces of any kind, and into another."""
    if draft.chance(0.2) and draft.up not in draft.periodic + draft.open_axes:
        solid = Solid(shapes.ramp(draft), [0])
    elif draft.chance(0.15):
        solid = Solid(shapes.ellipsoid(draft, draft.point(0.5, 0.5, 0.3), 0.2 * draft.length), [0])
    else:
        centre = draft.point(draft.between(0.05, 0.95), draft.between(0.1, 0.9), draft.between(0.05, 0.35))
        if draft.up in draft.periodic:  # or it would come in at the top
            centre[draft.up] = draft.point(0, 0, draft.between(0.2, 0.35))[draft.up]
        solid = Solid(lump(draft, centre), images_of(draft))
    add_obstacle(draft, solid)


def add_moving_obstacle(draft):
    """It keeps clear of the walls, so that it crushes nothing."""
    across = draft.between(0, 1) if draft.across in draft.periodic else draft.between(0.4, 0.6)
    centre = draft.point(across, 0.5, 0.34)
    solid = Solid(lump(draft, centre), images_of(draft), centre, 0.03 * draft.length * draft.direction())
    solid.frequency = draft.between(5, 20) / draft.time
    motion = {"position": [f"{sway:.13g}*sin({solid.frequency:.13g}*t)" for sway in solid.sway]}
    if draft.chance(0.6):
        solid.turn_rate = draft.between(-4, 4) / draft.time
        solid.axis = draft.direction() if draft.dim == 3 else np.array([0.0, 0, 1])
        motion["rotation"] = {"center": centre, "angle": f"{np.degrees(solid.turn_rate):.13g}*t"}
        motion["rotation"] |= {"axis": solid.axis} if draft.dim == 3 else {}
    add_obstacle(draft, solid, motion=motion)
    draft.is_driven = draft.obstacle_moves = True


def add_scene(draft):
    draft.open_axes, draft.obstacle_moves = [], False
    domain = {"size": draft.size, "origin": draft.origin, "periodic": ["xyz"[axis] for axis in draft.periodic]}
    draft.case["domain"] = domain
    for axis in range(draft.dim):
        if axis not in draft.periodic:
            domain.setdefault("boundaries", {}).update(faces_of(draft, axis))
    if draft.chance(0.6):
        draft.gravity = draft.vector(-1, 1) * draft.pick(0, 1)
        draft.gravity[draft.up] = -draft.between(1, 5)
        draft.case["gravity"] = draft.gravity = draft.gravity * draft.speed / draft.time
    if draft.chance(0.25):
        add_moving_obstacle(draft)
    else:
        for _ in range(draft.pick(0, 0, 1, 1, 2)):
            add_fixed_obstacle(draft)
