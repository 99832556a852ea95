"""Meshes and terrain give the flow of the shapes that they stand for."""

import numpy as np
import pytest

from harness import assert_same_flow, largest

pytestmark = pytest.mark.quick

# The unit cube. Two of its faces are flipped, and the last is its lid.
CUBE = [f"v {x} {y} {z}" for z in (0, 1) for y in (0, 1) for x in (0, 1)] + [
    f"f {corners}" for corners in ("1 3 4 2", "1 2 6 5", "2 6 8 4", "4 3 7 8", "3 7 5 1", "5 6 8 7")
]


def stream_past(shape, origin=(0, 0, 0)):
    return {
        "domain": {
            "size": [3, 2, 2],
            "origin": list(origin),
            "cells": [24, 16, 16],
            "boundaries": {"x_min": {"type": "inflow", "velocity": [1, 0, 0]}, "x_max": {"type": "outflow"}},
        },
        "obstacles": {"body": {"shape": shape}},
        "fluid": {"kinematic_viscosity": 0.05},
        "pressure": {"tolerance": 1e-9},
        "time": {"steps": 3, "dt": 0.01},
    }


def assert_same_run(run, expected):
    assert largest(run.last["solid"] - expected.last["solid"]) < 1e-4
    assert_same_flow(run.last, expected.last, 1e-3)
    assert run.history["body.force_x"][-1] == pytest.approx(expected.history["body.force_x"][-1], rel=1e-4)


def test_a_cube_from_a_file_is_a_box(slurry):
    slurry.write("\n".join(CUBE), "cube.obj")
    mesh = {"file": "cube.obj", "scale": [0.9, 0.6, 0.7], "rotation": [0, 0, 90], "offset": [1.53, 0.57, 0.66]}
    box = {"min": [0.93, 0.57, 0.66], "max": [1.53, 1.47, 1.36]}
    assert_same_run(slurry.run(stream_past({"mesh": mesh}), ranks=2), slurry.run(stream_past({"box": box})))


def test_an_open_mesh_needs_a_thickness(slurry):
    slurry.write("\n".join(CUBE[:-1]), "tray.obj")
    mesh = {"file": "tray.obj", "offset": [1, 0.5, 0.5]}
    message = slurry.refuse(stream_past({"mesh": mesh}), ranks=2)
    for words in ("obstacles.body.shape.mesh", "tray.obj", "open", ", 1.5) to (", "thickness"):
        assert words in message
    solid = slurry.run(stream_past({"mesh": mesh | {"thickness": 0.3}})).last["solid"]
    assert (solid[4, 8, 12], solid[8, 8, 8], solid[8, 8, 12], solid[11, 8, 12]) == (1, 1, 0, 0)


def test_a_slope_in_map_coordinates_is_a_halfspace(slurry):
    origin = (512000, 5400000, 300)
    east, north = np.meshgrid(np.arange(-1, 5), np.arange(3, -2, -1))
    rows = "\n".join(" ".join(map(str, row)) for row in 300.33 + 0.1 * east + 0.2 * north)
    slurry.write(f"ncols 6\nnrows 5\nxllcorner 511998.5\nyllcorner 5399998.5\ncellsize 1\n{rows}\n", "slope.asc")
    plane = {"point": [512000, 5400000, 300.33], "normal": [-0.1, -0.2, 1]}
    assert_same_run(
        slurry.run(stream_past({"heightfield": "slope.asc"}, origin), ranks=2),
        slurry.run(stream_past({"halfspace": plane}, origin)),
    )


def test_a_domain_that_misses_the_map_is_refused(slurry):
    slurry.write("ncols 2\nnrows 2\nxllcorner 512000\nyllcorner 5400000\ncellsize 5\n1 1\n1 1\n", "flat.asc")
    message = slurry.refuse(stream_past({"heightfield": "flat.asc"}, (5400000, 512000, 0)))
    assert "domain.origin: the domain lies off the map" in message
