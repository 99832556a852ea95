"""Finds the user's CaNS, and runs a flow with it."""

import math
import os
import re
import resource
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import numpy as np

from slurry_lab.compare.cans.flows import Flow, Layout
from slurry_lab.compare.contest import FailedRun, Options, Sample
from slurry_lab.errors import LabError
from slurry_lab.launch import execute


def find_cans(name: str | None) -> Path:
    name = name or os.environ.get("CANS_PROGRAM")
    if not name:
        raise LabError("give the path of your CaNS binary with --program or CANS_PROGRAM")
    found = shutil.which(Path(name).absolute()) or shutil.which(name)
    if not found:
        raise LabError(f"cannot find the CaNS program {name}, or it is not executable")
    return Path(found).absolute()


@contextmanager
def largest_stack() -> Iterator[None]:
    """CaNS keeps whole fields on the stack. Programs started in this block inherit the limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (hard, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, (soft, hard))


def kinetic_energy(data: Path, count: int) -> float:
    total = 0.0
    for path in (data / f"fld_{component}.bin" for component in "uvw"):
        if not path.is_file() or path.stat().st_size < 8 * count:
            raise FailedRun(f"CaNS left no whole {path.name} in double precision")
        values = np.fromfile(path, count=count)
        total += float(np.square(values, out=values).sum())
    return total / (2 * count)


def run_cans(program: Path, flow: Flow, layout: Layout, options: Options) -> Sample:
    """Its time is that of the median step, without the first."""
    with tempfile.TemporaryDirectory(dir=options.scratch) as name, largest_stack():
        folder = Path(name)
        (folder / "data").mkdir()
        (folder / "input.nml").write_text(flow.namelist(layout))
        done = execute([program], options.ranks, folder)
        times = re.findall(r"elapsed time:\s+(\S+)", done.stdout)
        if done.returncode or len(times) != flow.steps:
            last_words = " ".join((done.stderr.strip() or done.stdout).split())[-200:]
            raise FailedRun(f"CaNS took {len(times)} of {flow.steps} steps, status {done.returncode}: {last_words}")
        return Sample(median(map(float, times[1:])), kinetic_energy(folder / "data", math.prod(flow.cells)))
