"""Signals and the wall time stop a run at a checkpoint, and a folder takes one run at a time."""

import time
from signal import SIGINT, SIGTERM, SIGUSR1

import pytest

from background import background
from cases import driven
from harness import BAD_INPUT, STOPPED
from restarts import assert_same_output

# It never ends by itself, and its fixed step does not depend on where it is later told to end.
ENDLESS = driven((9, 7), dt=1e-4, end=1e6) | {"checkpoint": {}}


def wait_for_steps(job):
    job.wait_until((job.results.folder / "snapshots/000001.h5").exists)


def stopped_step(run):
    step = run.report["steps"]
    assert (run.report["status"], max(run.checkpoints)) == ("stopped", step)
    return step


def check_resumes(slurry, stopped, ranks):
    step = stopped_step(stopped)
    end = f"time.steps={step + 5}"
    run = slurry.resume(ENDLESS, end, ranks=ranks)
    assert run.report["first_step"] == step
    assert run.report["earlier_segments"][-1]["status"] == "stopped"
    assert_same_output(run, slurry.run(ENDLESS, end, ranks=ranks))


@pytest.mark.parametrize(
    "number, rank, ranks, setting",
    [
        pytest.param(SIGUSR1, 1, 2, "pressure.solver=auto", marks=pytest.mark.quick),
        (SIGTERM, 0, 2, "checkpoint=none"),
        (SIGINT, 0, 1, "checkpoint=none"),
    ],
)
def test_signal_to_any_rank_stops_the_run_with_a_checkpoint(slurry, number, rank, ranks, setting):
    with background(slurry, ENDLESS, setting, ranks=ranks) as job:
        wait_for_steps(job)
        job.send(number, rank)
        assert job.wait() == STOPPED, job.log
    assert job.log.count("--resume") == 1
    check_resumes(slurry, job.results, ranks)


def test_petsc_leaves_the_signals_alone(slurry):
    with background(slurry, ENDLESS, "pressure.solver=pcg_ic") as job:
        wait_for_steps(job)
        job.send(SIGTERM)
        assert job.wait() == STOPPED, job.log
    assert stopped_step(job.results) > 0


def wait_inside_mpi_init(job):
    """The first rank cannot leave MPI_Init while the second is held back."""
    job.wait_until(lambda: all(job.has_signal(0, "SigCgt", number) for number in (SIGUSR1, SIGTERM, SIGINT)))


def test_signal_during_start_up_is_not_lost(slurry):
    with background(slurry, ENDLESS, ranks=2, held=[1]) as job:
        wait_inside_mpi_init(job)
        job.send(SIGUSR1)
        job.release(1)
        assert job.wait() == STOPPED, job.log
    check_resumes(slurry, job.results, ranks=2)


def test_second_interrupt_kills(slurry):
    with background(slurry, ENDLESS, ranks=2, held=[1]) as job:
        wait_inside_mpi_init(job)
        job.send(SIGINT)
        job.wait_until(lambda: not job.has_signal(0, "ShdPnd", SIGINT))
        assert job.has_signal(0, "SigCgt", SIGUSR1)  # it lives
        job.send(SIGINT)
        assert job.wait() == 128 + SIGINT


def test_run_ends_ahead_of_its_wall_time(slurry):
    started = time.monotonic()
    run = slurry.resume(ENDLESS, "output.snapshots.every=1", extra=["--wall-time", "0:02.5"], status=STOPPED)
    assert 1 < time.monotonic() - started < 2.5
    assert stopped_step(run) > 0


@pytest.mark.quick
def test_wall_time_too_short_for_a_step_still_leaves_a_checkpoint(slurry):
    stopped = slurry.resume(ENDLESS, extra=["--wall-time", "0:00.001"], ranks=2, status=STOPPED)
    check_resumes(slurry, stopped, ranks=2)


@pytest.mark.parametrize("limit", ["1", "1:00:00", "1-00:00:00"])
def test_run_finishes_within_a_wall_time_in_any_of_slurms_forms(slurry, limit):
    assert slurry.run(ENDLESS, "time.steps=3", extra=["--wall-time", limit]).report["status"] == "finished"


@pytest.mark.quick
@pytest.mark.parametrize("limit", ["", "2h", "0", "1:2:3:4"])
def test_wrong_wall_time_is_refused(slurry, limit):
    assert "--wall-time" in slurry.refuse(ENDLESS, "time.steps=3", extra=["--wall-time", limit])


def test_wall_time_without_checkpoints_is_refused(slurry):
    message = slurry.refuse(ENDLESS, "time.steps=3", "checkpoint=none", extra=["--wall-time", "5"])
    assert "--wall-time" in message and "checkpoint" in message


def test_stopped_run_whose_checkpoint_is_gone_is_not_replaced(slurry):
    stopped = slurry.resume(ENDLESS, extra=["--wall-time", "0:00.001"], status=STOPPED)
    stopped.checkpoints[stopped_step(stopped)].unlink()
    assert "no checkpoint" in slurry.refuse(ENDLESS, "time.steps=3", output="out", extra=["--resume"])


def test_busy_folder_refuses_a_second_run(slurry):
    with background(slurry, ENDLESS, "output={snapshots: {every_steps: 100000}}") as job:
        first_snapshot = job.results.folder / "snapshots/000000.h5"
        job.wait_until(first_snapshot.exists)
        written = first_snapshot.stat().st_mtime_ns
        second = slurry.run(ENDLESS, "time.steps=3", output="out", extra=["--overwrite"], status=BAD_INPUT)
        assert "another run" in second.stderr
        job.send(SIGTERM)
        assert job.wait() == STOPPED, job.log
    assert first_snapshot.stat().st_mtime_ns == written
    assert list(job.results.history["step"]) == list(range(0, stopped_step(job.results) + 1, 10))
