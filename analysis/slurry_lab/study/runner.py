"""Runs one job to its record, and leaves no process behind however the study ends."""

import ctypes
import os
import shlex
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from slurry_lab.errors import LabError
from slurry_lab.launch import failure_message, start_environment
from slurry_lab.study.plan import Job, Plan
from slurry_lab.study.points import Json
from slurry_lab.study.provenance import Setting, file_digest
from slurry_lab.study.store import Record, commit, new_workplace

PR_SET_PDEATHSIG = 1
GRACE_SECONDS = 5
STDOUT, STDERR = "stdout.txt", "stderr.txt"


def run_tethered(command: list[str], environment: dict[str, str], folder: Path, lock: int) -> int:
    """The kernel ends the launcher if this process is killed, and the launcher holds the lock until it is gone."""
    prctl, parent = ctypes.CDLL(None).prctl, os.getpid()

    def tether() -> None:
        prctl(PR_SET_PDEATHSIG, int(signal.SIGTERM))
        if os.getppid() != parent:
            os._exit(1)

    with (folder / STDOUT).open("w") as stdout, (folder / STDERR).open("w") as stderr:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            pass_fds=[lock],
            start_new_session=True,  # Ctrl-C then reaches only the study, and is never taken for a failed run
            preexec_fn=tether,
        )
    try:
        return process.wait()
    finally:
        for request in (signal.SIGTERM, signal.SIGKILL):
            if process.poll() is None:
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, request)
                    process.wait(GRACE_SECONDS)


def refuse_changed_inputs(job: Job) -> None:
    for path, expected in job.inputs.items():
        if not path.is_file() or file_digest(path) != expected:
            raise LabError(f"{path} changed while the study ran; run the study again")


def failure_reason(folder: Path, status: int) -> str:
    ending = f"killed by signal {-status}" if status < 0 else f"exit code {status}"
    return " ".join(failure_message((folder / STDERR).read_text(errors="replace")).split()) or ending


def outcome(job: Job, folder: Path, failure: str | None) -> Json:
    if failure:
        return {"status": "failed", "error": failure}
    try:
        return job.target.collect(job.sizes, folder, (folder / STDOUT).read_text(errors="replace"))
    except (LabError, ValueError, KeyError) as error:
        return {"status": "failed", "error": f"its output cannot be read: {error!r}"}


def file_run(job: Job, setting: Setting, measured: Json, workplace: Path, folder: Path) -> Record:
    """Moves a run that has ended into the study's `folder`, with a record of what it measured and where."""
    columns = measured | {
        "cells": job.sizes["cells"] or None,
        "particles": job.sizes.get("particles") or None,
        "solver": job.sizes["pressure_solver"],
        "integrator": job.sizes.get("integrator"),
        **{f"{name}_version": setting.versions.get(name) for name in ("slurry", "petsc", "mpi")},
        **{name: setting.machine.get(name) for name in ("host", "processor")},
    }
    record = Record(job.home(folder), job.key, job.label, job.origin, columns)
    commit(workplace, record)
    return record


def run_job(plan: Plan, job: Job, folder: Path, lock: int) -> Record:
    program, ranks = plan.setting.program, job.point.ranks
    refuse_changed_inputs(job)
    workplace = new_workplace(folder)
    (workplace / "command.txt").write_bytes(os.fsencode(shlex.join(job.command(program, job.home(folder))) + "\n"))
    with start_environment(ranks) as environment:
        status = run_tethered(job.command(program, workplace), environment, workplace, lock)
    refuse_changed_inputs(job)
    measured = outcome(job, workplace, failure_reason(workplace, status) if status else None)
    return file_run(job, plan.setting, measured | {"timing_valid": ranks <= plan.cores}, workplace, folder)
