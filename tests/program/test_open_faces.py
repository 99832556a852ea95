"""Inflow and outflow."""

import numpy as np
import pytest

from cases import AXES, along, ball, behind, box, slip_walls, stream
from harness import assert_same_flow, largest, orders

SIDES = ("min", "max")


def through(axis, side, velocity):
    """Faces that let a flow in on one side of an axis and out on the other."""
    entrance, way_out = (f"{AXES[axis]}_{SIDES[end]}" for end in (side, 1 - side))
    return {entrance: {"type": "inflow", "velocity": velocity}, way_out: {"type": "outflow"}}


each_face = pytest.mark.parametrize(
    "dim, axis, side",
    [
        pytest.param(dim, axis, side, id=f"{dim}d_{AXES[axis]}_{SIDES[side]}", marks=marks)
        for dim in (2, 3)
        for axis in range(dim)
        for side in (0, 1)
        for marks in [[pytest.mark.quick] if (dim, axis) in ((2, 0), (3, 2)) else []]
    ],
)


@each_face
def test_inflow_in_space_and_time_drives_an_exact_shear_flow(slurry, dim, axis, side):
    """Without viscosity any profile passes unchanged, and a pressure that falls to 0 accelerates it as a whole."""
    across, sign = (axis + 1) % dim, 1 - 2 * side
    profile = f"1 + 0.3*sin(2*pi*{AXES[across]})"
    faces = through(axis, side, along(axis, f"{sign}*({profile} + t)", dim))
    fluid = {"velocity": along(axis, f"{sign}*({profile})", dim), "density": 2}
    periodic = AXES[:dim].replace(AXES[axis], "")
    last = slurry.run(box([1] * dim, [7, 6, 5][:dim], periodic, faces, viscosity=0, time={"end": 0.2}, **fluid)).last
    exact = np.zeros_like(last["velocity"])
    exact[..., axis] = sign * (1.2 + 0.3 * np.sin(2 * np.pi * last.centres[across]))
    assert largest(last["velocity"] - exact) < 1e-12
    assert largest(last["pressure"] - 2 * abs(1 - side - last.centres[axis])) < 1e-10


def kovasznay_error(slurry, cells):
    """Upstream of the outflow, which this flow does not satisfy exactly."""
    rate = 20 - np.sqrt(400 + 4 * np.pi**2)
    velocity = [f"1 - exp({rate}*x)*cos(2*pi*y)", f"{rate}/(2*pi)*exp({rate}*x)*sin(2*pi*y)"]
    case = box([3, 1], [3 * cells, cells], "y", stream(velocity), viscosity=1 / 40, time={"end": 2}, velocity=velocity)
    last = slurry.run(case).last
    x, y, _ = last.centres
    return largest((last["velocity"][..., 0] - 1 + np.exp(rate * x) * np.cos(2 * np.pi * y))[x < 1.5])


def test_flow_of_kovasznay_is_second_order(slurry):
    errors = [kovasznay_error(slurry, cells) for cells in (16, 32)]
    print("errors", errors)
    assert orders(errors) >= 1.8


@pytest.mark.parametrize("diffusion", ["explicit", "implicit"])
def test_channel_develops_the_pressure_drop_of_poiseuille(slurry, diffusion):
    case = box([4, 1], [24, 24], "", stream([1, 0]), viscosity=0.2, time={"end": 3}, diffusion=diffusion)
    last = slurry.run(case).last
    x, y, _ = last.centres
    assert largest((last["velocity"][..., 0] - 6 * y * (1 - y))[x > 2]) < 5e-3
    assert last["pressure"][x > 2] == pytest.approx(12 * 0.2 * (4 - x[x > 2]), rel=5e-3)


def vortex_in_a_stream(strength, end):
    swirl = f"{strength}*exp(0.5 - ((x - 1)^2 + (y - 1)^2)/(2*0.2^2))/0.2"
    velocity = [f"1 - (y - 1)*{swirl}", f"(x - 1)*{swirl}"]
    return box([2, 2], [40, 40], "y", stream([1, 0]), viscosity=1e-4, time={"end": end}, velocity=velocity)


def test_vortex_leaves_through_the_outflow(slurry):
    first, last = (
        largest(snapshot["velocity"] - [1, 0, 0]) for snapshot in slurry.run(vortex_in_a_stream(0.5, 2.5)).snapshots
    )
    print("disturbance", first, last)
    assert last < 0.01 * first


@pytest.mark.parametrize("advection", ["auto", "central"])
def test_outflow_survives_the_backflow_of_a_strong_vortex(slurry, advection):
    run = slurry.run(vortex_in_a_stream(4, 6), "output.snapshots.every=0.1", f"fluid.advection={advection}")
    energy = run.history["fluid.kinetic_energy"]
    print("energy", energy[0], energy.max(), energy[-1])
    assert min(snapshot["velocity"][0, :, -1, 0].min() for snapshot in run.snapshots) < -0.3
    assert energy.max() < 1.05 * energy[0]
    assert energy[-1] == pytest.approx(0.5, rel=0.1)


def test_flow_may_reverse_through_both_open_faces(slurry):
    faces = stream(["sin(2*t)*(1 + 0.5*cos(pi*y))", 0]) | slip_walls("y")
    run = slurry.run(box([2, 1], [24, 12], "", faces, viscosity=1e-3, time={"end": 8.6}))
    assert run.last["velocity"][0, :, :, 0].mean(axis=0) == pytest.approx(np.sin(17.2), abs=1e-12)
    assert run.history["fluid.kinetic_energy"].max() < 1


@pytest.mark.parametrize(
    "dim, ranks, diffusion", [pytest.param(2, 2, "implicit", marks=pytest.mark.quick), (3, 1, "explicit")]
)
def test_body_drifts_in_and_out_without_disturbing_the_stream(slurry, dim, ranks, diffusion):
    speed = along(0, 1, dim)
    obstacles = {"body": ball([-0.35, 0.5, 0.5][:dim], 0.3, motion={"position": along(0, "t", dim)})}
    keys = {"velocity": speed, "obstacles": obstacles, "diffusion": diffusion}
    case = box(
        [0.8, 1, 1][:dim], [8, 10, 10][:dim], AXES[1:dim], stream(speed), viscosity=0.01, time={"end": 1.5}, **keys
    )
    run = slurry.run(case, "output.snapshots.every=0.3", ranks=ranks)
    assert max(snapshot["solid"].max() for snapshot in run.snapshots) == 1
    assert max(largest(snapshot["velocity"] - [1, 0, 0]) for snapshot in run.snapshots) < 1e-6
    assert largest(run.history["body.force_x"]) < 1e-5


@pytest.mark.quick
@pytest.mark.parametrize("stretch", [None, {"x": {"sinh": 1.5}}, {"y": {"tanh": 1.5}}], ids=["even", "x", "y"])
@pytest.mark.parametrize("dim, ranks", [(2, 1), (3, 3)])
def test_fft_serves_an_open_box_and_agrees_with_multigrid(slurry, dim, ranks, stretch):
    faces = stream(["1 + y*sin(9*t)", "0.3*y", "t"][:dim]) | {"y_min": {"type": "outflow"}}
    case = box([1.3, 0.9, 1][:dim], [13, 11, 7][:dim], "", faces, viscosity=0.02, time={"steps": 4}, stretch=stretch)
    run = slurry.run(case, ranks=ranks)
    assert run.report["pressure_solver"] == "fft"
    assert run.history["fluid.max_divergence"].max() < 1e-11
    assert_same_flow(run.last, slurry.run(case, "pressure={solver: pcg_multigrid, tolerance: 1e-12}").last, 1e-6)


@pytest.mark.quick
def test_inflow_without_an_outflow_is_refused(slurry):
    case = box([1, 1], [8, 8], "", {"y_max": {"type": "inflow", "velocity": [0, -1]}}, viscosity=0.1, time={"end": 1})
    message = slurry.refuse(case)
    assert "domain.boundaries.y_max.type" in message and "no way out" in message


@pytest.mark.parametrize("speed, status", [(1, 2), ("t", 3)], ids=["at_once", "later"])
def test_inflow_that_an_obstacle_blocks_is_refused(slurry, speed, status):
    obstacles = {"dam": behind([0.6, 0], [-1, 0.1])}
    case = box([1, 1], [12, 12], "", stream([speed, 0]), viscosity=0.1, time={"end": 1}, obstacles=obstacles)
    assert "no way out" in slurry.run(case, status=status).stderr


@pytest.mark.parametrize("viscosity", [1e-5, 1e-2])
def test_inflow_that_jumps_past_an_obstacle_leaves_no_spike(slurry, viscosity):
    faces = stream(["t > 1 ? 1 : 0.3", 0]) | slip_walls("y")
    obstacles = {"post": ball([0.5, 0.52], 0.15)}
    case = box([2, 1], [48, 24], "", faces, viscosity=viscosity, time={"end": 1.3}, obstacles=obstacles)
    history = slurry.run(case).history
    assert history["dt"][1:].min() < 1e-6
    assert history["fluid.kinetic_energy"].max() < 0.7  # 0.5 without the obstacle


def test_open_faces_report_the_volume_and_the_scalar_that_pass(slurry):
    faces = stream(["2*y", 0], scalars={"dye": 3}) | slip_walls("y")
    scalars = {"dye": {"diffusivity": 0, "initial": 3}}
    history = slurry.run(box([2, 1], [12, 8], "", faces, viscosity=0.1, time={"steps": 3}, scalars=scalars)).history
    for face, sign in (("x_min", 1), ("x_max", -1)):
        assert history[f"{face}.flow_rate"] == pytest.approx(sign, abs=1e-12)
        assert history[f"{face}.dye_flux"] == pytest.approx(3 * sign, abs=1e-12)
