"""One look at a study's jobs: it gathers those that have ended and submits what is missing."""

import os
import re
from collections import Counter
from functools import partial
from pathlib import Path

from slurry_lab.errors import LabError
from slurry_lab.study.plan import Job, Plan
from slurry_lab.study.points import Json
from slurry_lab.study.progress import say
from slurry_lab.study.provenance import Setting, digest
from slurry_lab.study.runner import file_run, outcome
from slurry_lab.study.slurm import queue
from slurry_lab.study.slurm.attempt import JOB_NUMBER, JOBS, MOST_ATTEMPTS, Attempt, setting_on_node
from slurry_lab.study.slurm.machine import machine_task, measured_limits
from slurry_lab.study.slurm.script import LOG, SCRIPT, Task, batch_script
from slurry_lab.study.slurm.site import Site
from slurry_lab.study.store import Record
from slurry_lab.wording import counted
from slurry_lab.writing import write_whole


def run_task(job: Job) -> Task:
    arguments = partial(job.target.arguments, job.point, job.sizes)
    return Task(job.folder_name, job.label, job.point.ranks, job.point.part.slurm, job.inputs, arguments)


class Campaign:
    def __init__(self, plan: Plan, site: Site, folder: Path) -> None:
        self.plan, self.site, self.folder = plan, site, folder.resolve()
        word = re.sub(r"[^A-Za-z0-9_]+", "-", self.folder.name)[:40]
        self.job_name = f"slurry-{word}-{digest(str(self.folder))[:6]}"  # of every job, so one scancel ends them all
        self.machine, self.runs = machine_task(plan), {job: run_task(job) for job in plan.jobs}
        self.queued: dict[str, queue.Queued] = {}  # by the task's name
        self.refusals: dict[tuple[str, ...], str] = {}  # by the options that sbatch refused

    def latest(self, task: Task) -> Attempt:
        return Attempt.latest(self.folder / JOBS / task.name)

    def has_ended(self, task: Task) -> bool:
        return task.name not in self.queued and self.latest(task).was_submitted

    def is_settled(self, task: Task) -> bool:
        return self.has_ended(task) and self.latest(task).is_final

    def refusal(self, task: Task) -> str | None:
        """Why the site will not run it."""
        if job := self.queued.get(task.name):
            return f"it is beyond the site's limits: {job}" if job.is_stuck else None
        return self.refusals.get(tuple(task.options(self.job_name)))

    def look(self) -> None:
        """Comes before any file is read, so that a job that is not in the queue has written all that it will."""
        self.queued = {folder.parent.name: job for folder, job in queue.queued_jobs(self.job_name).items()}
        if strays := [self.queued[path.name].number for path in self.strays() if path.name in self.queued]:
            raise LabError(
                f"the study, its case, the program or the site changed, with {counted(len(strays), 'job')} still in "
                f"the queue; undo the change, choose another folder with -o, or end them: scancel {' '.join(strays)}"
            )

    def strays(self) -> list[Path]:
        """The folders of jobs that match nothing in the study any more."""
        names = {task.name for task in [self.machine, *self.runs.values()]}
        return [path for path in sorted(self.folder.glob(f"{JOBS}/*/")) if path.name not in names]

    def gather(self) -> None:
        for job, task in self.runs.items():
            if self.is_settled(task):
                attempt = self.latest(task)
                columns = outcome(job, attempt.folder, attempt.failure) | {"timing_valid": True, "nodes": attempt.nodes}
                attempt.take_in_earlier()
                file_run(job, setting_on_node(self.plan.setting, attempt.folder), columns, attempt.folder, self.folder)
                attempt.home.rmdir()

    def open_tasks(self, records: dict[str, Record]) -> list[Task]:
        tasks = [self.machine, *(task for job, task in self.runs.items() if job.key not in records)]
        return [task for task in tasks if not self.is_settled(task)]

    def coming(self, task: Task) -> Attempt:
        return self.latest(task).next if self.has_ended(task) else self.latest(task)

    def script(self, task: Task, attempt: Attempt) -> str:
        return batch_script(task, self.job_name, self.site, self.plan.setting.program, attempt.folder)

    def submit(self, tasks: list[Task], most_queued: int) -> None:
        for task in tasks:
            if sum(not job.is_stuck for job in self.queued.values()) >= most_queued:
                return
            if task.name in self.queued or self.refusal(task):
                continue
            try:
                self.submit_one(task)
            except queue.Refusal as refusal:
                if refusal.queue_is_full:
                    return
                self.refusals[tuple(task.options(self.job_name))] = f"sbatch refused it: {refusal}"

    def submit_one(self, task: Task) -> None:
        earlier, attempt = self.latest(task), self.coming(task)
        if attempt != earlier:
            say(f"again, {attempt.number} of {MOST_ATTEMPTS}: {task.label}: {earlier.failure} (see {earlier.folder})")
        attempt.folder.mkdir(parents=True, exist_ok=True)
        (attempt.folder / SCRIPT).write_bytes(os.fsencode(self.script(task, attempt)))
        number = queue.submit(attempt.folder / SCRIPT, attempt.folder / LOG, task.options(self.job_name))
        write_whole(attempt.folder / JOB_NUMBER, number + "\n")
        self.queued[task.name] = queue.Queued(number, "submitted", "None")

    def state(self, task: Task) -> str:
        if task.name in self.queued:
            return self.queued[task.name].state
        return "ended" if self.is_settled(task) else "refused" if self.refusal(task) else "unsent"

    def describe(self, task: Task) -> str:
        detail = self.refusal(task) or self.queued.get(task.name)
        return f"{self.state(task):10} {task.label}" + (f" ({detail})" if detail else "")

    def tally(self, records: dict[str, Record]) -> str:
        states = Counter(
            records[job.key].columns["status"].replace("_", " ") if job.key in records else self.state(task)
            for job, task in self.runs.items()
        )
        return f"{self.plan.study.name}: " + ", ".join(f"{count} {state}" for state, count in sorted(states.items()))

    def compute_node(self, records: dict[str, Record]) -> Setting:
        """As the first job that started found it."""
        folders = [self.latest(self.machine).folder, *(record.folder for record in records.values())]
        settings = (setting_on_node(self.plan.setting, folder) for folder in folders)
        return next((setting for setting in settings if setting.machine), self.plan.setting)

    def limits(self) -> tuple[Json | None, str | None]:
        """What `bench machine` measured, or else why it never will."""
        if not self.is_settled(self.machine):
            return None, self.refusal(self.machine)
        attempt = self.latest(self.machine)
        measured = None if attempt.failure else measured_limits(attempt)
        return measured, None if measured else attempt.failure or "its output cannot be read"
