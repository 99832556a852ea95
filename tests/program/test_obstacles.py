"""Obstacles in the fluid: where their walls lie, the forces on them, and what the grid can hold."""

from math import hypot, pi

import numpy as np
import pytest

from cases import AXES, along, ball, behind, box, slip_walls, stream
from harness import largest, orders


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def inclined_channel_errors(slurry, cells):
    """A band of slope 1/2 winds round a periodic box. Returns the errors of the profile and of the walls' force."""
    pitch, tangent = 2 / hypot(1, 2), np.array([2, 1, 0]) / hypot(1, 2)
    gap, viscosity = 0.6 * pitch, 0.5
    walls = {"shape": {"expression": "cos(0.4*pi) - cos(2*pi*(y - x/2 - 0.013))"}}
    force = tangent[:2].tolist()
    case = box([2, 1], [2 * cells, cells], "xy", viscosity=viscosity, time={"end": 0.8}, body_force=force)
    run = slurry.run(case | {"obstacles": {"walls": walls}})
    x, y, _ = run.last.centres
    s = ((y - x / 2 - 0.013) % 1 - 0.2) * pitch
    exact = np.maximum(s * (gap - s), 0)[..., None] / (2 * viscosity) * tangent
    clear = (s > 1.5 / cells) & (s < gap - 1.5 / cells)
    drag = np.array([run.final["walls.force_x"], run.final["walls.force_y"]])
    return rms((run.last["velocity"] - exact)[clear]) / largest(exact), largest(drag - 2 * 0.6 * tangent[:2])


def test_poiseuille_flow_in_an_inclined_channel_is_second_order(slurry):
    """The error's constant depends on how the walls cut the cells, so it is bounded and no order is fitted."""
    cells = np.array([12, 24, 48])
    errors, force_errors = np.array([inclined_channel_errors(slurry, int(n)) for n in cells]).T
    print("errors", errors, "forces", force_errors)
    assert largest(errors * cells**2) < 1
    assert force_errors.max() < 2e-3


def pipe(axis, cells, **fluid):
    bore = {"cylinder": {"center": [0.503, 0.491, 0.51], "axis": along(axis, 1, 3), "radius": 0.4}}
    counts = [2 if other == axis else cells for other in range(3)]
    obstacles = {"pipe": {"shape": {"outside": bore}}}
    size = [2 / cells if other == axis else 1 for other in range(3)]
    return box(size, counts, AXES[axis], viscosity=1, time={"end": 0.3}, obstacles=obstacles, **fluid)


@pytest.mark.parametrize("axis", range(3))
def test_pipe_carries_the_flow_of_hagen_and_poiseuille(slurry, axis):
    def error(cells):
        last = slurry.run(pipe(axis, cells, body_force=along(axis, 1, 3))).last
        return abs(last.mean(last["velocity"][..., axis]) / (pi * 0.4**4 / 8) - 1)

    errors = [error(12), error(24)]
    print("errors", errors)
    assert errors[1] < 0.015
    assert orders(errors) >= 1.8


@pytest.mark.parametrize("dim", [pytest.param(2, marks=pytest.mark.quick), 3])
def test_drag_on_an_array_of_bodies_balances_the_drive(slurry, dim):
    """The body lies across the periodic faces."""
    drive = np.array([1, -0.5, 0.3][:dim])
    obstacles = {"body": ball([0.1, 0.93, 0.5][:dim], 0.35)}
    case = box([1] * dim, [12] * dim, AXES[:dim], viscosity=0.5, time={"end": 1.5}, obstacles=obstacles, density=3)
    run = slurry.run(case, f"fluid.body_force={drive.tolist()}")
    volume = 1 - (pi * 0.35**2 if dim == 2 else 4 / 3 * pi * 0.35**3)
    force = [run.final[f"body.force_{axis}"] for axis in AXES[:dim]]
    print("force", force, 3 * volume * drive)
    assert force == pytest.approx(3 * volume * drive, rel=0.015)
    assert abs(run.final["body.torque_z"]) < 0.005 * force[0]


@pytest.mark.parametrize(
    "spin", [{"motion": {"rotation": "180/pi*t"}}, {"velocity": ["-y", "x"]}], ids=["turn", "slide"]
)
def test_torque_on_a_spinning_cylinder_reaches_the_casing(slurry, spin):
    obstacles = {"rotor": ball([0, 0], 0.5, **spin), "casing": {"shape": {"outside": ball([0, 0], 1)["shape"]}}}
    case = box([2.3, 2.3], [40, 40], origin=[-1.14, -1.17], viscosity=0.5, time={"end": 0.7}, obstacles=obstacles)
    final = slurry.run(case).final
    assert final["rotor.torque_z"] == pytest.approx(-4 * pi * 0.5 * 0.25 / 0.75, rel=0.02)
    assert final["casing.torque_z"] == pytest.approx(-final["rotor.torque_z"], rel=2e-3)


@pytest.mark.quick
@pytest.mark.parametrize("dim", [2, 3])
def test_body_at_rest_feels_the_buoyancy_of_archimedes(slurry, dim):
    obstacles = {"body": ball([0.52, 0.47, 0.5][:dim], 0.3)}
    case = box([1] * dim, [20] * dim, viscosity=0.01, time={"steps": 3}, obstacles=obstacles, density=2)
    run = slurry.run(case, f"fluid.body_force={along(1, -5, dim)}")
    volume = pi * 0.3**2 if dim == 2 else 4 / 3 * pi * 0.3**3
    history = run.history
    print("lift", history["body.force_y"], 10 * volume)
    assert largest(run.last["velocity"]) < 1e-7
    assert history["body.force_y"] == pytest.approx(10 * volume, rel=0.015)
    assert largest(history["body.force_x"]) < 1e-3 * volume
    assert history["y_min.force_y"] + history["y_max.force_y"] == pytest.approx(-10, rel=1e-7)


@pytest.mark.parametrize("dim, cells, exact", [(2, 48, pi / 4 * 1.25 / 0.75), (3, 28, pi / 12 * 1.25 / 0.875)])
def test_accelerating_body_carries_the_added_mass_of_potential_flow(slurry, dim, cells, exact):
    """Within a concentric shell of twice the radius (Stokes, 1843)."""
    body = ball([0] * dim, 0.5, motion={"position": along(0, "t^2/2", dim)})
    obstacles = {"body": body, "shell": {"shape": {"outside": ball([0] * dim, 1)["shape"]}}}
    time = {"steps": 3, "dt": 0.01}
    run = slurry.run(box([2.2] * dim, [cells] * dim, origin=[-1.09] * dim, viscosity=0, time=time, obstacles=obstacles))
    print("forces", run.history["body.force_x"], exact)
    assert run.history["body.force_x"][1:] == pytest.approx(-exact, rel=0.03)


@pytest.mark.quick
@pytest.mark.parametrize("dim", [2, 3])
def test_body_that_drifts_with_the_fluid_leaves_it_alone(slurry, dim):
    drift = [1, -0.6, 0.3][:dim]
    obstacles = {"body": ball([0.8] * dim, 0.25, motion={"position": [f"{speed}*t" for speed in drift]})}
    case = box([1] * dim, [14] * dim, AXES[:dim], viscosity=0.01, time={"end": 0.3}, velocity=drift)
    run = slurry.run(case | {"obstacles": obstacles})
    assert largest(run.last["velocity"][..., :dim] - drift) < 1e-7
    assert largest(run.history["body.force_x"]) < 1e-6


@pytest.mark.parametrize("dim", [2, 3])
def test_no_fluid_crosses_an_inclined_partition(slurry, dim):
    """A lid stirs one side of a plate that is two cells thick."""
    normal = [0.3, 1, 0.2][:dim]
    below, above = behind([0.5] * dim, normal)["shape"], behind([0.5, 0.63, 0.5][:dim], normal)["shape"]
    lid = {"y_max": {"velocity": along(0, 1, dim)}}
    obstacles = {"plate": {"shape": {"difference": [above, below]}}}
    last = slurry.run(box([1] * dim, [16] * dim, "", lid, viscosity=0.01, time={"end": 0.5}, obstacles=obstacles)).last
    height = sum(n * (centres - 0.5) for n, centres in zip(normal, last.centres, strict=False))
    assert largest(last["velocity"][height > 0.2]) > 0.3
    assert largest(last["velocity"][height < 0]) < 1e-7


@pytest.mark.parametrize("sliver", [1e-1, 1e-3, 1e-7])
def test_sliver_of_a_cell_does_not_shorten_the_step(slurry, sliver):
    def run(height):
        obstacles = {"floor": behind([0, height / 16], [0, 1])}
        fluid = {"velocity": [1, "0.3*sin(2*pi*x)"], "noise": 0.1, "obstacles": obstacles}
        return slurry.run(box([1, 1], [16, 16], "x", viscosity=0.002, time={"end": 1}, **fluid))

    cut, whole = run(4 - sliver), run(4)
    assert cut.report["steps"] <= 1.05 * whole.report["steps"]
    assert cut.final["fluid.kinetic_energy"] == pytest.approx(whole.final["fluid.kinetic_energy"], rel=0.03)


def plate(thickness):
    return {"box": {"center": [0.5, 0.51], "size": [0.6, thickness]}}


def holding(shape):
    return box([1, 1], [20, 20], viscosity=0.1, time={"steps": 1}, obstacles={"fin": {"shape": shape}})


@pytest.mark.quick
def test_shape_that_is_too_thin_is_refused(slurry):
    for message in slurry.check(holding(plate(0.01)), status=2).stderr, slurry.refuse(holding(plate(0.01))):
        assert "obstacles.fin.shape" in message and "too thin" in message


@pytest.mark.parametrize(
    "shape, words",
    [
        ({"union": [plate(0.01), ball([0.3, 0.5], 0.22)["shape"]]}, "too thin"),
        (ball([500, 500], 100)["shape"], "does not meet"),
    ],
    ids=["thin_in_part", "outside"],
)
def test_doubtful_shape_is_reported_before_the_run(slurry, shape, words):
    for summary in slurry.check(holding(shape)).stdout, slurry.run(holding(shape)).stdout:
        assert "obstacles.fin.shape" in summary and words in summary


def test_sound_shape_gets_no_warning(slurry):
    assert "warning" not in slurry.check(holding(plate(0.1))).stdout


def test_piston_in_a_closed_box_is_stopped(slurry):
    obstacles = {"piston": behind([0.3, 0], [1, 0], motion={"position": ["t^2", 0]})}
    run = slurry.run(box([1, 1], [12, 12], viscosity=0.1, time={"end": 0.5}, obstacles=obstacles), status=3)
    assert "no way out" in run.stderr


def test_piston_pushes_its_volume_through_an_outflow(slurry):
    obstacles = {"piston": behind([0.3, 0], [1, 0], motion={"position": ["t^2/2", 0]})}
    faces = {"x_max": {"type": "outflow"}}
    run = slurry.run(box([1, 0.1], [32, 4], "y", faces, viscosity=0.01, time={"end": 0.6}, obstacles=obstacles))
    column = 1 - 0.3 - run.history["time"][1:] ** 2 / 2
    assert run.last["velocity"][run.last["solid"] < 1, 0] == pytest.approx(0.6, abs=1e-6)
    assert run.history["piston.force_x"][1:] == pytest.approx(-0.1 * column, abs=0.1 / 32)


def test_block_that_slides_along_a_wall_feels_only_the_shear_of_the_fluid(slurry):
    obstacles = {"slab": behind([0, 0.22], [0, 1], velocity=[1, 0])}
    run = slurry.run(box([0.25, 1], [4, 16], "x", viscosity=1, time={"end": 1}, obstacles=obstacles))
    assert run.final["slab.force_x"] == pytest.approx(-0.25 / 0.78, rel=1e-3)
    assert run.final["y_max.force_x"] == pytest.approx(0.25 / 0.78, rel=1e-3)


def upstream_wiggles(slurry, advection, stretch):
    """The share of the stream's speed in the shortest waves, from two diameters ahead of a block to the inflow."""
    obstacles = {"block": {"shape": {"box": {"center": [4, 2.03], "size": [1, 1]}}}}
    faces = stream([1, 0]) | slip_walls("y")
    fluid = {"velocity": [1, 0], "advection": advection, "obstacles": obstacles, "stretch": stretch}
    run = slurry.run(box([8, 4], [64, 32], "", faces, viscosity=1e-6, time={"end": 8}, **fluid))
    ahead = run.last["velocity"][0][:, run.last["x"][1:] < 2.5]
    return largest(np.diff(ahead, 4, axis=1)) / 16, largest(run.last["velocity"])


@pytest.mark.parametrize("stretch", [None, {"x": {"sinh": 1.5, "about": 4}}], ids=["even", "stretched"])
def test_under_resolved_flow_is_stable_and_smooth_by_default(slurry, stretch):
    wiggles, speed = upstream_wiggles(slurry, "auto", stretch)
    central_wiggles, _ = upstream_wiggles(slurry, "central", stretch)
    print("wiggles", wiggles, "central", central_wiggles, "speed", speed)
    assert speed < 3
    assert wiggles < 1e-4 < central_wiggles / 10


def test_body_shaken_through_inviscid_fluid_stays_stable(slurry):
    obstacles = {"body": ball([0.5, 0.5], 0.17, motion={"position": ["0.2*(1 - cos(5*t))/2", "0.1*(1 - cos(3*t))"]})}
    run = slurry.run(box([1.2, 1.2], [28, 28], viscosity=0, time={"end": 4}, obstacles=obstacles))
    print("speed", largest(run.last["velocity"]), "steps", run.report["steps"], run.history["dt"][1:].min())
    assert largest(run.last["velocity"]) < 2
    assert run.history["fluid.kinetic_energy"].max() < 0.05


def test_ground_thinner_than_a_cell_bears_the_load_of_the_wall_under_it(slurry):
    obstacles = {"ground": behind([0, 0.02], [0, 1])}
    case = box([1, 1], [4, 16], "x", viscosity=1, time={"end": 2}, body_force=[1, 0], obstacles=obstacles)
    history = slurry.run(case).history
    assert history["y_min.force_x"][-1] == 0
    assert history["ground.force_x"][-1] == pytest.approx(0.49, rel=0.01)
