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
from slurry_lab.study.provenance import file_digest
from slurry_lab.study.store import Record, commit, new_workplace

PR_SET_PDEATHSIG = 1
GRACE_SECONDS = 5


def run_tethered(command: list[str], environment: dict[str, str], folder: Path, lock: int) -> int:
    """The kernel ends the launcher if this process is killed, and the launcher holds the lock until it is gone."""
    prctl, parent = ctypes.CDLL(None).prctl, os.getpid()

    def tether() -> None:
        prctl(PR_SET_PDEATHSIG, int(signal.SIGTERM))
        if os.getppid() != parent:
            os._exit(1)

    with (folder / "stdout.txt").open("w") as stdout, (folder / "stderr.txt").open("w") as stderr:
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


def outcome(job: Job, folder: Path, status: int) -> Json:
    if status:
        ending = f"killed by signal {-status}" if status < 0 else f"exit code {status}"
        message = failure_message((folder / "stderr.txt").read_text(errors="replace"))
        return {"status": "failed", "error": " ".join(message.split()) or ending}
    try:
        return job.target.collect(job.sizes, folder, (folder / "stdout.txt").read_text(errors="replace"))
    except (LabError, ValueError, KeyError) as error:
        return {"status": "failed", "error": f"its output cannot be read: {error!r}"}


def run_job(plan: Plan, job: Job, folder: Path, lock: int) -> Record:
    setting, ranks = plan.setting, job.point.ranks
    refuse_changed_inputs(job)
    workplace, home = new_workplace(folder), folder / "runs" / job.folder_name
    command = job.command(setting.program, workplace)
    (workplace / "command.txt").write_bytes(os.fsencode(shlex.join(job.command(setting.program, home)) + "\n"))
    with start_environment(ranks) as environment:
        status = run_tethered(command, environment, workplace, lock)
    refuse_changed_inputs(job)
    columns = outcome(job, workplace, status) | {
        "timing_valid": ranks <= plan.cores,
        "cells": job.sizes["cells"],
        "solver": job.sizes["pressure_solver"],
        "integrator": job.sizes.get("integrator"),
        **{f"{name}_version": setting.versions.get(name) for name in ("slurry", "petsc", "mpi")},
        **{name: setting.machine[name] for name in ("host", "processor")},
    }
    record = Record(home, job.key, job.label, job.origin, columns)
    commit(workplace, record)
    return record
