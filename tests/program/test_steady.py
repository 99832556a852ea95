"""time.until_steady."""

import numpy as np
import pytest

from cases import box, periodic_box
from harness import largest
from restarts import assert_same_output, rewound


def couette(top=1, bottom=0, **time):
    """Its slowest mode decays at the rate pi^2."""
    walls = {"y_min": {"velocity": [bottom, 0]}, "y_max": {"velocity": [top, 0]}}
    case = box([100, 1], [2, 8], "x", walls, viscosity=1, time={"until_steady": 1e-6, **time}, velocity=[bottom, 0])
    case["output"]["history"] = {"every_steps": 10}
    return case


def departure(run, top=1, bottom=0):
    return largest((run.last["velocity"][..., 0] - bottom) / (top - bottom) - run.last.centres[1])


@pytest.mark.parametrize("top, bottom", [(1, 0), (1e-8, 0), (1001, 1000)], ids=["plain", "creeping", "offset"])
def test_run_stops_when_the_flow_is_as_steady_as_asked(slurry, top, bottom):
    run = slurry.run(couette(top, bottom), ranks=2)
    assert (run.report["status"], run.report["steady"]) == ("finished", True)
    assert "is steady" in run.stdout
    assert 1e-8 < departure(run, top, bottom) < 1e-6 / 9


@pytest.mark.parametrize("time", [{}, {"end": 50}], ids=["alone", "with_end"])
def test_flow_at_rest_waits_for_its_ramp(slurry, time):
    run = slurry.run(couette("min(max(t - 3, 0), 1)", **time))
    assert 4 < run.report["time"] < 6
    assert departure(run) < 1e-6


def test_flow_waits_for_an_obstacle_to_start_and_is_steady_while_it_spins(slurry):
    case = box([1, 1], [12, 12], viscosity=0.2, time={"until_steady": 1e-3, "dt": 0.02, "end": 20})
    rod = {"sphere": {"center": [0.5, 0.5], "radius": 0.25}}
    case["obstacles"] = {"rod": {"shape": rod, "motion": {"rotation": "60*max(t - 2, 0)"}}}
    assert 2 < slurry.run(case).report["time"] < 4


def test_scalar_far_from_zero_settles_in_a_fluid_at_rest(slurry):
    walls = {"y_min": {"scalars": {"heat": 1000}}, "y_max": {"scalars": {"heat": 1001}}}
    heat = {"diffusivity": 1, "initial": 1000, "expansion": 1e-3, "reference": 1000}
    case = box([1, 1], [4, 8], "", walls, viscosity=1, time={"until_steady": 1e-6, "end": 50}, scalars={"heat": heat})
    run = slurry.run({**case, "gravity": [0, -10]})
    assert run.report["steady"]
    assert largest(run.last["heat"] - 1000 - run.last.centres[1]) < 1e-6 / 9


def test_decaying_flow_is_steady_only_once_it_has_gone(slurry):
    velocity = ["1e-2*exp(-2*t)*sin(x)*cos(y)", "-1e-2*cos(x)*sin(y)"]
    run = slurry.run(periodic_box([8, 8], viscosity=1, time={"until_steady": 1e-3}, velocity=velocity))
    assert 1e-15 < largest(run.last["velocity"]) < 1e-11


def test_fluid_that_pressure_holds_at_rest_is_steady(slurry):
    case = box([1, 1], [8, 8], viscosity=0.1, time={"until_steady": 1e-6, "steps": 100}, body_force=["x", "sin(y)"])
    assert slurry.run(case).report["steps"] == 20


@pytest.mark.parametrize("force", [1, "sin(t)"])
def test_flow_that_keeps_changing_runs_to_its_end(slurry, force):
    time = {"until_steady": 1e-3, "steps": 200}
    run = slurry.run(periodic_box([4, 4], viscosity=1, time=time, body_force=[force, 0]))
    assert (run.report["steps"], run.report["steady"]) == (200, False)
    assert "not yet" in run.stdout


def test_resume_stops_at_the_same_step_and_a_smaller_bound_goes_on(slurry):
    case = couette(until_steady=1e-1)
    case["checkpoint"] = {"every_minutes": 1e-9, "keep": 12}
    unbroken = slurry.run(case)
    rewound(unbroken, unbroken.report["steps"] - 1, slurry.folder / "out")
    assert_same_output(slurry.resume(case), unbroken)
    assert "finished already" in slurry.resume(case).stdout

    finer = ["time.until_steady=1e-6", "checkpoint=null"]
    np.testing.assert_equal(slurry.resume(case, *finer).history, slurry.run(case, *finer).history)
