"""A simulated second of flow past a body, against OpenFOAM on a body-fitted mesh of as many cells.

Each program gets the fastest of its settings that keeps it within the benchmark's bounds.
"""

import math
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from slurry_lab.compare.contest import Cells, Contest, FailedRun, Options, Sample, case_name
from slurry_lab.compare.openfoam.flows import CYLINDER, SPHERE, Flow
from slurry_lab.compare.openfoam.runs import find_openfoam, gentle_start, solve
from slurry_lab.compare.openfoam.setting import Setting
from slurry_lab.compare.ours import simulate
from slurry_lab.errors import NUMERICAL_FAILURE, LabError

SIZES = [(160, 100), (36, 40, 40)]
FLOWS = {2: CYLINDER, 3: SPHERE}
AGREEMENT = 0.05  # of the drags

# Like the peer, Slurry solves the pressure only as far as the forces need: they keep four digits.
NUMERICS = {"fluid.integrator": "rosenbrock", "pressure.tolerance": 1e-2}
OUTPUT = {"snapshots": "none", "history": {"every_steps": 1}}


def sample(flow: Flow, seconds: float, coefficients: Mapping[str, float]) -> Sample:
    errors = {name: coefficients[name] / published - 1 for name, published in flow.published.items()}
    return Sample(seconds, next(iter(coefficients.values())), errors)


def held_to_bounds(flow: Flow, result: Sample) -> Sample:
    for name, error in result.errors.items():
        if not abs(error) <= flow.bounds[name]:
            raise FailedRun(f"its {name} is off by {error:+.1%}, and the bound is {flow.bounds[name]:.0%}")
    return result


def run_slurry(flow: Flow, cells: Cells, dt: float, options: Options) -> Sample:
    """With the peer's gentle start, from which a second run resumes."""
    settings = NUMERICS | {"domain.stretch": flow.stretch, "output": OUTPUT}
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        for step, end in gentle_start(dt), (dt, flow.end):
            leg = settings | {"time": {"dt": step, "end": end}}
            run = simulate(flow.case(cells), Path(folder), options.ranks, "double", leg, resume=True)
        (time, drag), (_, lift) = (run.since(flow.end - flow.window, f"{flow.name}.force_{axis}") for axis in "xy")
        return sample(flow, run.report["seconds_per_step"] / dt, flow.coefficients(time, drag, lift))


def best_step(flow: Flow, cells: Cells, options: Options) -> float:
    for dt in flow.steps[:-1]:
        try:
            held_to_bounds(flow, run_slurry(flow, cells, dt, options))
            return dt
        except FailedRun:
            pass
        except LabError as failure:
            if failure.status != NUMERICAL_FAILURE:
                raise
    return flow.steps[-1]


def run_openfoam(flow: Flow, fineness: float, setting: Setting, options: Options) -> Sample:
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        return held_to_bounds(flow, sample(flow, *solve(Path(folder), flow, fineness, setting, options.ranks)))


def contests(options: Options) -> Iterator[Contest]:
    if options.program:
        raise LabError("openfoam takes no --program: its programs come from the path")
    find_openfoam()
    for cells in options.cells or SIZES:
        flow = FLOWS[len(cells)]
        fineness, dt = flow.mesh.fineness(math.prod(cells)), best_step(flow, cells, options)
        yield Contest(
            case=case_name(flow.name, cells),
            timed="simulated second",
            compared="drag coefficient",
            ours=partial(run_slurry, flow, cells, dt, options),
            theirs={
                f"{setting}, {flow.mesh.count(fineness)} cells": partial(run_openfoam, flow, fineness, setting, options)
                for setting in flow.settings
            },
            agree=partial(math.isclose, rel_tol=AGREEMENT),
        )
