"""A run that cannot go on says why and where, and leaves what it has in a readable state."""

import re

import numpy as np
import pytest

from cases import box, lopsided
from harness import NUMERICAL_FAILURE, RESOURCE_FAILURE, Results, indexed_snapshots, with_small_disk

on_one_and_two_ranks = pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=pytest.mark.quick)])


def fail(slurry, case, *settings, ranks):
    """Returns the run and the position that its one message names."""
    run = slurry.run(case, *settings, ranks=ranks, status=NUMERICAL_FAILURE)
    (step,) = re.findall(r"step (\d+), t = ", run.stderr)
    (place,) = re.findall(r" at \(([^)]*)\)", run.stderr)
    assert run.report["status"] == "failed"
    assert run.last.step == indexed_snapshots(run.folder)[-1].step == run.history["step"][-1] == int(step)
    assert max(run.folder.glob("snapshots/*.h5")).name in run.stderr
    return run, [float(coordinate) for coordinate in place.split(",")]


@on_one_and_two_ranks
@pytest.mark.parametrize("solver", ["pcg_multigrid", "pcg_ic", "sor", "jacobi"])
def test_solve_that_does_not_converge_names_the_place(slurry, solver, ranks):
    force = ["t > 0.012 ? exp(-((x - 0.3)^2 + (y - 1.6)^2)/0.003) : 0", 0]
    case = box([1, 2], [23, 41], viscosity=0.01, time={"steps": 9, "dt": 0.005}, body_force=force)
    run, place = fail(slurry, case, f"pressure={{solver: {solver}, max_iterations: 2}}", ranks=ranks)
    assert f"{solver} did not converge" in run.stderr
    assert run.last.step == 3
    assert place == pytest.approx([0.3, 1.6], abs=0.3)


@on_one_and_two_ranks
@pytest.mark.parametrize("solver", ["fft", "pcg_multigrid", "pcg_ic"])
def test_flow_that_blows_up_names_the_quantity(slurry, solver, ranks):
    settings = ["time={dt: 0.5, steps: 1000}", f"pressure.solver={solver}", "output.snapshots=none"]
    run, place = fail(slurry, lopsided(), *settings, "fluid.diffusion=explicit", ranks=ranks)
    assert "fluid.velocity" in run.stderr
    speed = np.abs(run.last["velocity"]).max(axis=-1)
    assert speed.max() > 10  # the flow starts at about 1
    assert place == pytest.approx([centres.flat[speed.argmax()] for centres in run.last.centres], abs=0.2)


@on_one_and_two_ranks
def test_force_that_turns_non_finite_names_the_place(slurry, ranks):
    force = ["x > 0.7 && y > 1.6 ? sqrt(0.012 - t) : 0", 0]
    case = box([1, 2], [10, 20], viscosity=0.01, time={"steps": 9, "dt": 0.005}, body_force=force)
    run, (x, y) = fail(slurry, case, ranks=ranks)
    assert "not finite" in run.stderr
    assert run.last.step == 3
    assert x > 0.6 and y > 1.5


@on_one_and_two_ranks
def test_case_too_large_for_the_memory_is_refused(slurry, ranks):
    message = slurry.refuse(lopsided((20000, 20000, 20000)), status=RESOURCE_FAILURE, ranks=ranks)
    assert message.count("too little memory: the case needs") == 1


def test_case_too_large_for_the_address_space_is_refused_before_it_allocates(slurry):
    limit = ["sh", "-c", 'ulimit -v 2000000 && exec "$@"', "sh"]
    message = slurry.refuse(lopsided((400, 400, 400)), status=RESOURCE_FAILURE, wrapper=limit)
    assert "too little memory: the case needs" in message


@pytest.mark.quick
def test_folder_that_cannot_be_made_is_an_io_failure(slurry):
    message = slurry.refuse(lopsided(), output="input.yaml/results", status=RESOURCE_FAILURE, ranks=2)
    assert message.count("input.yaml") == 1


def fill_disk(slurry, *settings, ranks):
    small_disk = with_small_disk(slurry.folder, 2**20)
    options = {"output": "disk", "wrapper": small_disk, "ranks": ranks, "status": RESOURCE_FAILURE}
    run = slurry.run(lopsided(steps=1000), *settings, **options)
    assert run.stderr.count("No space left") == 1
    return Results(slurry.folder / "kept")


@on_one_and_two_ranks
def test_full_disk_leaves_the_earlier_snapshots_readable(slurry, ranks):
    kept = fill_disk(slurry, "output.snapshots.every_steps=1", ranks=ranks)
    indexed = indexed_snapshots(kept.folder)
    assert len(indexed) > 10
    assert [snapshot.step for snapshot in indexed] == list(range(len(indexed)))
    assert len(kept.snapshots) - len(indexed) in (0, 1)  # the disk may fill between a snapshot and its index entry
    whole = slurry.run(lopsided(steps=indexed[-1].step), ranks=ranks)
    assert np.array_equal(indexed[-1]["velocity"], whole.last["velocity"])
    assert kept.report["status"] == "failed"


@on_one_and_two_ranks
def test_full_disk_leaves_whole_rows_in_a_probe(slurry, ranks):
    probe = "output.probes={line: {from: [0, 0, 0], to: [1, 0.5, 1], count: 2000}}"
    kept = fill_disk(slurry, probe, "output.snapshots.every_steps=1", ranks=ranks)
    assert len(kept.probe("line")["time"]) >= 2000
    assert (kept.folder / "probes/line.csv").read_text().endswith("\n")
    assert kept.report["status"] == "failed"


def test_unstable_run_that_ends_before_it_overflows_still_fails(slurry):
    case = box([1, 1], [64, 64], "", {"y_max": {"velocity": [1, 0]}}, viscosity=0.01, time={"dt": 0.01, "end": 0.1})
    assert "blew up" in fail(slurry, case, "fluid.diffusion=explicit", ranks=1)[0].stderr


def test_expressions_need_be_finite_only_where_they_act(slurry):
    lid = {"y_max": {"velocity": ["sqrt(x*(0.9 - x))", 0]}}
    run = slurry.run(box([0.9, 0.9], [100, 4], "", lid, viscosity=0.01, time={"steps": 2}, body_force=["1/x", 0]))
    assert run.history["fluid.kinetic_energy"][-1] > 0
