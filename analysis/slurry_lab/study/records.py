"""What a study does with its records before and after the runs, wherever those take place."""

from collections.abc import Sequence
from pathlib import Path

from slurry_lab.errors import MISSED, LabError
from slurry_lab.study.convergence import convergence_columns
from slurry_lab.study.plan import Plan
from slurry_lab.study.progress import say, what_changed
from slurry_lab.study.store import Record, read_records, set_aside
from slurry_lab.study.table import write_results
from slurry_lab.wording import counted


def current_records(
    plan: Plan, folder: Path, retry_failed: bool, dry_run: bool, strays: Sequence[Path] = ()
) -> dict[str, Record]:
    """The earlier runs that belong to this plan. All others are set aside, and so are the `strays`."""
    records, damaged = read_records(folder)
    keys = {job.key for job in plan.jobs}
    stale = [records.pop(key) for key in list(records) if key not in keys]
    failed = [records.pop(key) for key in list(records) if retry_failed and records[key].columns["status"] == "failed"]
    if old := [record.folder for record in stale + failed] + damaged + list(strays):
        causes = {
            what_changed(plan, stale): stale or strays,
            "failures are tried again": failed,
            "records are lost": damaged,
        }
        fate = "would be set aside" if dry_run else f"moved to {set_aside(folder, old)}"
        say(f"{counted(len(old), 'earlier run')} {fate}: {'; '.join(text for text, runs in causes.items() if runs)}")
    return records


def conclude(plan: Plan, records: dict[str, Record], folder: Path, no_report: bool) -> int:
    """Returns the exit code, which tells whether any run has failed, in this call or an earlier one."""
    write_results(folder, plan, records, convergence_columns(plan, records, say))
    failed = [record for record in records.values() if record.columns["status"] == "failed"]
    for record in failed:
        say(f"failed: {record.label}: {record.columns['error']} (see {record.folder})")
    if failed:
        say(f"{len(failed)} of {counted(len(records), 'run')} failed; --retry-failed runs those again")
    say(f"results: {folder / 'results.csv'}")
    if not no_report:
        report(folder, bool(failed))
    return MISSED if failed else 0


def report(folder: Path, failed: bool) -> None:
    from slurry_lab.report import write_report  # Matplotlib is slow to import, and a dry run does not need it

    try:
        say(f"report: {write_report(folder)}")
    except LabError as error:
        if not failed:
            raise
        say(f"no report: {error}")
