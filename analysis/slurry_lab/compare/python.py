"""Peers that are Python packages. They run in a Python of their own, as a script that reads a job from a file."""

import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from slurry_lab.compare.contest import FailedRun
from slurry_lab.errors import LabError
from slurry_lab.launch import execute
from slurry_lab.writing import write_json


def find_python(name: str | None, peer: str, package: str) -> Path:
    found = shutil.which(name or sys.executable)
    if not found or execute([found, "-c", f"import importlib.metadata as m; m.version({package!r})"]).returncode:
        raise LabError(
            f"cannot find {peer} in {name or sys.executable}; give --program a Python that has it (PyPI: {package})"
        )
    return Path(found).absolute()


def run_script(python: Path, peer: str, script: Path, job: Mapping[str, object], folder: Path) -> str:
    """Returns what it printed."""
    write_json(folder / "job.json", job)
    done = execute([python, script, folder / "job.json"])
    if done.returncode:
        raise FailedRun(f"{peer} ended with status {done.returncode}: {' '.join(done.stderr.split())[-300:]}")
    return done.stdout
