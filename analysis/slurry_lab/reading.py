"""A run's output as arrays."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import yaml
from numpy.typing import NDArray

from slurry_lab.errors import LabError

Array = NDArray[np.floating[Any]]
Table = dict[str, Array]

FORMAT_VERSION = 1
AVERAGES = "averages/profile.csv"


def read_table(path: Path) -> Table:
    """The columns of one of Slurry's CSV files, by name. A running or killed run may have left half a last line."""
    if not path.is_file():
        raise LabError(f"there is no {path}")
    header, *rows = path.read_text().split("\n")
    rows = rows[:-1]
    names = header.split(",")
    values = np.loadtxt(rows, delimiter=",", ndmin=2) if rows else np.empty((0, len(names)))
    return dict(zip(names, values.T, strict=True))


@dataclass(frozen=True)
class Snapshot:
    """Fields are read when asked for, as in `snapshot["velocity"]`, and are indexed [z, y, x]."""

    path: Path
    time: float
    step: int

    @classmethod
    def open(cls, path: Path) -> "Snapshot":
        with h5py.File(path) as file:
            if file.attrs["format_version"] > FORMAT_VERSION:
                raise LabError(f"{path} comes from a newer Slurry; update slurry-lab")
            return cls(path, float(file.attrs["time"]), int(file.attrs["step"]))

    def fields(self, group: str = "fluid") -> list[str]:
        with h5py.File(self.path) as file:
            return [name for name in file.get(group, []) if name not in ("x", "y", "z")]

    @property
    def sets(self) -> list[str]:
        """The names of the particle sets, without the surfaces that draw them and the contacts of rigid bodies."""
        with h5py.File(self.path) as file:
            found = (name for name, group in file.items() if "id" in group and "position" in group)
            return [name for name in found if "." not in name and "partner_id" not in file[name]]

    def particles(self, name: str) -> Table:
        """A set's columns, in the order of the ids."""
        with h5py.File(self.path) as file:
            order = np.argsort(file[name]["id"])
            return {column: np.asarray(values)[order] for column, values in file[name].items() if column != "cells"}

    def __getitem__(self, name: str) -> Array:
        """A name without a group, such as "pressure", is the fluid's."""
        with h5py.File(self.path) as file:
            return np.asarray(file[name if "/" in name else f"fluid/{name}"])

    @property
    def centres(self) -> list[Array]:
        """The cell centres along x, y and z."""
        return [(faces[1:] + faces[:-1]) / 2 for faces in (self["x"], self["y"], self["z"])]


@dataclass(frozen=True)
class Run:
    folder: Path
    report: dict[str, Any]  # run.json

    @property
    def dimension(self) -> int:
        return len(self.report.get("size") or self.report["grid"])

    @cached_property
    def case(self) -> dict[str, Any]:
        """With its defaults filled in. Values are text, since any number may be an expression."""
        path = self.folder / ("case.filled.yaml" if "case.filled.yaml" in self.report["files"] else "case.yaml")
        if not path.is_file():
            raise LabError(f"there is no {path}")
        try:
            return dict(yaml.load(path.read_text(), yaml.BaseLoader))
        except (yaml.YAMLError, TypeError, ValueError):
            raise LabError(f"{path} no longer describes the run") from None

    @cached_property
    def history(self) -> Table:
        return read_table(self.folder / "history.csv")

    def since(self, start: float, monitor: str) -> tuple[Array, Array]:
        """The history's times from the start on, and the monitor's values."""
        kept = self.history["time"] >= start
        return self.history["time"][kept], self.history[monitor][kept]

    @cached_property
    def probes(self) -> dict[str, Table]:
        """Each column is indexed [time, point]."""
        names = [name for name in self.report["files"] if name.startswith("probes/")]
        return {Path(name).stem: by_time_and_point(read_table(self.folder / name)) for name in names}

    @cached_property
    def averages(self) -> Table:
        """The means and stresses along the one axis that is not averaged over."""
        return read_table(self.folder / AVERAGES)

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        paths = [path for path in self.folder.glob("snapshots/*.h5") if path.stem.isdigit()]
        return [Snapshot.open(path) for path in sorted(paths, key=lambda path: int(path.stem))]


def by_time_and_point(table: Table) -> Table:
    """Without a last time that is not yet written for every point."""
    times = table["time"]
    points = int(np.count_nonzero(times == times[0])) if len(times) else 1
    return {name: column[: len(times) // points * points].reshape(-1, points) for name, column in table.items()}


def open_run(folder: str | Path) -> Run:
    """Opens the folder that `slurry run` wrote, also while the run goes on."""
    path = Path(folder) / "run.json"
    if not path.is_file():
        raise LabError(f"{folder} is not a run's folder: it has no run.json")
    return Run(Path(folder), json.loads(path.read_text()))
