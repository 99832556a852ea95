"""What a study tells its user."""

import shlex
import time
from pathlib import Path

from slurry_lab.study.plan import Job, Plan
from slurry_lab.study.store import Record
from slurry_lab.wording import counted


def say(text: str, end: str = "\n") -> None:
    print("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text), end=end, flush=True)


def skipped_notes(plan: Plan, records: dict[str, Record]) -> list[str]:
    notes = []
    for part in plan.study.parts:
        jobs = [job for job in plan.jobs if job.point.part is part and job.key not in records]
        if ranks := sorted({job.point.ranks for job in jobs if not plan.can_run(job)}):
            notes.append(
                f"{part.name}: skipped {', '.join(map(str, ranks))} ranks, beyond the {counted(plan.cores, 'core')} "
                "here; --oversubscribe runs them, without meaningful times"
            )
    return notes + plan.unfit


def unmeasured_note(reason: str) -> str:
    return f"skipped bench machine, so there is no prediction or bandwidth share: {reason}"


def what_changed(plan: Plan, stale: list[Record]) -> str:
    jobs = {job.label: job for job in plan.jobs}
    changed = {
        name
        for record in stale
        for name, value in (jobs[record.label].origin if record.label in jobs else plan.setting.origin).items()
        if record.origin.get(name) != value
    }
    return f"the {' and the '.join(sorted(changed)) or 'study'} changed"


def list_runs(plan: Plan, records: dict[str, Record], folder: Path) -> None:
    for job in plan.jobs:
        if job.key in records:
            say(f"{records[job.key].columns['status']:9} {job.label}")
        elif plan.can_run(job):
            say(f"{'to run':9} {job.label}")
            say(f"{'':9} {shlex.join(job.command(plan.setting.program, job.home(folder)))}")


class Progress:
    """One line for each run, which suits a terminal and a batch log alike."""

    def __init__(self, total: int) -> None:
        self.total, self.count, self.start = total, 0, time.monotonic()

    def begin(self, job: Job) -> None:
        self.count += 1
        say(f"[{self.count:{len(str(self.total))}}/{self.total}] {job.label} ... ", end="")

    def end(self, record: Record) -> None:
        columns = record.columns
        if columns["status"] != "finished":
            text = f"{columns['status'].replace('_', ' ')}: {columns['error']}"
        elif not columns["timing_valid"]:
            text = "finished; oversubscribed, so its time is not meaningful"
        elif columns.get("seconds") is None:
            text = "finished within its warm-up, so it has no time"
        else:
            text = f"{1e3 * columns['seconds']:.3g} ms per {'step' if 'steps' in columns else 'solve'}"
        left = round((time.monotonic() - self.start) / self.count * (self.total - self.count))
        say(text + (f" (about {left // 60}:{left % 60:02} left)" if left else ""))
