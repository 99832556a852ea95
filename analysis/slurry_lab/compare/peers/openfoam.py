"""A simulated second of flow past a body, against OpenFOAM on a body-fitted mesh of as many cells.

OpenFOAM gets the fastest of its settings that keeps it within the benchmark's bounds. Slurry gets the longest step
that leaves its forces as they are.
"""

import math
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from slurry_lab.compare.contest import Cells, Contest, FailedRun, Options, Sample, case_name
from slurry_lab.compare.openfoam.flows import CYLINDER, SPHERE, Flow
from slurry_lab.compare.openfoam.runs import find_openfoam, solve
from slurry_lab.compare.openfoam.setting import Setting
from slurry_lab.errors import NUMERICAL_FAILURE, LabError
from slurry_lab.launch import run_case
from slurry_lab.reading import open_run
from slurry_lab.writing import write_json

Step = dict[str, float]  # keys of a case's `time`

SIZES = [(160, 100), (36, 40, 40)]
FLOWS = {2: CYLINDER, 3: SPHERE}
AGREEMENT = 0.05  # of the drags

# Like the peer, Slurry solves the pressure only as far as the forces need: they keep four digits.
TOLERANCE = 1e-2
LONGER_STEPS = 2, 1.7, 1.4, 1.2  # times its own, which is cautious
SAME_FORCES = 0.003  # as a share of the published values
OUTPUT = {"snapshots": "none", "history": {"every_steps": 1}}


def sample(flow: Flow, seconds: float, coefficients: Mapping[str, float]) -> Sample:
    errors = {name: coefficients[name] / published - 1 for name, published in flow.published.items()}
    return Sample(seconds, next(iter(coefficients.values())), errors)


def run_slurry(flow: Flow, cells: Cells, step: Step, options: Options) -> Sample:
    case, folder = options.scratch / "flow.yaml", options.scratch / "slurry"
    write_json(case, flow.case(cells))
    settings = {"domain.stretch": flow.stretch, "time": {"end": flow.end, **step}, "pressure.tolerance": TOLERANCE}
    run_case(case, folder, settings | {"output": OUTPUT}, options.ranks)
    run = open_run(folder)
    (time, drag), (_, lift) = (run.since(flow.end - flow.window, f"{flow.name}.force_{axis}") for axis in "xy")
    seconds = run.report["seconds_per_step"] * run.report["steps"] / flow.end
    return sample(flow, seconds, flow.coefficients(time, drag, lift))


def best_step(flow: Flow, cells: Cells, options: Options) -> Step:
    own_step: Step = {"cfl": 1}
    own = run_slurry(flow, cells, own_step, options)
    mean_dt = flow.end / open_run(options.scratch / "slurry").report["steps"]
    for step in ({"dt": factor * mean_dt} for factor in LONGER_STEPS):
        try:
            errors = run_slurry(flow, cells, step, options).errors
            if all(abs(errors[name] - own.errors[name]) <= SAME_FORCES for name in errors):
                return step
        except LabError as failure:
            if failure.status != NUMERICAL_FAILURE:
                raise
    return own_step


def run_openfoam(flow: Flow, fineness: float, setting: Setting, options: Options) -> Sample:
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        result = sample(flow, *solve(Path(folder), flow, fineness, setting, options.ranks))
    for name, error in result.errors.items():
        if not abs(error) <= flow.bounds[name]:
            raise FailedRun(f"its {name} is off by {error:+.1%}, and the bound is {flow.bounds[name]:.0%}")
    return result


def contests(options: Options) -> Iterator[Contest]:
    if options.program:
        raise LabError("openfoam takes no --program: its programs come from the path")
    find_openfoam()
    for cells in options.cells or SIZES:
        flow = FLOWS[len(cells)]
        fineness = flow.mesh.fineness(math.prod(cells))
        yield Contest(
            case=case_name(flow.name, cells),
            timed="simulated second",
            compared="drag coefficient",
            ours=partial(run_slurry, flow, cells, best_step(flow, cells, options), options),
            theirs={
                f"{setting}, {flow.mesh.count(fineness)} cells": partial(run_openfoam, flow, fineness, setting, options)
                for setting in flow.settings
            },
            agree=partial(math.isclose, rel_tol=AGREEMENT),
        )
