"""Flows between two walls, from rest and with the automatic step, against their exact solutions."""

from itertools import permutations

import numpy as np
import pytest

from cases import AXES, along, box
from harness import largest, orders

VISCOSITY, END = 0.1, 1.3
WAVES = np.pi * np.arange(1, 2001)[:, None]  # the series' wave numbers across a gap of 1
RATES = VISCOSITY * WAVES**2

each_orientation = pytest.mark.parametrize(
    "dim, across, flow",
    [
        pytest.param(dim, across, flow, id=f"{dim}d_walls_{AXES[across]}_flow_{AXES[flow]}", marks=marks)
        for dim in (2, 3)
        for across, flow in permutations(range(dim), 2)
        for marks in [[pytest.mark.quick] if (dim, flow) == (3, 0) else []]
    ],
)


def channel(dim, across, low, high, cells=32, end=END, **fluid):
    size = [1 if axis == across else 0.7 + 0.2 * axis for axis in range(dim)]
    counts = [cells if axis == across else 3 + axis for axis in range(dim)]
    periodic = AXES[:dim].replace(AXES[across], "")
    walls = {f"{AXES[across]}_min": low, f"{AXES[across]}_max": high}
    return box(size, counts, periodic, walls, viscosity=VISCOSITY, time={"end": end}, **fluid)


def profile_error(snapshot, across, flow, profile):
    """Over all components and cells, relative to the profile's largest speed."""
    position = snapshot.centres[across]
    exact = np.zeros_like(snapshot["velocity"])
    exact[..., flow] = profile(position.ravel(), snapshot.time).reshape(position.shape)
    error = largest(snapshot["velocity"] - exact) / largest(exact)
    print("error", error)
    return error


def sine_series(coefficients, s):
    return (coefficients * np.sin(WAVES * s)).sum(axis=0)


def couette(s, t):
    return s - sine_series(2 / WAVES * np.exp(-RATES * t), 1 - s)


def poiseuille(s, t):
    transient = 2 * (1 - np.cos(WAVES)) / (WAVES * RATES) * np.exp(-RATES * t)
    return s * (1 - s) / (2 * VISCOSITY) - sine_series(transient, s)


def oscillating_wall(s, t, omega=4):
    response = RATES * np.cos(omega * t) + omega * np.sin(omega * t) - RATES * np.exp(-RATES * t)
    return (1 - s) * np.sin(omega * t) - sine_series(2 * omega / WAVES * response / (RATES**2 + omega**2), s)


@each_orientation
def test_couette_flow_starts_up_exactly(slurry, dim, across, flow):
    run = slurry.run(channel(dim, across, {}, {"velocity": along(flow, 1, dim)}))
    assert profile_error(run.last, across, flow, couette) < 1e-3


@each_orientation
def test_poiseuille_flow_starts_up_exactly(slurry, dim, across, flow):
    run = slurry.run(channel(dim, across, {}, {}, body_force=along(flow, 1, dim)))
    assert profile_error(run.last, across, flow, poiseuille) < 2e-3


@each_orientation
def test_wall_oscillating_from_rest_drives_the_stokes_layer(slurry, dim, across, flow):
    run = slurry.run(channel(dim, across, {"velocity": along(flow, "sin(4*t)", dim)}, {}, cells=64))
    assert profile_error(run.last, across, flow, oscillating_wall) < 2e-3


def test_stokes_layer_converges_at_second_order(slurry):
    wall = {"velocity": ["sin(4*t)", 0]}
    runs = [slurry.run(channel(2, 1, wall, {}, cells=n, diffusion="explicit")) for n in (64, 128, 256)]
    assert orders([profile_error(run.last, 1, 0, oscillating_wall) for run in runs]).min() >= 1.9


def test_steady_couette_flow_is_linear_to_round_off(slurry):
    run = slurry.run(channel(2, 1, {"velocity": [-1, 0]}, {"type": "sticky", "velocity": [2, 0]}, cells=8, end=100))
    assert profile_error(run.last, 1, 0, lambda s, t: 3 * s - 1) < 1e-12


@each_orientation
def test_slip_wall_is_the_centre_plane_of_a_channel_twice_as_wide(slurry, dim, across, flow):
    run = slurry.run(channel(dim, across, {}, {"type": "slip"}, body_force=along(flow, 1, dim)))
    assert profile_error(run.last, across, flow, lambda s, t: 4 * poiseuille(s / 2, t / 4)) < 2e-3


def test_slip_walls_are_the_mirror_planes_of_the_periodic_vortex(slurry):
    flow = {"viscosity": 0.05, "time": {"end": 1, "dt": 0.05}}
    flow["velocity"] = ["sin(x)*cos(y)*cos(z)", "-cos(x)*sin(y)*cos(z)", 0]
    slip = {f"{axis}_{side}": {"type": "slip"} for axis in AXES for side in ("min", "max")}
    octant = slurry.run(box([np.pi] * 3, [7, 6, 5], "", slip, **flow)).last
    whole = slurry.run(box([2 * np.pi] * 3, [14, 12, 10], AXES, **flow)).last
    for name in ("velocity", "pressure"):
        assert largest(octant[name] - whole[name][:5, :6, :7]) < 1e-12
