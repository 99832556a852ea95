"""Builds the small programs that drive a peer's library."""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from slurry_lab.errors import LabError
from slurry_lab.launch import Word, execute

COMPILERS = {".c": ("C", "CC", "cc"), ".cpp": ("C++", "CXX", "c++")}


def compile_driver(source: Path, flags: Sequence[Word], folder: Path, library: str) -> Path:
    language, variable, default = COMPILERS[source.suffix]
    compiler, driver = shlex.split(os.environ.get(variable) or default), folder / "driver"
    if not shutil.which(compiler[0]):
        raise LabError(f"cannot find the {language} compiler {compiler[0]}; {variable} may name another")
    done = execute([*compiler, "-O3", source, *flags, "-o", driver])
    if done.returncode:
        raise LabError(
            f"the driver does not build with {library}, which must be single precision: {done.stderr[-500:]}"
        )
    return driver
