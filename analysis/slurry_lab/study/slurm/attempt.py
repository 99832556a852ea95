"""One submission of a task, in slurm/NAME/NUMBER, and what its job left there."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from slurry_lab.errors import BAD_INPUT, NUMERICAL_FAILURE
from slurry_lab.study.provenance import Setting, read_machine, read_versions
from slurry_lab.study.runner import failure_reason
from slurry_lab.study.slurm.script import LOG, MACHINE, NODES, STATUS, VERSIONS

JOBS, JOB_NUMBER = "slurm", "job.txt"
MOST_ATTEMPTS = 3
REPEATABLE = (0, BAD_INPUT, NUMERICAL_FAILURE)  # exit codes that another attempt would only give again
SLURM_ENDING = re.compile(r"\*\*\* JOB \d+ .*CANCELLED AT \S+(?: DUE TO ([A-Z ]+[A-Z]))?")


def read_text(path: Path) -> str:
    return path.read_text(errors="replace").strip() if path.exists() else ""


def read_number(path: Path) -> int | None:
    return int(text) if (text := read_text(path)).isdecimal() else None


def setting_on_node(setting: Setting, folder: Path) -> Setting:
    """With the machine and the libraries that the job in this folder met; empty if it never started."""
    machine, versions = read_text(folder / MACHINE), read_text(folder / VERSIONS)
    return replace(setting, machine=read_machine(machine), versions=read_versions(versions))


@dataclass(frozen=True)
class Attempt:
    home: Path
    number: int  # from 1

    @classmethod
    def latest(cls, home: Path) -> "Attempt":
        return cls(home, max((int(path.name) for path in home.glob("*") if path.name.isdecimal()), default=1))

    @property
    def folder(self) -> Path:
        return self.home / str(self.number)

    @property
    def next(self) -> "Attempt":
        return replace(self, number=self.number + 1)

    @property
    def was_submitted(self) -> bool:
        """The log counts too: a call can die between sbatch and its note of it. Listing renews what NFS has cached."""
        return self.folder.is_dir() and not {JOB_NUMBER, LOG}.isdisjoint(os.listdir(self.folder))

    @property
    def status(self) -> int | None:
        """The launcher's exit code, or None if the script did not get that far."""
        return read_number(self.folder / STATUS)

    @property
    def nodes(self) -> int | None:
        return read_number(self.folder / NODES)

    @property
    def is_final(self) -> bool:
        return self.status in REPEATABLE or self.number >= MOST_ATTEMPTS

    @property
    def failure(self) -> str | None:
        """Why the job, which has ended, gave no result."""
        status, log = self.status, read_text(self.folder / LOG)
        if status == 0:
            return None
        if ending := SLURM_ENDING.search(log):
            return f"Slurm ended the job: {ending[1].lower()}" if ending[1] else "the job was cancelled"
        if status:
            return failure_reason(self.folder, status)
        return log.splitlines()[-1] if log else "the job was cancelled or lost"

    def take_in_earlier(self) -> None:
        """Their logs stay with the run, and a later retry counts from 1 again."""
        for earlier in [path for path in self.home.iterdir() if path != self.folder]:
            earlier.rename(self.folder / f"attempt-{earlier.name}")
