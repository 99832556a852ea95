"""Cases that several files of tests share."""

from math import pi

AXES = "xyz"


def box(size, cells, periodic="", boundaries=None, origin=None, *, viscosity, time, **fluid):
    """A case whose first and last snapshots are in double precision, with every step in the history."""
    domain = {"size": list(size), "cells": list(cells), "periodic": list(periodic)}
    if boundaries:
        domain["boundaries"] = boundaries
    if origin:
        domain["origin"] = list(origin)
    return {
        "domain": domain,
        "fluid": {"kinematic_viscosity": viscosity, **fluid},
        "time": time,
        "output": {"snapshots": {"precision": "double"}, "history": {"every_steps": 1}},
    }


def periodic_box(cells, **settings):
    return box([2 * pi] * len(cells), cells, AXES[: len(cells)], **settings)


def along(axis, value, dim):
    return [value if other == axis else 0 for other in range(dim)]


def lopsided(cells=(13, 11, 7), periodic="", steps=3):
    """A flow with no symmetry to hide a fault behind, in cells that are not cubes, under a lid if y has walls."""
    dim = len(cells)
    velocity = ["sin(3*x + 1)*cos(2*y) + 0.3*z", "cos(4*x - y + 2*z) + 0.2*x", "sin(2*x + 3*y + 0.5)*cos(z)"]
    if dim == 2:
        velocity = [component.replace("z", "0") for component in velocity[:2]]
    lid = None if "y" in periodic else {"y_max": {"velocity": [1, 0, 0.5][:dim]}}
    time = {"steps": steps, "dt": 0.005}
    return box([1.3, 0.9, 1.1][:dim], cells, periodic, lid, viscosity=0.02, time=time, velocity=velocity)
