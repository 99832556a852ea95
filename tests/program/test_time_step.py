"""How long the steps are, and when the run stops."""

from math import cos, pi, sqrt

import numpy as np
import pytest

from cases import box, lopsided
from harness import CONFIGS, largest

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    "force, impulse",
    [
        ("min(t/0.5, 1)", 9.75),
        ("t > 6 ? t - 6 : 0", 8),
        ("sin(20*t)", (1 - cos(200)) / 20),
        ("0.001*sin(2*pi*t)^2", 0.005),
        ("exp(-((t - 3)/0.02)^2)", 0.02 * sqrt(pi)),
        ("t > 0.062 && t < 0.069 ? 1 : 0", 0.007),
    ],
    ids=["ramp", "late_ramp", "oscillation", "weak_oscillation", "brief_pulse", "square_pulse"],
)
def test_force_from_rest_is_resolved(slurry, force, impulse):
    """Without viscosity or motion, only the force itself can limit the step."""
    run = slurry.run(box([100, 100], [4, 4], "xy", viscosity=0, time={"end": 10}, body_force=[force, 0]))
    print("steps", run.report["steps"], "error", largest(run.last["velocity"][..., 0] / impulse - 1))
    assert run.last["velocity"][..., 0] == pytest.approx(impulse, rel=2e-3)


@pytest.mark.parametrize("lid", ["min(t/4, 1)", "sin(3*t)", "exp(-((t - 3)/0.1)^2)"], ids=["ramp", "sine", "pulse"])
def test_lid_from_rest_is_resolved(slurry, lid):
    case = box([1, 1], [8, 8], "", {"y_max": {"velocity": [lid, 0]}}, viscosity=1e-3, time={"end": 5})
    automatic, fine = slurry.run(case).last, slurry.run(case, "time.dt=0.002").last
    assert automatic.step < fine.step
    assert largest(automatic["velocity"] - fine["velocity"]) < 2e-3 * largest(fine["velocity"])


@pytest.mark.parametrize(
    "force, impulse",
    [("t*exp(-t)", lambda t: 1 - (1 + t) * np.exp(-t)), ("exp(t/10) - 1", lambda t: 10 * np.expm1(t / 10) - t)],
    ids=["fading", "growing"],
)
def test_run_of_so_many_steps_follows_its_force(slurry, force, impulse):
    """With no end time, only the force gives a scale."""
    last = slurry.run(box([1, 1], [8, 8], "xy", viscosity=1e-6, time={"steps": 100}, body_force=[force, 0])).last
    assert last.time > 1
    assert last["velocity"][..., 0] == pytest.approx(impulse(last.time), rel=2e-3)


@pytest.mark.parametrize("integrator", ["explicit_euler", "midpoint", "heun", "rk3", "rk4", "rosenbrock"])
@pytest.mark.parametrize("viscosity", [0.002, 0.5], ids=["advective", "viscous"])
def test_automatic_step_is_stable(slurry, integrator, viscosity):
    settings = [f"fluid.integrator={integrator}", f"fluid.kinematic_viscosity={viscosity}", "time={steps: 300}"]
    energy = slurry.run(lopsided((13, 11), "xy"), *settings).history["fluid.kinetic_energy"]
    assert energy.max() == energy[0]
    assert energy[-1] < 0.9 * energy[0]


def test_cfl_and_max_dt_shorten_the_step(slurry):
    def steps(time):
        return slurry.run(lopsided(), f"time={time}").history["dt"][1:]

    assert steps("{steps: 1, cfl: 0.2}") == pytest.approx(steps("{steps: 1, cfl: 0.8}") / 4)
    assert list(steps("{steps: 2, max_dt: 0.001}")) == [0.001, 0.001]


@pytest.mark.parametrize(
    "time, steps, end",
    [
        ("{dt: 0.1, end: 100}", 1000, 100),
        ("{dt: 0.3, end: 1, steps: 9}", 4, 1),
        ("{dt: 0.25, end: 1, steps: 2}", 2, 0.5),
    ],
    ids=["no_sliver_of_a_step", "end_first", "steps_first"],
)
def test_first_limit_reached_stops_the_run(slurry, time, steps, end):
    run = slurry.run(CONFIGS / "cavity.yaml", "domain.cells=[2,2]", f"time={time}", "output.snapshots=none")
    assert (run.report["steps"], run.report["time"]) == (steps, end)


def test_fluid_stays_at_rest_under_gravity(slurry):
    run = slurry.run(box([1, 2], [5, 7], viscosity=0, time={"end": 3}), "gravity=[0, -9.81]")
    assert run.last.time == 3
    assert not np.any(run.last["velocity"]) and not np.any(run.last["pressure"])


def test_pressure_balances_a_uniform_force_in_a_closed_box(slurry):
    run = slurry.run(box([1, 2], [5, 7], viscosity=0.1, time={"end": 1}, body_force=[2, -3], density=5))
    x, y, _ = run.last.centres
    assert largest(run.last["velocity"]) < 1e-13
    assert np.ptp(run.last["pressure"] - 5 * (2 * x - 3 * y)) < 1e-11
