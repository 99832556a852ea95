"""A grid step against CaNS (Costa 2018): RK3 with three projections by FFT, in double precision.

The two use the same scheme, so after the same steps their kinetic energies differ only by rounding.
"""

import math
import os
import re
import resource
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from slurry_lab.compare.cans_input import Flow, Layout, layouts
from slurry_lab.compare.contest import Contest, FailedRun, Options, Sample, case_name
from slurry_lab.compare.ours import simulate
from slurry_lab.errors import LabError
from slurry_lab.launch import execute

SIZES = [(128, 128, 128), (120, 100, 90), (256, 256, 256)]
FLOWS = {"vortex": partial(Flow, True, 2 * math.pi, 1600.0), "cavity": partial(Flow, False, 1.0, 1000.0)}
AGREEMENT = 1e-9  # one step of the vortex changes its energy by about 1e-5


def run_slurry(flow: Flow, options: Options) -> Sample:
    run = simulate(flow.slurry_case(), options.scratch, options.ranks, "double")
    return Sample(run.report["seconds_per_step"], float(run.history["fluid.kinetic_energy"][-1]))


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


def find_cans(name: str | None) -> Path:
    name = name or os.environ.get("CANS_PROGRAM")
    if not name:
        raise LabError("give the path of your CaNS binary with --program or CANS_PROGRAM")
    found = shutil.which(Path(name).absolute()) or shutil.which(name)
    if not found:
        raise LabError(f"cannot find the CaNS program {name}, or it is not executable")
    return Path(found).absolute()


def contests(options: Options) -> Iterator[Contest]:
    program = find_cans(options.program)
    for cells in options.cells or SIZES:
        if len(cells) != 3:
            raise LabError("CaNS is three-dimensional: give --cells NX,NY,NZ")
        for name, make_flow in FLOWS.items():
            flow = make_flow(cells)
            yield Contest(
                case=case_name(name, cells),
                timed="step",
                compared="kinetic energy",
                ours=partial(run_slurry, flow, options),
                theirs={str(each): partial(run_cans, program, flow, each, options) for each in layouts(options.ranks)},
                agree=partial(math.isclose, rel_tol=AGREEMENT),
            )
