"""What a part runs. A new kind of part is one class with these methods, and a line in plan.py."""

from pathlib import Path
from typing import Protocol

from slurry_lab.study.points import Json, Point


class Target(Protocol):
    def inputs(self, point: Point) -> list[Path]:
        """The files whose content decides the result."""

    def check(self, point: Point) -> Json:
        """Raises the point's refusal, or returns its sizes, with at least `cells` and `grid`. Thread-safe."""

    def options(self, point: Point, sizes: Json) -> list[str]:
        """The program's arguments that decide the result. They do not depend on where any file lies."""

    def arguments(self, point: Point, sizes: Json, folder: Path) -> list[str]:
        """All the program's arguments, for a run into `folder`."""

    def collect(self, sizes: Json, folder: Path, printed: str) -> Json:
        """The columns of the results, with `status`, for a run that exited with 0."""
