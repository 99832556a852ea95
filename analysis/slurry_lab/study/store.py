"""A study's folder. A run works in unfinished/ and moves into runs/ in one step, so it counts wholly or not at all."""

import fcntl
import json
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from slurry_lab.errors import LabError
from slurry_lab.study.points import Json
from slurry_lab.writing import write_json

LOCK, RECORD = "study.lock", "record.json"
SUMMARIES = ("results.csv", "study.json", "report.html", "figures")
PATIENCE_SECONDS = 4  # a killed study's launcher holds the lock while it ends its ranks


@dataclass(frozen=True)
class Record:
    folder: Path
    key: str
    label: str
    origin: Json
    columns: Json


def read_records(folder: Path) -> tuple[dict[str, Record], list[Path]]:
    """The records by key, and the run folders that have no usable one."""
    records: dict[str, Record] = {}
    damaged = []
    for run in sorted(folder.glob("runs/*")):
        try:
            record = Record(run, **json.loads((run / RECORD).read_text()))
        except (OSError, ValueError, TypeError):
            damaged.append(run)
            continue
        if records.setdefault(record.key, record) is not record:
            damaged.append(run)
    return records, damaged


def refuse_foreign(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise LabError(f"{folder} is not a folder; choose another with -o")
    if (folder / LOCK).exists() or (folder / "bench_machine.json").exists():
        return
    for name in (*SUMMARIES, "runs", "unfinished", "slurm", "run.json"):
        if (folder / name).exists():
            raise LabError(f"{folder} holds {name}, which no study wrote; choose another folder with -o")


@contextmanager
def claim(folder: Path) -> Iterator[int]:
    """Yields the lock's descriptor. The folder stays claimed for as long as any process holds that open."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LOCK).open("a") as lock:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise LabError(f"another study is running in {folder}; wait, or choose another with -o") from None
                time.sleep(0.05)
        try:
            yield lock.fileno()
        finally:
            shutil.rmtree(folder / "unfinished", ignore_errors=True)


def new_workplace(folder: Path) -> Path:
    """Its name is never used again, so that a rank left over from a killed study cannot write into a later run."""
    (folder / "unfinished").mkdir(exist_ok=True)
    workplace = Path(tempfile.mkdtemp(dir=folder / "unfinished")).absolute() / "run"
    workplace.mkdir()  # unlike its parent, with the user's usual permissions
    return workplace


def commit(workplace: Path, record: Record) -> None:
    write_json(workplace / RECORD, {name: value for name, value in vars(record).items() if name != "folder"})
    record.folder.parent.mkdir(exist_ok=True)
    workplace.rename(record.folder)


def set_aside(folder: Path, runs: list[Path]) -> Path:
    """Moves the runs, and the summaries that were made from them, into a new folder under superseded/."""
    numbers = [int(path.name) for path in folder.glob("superseded/*") if path.name.isdecimal()]
    archive = folder / "superseded" / str(max(numbers, default=0) + 1)
    for path in [*(folder / name for name in SUMMARIES if (folder / name).exists()), *runs]:
        place = archive / path.relative_to(folder)
        place.parent.mkdir(parents=True, exist_ok=True)
        path.rename(place)
    return archive
