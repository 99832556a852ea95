"""The Taylor-Green vortex: order in space and time, energy, projection and derived fields."""

import numpy as np
import pytest

from cases import lopsided, periodic_box
from harness import CONFIGS, largest, orders

VORTEX = ["sin(x)*cos(y)", "-cos(x)*sin(y)"]


def vortex_errors(snapshot, viscosity, drift):
    x, y, _ = snapshot.centres
    x, y = x - drift[0] * snapshot.time, y - drift[1] * snapshot.time
    decay = np.exp(-2 * viscosity * snapshot.time)
    # A snapshot holds the mean of two faces. Taking the same mean here leaves only the solver's own error.
    mean_x, mean_y = (np.cos(np.diff(snapshot[axis])[0] / 2) for axis in "xy")
    u = drift[0] + mean_x * decay * np.sin(x) * np.cos(y)
    v = drift[1] - mean_y * decay * np.cos(x) * np.sin(y)
    pressure = decay**2 * (np.cos(2 * x) + np.cos(2 * y)) / 4
    return largest(snapshot["velocity"] - np.stack([u, v, 0 * u], -1)), largest(snapshot["pressure"] - pressure)


@pytest.mark.parametrize("drift", [(0, 0), (1, 0.5)], ids=["at_rest", "drifting"])
def test_vortex_converges_at_second_order_in_space(slurry, drift):
    velocity = [f"{speed} + {component}" for speed, component in zip(drift, VORTEX, strict=True)]
    cases = [periodic_box([n, n], viscosity=0.05, time={"end": 1}, velocity=velocity) for n in (32, 64, 128)]
    velocity_errors, pressure_errors = np.array([vortex_errors(slurry.run(c).last, 0.05, drift) for c in cases]).T
    print("errors", velocity_errors, pressure_errors, "orders", orders(velocity_errors), orders(pressure_errors))
    assert orders(velocity_errors).min() >= 1.9
    assert orders(pressure_errors).min() >= 1.9


def sheared_vortex(integrator, dt):
    """The plain vortex would hide errors in advection, which its pressure balances exactly."""
    velocity = [VORTEX[0] + " + 0.5*sin(2*y)", VORTEX[1]]
    return periodic_box([16, 16], viscosity=0.05, time={"end": 1, "dt": dt}, velocity=velocity, integrator=integrator)


@pytest.fixture(scope="module")
def small_step_velocity(module_slurry):
    return module_slurry.run(sheared_vortex("rk4", 0.0005)).last["velocity"]


@pytest.mark.quick
@pytest.mark.parametrize(
    "integrator, order", {"explicit_euler": 1, "midpoint": 2, "heun": 2, "rk3": 3, "rk4": 4}.items()
)
def test_integrator_has_its_order_in_time(slurry, small_step_velocity, integrator, order):
    runs = [slurry.run(sheared_vortex(integrator, dt)) for dt in (0.04, 0.02, 0.01)]
    measured = orders([largest(run.last["velocity"] - small_step_velocity) for run in runs])
    print(integrator, measured)
    assert measured == pytest.approx(order, abs=0.1)


@pytest.mark.parametrize("ranks", [1, 2])
def test_3d_vortex_has_the_kinetic_energy_of_cans(slurry, ranks):
    """The figure is from CaNS (Costa 2018), which has the same scheme."""
    settings = ["constants.Re=200", "constants.N=32", "time.dt=0.02", "time.end=4", "output.snapshots=none"]
    history = slurry.run(CONFIGS / "taylor_green.yaml", *settings, ranks=ranks).history
    print("kinetic energy", history["fluid.kinetic_energy"][-1])
    assert (history["step"][-1], history["time"][-1]) == (200, 4)
    assert history["fluid.kinetic_energy"][-1] == pytest.approx(0.103529536, abs=1e-8)


@pytest.mark.parametrize("cells, periodic", [((13, 11), "xy"), ((13, 11, 7), "xyz"), ((13, 11, 7), "x")])
def test_inviscid_flow_keeps_its_energy(slurry, cells, periodic):
    settings = ["fluid.kinematic_viscosity=0", "fluid.integrator=rk4", "time.dt=0.0005"]
    run = slurry.run(lopsided(cells, periodic, steps=1000), *settings)
    energy = run.history["fluid.kinetic_energy"]
    print("energy drift", largest(energy / energy[0] - 1))
    assert largest(run.last["velocity"] - run.snapshots[0]["velocity"]) > 0.1
    assert largest(energy / energy[0] - 1) < 1e-10


@pytest.mark.quick
def test_initial_field_loses_its_gradient_part(slurry):
    velocity = [VORTEX[0] + " + sin(2*x)", VORTEX[1] + " + cos(3*y)"]
    run = slurry.run(periodic_box([16, 16], viscosity=0.05, time={"steps": 0}, velocity=velocity))
    assert vortex_errors(run.last, 0.05, (0, 0))[0] < 1e-13
    assert run.history["fluid.max_divergence"][0] < 1e-13
    assert run.history["fluid.kinetic_energy"][0] == pytest.approx(0.25, abs=1e-14)


@pytest.mark.quick
def test_density_scales_the_pressure_and_leaves_the_velocity(slurry):
    light, heavy = slurry.run(lopsided()).last, slurry.run(lopsided(), "fluid.density=1000").last
    assert np.array_equal(heavy["velocity"], light["velocity"])
    assert largest(heavy["pressure"] / 1000 - light["pressure"]) < 1e-12 * largest(light["pressure"])


def derived_errors(slurry, cells):
    """Of the Arnold-Beltrami-Childress flow, whose vorticity is its velocity; in 2D, of the vortex."""
    is_3d = len(cells) == 3
    velocity = ["sin(z) + 0.5*cos(y)", "0.7*sin(x) + cos(z)", "0.5*sin(y) + 0.7*cos(x)"] if is_3d else VORTEX
    case = periodic_box(cells, viscosity=0.05, time={"steps": 0}, velocity=velocity)
    snapshot = slurry.run(case, "output.snapshots.fields=[vorticity, q_criterion]", ranks=2).last
    x, y, z = snapshot.centres
    sin, cos = np.sin, np.cos
    if is_3d:
        vorticity = [sin(z) + 0.5 * cos(y), 0.7 * sin(x) + cos(z), 0.5 * sin(y) + 0.7 * cos(x)]
        q = 0.35 * sin(y) * cos(x) + 0.7 * cos(z) * sin(x) + 0.5 * sin(z) * cos(y)
    else:
        vorticity = [0 * x, 0 * x, 2 * sin(x) * sin(y)]
        q = (sin(x) * sin(y)) ** 2 - (cos(x) * cos(y)) ** 2
    return largest(snapshot["vorticity"] - np.stack(vorticity, -1)), largest(snapshot["q_criterion"] - q)


@pytest.mark.quick
@pytest.mark.parametrize("cells", [(32, 24), (24, 20, 28)], ids=["2d", "3d"])
def test_vorticity_and_q_criterion_converge_to_their_exact_values(slurry, cells):
    errors = np.array([derived_errors(slurry, [n * factor for n in cells]) for factor in (1, 2)])
    print("errors", errors, "orders", orders(errors))
    assert errors[-1].max() < 0.02
    assert orders(errors).min() >= 1.9
