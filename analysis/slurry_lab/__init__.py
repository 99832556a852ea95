"""Studies, reports, validation and pictures for Slurry. In a notebook, start with `open_run`."""

from slurry_lab.errors import LabError
from slurry_lab.reading import Run, Snapshot, open_run

__all__ = ["LabError", "Run", "Snapshot", "open_run"]
__version__ = "0.1.0"
