"""A run that is killed at any moment can be viewed and resumed. SLURRY_KILLS sets the kills for each rank count."""

import json
import os
import random
import time
from pathlib import Path
from signal import SIGKILL

import pytest

from background import background
from cases import driven
from harness import execute, indexed_snapshots
from restarts import assert_same_output, copy_of

KILLS = int(os.environ.get("SLURRY_KILLS") or 3)

# It spends most of its time in writes.
CASE = driven((31, 22, 17), steps=16) | {"checkpoint": {"every_minutes": 1e-9}}
CASE["output"]["snapshots"] = {"every_steps": 1, "precision": "double"}


def is_at_work(job):
    """Whether the first rank has opened a file in its folder. A kill before that shows nothing."""
    try:
        files = [path.readlink() for path in Path(f"/proc/{job.pid(0)}/fd").iterdir()]
    except OSError:  # a file was closed meanwhile, or the run is over
        files = []
    return job.process.poll() is not None or any(path.is_relative_to(job.results.folder) for path in files)


def partial_files(folder):
    """The unfinished snapshots and checkpoints."""
    return {(path, path.stat().st_mtime_ns) for path in folder.rglob("*.h5.partial")}


def seconds_at_work(job):
    job.wait_until(lambda: is_at_work(job))
    started = time.monotonic()
    job.wait_until(lambda: job.results.checkpoints.get(CASE["time"]["steps"]))
    return time.monotonic() - started


def killed_after(slurry, seconds, output, ranks):
    """The results, and whether the kill came before the run had ended."""
    with background(slurry, CASE, output=output, ranks=ranks) as job:
        job.wait_until(lambda: is_at_work(job))
        time.sleep(seconds)
        job.kill()
        status = job.wait()
        assert status in (0, 128 + SIGKILL), job.log
        assert "damaged" not in job.log and "slurry:" not in job.log
    return job.results, status != 0


@pytest.fixture(scope="module", params=[1, 2], ids="{}_ranks".format)
def killed(request, module_slurry):
    """The unbroken run, the runs that were killed and resumed to their end, and a copy of what each kill left."""
    slurry, ranks = module_slurry, request.param
    with background(slurry, CASE, output=f"unbroken{ranks}", ranks=ranks) as job:
        duration = seconds_at_work(job)
        assert job.wait() == 0, job.log

    moments = random.Random(ranks)
    finished, copies, inside_writes = [], [], 0
    while len(copies) < KILLS or not inside_writes:
        assert len(copies) + len(finished) < 10 * KILLS + 30, "no kill lands inside a write"
        output = f"killed{ranks}_{len(finished)}"
        stale = partial_files(slurry.folder / output)
        run, was_killed = killed_after(slurry, moments.uniform(0, 0.7 * duration), output, ranks)
        if was_killed:
            inside_writes += bool(partial_files(run.folder) - stale)
            copies.append(copy_of(run, slurry.folder / f"copy{ranks}_{len(copies)}"))
        if not was_killed or max(run.checkpoints, default=0) == CASE["time"]["steps"]:
            finished.append(slurry.resume(CASE, output=output, ranks=ranks))
    finished.append(slurry.resume(CASE, output=output, ranks=ranks))
    print(f"{inside_writes} of {len(copies)} kills landed inside the write of a snapshot or checkpoint")
    return job.results, finished, copies


def test_killed_run_ends_like_an_unbroken_one(killed):
    unbroken, finished, _ = killed
    for run in finished:
        assert_same_output(run, unbroken)


def test_paraview_opens_what_each_kill_left(killed, module_slurry, pvpython):
    indexes = [index for copy in killed[2] for index in copy.folder.glob("fluid.xdmf")]
    dump = module_slurry.folder / "seen.json"
    done = execute([pvpython, Path(__file__).with_name("paraview_ranges.py"), dump, *indexes], module_slurry.folder)
    assert done.returncode == 0, done.stderr
    for index, seen in zip(indexes, json.loads(dump.read_text()), strict=True):
        pressures = [snapshot["pressure"] for snapshot in indexed_snapshots(index.parent)]
        assert seen, "this ParaView has no XDMF reader"
        for reader, ranges in seen.items():
            assert ranges == [[pressure.min(), pressure.max()] for pressure in pressures], (index, reader)
