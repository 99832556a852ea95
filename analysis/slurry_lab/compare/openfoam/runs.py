"""Meshes a flow and runs OpenFOAM on it."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from slurry_lab.compare.contest import FailedRun
from slurry_lab.compare.openfoam import case as dictionaries
from slurry_lab.compare.openfoam.blocks import block_mesh
from slurry_lab.compare.openfoam.files import write_dictionary
from slurry_lab.compare.openfoam.flows import Flow
from slurry_lab.compare.openfoam.setting import Setting
from slurry_lab.errors import LabError
from slurry_lab.launch import execute

TOOLS = "pimpleFoam", "blockMesh", "renumberMesh", "decomposePar"
DEBIAN_HOME = "/usr/share/openfoam"


def find_openfoam(tools: Sequence[str] = TOOLS) -> None:
    for tool in tools:
        if not shutil.which(tool):
            raise LabError(f"cannot find OpenFOAM's {tool}; install it (Debian: openfoam), or source its etc/bashrc")
    os.environ.setdefault("WM_PROJECT_DIR", DEBIAN_HOME)  # without which Debian's programs do not find their settings


def call(case: Path, *words: str, ranks: int = 1) -> str:
    done = execute([*words, *(["-parallel"] if ranks > 1 else [])], ranks, case)
    if done.returncode:
        output = done.stdout + done.stderr
        fatal = re.search(r"FOAM FATAL.{0,300}", output, re.DOTALL)
        reason = fatal[0] if fatal else "it blew up" if "sigFpe::sigHandler" in output else output[-300:]
        raise FailedRun(f"{words[0]} ended with status {done.returncode}: {' '.join(reason.split())}")
    return done.stdout


def decompose(case: Path, ranks: int) -> None:
    if ranks > 1:
        dictionaries.write_decomposition(case, ranks)
        call(case, "decomposePar")


def clock_readings(log: str) -> list[float]:
    """The processor's seconds at the end of each step."""
    return [float(seconds) for seconds in re.findall(r"ExecutionTime = (\S+) s", log)]


def gentle_start(dt: float) -> tuple[float, float]:
    """The step and the end of the impulsive start, which is not timed."""
    return dt / 8, 4 * dt


def prepare(case: Path, flow: Flow, fineness: float, setting: Setting, ranks: int) -> None:
    dictionaries.write_control(case, flow, *gentle_start(setting.dt))
    dictionaries.write_numerics(case, setting)
    write_dictionary(case / "system/blockMeshDict", block_mesh(flow.mesh, fineness, dictionaries.patch_types(flow)))
    call(case, "blockMesh")
    call(case, "renumberMesh", "-overwrite")
    dictionaries.write_physics(case, flow)
    decompose(case, ranks)


def solve(case: Path, flow: Flow, fineness: float, setting: Setting, ranks: int) -> tuple[float, dict[str, float]]:
    """The seconds per simulated second by OpenFOAM's own clock, without the first step; and the coefficients."""
    prepare(case, flow, fineness, setting, ranks)
    call(case, "pimpleFoam", ranks=ranks)
    dictionaries.write_control(case, flow, setting.dt, flow.end)
    clock = clock_readings(call(case, "pimpleFoam", ranks=ranks))
    seconds = (clock[-1] - clock[0]) / ((len(clock) - 1) * setting.dt)
    table = max(case.glob("postProcessing/forces/*/force.dat"), key=lambda path: float(path.parent.name))
    rows = re.sub("[()]", " ", table.read_text()).splitlines()
    time, drag, lift = np.loadtxt(rows, usecols=(0, 1, 2), ndmin=2).T
    return seconds, flow.coefficients(time, drag, lift)
