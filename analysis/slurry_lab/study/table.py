"""results.csv: one row for each run."""

import csv
import io
import re
from pathlib import Path

from slurry_lab.study.plan import Job, Plan
from slurry_lab.study.points import Json, as_text
from slurry_lab.study.store import Record
from slurry_lab.writing import write_whole

IDENTITY = ["part", "run", "repeat", "status", "error", "ranks"]
COSTS = """timing_valid nodes cells particles mean_particles solver integrator steps dt spacing seconds setup_seconds
    wall_seconds""".split()
REST = """iterations iterations_per_step residual imbalance particle_imbalance memory_traffic_bytes peak_memory_bytes
    solution_error slurry_version petsc_version mpi_version host processor""".split()
FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
SIGNED_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def cell(value: object) -> str:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    text = "" if value is None else as_text(value)
    return f"'{text}" if FORMULA.match(text) and not SIGNED_NUMBER.fullmatch(text) else text


def make_row(job: Job, record: Record) -> Json:
    part = job.point.part
    varied = {part.column(key): text for key, text in job.point.texts.items()}
    return {"part": part.name, "run": f"runs/{record.folder.name}", "repeat": job.repeat} | varied | record.columns


def write_results(folder: Path, plan: Plan, records: dict[str, Record], derived: dict[str, Json]) -> None:
    rows = [make_row(job, records[job.key]) | derived.get(job.key, {}) for job in plan.jobs if job.key in records]
    varied = [part.column(key) for part in plan.study.parts for key in part.varied]
    phases = [name for row in rows for name in row if name.startswith("phase_")]
    names = list(dict.fromkeys([*IDENTITY, *varied, *COSTS, *phases, *REST]))
    text = io.StringIO()
    csv.writer(text).writerows([names, *([cell(row.get(name)) for name in names] for row in rows)])
    write_whole(folder / "results.csv", text.getvalue())
