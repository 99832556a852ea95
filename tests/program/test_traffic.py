"""The messages that `slurry check` foresees against those that a run counts."""

import json

import pytest

from cases import lopsided

KINDS = ("messages", "bytes", "reductions")
GRIDS = {"slabs": ((12, 10, 35), "xyz"), "pencils": ((13, 11, 3), "y"), "2d": ((23, 37), "x"), "thin_2d": ((40, 3), "")}


def foreseen_and_counted(slurry, case, ranks, *settings):
    settings = ["time={steps: 3, warm_up: 1}", *settings]
    plan = json.loads(slurry.check(case, *settings, extra=["--ranks", ranks, "--json"]).stdout)
    return plan, slurry.run(case, *settings, ranks=ranks).report


@pytest.mark.parametrize("ranks", [2, 3, 8, 16])
@pytest.mark.parametrize("cells, periodic", GRIDS.values(), ids=GRIDS)
def test_traffic_of_fft_is_foreseen_exactly(slurry, cells, periodic, ranks):
    plan, report = foreseen_and_counted(slurry, lopsided(cells, periodic), ranks)
    assert plan["traffic_per_step"] == report["traffic_per_step"]
    assert plan["layout"] == report["layout"]
    assert plan["traffic_per_step"]["messages"] >= 6


@pytest.mark.parametrize("integrator", ["rk3", "rosenbrock"])
def test_traffic_of_implicit_viscosity_and_an_eddy_model_is_foreseen_exactly(slurry, integrator):
    settings = [f"fluid.integrator={integrator}", "fluid.diffusion=implicit", "fluid.turbulence={model: wale}"]
    plan, report = foreseen_and_counted(slurry, lopsided(*GRIDS["slabs"]), 3, *settings)
    assert plan["traffic_per_step"] == report["traffic_per_step"]


@pytest.mark.parametrize("ranks", [2, 5, 16])
@pytest.mark.parametrize("cells, periodic", [((24, 40, 36), "xyz"), ((96, 200), "")], ids=["3d", "2d"])
def test_traffic_of_multigrid_follows_its_iterations(slurry, cells, periodic, ranks):
    """The busiest rank need not be the same in a step's two parts, so the forecast is an upper bound."""
    plan, report = foreseen_and_counted(slurry, lopsided(cells, periodic), ranks, "pressure.solver=pcg_multigrid")
    for kind in KINDS:
        iterating = report["pressure_iterations_per_step"] * plan["traffic_per_iteration"][kind]
        assert plan["traffic_per_step"][kind] + iterating == pytest.approx(report["traffic_per_step"][kind], rel=0.05)


@pytest.mark.quick
def test_traffic_inside_petsc_is_not_claimed(slurry):
    plan = json.loads(slurry.check(lopsided(), "pressure.solver=cg", extra=["--ranks", 4, "--json"]).stdout)
    assert plan["traffic_per_iteration"] is None


@pytest.mark.quick
def test_warm_up_is_left_out_of_the_timings_and_changes_nothing(slurry):
    plain, warmed = (slurry.run(lopsided(), f"time={{steps: 5, warm_up: {steps}}}") for steps in (0, 3))
    assert (plain.report["timed_steps"], warmed.report["timed_steps"]) == (5, 2)
    assert warmed.report["pressure_solves_per_step"] == 3
    assert list(warmed.history["fluid.kinetic_energy"]) == list(plain.history["fluid.kinetic_energy"])
