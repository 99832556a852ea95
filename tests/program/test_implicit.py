"""Implicit viscosity: its order in time, its steady states, and when it is chosen."""

import numpy as np
import pytest

from cases import ball, box, lopsided, stream
from harness import largest, orders

OSCILLATING = {"y_max": {"velocity": ["sin(pi*x)^2*sin(6*t)", 0]}}
SWIRL = ["sin(pi*x)^2*sin(2*pi*y)", "-sin(2*pi*x)*sin(pi*y)^2"]


def square(faces=None, **keys):
    return box([1, 1], [14, 12], "", faces, **{"viscosity": 0.1, "time": {"end": 0.4}, "diffusion": "implicit"} | keys)


UNSTEADY = {
    "decay": square(velocity=SWIRL),
    "oscillating_wall": square(OSCILLATING, stretch={"y": {"tanh": 1.2}}),
    "pulsing_inflow": square(stream(["sin(pi*y)*sin(4*t)^2", 0])),
    "3d": lopsided((8, 7, 6), "xz") | {"time": {"end": 0.4}},
}


@pytest.mark.parametrize("name", UNSTEADY)
def test_implicit_viscosity_is_second_order_in_time(slurry, name):
    """In the half of the box that is clear of an outflow, whose condition is first order in time."""

    def velocity(diffusion, dt):
        last = slurry.run(UNSTEADY[name], f"fluid.diffusion={diffusion}", f"time.dt={dt}", "output.history=none").last
        return last["velocity"][last.centres[0] < 0.5]

    expected = velocity("explicit", 0.002)
    errors = [largest(velocity("implicit", dt) - expected) for dt in (0.01, 0.005)]
    print("errors", errors, "orders", orders(errors))
    assert orders(errors) >= 1.85


@pytest.mark.parametrize("obstacles", [None, {"body": ball([0.45, 0.5], 0.2)}], ids=["plain", "obstacle"])
def test_steady_state_does_not_depend_on_the_step(slurry, obstacles):
    case = square({"y_max": {"velocity": [1, 0]}}, viscosity=0.5, obstacles=obstacles, time={"end": 2})
    explicit = slurry.run(case, "fluid.diffusion=explicit")
    for dt in (0.004, 0.012):
        run = slurry.run(case, f"time.dt={dt}")
        assert run.report["steps"] < explicit.report["steps"]
        print("difference", largest(run.last["velocity"] - explicit.last["velocity"]))
        assert largest(run.last["velocity"] - explicit.last["velocity"]) < 1e-6


@pytest.mark.quick
@pytest.mark.parametrize(
    "keys",
    [{"viscosity": 1, "time": {"end": 0.05}}, {"viscosity": 0.01, "stretch": {"y": {"tanh": 3}}}],
    ids=["slow", "fine_wall"],
)
def test_auto_goes_implicit_where_viscosity_limits_the_step(slurry, keys):
    case = square(velocity=SWIRL, **keys)
    auto, explicit = (slurry.run(case, "domain.cells=[32, 32]", f"fluid.diffusion={d}") for d in ("auto", "explicit"))
    difference = largest(auto.last["velocity"] - explicit.last["velocity"]) / largest(explicit.last["velocity"])
    print("steps", auto.report["steps"], explicit.report["steps"], "difference", difference)
    assert auto.report["steps"] < explicit.report["steps"] / 4
    assert difference < 0.02


def test_auto_stays_explicit_where_advection_limits_the_step(slurry):
    case = square(velocity=SWIRL, viscosity=1e-3)
    auto, explicit = (slurry.run(case, f"fluid.diffusion={choice}").last for choice in ("auto", "explicit"))
    assert np.array_equal(auto["velocity"], explicit["velocity"])


def test_other_integrators_are_refused(slurry):
    message = slurry.refuse(square(integrator="rk4"))
    assert "fluid.diffusion" in message and "rk3" in message
