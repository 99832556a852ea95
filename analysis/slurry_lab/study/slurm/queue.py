"""Talks to Slurm through sbatch and squeue alone: not every cluster keeps the accounts that sacct reads."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from slurry_lab.errors import IO_FAILURE, LabError

ENDED = "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED TIMEOUT".split()
SUBMIT_LIMIT = re.compile(r"(Max|Grp)Submit")  # as in QOSMaxSubmitJobPerUserLimit
BEYOND_LIMITS = re.compile(r"Partition(Config|NodeLimit|TimeLimit)|PerJob|BadConstraints")
ROW_FORMAT = "%i|%T|%r|%Z//"  # a folder's path may hold anything but two slashes
ROW = re.compile(r"^(\d+)\|(\w+)\|([^|\n]*)\|(.*?)//$", re.MULTILINE | re.DOTALL)


class Refusal(Exception):
    """sbatch did not take a job."""

    @property
    def queue_is_full(self) -> bool:
        return bool(SUBMIT_LIMIT.search(str(self)))


@dataclass(frozen=True)
class Queued:
    number: str
    state: str
    reason: str

    @property
    def is_stuck(self) -> bool:
        """Slurm may take a job that is too large or too long for the site, and let it wait for ever."""
        return self.state == "pending" and bool(BEYOND_LIMITS.search(self.reason))

    def __str__(self) -> str:
        return f"job {self.number}" + (f", {self.reason}" if self.reason != "None" else "")


def call(words: list[str], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    """A user's SQUEUE_ variables would hide jobs, and a hidden job would be submitted again."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        return subprocess.run(
            words,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="surrogateescape",
        )
    except FileNotFoundError:
        raise LabError(f"cannot find {words[0]}; --slurm needs a cluster's login node, or --dry-run") from None


def queued_jobs(name: str) -> dict[Path, Queued]:
    """The jobs of this name that have not ended, by their working folders."""
    clusters = [f"--clusters={names}"] if (names := os.environ.get("SBATCH_CLUSTERS")) else []
    done = call(["squeue", "--noheader", "--all", "--states=all", f"--name={name}", "-o", ROW_FORMAT, *clusters])
    if done.returncode:
        raise LabError(f"cannot see the queue, so nothing was submitted: {done.stderr.strip()}", IO_FAILURE)
    return {
        Path(folder): Queued(number, state.lower(), reason)
        for number, state, reason, folder in ROW.findall(done.stdout)
        if state not in ENDED
    }


def literal_pattern(path: Path) -> str:
    """Slurm expands %j and the like in a log's whole path, unless that holds a backslash, which it takes as a quote."""
    return str(path).replace("\\", "\\\\") if "\\" in str(path) else str(path).replace("%", "%%")


def submit(script: Path, log: Path, options: list[str]) -> str:
    """Returns the job's number. The options are given again, since SBATCH_ variables outrank those in a script."""
    streams = [f"--{stream}={literal_pattern(log)}" for stream in ("output", "error")]
    done = call(["sbatch", "--parsable", *options, *streams, script.name], script.parent)
    number = re.search(r"^\d+(?=;|$)", done.stdout, re.MULTILINE)
    if done.returncode or not number:
        raise Refusal("; ".join(done.stderr.replace("sbatch: error: ", "").strip().splitlines()))
    return number[0]
