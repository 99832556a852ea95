"""Builds and runs the small programs that drive a peer's library."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from slurry_lab.compare.contest import FailedRun
from slurry_lab.errors import LabError
from slurry_lab.launch import Word, execute, locate

COMPILERS = {".c": ("C", "CC", "cc"), ".cpp": ("C++", "CXX", "c++")}


def compile_driver(source: Path, flags: Sequence[Word], folder: Path, library: str) -> Path:
    language, variable, default = COMPILERS[source.suffix]
    compiler, driver = shlex.split(os.environ.get(variable) or default), folder / "driver"
    locate(compiler[0], f"the {language} compiler", f"{variable} may name another")
    done = execute([*compiler, "-O3", source, *flags, "-o", driver])
    if done.returncode:
        raise LabError(
            f"the driver does not build with {library}, which must be single precision: {done.stderr[-500:]}"
        )
    return driver


def time_driver(driver: Path, arguments: Sequence[Word], library: str) -> float:
    """A driver prints only the seconds of a step."""
    done = execute([driver, *arguments])
    if done.returncode:
        raise FailedRun(f"{library} ended with status {done.returncode}: {(done.stdout + done.stderr)[-300:]}")
    return float(done.stdout)
