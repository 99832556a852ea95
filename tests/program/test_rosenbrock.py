"""The linearly implicit scheme: its order, what it conserves, its long steps and its steady states."""

import numpy as np
import pytest

from cases import ball, box, lopsided, periodic_box, slip_walls, stream
from harness import largest, orders
from test_implicit import UNSTEADY

ROSENBROCK = "fluid.integrator=rosenbrock"


def wake(**time):
    """Past a disc at Re 20, on a grid whose few finest cells limit an explicit step."""
    keys = {"stretch": {"x": {"sinh": 3, "about": 0}, "y": {"sinh": 3}}, "obstacles": {"disc": ball([0, 0], 0.5)}}
    faces = stream([1, 0]) | slip_walls("y")
    return box([14, 5], [48, 24], "", faces, [-4, 0], viscosity=0.05, time=time, velocity=[1, 0], **keys)


@pytest.mark.parametrize("name", UNSTEADY)
def test_it_is_second_order_in_time(slurry, name):
    """In the half of the box that is clear of an outflow, whose condition is first order in time."""

    def velocity(*settings):
        last = slurry.run(UNSTEADY[name], "fluid.advection=upwind", "output.history=none", *settings).last
        return last["velocity"][last.centres[0] < 0.5]

    expected = velocity("fluid.diffusion=explicit", "time.dt=0.002")
    errors = [largest(velocity(ROSENBROCK, f"time.dt={dt}") - expected) for dt in (0.02, 0.01)]
    print("errors", errors, "orders", orders(errors))
    assert orders(errors) >= 1.85


@pytest.mark.parametrize("cells", [(24, 20), (14, 12, 10)], ids=["2d", "3d"])
def test_long_steps_keep_momentum_and_gain_no_energy_without_viscosity(slurry, cells):
    case = periodic_box(cells, viscosity=0, time={"steps": 200, "cfl": 1}, velocity=[1] * len(cells), noise=0.5)
    run, explicit = slurry.run(case, ROSENBROCK, ranks=2), slurry.run(case, "time.steps=1", "fluid.advection=upwind")
    assert run.history["dt"][1] == pytest.approx(explicit.history["dt"][1] * 4 / 2.3)
    energy = run.history["fluid.kinetic_energy"]
    assert energy.max() == energy[0]
    first, last = (snapshot["velocity"].mean(axis=(0, 1, 2)) for snapshot in (explicit.last, run.last))
    assert last == pytest.approx(first, abs=1e-12)


def test_a_steady_wake_is_that_of_rk3_in_fewer_steps(slurry):
    implicit, explicit = (slurry.run(wake(end=80), f"fluid.integrator={name}") for name in ("rosenbrock", "rk3"))
    print("steps", implicit.report["steps"], explicit.report["steps"])
    assert implicit.report["steps"] < explicit.report["steps"]
    assert implicit.history["disc.force_x"][-1] == pytest.approx(explicit.history["disc.force_x"][-1], rel=1e-4)
    near = explicit.last.centres[0] < 5
    assert largest((implicit.last["velocity"] - explicit.last["velocity"])[near]) < 1e-4


@pytest.mark.quick
def test_a_fixed_step_may_pass_the_limit_where_only_a_few_cells_are_fine(slurry):
    own = slurry.run(wake(end=40, cfl=1), ROSENBROCK).history
    longer = slurry.run(wake(end=40, dt=2 * float(np.median(own["dt"]))), ROSENBROCK).history
    assert longer["disc.force_x"][-1] == pytest.approx(own["disc.force_x"][-1], rel=0.01)


@pytest.mark.parametrize("setting", ["fluid.advection=central", "fluid.diffusion=explicit"])
def test_what_it_cannot_do_is_refused(slurry, setting):
    message = slurry.refuse(lopsided(), ROSENBROCK, setting)
    assert setting.partition("=")[0] in message and "rosenbrock" in message
