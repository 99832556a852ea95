"""What a benchmark consists of, and how the benchmarks are found."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from slurry_lab.launch import run_case
from slurry_lab.reading import Array, Run, Table, open_run
from slurry_lab.validate import benchmarks
from slurry_lab.writing import write_json


@dataclass(frozen=True)
class Check:
    """The bound is on the difference, or with `relative_to` on the difference over that scale."""

    quantity: str
    measured: float
    reference: float
    bound: float
    relative_to: float | None = None
    more_is_better: bool = False  # then only a shortfall is an error

    @classmethod
    def relative(cls, quantity: str, measured: float, reference: float, bound: float) -> "Check":
        return cls(quantity, float(measured), float(reference), bound, relative_to=float(reference))

    @classmethod
    def between(cls, quantity: str, measured: float, least: float, most: float) -> "Check":
        return cls(quantity, float(measured), (least + most) / 2, (most - least) / 2)

    @property
    def error(self) -> float:
        if self.more_is_better and self.measured > self.reference:
            return 0
        return abs((self.measured - self.reference) / (self.relative_to or 1))

    @property
    def passed(self) -> bool:
        return self.error <= self.bound  # false for NaN


@dataclass(frozen=True)
class Curve:
    """A computed curve and the published points on it. Abscissae ascend."""

    x_label: str
    y_label: str
    computed: tuple[Array, Array]
    published: tuple[Array, Array]
    labels: tuple[str, str] | None = None  # where the two are not Slurry and the benchmark's source
    logarithmic: str = ""  # the names of such axes

    def worst_point(self, bound: float, relative_to: float | Array | None = None) -> Check:
        """The scale is one for all points, or one for each. A point that the run did not reach counts as a miss."""
        places, values = self.published
        measured = np.interp(places, *self.computed, left=np.nan, right=np.nan)
        scales = np.broadcast_to(1 if relative_to is None else relative_to, places.shape)
        worst = np.argmax(np.abs((measured - values) / scales))
        quantity = f"{self.y_label}, worst of {len(places)} at {self.x_label} = {places[worst]:g}"
        scale = None if relative_to is None else float(scales[worst])
        return Check(quantity, float(measured[worst]), float(values[worst]), bound, scale)


def furthest(values: Array, reference: Array | float) -> int:
    """The flat index of the value that is furthest from its reference, or of the first that is not a number."""
    return int(np.argmax(np.abs(values - reference)))


def point(x: float, y: float) -> tuple[Array, Array]:
    """A single published figure, for a curve."""
    return np.array([x]), np.array([y])


@dataclass(frozen=True)
class Outcome:
    checks: list[Check]
    curves: list[Curve]


def together(outcomes: Iterable[Outcome]) -> Outcome:
    parts = list(outcomes)
    return Outcome([check for part in parts for check in part.checks], [each for part in parts for each in part.curves])


@dataclass(frozen=True)
class Trial:
    """What a benchmark works with."""

    folder: Path
    ranks: int
    reference: Table | None  # the benchmark's file, if the user gave a folder of them
    resume: bool = False

    def simulate(self, case: Mapping[str, object], settings: Mapping[str, object], name: str = "run") -> Run:
        """Without snapshots, unless the settings ask for them. Paths in the case start from the trial's folder."""
        path, folder = self.folder / f"{name}.yaml", self.folder / name
        write_json(path, case)
        run_case(path, folder, {"output.snapshots": "none", **settings}, self.ranks, self.resume)
        return open_run(folder)

    def film(self, case: Mapping[str, Any], frames: int, name: str = "run") -> Run:
        """With snapshots in double precision at the start and at this many even times, of what the case asks for."""
        asked = case["output"].get("snapshots", {})
        snapshots = asked | {"every": case["time"]["end"] / frames, "precision": "double"}
        return self.simulate(case, {"output.snapshots": snapshots}, name)


@dataclass(frozen=True)
class Form:
    """One resolution of a benchmark."""

    description: str
    measure: Callable[[Trial], Outcome]


@dataclass(frozen=True)
class Benchmark:
    source: str
    full: Form
    quick: Form
    reference_file: str | None = None  # of published curves
    reference_columns: tuple[str, ...] = ()
    reference_series: str | None = None  # of a file with several, which its column `series` tells apart


def find_benchmarks() -> dict[str, Benchmark]:
    names = sorted(module.name for module in pkgutil.iter_modules(benchmarks.__path__))
    return {name: importlib.import_module(f"{benchmarks.__name__}.{name}").BENCHMARK for name in names}
