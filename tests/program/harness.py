"""Starts the program as a user would, and reads what it leaves behind."""

import csv
import json
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
CONFIGS = ROOT / "configs"
TIMEOUT_SECONDS = 180
BAD_INPUT, NUMERICAL_FAILURE, RESOURCE_FAILURE, STOPPED = 2, 3, 4, 75


def find_program(variable, default):
    name = os.environ.get(variable) or str(default)
    found = shutil.which(name)
    if not found:
        pytest.fail(f"there is no program at {name}: build it, or set {variable}", pytrace=False)
    return Path(found).absolute()


def execute(command, folder, stdout=subprocess.PIPE):
    command = [str(word) for word in command]
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE
    ) as process:
        try:
            streams = process.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            process.terminate()  # lets a launcher end its ranks, which a kill would leave running
            try:
                process.wait(timeout=10)
            finally:
                process.kill()
            raise
    # Decoded here because text mode would turn a progress bar's carriage returns into newlines.
    out, err = ((stream or b"").decode(errors="replace") for stream in streams)
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def read_csv(path):
    """The columns by name."""
    with open(path, newline="") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, np.array(rows, dtype=float).reshape(len(rows), len(header)).T, strict=True))


@dataclass
class Snapshot:
    time: float
    step: int
    arrays: dict

    @classmethod
    def read(cls, path, group="fluid"):
        with h5py.File(path, "r") as file:
            arrays = {name: dataset[...] for name, dataset in file[group].items()}
            return cls(float(file.attrs["time"]), int(file.attrs["step"]), arrays)

    def __getitem__(self, name):
        return self.arrays[name]

    @property
    def centres(self):
        """The x, y and z of each cell's centre, each indexed [z, y, x] like a field."""
        z, y, x = np.meshgrid(*((self[axis][1:] + self[axis][:-1]) / 2 for axis in "zyx"), indexing="ij")
        return x, y, z

    @property
    def volumes(self):
        """Of the cells; in 2D, their areas."""
        depths = np.diff(self["z"]) if len(self["z"]) > 2 else np.ones(1)
        return np.einsum("k,j,i->kji", depths, np.diff(self["y"]), np.diff(self["x"]))

    def mean(self, values):
        return np.average(values, weights=self.volumes)


@dataclass
class Particles:
    """One set in a snapshot, with its rows sorted by id."""

    time: float
    step: int
    arrays: dict

    @classmethod
    def read(cls, path, name):
        with h5py.File(path, "r") as file:
            order = np.argsort(file[name]["id"][...])
            arrays = {column: dataset[...][order] for column, dataset in file[name].items() if column != "cells"}
            return cls(float(file.attrs["time"]), int(file.attrs["step"]), arrays)

    def __getitem__(self, name):
        return self.arrays[name]

    def __len__(self):
        return len(self["id"])


def indexed_snapshots(folder):
    """The snapshots that the XDMF index names, each checked against the time given there."""
    snapshots = []
    for grid in ElementTree.parse(folder / "fluid.xdmf").iterfind(".//Grid[Time]"):
        (name,) = {item.text.split(":")[0] for item in grid.iterfind(".//DataItem[@Format='HDF']")}
        snapshots.append(Snapshot.read(folder / name))
        assert snapshots[-1].time == float(grid.find("Time").get("Value"))
    return snapshots


@dataclass
class Results:
    folder: Path
    stdout: str = ""
    stderr: str = ""

    @property
    def report(self):
        return json.loads((self.folder / "run.json").read_text())

    @property
    def history(self):
        return read_csv(self.folder / "history.csv")

    @property
    def final(self):
        """The last row of the history."""
        return {name: column[-1] for name, column in self.history.items()}

    @property
    def snapshots(self):
        return [Snapshot.read(path) for path in sorted(self.folder.glob("snapshots/*.h5"))]

    @property
    def last(self):
        return Snapshot.read(max(self.folder.glob("snapshots/*.h5")))

    def frames(self, name):
        """A set of particles in each snapshot."""
        return [Particles.read(path, name) for path in sorted(self.folder.glob("snapshots/*.h5"))]

    def particles(self, name):
        """A set in the last snapshot."""
        return Particles.read(max(self.folder.glob("snapshots/*.h5")), name)

    @property
    def checkpoints(self):
        """The files by step, oldest first."""
        return {int(path.stem): path for path in sorted(self.folder.glob("checkpoints/[0-9]*.h5"))}

    def probe(self, name):
        return read_csv(self.folder / "probes" / f"{name}.csv")


class Slurry:
    """A case is a dict, the text or bytes of a file, or the Path of one. `settings` are the arguments of --set."""

    def __init__(self, program, folder):
        self.program, self.folder, self.runs = program, folder, 0

    def command(self, *arguments, ranks=1, rank_wrapper=()):
        launcher = [*shlex.split(os.environ.get("MPIEXEC") or "mpiexec"), "-n", ranks] if ranks > 1 else []
        return [*launcher, *rank_wrapper, self.program, *arguments]

    def call(self, *arguments, ranks=1, status=0, wrapper=(), stdout=subprocess.PIPE):
        done = execute([*wrapper, *self.command(*arguments, ranks=ranks)], self.folder, stdout)
        assert done.returncode == status, f"{shlex.join(done.args)}\n{done.stdout}\n{done.stderr}"
        assert "runtime error:" not in done.stderr  # the undefined-behaviour sanitizer may carry on after a finding
        return done

    def write(self, case, name="input.yaml"):
        if isinstance(case, Path):
            return case
        text = yaml.safe_dump(case, sort_keys=False) if isinstance(case, dict) else case
        (self.folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return Path(name)

    def run(self, case, *settings, output=None, extra=(), **options):
        self.runs += 1
        output = output or f"run{self.runs}"
        done = self.call("run", self.write(case), "-o", output, *set_flags(settings), *extra, **options)
        return Results(self.folder / output, done.stdout, done.stderr)

    def resume(self, case, *settings, output="out", extra=(), **options):
        return self.run(case, *settings, output=output, extra=["--resume", *extra], **options)

    def check(self, case, *settings, extra=(), **options):
        return self.call("check", self.write(case), *set_flags(settings), *extra, **options)

    def refuse(self, case, *settings, status=BAD_INPUT, **options):
        """The message of a run that must end before it writes anything."""
        path = self.write(case)
        before = contents(self.folder)
        message = self.run(path, *settings, status=status, **options).stderr
        assert contents(self.folder) == before
        return message


def with_private_mount(folder, mount, afterwards=":"):
    """A wrapper that runs a command between two shell commands, with mounts that no other process sees."""
    unshare = ["unshare", "-m"] if os.geteuid() == 0 else ["unshare", "-rm"]
    if not shutil.which("unshare") or execute([*unshare, "sh", "-c", mount], folder).returncode != 0:
        pytest.skip("private mounts are not permitted here")
    return [*unshare, "sh", "-c", f'{mount} || exit; "$@"; status=$?; {afterwards}; exit $status', "sh"]


def with_small_disk(folder, size):
    """A wrapper that runs a command with so many bytes of private disk at disk/, and then copies that to kept/."""
    (folder / "disk").mkdir()
    return with_private_mount(folder, f"mount -t tmpfs -o size={size} tmpfs disk", "cp -r disk/. kept")


def set_flags(settings):
    return [word for setting in settings for word in ("--set", setting)]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def largest(values):
    return np.abs(values).max()


def orders(errors):
    """The orders of convergence between runs that each halve the step or the cell."""
    return np.log2(np.divide(errors[:-1], errors[1:]))


def assert_same_flow(snapshot, expected, tolerance):
    """Each field agrees to a share of its largest value."""
    for name in expected.arrays.keys() - set("xyz"):
        assert largest(snapshot[name] - expected[name]) <= tolerance * largest(expected[name]), name


def assert_same_particles(particles, expected, tolerance=0):
    """The same ids, and each column agrees to a share of its largest value; by default, bit for bit."""
    assert particles.arrays.keys() == expected.arrays.keys()
    assert np.array_equal(particles["id"], expected["id"])
    for name, values in expected.arrays.items():
        allowed = tolerance * np.abs(values).max(initial=0)
        np.testing.assert_allclose(particles[name], values, rtol=0, atol=allowed, err_msg=name)


def assert_same_bits(snapshot, expected):
    assert (snapshot.step, snapshot.time) == (expected.step, expected.time)
    for name in expected.arrays.keys() & snapshot.arrays.keys() | {"velocity", "pressure"}:
        assert np.array_equal(snapshot[name], expected[name]), name
