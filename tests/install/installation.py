"""An installed Slurry, used from an empty folder by someone who has no checkout."""

import csv
import json
import os
import shlex
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MPIEXEC = shlex.split(os.environ.get("MPIEXEC") or "mpiexec")
LEADS_TO_THE_CHECKOUT = ("SLURRY_PROGRAM", "PYTHONPATH")


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def call(*words, folder=None, status=0, **variables):
    """Returns all that the command printed."""
    environment = {name: value for name, value in os.environ.items() if name not in LEADS_TO_THE_CHECKOUT}
    done = subprocess.run(
        [str(word) for word in words],
        cwd=folder,
        env=environment | {name: str(value) for name, value in variables.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert done.returncode == status, f"{shlex.join(done.args)}\n{done.stdout}"
    return done.stdout


def path_with(prefix):
    return f"{prefix / 'bin'}:{os.environ['PATH']}"


def versions(*program, **variables):
    """Without the warnings of an emulator."""
    lines = call(*program, "--version", **variables).splitlines()
    return dict(line.split(maxsplit=1) for line in lines if "warning:" not in line)


def read_rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def run_cavity(program, folder, launcher=(), **variables):
    """Solves it at Re 100, checks the answer, and returns run.json."""
    call(program, "init", "cavity", folder=folder)
    settings = ["--set=constants.Re=100", "--set=domain.cells=[32,32]", "--set=time.end=10"]
    call(*launcher, program, "run", "cavity.yaml", *settings, folder=folder, **variables)
    profile = read_rows(folder / "out/cavity/probes/vertical.csv")[-129:]
    # Ghia, Ghia and Shin (1982) give this as the strongest return flow on the centre line.
    assert min(float(row["velocity_x"]) for row in profile) == pytest.approx(-0.2109, rel=0.03)
    return json.loads((folder / "out/cavity/run.json").read_text())


def run_study(lab, prefix, folder, **variables):
    """An example study, to its report, with the program on the path."""
    call(prefix / "bin/slurry", "init", "time_convergence.study", folder=folder)
    call(*lab, "study", "time_convergence.study.yaml", folder=folder, PATH=path_with(prefix), **variables)
    results = folder / "out/time_convergence"
    assert {row["status"] for row in read_rows(results / "results.csv")} == {"finished"}
    assert "image/svg" in (results / "report.html").read_text()


def pip_install(requirement, folder):
    """Returns slurry-lab in a new environment, which borrows the dependencies from this one to spare their download."""
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    (packages,) = folder.glob("lib/python3.*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    call(folder / "bin/python", "-m", "pip", "install", "--no-deps", "--ignore-installed", requirement)
    assert lab_files(packages) == lab_files(ROOT / "analysis")
    return folder / "bin/slurry-lab"


def lab_files(top):
    paths = (top / "slurry_lab").rglob("*")
    return {path.relative_to(top) for path in paths if path.is_file() and path.suffix != ".pyc"}
