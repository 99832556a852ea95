"""`slurry-lab study FILE`"""

import argparse
import signal
from pathlib import Path

from slurry_lab.errors import MISSED, LabError
from slurry_lab.study.convergence import convergence_columns
from slurry_lab.study.plan import Job, Plan, make_plan
from slurry_lab.study.progress import Progress, counted, list_runs, say, skipped_notes, what_changed
from slurry_lab.study.runner import run_job
from slurry_lab.study.spec import read_study
from slurry_lab.study.store import Record, claim, read_records, refuse_foreign, set_aside
from slurry_lab.study.summary import measure_machine, write_summary
from slurry_lab.study.table import write_results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the study, such as configs/solvers.study.yaml")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: out/ and the study's name")
    parser.add_argument("--dry-run", action="store_true", help="check and list the runs; write nothing")
    parser.add_argument("--oversubscribe", action="store_true", help="also run rank counts beyond the cores")
    parser.add_argument("--retry-failed", action="store_true", help="run again what failed in an earlier call")
    parser.add_argument("--no-report", action="store_true", help="stop at results.csv")


def run(arguments: argparse.Namespace) -> int:
    study = read_study(arguments.file)
    folder = arguments.output or Path("out") / study.name
    refuse_foreign(folder)
    plan = make_plan(study, arguments.oversubscribe)
    if arguments.dry_run:
        records = current_records(plan, folder, arguments.retry_failed, dry_run=True)
        announce(plan, records)
        list_runs(plan, records, folder)
        return 0
    if not any(map(plan.can_run, plan.jobs)):
        raise LabError(f"every run needs more than the {counted(plan.cores, 'core')} here; add --oversubscribe")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with claim(folder) as lock:
        records = current_records(plan, folder, arguments.retry_failed, dry_run=False)
        run_missing(plan, records, folder, lock)
        failed = conclude(plan, records, folder)
        if not arguments.no_report:
            report(folder, failed)
    return MISSED if failed else 0


def current_records(plan: Plan, folder: Path, retry_failed: bool, dry_run: bool) -> dict[str, Record]:
    """The earlier runs that belong to this plan. All others are set aside."""
    records, damaged = read_records(folder)
    keys = {job.key for job in plan.jobs}
    stale = [records.pop(key) for key in list(records) if key not in keys]
    failed = [records.pop(key) for key in list(records) if retry_failed and records[key].columns["status"] == "failed"]
    if old := [record.folder for record in stale + failed] + damaged:
        causes = {what_changed(plan, stale): stale, "failures are tried again": failed, "records are lost": damaged}
        fate = "would be set aside" if dry_run else f"moved to {set_aside(folder, old)}"
        say(f"{counted(len(old), 'earlier run')} {fate}: {'; '.join(text for text, runs in causes.items() if runs)}")
    return records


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
        skipped.append(f"skipped bench machine, so there is no prediction or bandwidth share: {error}")
        say(skipped[-1])
    write_summary(folder, plan, machine, skipped)
    progress = Progress(len(missing))
    for job in missing:
        write_results(folder, plan, records, {})
        progress.begin(job)
        records[job.key] = run_job(plan, job, folder, lock)
        progress.end(records[job.key])


def conclude(plan: Plan, records: dict[str, Record], folder: Path) -> bool:
    """Returns whether any run has failed, in this call or an earlier one."""
    write_results(folder, plan, records, convergence_columns(plan, records, say))
    failed = [record for record in records.values() if record.columns["status"] == "failed"]
    for record in failed:
        say(f"failed: {record.label}: {record.columns['error']} (see {record.folder})")
    if failed:
        say(f"{len(failed)} of {counted(len(records), 'run')} failed; --retry-failed runs those again")
    say(f"results: {folder / 'results.csv'}")
    return bool(failed)


def report(folder: Path, failed: bool) -> None:
    from slurry_lab.report import write_report  # Matplotlib is slow to import, and a dry run does not need it

    try:
        say(f"report: {write_report(folder)}")
    except LabError as error:
        if not failed:
            raise
        say(f"no report: {error}")
