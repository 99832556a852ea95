"""Cases that several files of tests share."""

from math import pi

AXES = "xyz"
ITERATIVE = ["pcg_multigrid", "pcg_ic", "pcg_jacobi", "cg", "sor", "gauss_seidel", "jacobi"]
SOLVERS = ["fft", "cholesky", "lu", "petsc", *ITERATIVE]


def box(size, cells, periodic="", boundaries=None, origin=None, *, viscosity, time, **keys):
    """A case whose first and last snapshots are in double precision, with every step in the history. Apart from
    stretch, obstacles and gravity, `keys` are the fluid's."""
    domain = {"size": list(size), "cells": list(cells), "periodic": list(periodic)}
    if boundaries:
        domain["boundaries"] = boundaries
    if origin:
        domain["origin"] = list(origin)
    if stretch := keys.pop("stretch", None):
        domain["stretch"] = stretch
    scene = {key: value for key in ("obstacles", "gravity") if (value := keys.pop(key, None))}
    return {
        "domain": domain,
        **scene,
        "fluid": {"kinematic_viscosity": viscosity, **keys},
        "time": time,
        "output": {"snapshots": {"precision": "double"}, "history": {"every_steps": 1}},
    }


def periodic_box(cells, **settings):
    return box([2 * pi] * len(cells), cells, AXES[: len(cells)], **settings)


def along(axis, value, dim):
    return [value if other == axis else 0 for other in range(dim)]


def ball(centre, radius, **keys):
    return {"shape": {"sphere": {"center": list(centre), "radius": radius}}, **keys}


def behind(point, normal, **keys):
    """An obstacle that fills all that lies behind a plane."""
    return {"shape": {"halfspace": {"point": list(point), "normal": list(normal)}}, **keys}


def slip_walls(axes):
    return {f"{axis}_{side}": {"type": "slip"} for axis in axes for side in ("min", "max")}


def stream(velocity, **inflow):
    """The faces of a flow that enters at x_min and leaves at x_max."""
    return {"x_min": {"type": "inflow", "velocity": list(velocity), **inflow}, "x_max": {"type": "outflow"}}


def lopsided(cells=(13, 11, 7), periodic="", steps=3):
    """A flow with no symmetry to hide a fault behind, in cells that are not cubes, under a lid if y has walls."""
    dim = len(cells)
    velocity = ["sin(3*x + 1)*cos(2*y) + 0.3*z", "cos(4*x - y + 2*z) + 0.2*x", "sin(2*x + 3*y + 0.5)*cos(z)"]
    if dim == 2:
        velocity = [component.replace("z", "0") for component in velocity[:2]]
    lid = None if "y" in periodic else {"y_max": {"velocity": [1, 0, 0.5][:dim]}}
    time = {"steps": steps, "dt": 0.005}
    return box([1.3, 0.9, 1.1][:dim], cells, periodic, lid, viscosity=0.02, time=time, velocity=velocity)


def driven(cells=(13, 11, 7), periodic="", **time):
    """The lopsided flow with all that a restart could lose: a lid and a force that change in time, a step that follows
    them, and output on four schedules. It keeps a checkpoint of every step."""
    dim = len(cells)
    case = lopsided(cells, periodic)
    case["domain"]["boundaries"] = {"y_max": {"velocity": ["1 + x*sin(20*t)", 0, "0.5*cos(9*t)"][:dim]}}
    case["fluid"]["body_force"] = ["3*y*cos(15*t)", "sin(4*x - 7*t)", "t"][:dim]
    case["time"] = time or {"steps": 8}
    case["output"]["snapshots"]["every"] = 0.03
    case["output"]["probes"] = {
        "spots": {"points": [[0.3, 0.4, 0.5][:dim], [1.2, 0.9, 0.1][:dim]], "every_steps": 2},
        "line": {"from": [0] * dim, "to": [1.3, 0.9, 1.1][:dim], "count": 5, "every": 0.05},
    }
    case["checkpoint"] = {"every_minutes": 1e-9, "keep": 1000}
    return case


def drift(points, velocity=(1, 0.5), size=(2, 3), origin=None, **time):
    """Tracers called dust in a wind, with no fluid. They leave by x_max."""
    domain = {
        "size": list(size),
        "origin": list(origin or [0] * len(size)),
        "boundaries": {"x_max": {"type": "outflow"}},
    }
    dust = {"kind": "tracer", "velocity": list(velocity), "place": {"points": [list(point) for point in points]}}
    return {"domain": domain, "particles": {"dust": dust}, "time": time or {"steps": 2, "dt": 0.1}}


def jostling(dim=3, steps=60):
    """Two sets of grains in one table, which press on each other from the start, so that all have contact history. They
    wrap along x, some leave by the floor, and a third set has a model of its own."""
    material = {"density": 1, "youngs_modulus": 20, "poisson_ratio": 0.3, "friction": 0.5, "restitution": 0.7}
    velocity = ["2 + sin(9*y)", "cos(7*x) - 3", "sin(5*x + 3*y)"][:dim]

    def layer(low, high):
        shape = {"box": {"min": [-1, low, 0][:dim], "max": [-0.2, high, 0.3][:dim]}}
        place = {"shape": shape, "spacing": 0.1, "jitter": 0.0005}
        return {"kind": "grain", "material": "stone", "diameter": 0.102, "velocity": velocity, "place": place}

    dust = {
        "kind": "tracer",
        "velocity": velocity,
        "diffusivity": 0.1,
        "emit": {"points": [[-0.5, 2.5, 0.1][:dim]], "rate": 900},
    }
    faces = {"y_min": {"type": "outflow"}}
    return {
        "domain": {"origin": [-1, 2, 0][:dim], "size": [0.8, 1, 0.3][:dim], "periodic": ["x"], "boundaries": faces},
        "materials": {"stone": material},
        "particles": {"low": layer(2, 2.3), "dust": dust, "high": layer(2.3, 2.6)},
        "time": {"steps": steps, "dt": 0.0005},
        "output": {"snapshots": {"every_steps": 20, "precision": "double"}, "history": {"every_steps": 5}},
    }
