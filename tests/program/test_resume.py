"""--resume continues a run as if it had never stopped, or refuses and touches nothing."""

import h5py
import numpy as np
import pytest

from cases import SOLVERS, driven, lopsided
from harness import NUMERICAL_FAILURE, assert_same_bits, assert_same_flow, contents, indexed_snapshots
from restarts import assert_same_output, copy_of, final_state, rewound, texts

quick = pytest.mark.quick
RESUME = {"output": "out", "extra": ["--resume"]}
CASE = driven(dt=0.01, end=0.08)


@pytest.fixture(scope="module")
def unbroken(module_slurry):
    return module_slurry.run(CASE, ranks=2)


@pytest.fixture
def finished(slurry, unbroken):
    return copy_of(unbroken, slurry.folder / "out")


@pytest.fixture
def halfway(slurry, unbroken):
    return rewound(unbroken, 4, slurry.folder / "out")


def check_same_bits(slurry, case, *settings, step=3, ranks=1):
    """Only the unbroken run writes checkpoints on its way, so this also shows that they disturb nothing."""
    settings = [*settings, "output.snapshots.every=0.003", "output.probes.line.every=0.004"]  # a few steps each
    whole = slurry.run(case, *settings, ranks=ranks)
    rewound(whole, step, slurry.folder / "out")
    resumed = slurry.resume(case, *settings, "checkpoint=null", ranks=ranks)
    assert resumed.report["first_step"] == step < resumed.report["steps"]
    assert_same_output(resumed, whole)


@pytest.mark.parametrize(
    "case, ranks", [(driven((17, 13), end=0.15, steps=7), 1), (driven((13, 11, 7), "z", steps=6), 2)], ids=["2d", "3d"]
)
@pytest.mark.parametrize("solver", SOLVERS)
def test_same_bits_with_every_solver(slurry, solver, case, ranks):
    check_same_bits(slurry, case, f"pressure.solver={solver}", ranks=ranks)


def test_same_bits_with_more_numbers_than_a_header_holds(slurry):
    case = driven((9, 7), steps=4)
    case["fluid"]["scalars"] = {f"dye{index}": {"diffusivity": 0.01, "initial": f"{index}*x"} for index in range(70)}
    check_same_bits(slurry, case, ranks=2)


@pytest.mark.parametrize("solver", ["lu", "cholesky"])
def test_same_bits_with_a_factorisation_on_four_ranks(slurry, solver):
    check_same_bits(slurry, driven(), f"pressure.solver={solver}", ranks=4)


@pytest.mark.parametrize("integrator", ["explicit_euler", "midpoint", "heun", pytest.param("rk4", marks=quick)])
def test_same_bits_with_the_other_integrators(slurry, integrator):
    check_same_bits(slurry, driven(), f"fluid.integrator={integrator}", "pressure.solver=pcg_multigrid")


@pytest.mark.parametrize("step", [0, 1])
def test_same_bits_before_the_solver_has_a_past_to_guess_from(slurry, step):
    check_same_bits(slurry, driven(), "pressure.solver=cg", step=step)


def test_same_bits_in_single_precision(slurry_single):
    check_same_bits(slurry_single, driven(), "pressure.solver=pcg_multigrid", ranks=2)


@pytest.mark.parametrize(
    "ranks, solver, tolerance",
    [(1, "fft", 1e-12), (3, "fft", 1e-12), pytest.param(3, "pcg_multigrid", 1e-8, marks=quick)],
)
def test_other_rank_count_or_solver_gives_the_same_flow(slurry, unbroken, halfway, ranks, solver, tolerance):
    run = slurry.resume(CASE, f"pressure={{solver: {solver}, tolerance: 1e-11}}", ranks=ranks)
    assert (run.report["first_step"], run.report["ranks"], run.report["pressure_solver"]) == (4, ranks, solver)
    assert [segment["ranks"] for segment in run.report["earlier_segments"]] == [2]
    assert texts(run)["fluid.xdmf"] == texts(unbroken)["fluid.xdmf"]
    assert_same_flow(run.last, unbroken.last, tolerance)
    for column in ("step", "time", "fluid.kinetic_energy"):
        assert run.history[column] == pytest.approx(unbroken.history[column], rel=tolerance)
    for column, values in unbroken.probe("spots").items():
        assert run.probe("spots")[column] == pytest.approx(values, abs=tolerance)


@pytest.mark.parametrize("ranks", [1, 3])
def test_warm_start_carries_over_to_another_rank_count(slurry, ranks):
    solver = "pressure={solver: cg, tolerance: 1e-11}"
    whole = slurry.run(CASE, solver, ranks=2)
    rewound(whole, 4, slurry.folder / "out")
    run = slurry.resume(CASE, solver, ranks=ranks)
    assert_same_flow(run.last, whole.last, 1e-8)
    assert run.history["pressure.iterations"] == pytest.approx(whole.history["pressure.iterations"], abs=1)


def test_either_precision_continues_the_other(slurry, slurry_single, unbroken, halfway):
    assert slurry_single.resume(CASE, "time.steps=6", output=halfway.folder).report["first_step"] == 4
    run = slurry.resume(CASE)
    assert run.report["first_step"] == 6
    assert_same_flow(run.last, unbroken.last, 1e-4)


@quick
def test_checkpoint_has_the_documented_layout(unbroken):
    assert [path.name for path in unbroken.checkpoints.values()][-2:] == ["000000007.h5", "000000008.h5"]
    with h5py.File(unbroken.checkpoints[8]) as file:
        assert [file.attrs[name] for name in ("step", "time", "format_version")] == [8, 0.08, 1]
        assert all("checksum" in dataset.attrs for dataset in file["fluid"].values())
    state = final_state(unbroken)
    for component, name in enumerate(["velocity_x", "velocity_y", "velocity_z"]):
        faces, axis = state[name], 2 - component
        centres = (np.delete(faces, 0, axis) + np.delete(faces, -1, axis)) / 2
        assert np.array_equal(centres, unbroken.last["velocity"][..., component])


@pytest.mark.parametrize(
    "setting, steps",
    [("null", [8]), ("none", []), ("{every_minutes: 1e-9}", [7, 8]), ("{every_minutes: 1e-9, keep: 1}", [8])],
)
def test_only_the_newest_checkpoints_are_kept(slurry, setting, steps):
    assert list(slurry.run(CASE, f"checkpoint={setting}").checkpoints) == steps


@quick
def test_finished_run_is_left_as_it_is(slurry, finished):
    before = contents(finished.folder)
    slurry.resume(CASE)
    assert contents(finished.folder) == before


def test_finished_run_is_extended_and_keeps_its_former_end(slurry, finished):
    settings = ["time.end=0.13", "output.history.every_steps=5"]
    run = slurry.resume(CASE, *settings, ranks=2)
    assert list(run.history["step"]) == [*range(9), 10, 13]
    assert [snapshot.step for snapshot in indexed_snapshots(run.folder)] == [0, 3, 6, 8, 9, 12, 13]
    assert_same_bits(run.last, slurry.run(CASE, *settings, ranks=2).last)


def test_extension_without_checkpoints_is_not_wound_back_later(slurry, finished):
    slurry.resume(CASE, "time.end=0.1", "checkpoint=none")
    assert "time.end" in slurry.refuse(CASE, **RESUME)


def test_earlier_end_drops_all_that_lay_past_the_checkpoint(slurry, halfway):
    run = slurry.resume(CASE, "time.end=0.05", ranks=2)
    assert_same_output(run, slurry.run(CASE, "time.end=0.05", ranks=2))


def test_end_at_the_checkpoint_writes_the_last_state_once(slurry, halfway):
    run = slurry.resume(CASE, "time.steps=4", ranks=2)
    assert_same_output(run, slurry.run(CASE, "time.steps=4", ranks=2))


def test_deleted_snapshots_leave_the_index(slurry, halfway):
    (halfway.folder / "snapshots/000000.h5").unlink()
    assert [snapshot.step for snapshot in indexed_snapshots(slurry.resume(CASE).folder)] == [3, 6, 8]


@quick
def test_probe_may_be_added(slurry, unbroken, halfway):
    run = slurry.resume(CASE, "output.probes.new={points: [[0.3, 0.4, 0.5]]}", ranks=2)
    assert run.probe("new")["time"] == pytest.approx([0.05, 0.06, 0.07, 0.08])
    assert texts(run)["probes/spots.csv"] == texts(unbroken)["probes/spots.csv"]


@pytest.mark.parametrize(
    "setting",
    [
        pytest.param("fluid.kinematic_viscosity=0.03", marks=quick),
        "fluid.integrator=rk4",
        "fluid.body_force=null",
        "domain.cells=[13, 11, 8]",
        "domain.boundaries.y_max.velocity=[1, 0, 0]",
        "gravity=[0, -1, 0]",
        "time.end=0.03",
        "time.steps=3",
    ],
)
def test_change_that_makes_the_state_meaningless_is_refused_by_key(slurry, halfway, setting):
    assert setting.split("=")[0] in slurry.refuse(CASE, setting, **RESUME)


def test_constant_counts_by_its_value(slurry):
    settings = ["constants={nu: 0.001}", "fluid.kinematic_viscosity=nu"]
    slurry.resume(lopsided(), *settings)
    assert "constants.nu" in slurry.refuse(lopsided(), *settings, "constants.nu=0.002", **RESUME)
    assert slurry.resume(lopsided(steps=5), *settings, "constants.nu=1e-3").report["first_step"] == 3


def test_filled_in_case_serves_to_resume(slurry, unbroken, halfway):
    run = slurry.resume(halfway.folder / "case.yaml", "fluid.kinematic_viscosity=2e-2", "fluid.density=1.0", ranks=2)
    assert run.report["first_step"] == 4
    assert_same_output(run, unbroken)


def test_run_that_failed_before_its_first_checkpoint_starts_again(slurry, unbroken):
    slurry.resume(CASE, "checkpoint=null", "pressure={solver: cg}", "time={dt: 9, steps: 99}", status=NUMERICAL_FAILURE)
    assert_same_output(slurry.resume(CASE, ranks=2), unbroken)


def test_finished_run_without_a_checkpoint_is_not_replaced(slurry):
    slurry.resume(CASE, "checkpoint=none")
    assert "no checkpoint" in slurry.refuse(CASE, "time.end=1", **RESUME)


def test_resume_and_overwrite_exclude_each_other(slurry, halfway):
    message = slurry.refuse(CASE, output="out", extra=["--resume", "--overwrite"])
    assert "--resume" in message and "--overwrite" in message


@quick
def test_overwrite_removes_the_checkpoints_but_no_file_of_the_user(slurry, finished):
    (finished.folder / "checkpoints/best.h5").write_text("mine")
    run = slurry.run(lopsided(), output="out", extra=["--overwrite"])
    assert sorted(path.name for path in run.folder.glob("checkpoints/*")) == ["000000003.h5", "best.h5"]
