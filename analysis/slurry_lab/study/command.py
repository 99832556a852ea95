"""`slurry-lab study FILE`"""

import argparse
import signal
import time
from pathlib import Path

from slurry_lab.errors import LabError
from slurry_lab.study.plan import Job, Plan, make_plan
from slurry_lab.study.progress import Progress, list_runs, say, skipped_notes, unmeasured_note
from slurry_lab.study.provenance import Setting
from slurry_lab.study.records import conclude, current_records
from slurry_lab.study.runner import run_job
from slurry_lab.study.slurm.attempt import JOBS
from slurry_lab.study.slurm.command import MOST_QUEUED, run_on_slurm
from slurry_lab.study.spec import Study, read_study
from slurry_lab.study.store import Record, claim, refuse_foreign
from slurry_lab.study.summary import measure_machine, write_summary
from slurry_lab.study.table import write_results
from slurry_lab.wording import counted

# The table grows with the study, so a long one renews it less often than after every run.
TABLE_SHARE_OF_TIME = 0.02


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the study, such as configs/solvers.study.yaml")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: out/ and the study's name")
    parser.add_argument("--dry-run", action="store_true", help="check and list the runs or job scripts; write nothing")
    parser.add_argument("--oversubscribe", action="store_true", help="also run rank counts beyond the cores")
    parser.add_argument("--retry-failed", action="store_true", help="run again what failed in an earlier call")
    parser.add_argument("--no-report", action="store_true", help="stop at results.csv")
    slurm = parser.add_argument_group("on a cluster")
    slurm.add_argument("--slurm", action="store_true", help="submit what is missing, show the state and gather results")
    slurm.add_argument("--wait", action="store_true", help="go on until the report is written")
    slurm.add_argument("--site", type=Path, metavar="FILE", help="account, modules and launcher; default: jobs/site.sh")
    slurm.add_argument("--max-queued", type=int, metavar="N", help=f"most jobs at a time; default: {MOST_QUEUED}")


def check_arguments(arguments: argparse.Namespace) -> None:
    if not arguments.slurm and (arguments.wait or arguments.site or arguments.max_queued is not None):
        raise LabError("--wait, --site and --max-queued need --slurm")
    if arguments.slurm and arguments.oversubscribe:
        raise LabError("--oversubscribe does not go with --slurm, where every rank gets a core")
    if arguments.max_queued is not None and arguments.max_queued < 1:
        raise LabError("--max-queued must be at least 1")


def run(arguments: argparse.Namespace) -> int:
    check_arguments(arguments)
    study = read_study(arguments.file)
    folder = arguments.output or Path("out") / study.name
    refuse_foreign(folder)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return (run_on_slurm if arguments.slurm else run_here)(study, folder, arguments)


def run_here(study: Study, folder: Path, arguments: argparse.Namespace) -> int:
    if (folder / JOBS).exists():
        raise LabError(f"{folder} holds a study that runs under Slurm; add --slurm, or choose another folder with -o")
    plan = make_plan(study, Setting.find(), arguments.oversubscribe)
    if arguments.dry_run:
        records = current_records(plan, folder, arguments.retry_failed, dry_run=True)
        announce(plan, records)
        list_runs(plan, records, folder)
        return 0
    if not any(map(plan.can_run, plan.jobs)):
        raise LabError(f"every run needs more than the {counted(plan.cores, 'core')} here; add --oversubscribe")
    with claim(folder) as lock:
        records = current_records(plan, folder, arguments.retry_failed, dry_run=False)
        run_missing(plan, records, folder, lock)
        return conclude(plan, records, folder, arguments.no_report)


def announce(plan: Plan, records: dict[str, Record]) -> list[Job]:
    missing = [job for job in plan.jobs if job.key not in records and plan.can_run(job)]
    say(f"{plan.study.name}: {counted(len(missing), 'run')} to do, {len(records)} already done")
    for note in skipped_notes(plan, records):
        say(note)
    return missing


def run_missing(plan: Plan, records: dict[str, Record], folder: Path, lock: int) -> None:
    missing, skipped = announce(plan, records), skipped_notes(plan, records)
    try:
        machine = measure_machine(folder, plan)
    except LabError as error:
        machine = None
        skipped.append(unmeasured_note(str(error)))
        say(skipped[-1])
    write_summary(folder, plan, plan.setting, machine, skipped)
    progress = Progress(len(missing))
    next_table = 0.0
    for job in missing:
        if time.monotonic() >= next_table:
            began = time.process_time()
            write_results(folder, plan, records, {})
            next_table = time.monotonic() + (time.process_time() - began) / TABLE_SHARE_OF_TIME
        progress.begin(job)
        records[job.key] = run_job(plan, job, folder, lock)
        progress.end(records[job.key])
