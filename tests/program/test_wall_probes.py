"""Probes on and near walls and obstacles."""

import numpy as np
import pytest

from cases import box, periodic_box
from harness import largest, orders

DENSITY, VISCOSITY = 3, 0.5
STEADY = {"until_steady": 1e-7, "end": 50}


def read(slurry, case, points, ranks=1):
    """The last row of each point."""
    case["fluid"]["density"] = DENSITY
    case["output"] = {"probes": {"p": {"points": np.asarray(points).tolist(), "wall_shear": True, "every": 100}}}
    return {name: column[-len(points) :] for name, column in slurry.run(case, ranks=ranks).probe("p").items()}


def vector(rows, name):
    return np.stack([rows[f"{name}_{axis}"] for axis in "xyz"], -1)


def test_shear_on_the_walls_of_a_stretched_channel_with_a_sliding_lid(slurry):
    """Poiseuille flow along x and Couette flow along z."""
    lid = {"y_max": {"velocity": [0, 0, 2]}}
    case = box([9, 1, 9], [2, 12, 2], "xz", lid, viscosity=VISCOSITY, time=STEADY, body_force=[1, 0, 0])
    case["domain"]["stretch"] = {"y": {"tanh": 1}}
    shear = vector(read(slurry, case, [[1, 0, 1], [2, 0.3, 9], [0, 0.8, 3]], ranks=2), "wall_shear")
    drag = 2 * VISCOSITY
    assert shear == pytest.approx(DENSITY * np.array([[0.5, 0, drag], [0.5, 0, drag], [0.5, 0, -drag]]), abs=1e-6)


def test_poiseuille_flow_between_obstacles_that_cut_the_cells(slurry):
    case = box([9, 1.25], [2, 40], "x", origin=[0, -0.11], viscosity=VISCOSITY, time=STEADY, body_force=[1, 0])
    case["obstacles"] = {"walls": {"shape": {"outside": {"box": {"min": [-9, 0], "max": [18, 1]}}}}}
    heights = np.array([0, 0.01, 0.99, 1])
    rows = read(slurry, case, np.c_[[1, 1, 1, 1], heights])
    assert rows["velocity_x"] == pytest.approx(heights * (1 - heights), abs=2e-4)
    assert rows["wall_shear_x"] == pytest.approx(DENSITY / 2, rel=0.02)


ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False) + 0.03
OUTWARDS, ROUND = np.c_[np.cos(ANGLES), np.sin(ANGLES)], np.c_[-np.sin(ANGLES), np.cos(ANGLES), 0 * ANGLES]


def taylor_couette(slurry, cells, spin, ranks=1):
    """The errors on the inner cylinder in shear, and in the rise of the pressure across the gap, and the rows."""
    rate = "(1/(x^2 + y^2) - 1)/3"
    case = box([2.2, 2.2], [cells] * 2, origin=[-1.11, -1.09], viscosity=VISCOSITY, time={"dt": 0.005, "steps": 60})
    case["fluid"]["velocity"] = [f"-y*{rate}", f"x*{rate}"]
    case["pressure"] = {"tolerance": 1e-10}
    case["obstacles"] = {
        "inner": {"shape": {"sphere": {"center": [0, 0], "radius": 0.5}}, **spin},
        "outer": {"shape": {"outside": {"sphere": {"center": [0, 0], "radius": 1}}}},
    }
    rows = read(slurry, case, np.r_[OUTWARDS / 2, OUTWARDS], ranks)
    assert vector(rows, "velocity") == pytest.approx(np.r_[ROUND / 2, 0 * ROUND], abs=1e-8)
    inner, outer = np.split(rows["pressure"], 2)
    shear = vector(rows, "wall_shear")[: len(ANGLES)] / (DENSITY * VISCOSITY * 8 / 3) + ROUND
    return np.sqrt(np.mean(shear**2)), abs(np.mean(outer - inner) / (DENSITY * (15 / 8 - np.log(4)) / 9) - 1), rows


def test_shear_and_pressure_converge_on_a_spinning_cylinder(slurry):
    spin = {"motion": {"rotation": "t*180/pi"}}
    shear, pressure = np.transpose([taylor_couette(slurry, cells, spin)[:2] for cells in (32, 64)])
    assert shear[1] < 0.005 and orders(shear) > 1.3  # a slope to the wall magnifies the flow's own error by 1 / h
    assert pressure[1] < 0.03 and orders(pressure) > 1.8


def test_readings_depend_neither_on_the_ranks_nor_on_how_the_spin_is_given(slurry):
    *_, expected = taylor_couette(slurry, 32, {"motion": {"rotation": "t*180/pi"}})
    *_, rows = taylor_couette(slurry, 32, {"velocity": ["-y", "x"]}, ranks=3)
    for name, values in expected.items():
        assert largest(rows[name] - values) < 1e-6, name


def test_scalar_takes_the_value_that_the_surface_sets(slurry):
    case = periodic_box([16, 16], viscosity=1, time={"steps": 2}, scalars={"heat": {"diffusivity": 1}})
    case["obstacles"] = {"rod": {"shape": {"sphere": {"center": [0, 3], "radius": 1}}, "scalars": {"heat": "5 + x"}}}
    assert read(slurry, case, [[1, 3], [2 * np.pi - 1, 3]])["heat"] == pytest.approx([6, 4])


def test_wall_shear_needs_a_wall(slurry):
    case = periodic_box([4, 4], viscosity=1, time={"steps": 1})
    assert "no wall" in slurry.refuse(case, "output.probes.p={points: [[0, 0]], wall_shear: true}")
