"""Checks every point of a study, and puts its runs in order."""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from slurry_lab.errors import BAD_INPUT, LabError
from slurry_lab.launch import core_count, mpi_command
from slurry_lab.study.bench_target import BenchTarget
from slurry_lab.study.case_target import CaseTarget
from slurry_lab.study.points import Json, Point, points_of
from slurry_lab.study.provenance import Setting, digest, file_digest
from slurry_lab.study.rules import check_scaling, refined_key
from slurry_lab.study.spec import MOST_RANKS, Part, Study
from slurry_lab.study.target import Target

CHECKS_AT_ONCE = 8  # a check spends most of its time waiting for MPI to start


@dataclass(frozen=True, eq=False)
class Job:
    point: Point
    repeat: int  # from 1
    target: Target
    sizes: Json
    inputs: dict[Path, str]  # the digest of each file that it reads, the program included
    origin: Json  # everything that decides the result

    @cached_property
    def key(self) -> str:
        return f"{digest([self.point.part.name, self.origin])[:12]}-{self.repeat}"

    @property
    def folder_name(self) -> str:
        words = re.findall(r"[A-Za-z0-9_]+", " ".join([self.point.part.name, *self.point.texts.values()]))
        return f"{'-'.join(words)[:80]}-{self.key}"

    @property
    def label(self) -> str:
        return self.point.label + (f" repeat {self.repeat}" if self.point.part.repeats > 1 else "")

    def home(self, study_folder: Path) -> Path:
        return study_folder / "runs" / self.folder_name

    def command(self, program: Path, folder: Path) -> list[str]:
        return mpi_command([program, *self.target.arguments(self.point, self.sizes, folder)], self.point.ranks)


@dataclass(frozen=True)
class Plan:
    study: Study
    setting: Setting
    targets: dict[Part, Target]
    sizes: dict[Point, Json]
    jobs: list[Job]  # in the order of running, with those beyond the cores
    cores: int
    oversubscribe: bool
    unfit: list[str]  # points beyond the cores that would not run anywhere

    def can_run(self, job: Job) -> bool:
        return self.oversubscribe or job.point.ranks <= self.cores

    def points(self, part: Part) -> dict[Point, Json]:
        return {point: sizes for point, sizes in self.sizes.items() if point.part is part}


def check_points(targets: dict[Part, Target], points: Iterable[Point]) -> dict[Point, Json | LabError]:
    def check(point: Point) -> tuple[Point, Json | LabError]:
        try:
            return point, targets[point.part].check(point)
        except LabError as error:
            if error.status != BAD_INPUT:
                raise
            return point, error

    with ThreadPoolExecutor(CHECKS_AT_ONCE) as pool:
        return dict(pool.map(check, points))


def make_plan(study: Study, setting: Setting, oversubscribe: bool) -> Plan:
    cores = MOST_RANKS if setting.queue else core_count()
    target_of = cache(CaseTarget)
    targets: dict[Part, Target] = {part: target_of(part.case) if part.case else BenchTarget() for part in study.parts}
    points = [point for part in study.parts for point in points_of(part)]
    digest_of = cache(file_digest)
    inputs = {point: {path: digest_of(path) for path in targets[point.part].inputs(point)} for point in points}
    plan = Plan(study, setting, targets, {}, [], cores, oversubscribe, [])
    most_ranks = max(cores, min(point.ranks for point in points))
    for point, outcome in check_points(targets, points).items():
        if not isinstance(outcome, LabError):
            plan.sizes[point] = outcome
        elif oversubscribe or point.ranks <= most_ranks:
            raise outcome
        else:
            plan.unfit.append(f"{point.label} is skipped, and would be refused on a larger machine: {outcome}")
    for part in study.parts:
        check_scaling(part, plan.points(part))
        if part.convergence:
            refined_key(part, plan.points(part))
    # Every point runs once before any runs twice, so that a slow spell of the machine falls on all alike.
    for repeat in range(1, max(part.repeats for part in study.parts) + 1):
        plan.jobs.extend(
            make_job(plan, point, repeat, inputs[point]) for point in plan.sizes if repeat <= point.part.repeats
        )
    return plan


def make_job(plan: Plan, point: Point, repeat: int, inputs: dict[Path, str]) -> Job:
    target, sizes, setting = plan.targets[point.part], plan.sizes[point], plan.setting
    settings = {"ranks": point.ranks, "options": target.options(point, sizes), "varied": point.texts}
    origin = setting.origin | {"case": list(inputs.values()), "settings": settings}
    if setting.queue:
        origin["nodes"] = point.part.slurm.nodes(point.ranks)
    return Job(point, repeat, target, sizes, inputs | setting.binaries, origin)
