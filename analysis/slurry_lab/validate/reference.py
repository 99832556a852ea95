"""Reads published data: CSV with a header row, and comment lines that start with #."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from slurry_lab.errors import LabError
from slurry_lab.reading import Table


def read_reference(path: Path, columns: Sequence[str], series: str | None = None) -> Table:
    if not path.is_file():
        raise LabError(f"--reference: there is no {path}")
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    rows = list(csv.DictReader((line for line in lines if not line.startswith("#")), skipinitialspace=True))
    if not rows or any(name not in rows[0] for name in columns):
        raise LabError(f"{path}: expected rows with the columns {', '.join(columns)}")
    rows = [row for row in rows if series is None or row.get("series", series) == series]
    if not rows:
        raise LabError(f"{path}: expected rows of the series {series}")
    try:
        return {name: np.array([float(row[name]) for row in rows]) for name in columns}
    except (TypeError, ValueError):
        raise LabError(f"{path}: expected a number in each of {', '.join(columns)}, in every row") from None
