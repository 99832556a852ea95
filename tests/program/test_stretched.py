"""Grids whose cells are uneven."""

import numpy as np
import pytest

from cases import AXES, box, lopsided, slip_walls
from harness import assert_same_flow, largest, orders

STRETCHES = {"x": {"sinh": 1.5, "about": 0.8}, "y": {"tanh": 1.2}, "z": {"sinh": 1}}


def stretched(case, axes):
    case["domain"]["stretch"] = {axis: STRETCHES[axis] for axis in axes}
    return case


def test_faces_follow_their_formulas(slurry):
    last = slurry.run(stretched(lopsided(steps=0), "xyz")).last
    assert last["y"] == pytest.approx(0.45 * (1 + np.tanh(1.2 * np.linspace(-1, 1, 12)) / np.tanh(1.2)), abs=1e-14)
    assert last["z"] == pytest.approx(1.1 * np.sinh(np.linspace(0, 1, 8)) / np.sinh(1), abs=1e-14)
    finest = np.diff(last["x"]).argmin()
    assert last["x"][finest] <= 0.8 <= last["x"][finest + 1]


@pytest.mark.parametrize("dim, plane, axes", [(2, "xy", "y"), (2, "xy", "xy"), (3, "zx", "xz")])
def test_vortex_converges_at_second_order(slurry, dim, plane, axes):
    a, b = plane
    velocity = [{a: f"sin({a})*cos({b})", b: f"-cos({a})*sin({b})"}.get(axis, 0) for axis in AXES[:dim]]

    def errors(cells):
        counts = [cells if axis in plane else 2 for axis in AXES[:dim]]
        case = box([np.pi] * dim, counts, "", slip_walls(AXES[:dim]), viscosity=0.1, time={"end": 1}, velocity=velocity)
        last = slurry.run(stretched(case, axes)).last
        first, second = (last.centres[AXES.index(axis)] for axis in plane)
        return (
            largest(last["velocity"][..., AXES.index(a)] - np.exp(-0.2) * np.sin(first) * np.cos(second)),
            largest(last["pressure"] - np.exp(-0.4) * (np.cos(2 * first) + np.cos(2 * second)) / 4),
        )

    measured = orders(np.array([errors(cells) for cells in (24, 48)]))
    print("orders", measured)
    assert measured.min() >= 1.8


@pytest.mark.parametrize("cells, periodic, axes", [((13, 11), "x", "y"), ((13, 11), "", "xy"), ((9, 8, 7), "x", "xyz")])
def test_inviscid_flow_keeps_its_energy(slurry, cells, periodic, axes):
    settings = ["fluid.kinematic_viscosity=0", "fluid.integrator=rk4", "time.dt=0.001", "pressure.tolerance=1e-12"]
    run = slurry.run(stretched(lopsided(cells, periodic, steps=300), axes), *settings)
    energy = run.history["fluid.kinetic_energy"]
    print("energy drift", largest(energy / energy[0] - 1))
    assert largest(run.last["velocity"] - run.snapshots[0]["velocity"]) > 0.1
    # The weights of an iterative solve are floats.
    assert largest(energy / energy[0] - 1) < (1e-10 if len(axes) == 1 else 1e-8)


@pytest.mark.quick
@pytest.mark.parametrize("axis", AXES)
def test_fft_serves_one_stretched_axis_and_agrees_with_multigrid(slurry, axis):
    case = stretched(lopsided(periodic="z" if axis == "x" else "x"), axis)
    run = slurry.run(case, ranks=3)
    assert run.report["pressure_solver"] == "fft"
    assert run.history["fluid.max_divergence"].max() < 1e-11
    assert_same_flow(run.last, slurry.run(case, "pressure={solver: pcg_multigrid, tolerance: 1e-12}").last, 1e-6)


def test_fft_is_refused_on_two_stretched_axes(slurry):
    assert "pressure.solver" in slurry.refuse(stretched(lopsided(), "xy"), "pressure.solver=fft")
