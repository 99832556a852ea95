"""Slurry's side of a contest."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from slurry_lab.compare.contest import Sample
from slurry_lab.errors import LabError
from slurry_lab.launch import run_case
from slurry_lab.reading import Run, open_run
from slurry_lab.writing import write_json

BUILD_COMMANDS = {"single": "scripts/build single", "double": "scripts/build"}


def simulate(
    case: Mapping[str, object],
    folder: Path,
    ranks: int,
    precision: Literal["single", "double"],
    settings: Mapping[str, object] | None = None,
    resume: bool = False,
) -> Run:
    """Runs into the folder's `slurry`, and refuses a build whose precision is not the peer's."""
    write_json(folder / "case.yaml", case)
    run_case(folder / "case.yaml", folder / "slurry", settings or {}, ranks, resume)
    run = open_run(folder / "slurry")
    if run.report["precision"] != precision:
        raise LabError(f"this comparison needs a {precision}-precision build of Slurry: {BUILD_COMMANDS[precision]}")
    return run


def step_and_energy(run: Run, name: str) -> Sample:
    """The seconds of a step, and the last kinetic energy of the fluid or of a set."""
    return Sample(run.report["seconds_per_step"], float(run.history[f"{name}.kinetic_energy"][-1]))
