"""What a benchmark consists of, and how the benchmarks are found."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from slurry_lab.reading import Array, Run, Table
from slurry_lab.validate import benchmarks


@dataclass(frozen=True)
class Check:
    """The bound is on the difference, or with `relative_to` on the difference over that scale."""

    quantity: str
    measured: float
    reference: float
    bound: float
    relative_to: float | None = None

    @property
    def error(self) -> float:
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

    def worst_point(self, bound: float, relative_to: float | None = None) -> Check:
        """A published point that the run did not reach counts as a miss."""
        places, values = self.published
        measured = np.interp(places, *self.computed, left=np.nan, right=np.nan)
        worst = np.argmax(np.abs(measured - values))
        quantity = f"{self.y_label}, worst of {len(places)} at {self.x_label} = {places[worst]:g}"
        return Check(quantity, float(measured[worst]), float(values[worst]), bound, relative_to)


@dataclass(frozen=True)
class Outcome:
    checks: list[Check]
    curves: list[Curve]


@dataclass(frozen=True)
class Form:
    """One resolution of a benchmark: its changes to the example, and the error that it may have."""

    description: str
    bound: float
    settings: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Benchmark:
    example: str  # as `slurry init` names it
    source: str
    full: Form
    quick: Form
    reference_file: str
    reference_columns: tuple[str, ...]
    judge: Callable[[Run, Form, Table | None], Outcome]  # the table is the reference file, if the user gave one


def find_benchmarks() -> dict[str, Benchmark]:
    names = sorted(module.name for module in pkgutil.iter_modules(benchmarks.__path__))
    return {name: importlib.import_module(f"{benchmarks.__name__}.{name}").BENCHMARK for name in names}
