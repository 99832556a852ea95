"""Runs commands inside a cluster that scripts/private-slurm has started."""

import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SCRIPT = ROOT / "scripts/private-slurm"
TIMEOUT_SECONDS = 120
ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL"}


def wait_until(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {TIMEOUT_SECONDS} s"
        time.sleep(0.1)
    return value


@dataclass
class Cluster:
    """Two nodes of four CPUs, node1 and node2, in the partition `main`. Their logs are in `folder`."""

    folder: Path

    def command(self, *words):
        """The words that run a command inside, in the same working folder and environment."""
        return [str(word) for word in (SCRIPT, "run", self.folder, *words)]

    def run(self, *words, cwd=None, env=None, status=0):
        """`env` adds to the environment. A `status` of None accepts any."""
        done = subprocess.run(
            self.command(*words),
            cwd=cwd,
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        assert status in (None, done.returncode), f"{words}: status {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def job(self, number):
        """The fields of `scontrol show job`, such as JobState, ExitCode and Restarts, each up to its first space."""
        return dict(re.findall(r"(\S+?)=(\S*)", self.run("scontrol", "show", "job", number).stdout))

    def wait(self, number, states=ENDED):
        """The job's fields, once it is in one of the states."""
        return wait_until(lambda: (job := self.job(number))["JobState"] in states and job)
