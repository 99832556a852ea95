"""`slurry-lab study FILE --slurm`"""

import argparse
import time
from pathlib import Path

from slurry_lab.errors import MISSED, LabError
from slurry_lab.study.plan import make_plan
from slurry_lab.study.progress import say, unmeasured_note
from slurry_lab.study.provenance import Setting
from slurry_lab.study.records import conclude, current_records
from slurry_lab.study.slurm.attempt import JOBS
from slurry_lab.study.slurm.campaign import Campaign
from slurry_lab.study.slurm.script import Task
from slurry_lab.study.slurm.site import Site
from slurry_lab.study.spec import Study
from slurry_lab.study.store import Record, claim, set_aside
from slurry_lab.study.summary import write_summary
from slurry_lab.study.table import write_results

MOST_QUEUED = 100
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 60.0  # every look costs the controller, which all users share


def run_on_slurm(study: Study, folder: Path, arguments: argparse.Namespace) -> int:
    site = Site.find(arguments.site)
    campaign = Campaign(make_plan(study, Setting.find(queue=site.enter()), oversubscribe=False), site, folder)
    say(f"site: {site.path or 'no file, so the modules loaded now and srun --mpi=pmix'}")
    if arguments.dry_run:
        show_scripts(campaign, arguments.retry_failed)
        return 0
    retry_failed, shown, start = arguments.retry_failed, set[str](), time.monotonic()
    while True:
        with claim(folder):  # not while waiting, so that another terminal can ask for the state
            records, tasks = advance(campaign, retry_failed, arguments.max_queued or MOST_QUEUED)
            shown = show_changes([*map(campaign.describe, tasks), campaign.tally(records)], shown)
            if all(map(campaign.refusal, tasks)):
                return finish(campaign, records, tasks, arguments.no_report)
            write_results(folder, campaign.plan, records, {})
            if not arguments.wait:
                summarise(campaign, records, tasks)
                say("Call again to see the state, submit what is unsent and gather the results, or add --wait.")
                say(f"To end all its jobs: scancel --name={campaign.job_name}")
                return 0
        retry_failed = False
        time.sleep(min(max((time.monotonic() - start) / 10, FIRST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS))


def advance(campaign: Campaign, retry_failed: bool, most_queued: int) -> tuple[dict[str, Record], list[Task]]:
    """Returns the records, and the tasks that have yet to give one."""
    campaign.look()
    campaign.gather()
    _, unmeasured = campaign.limits()
    if retry_failed and unmeasured and campaign.is_settled(campaign.machine):
        set_aside(campaign.folder, [campaign.latest(campaign.machine).home])
    records = current_records(campaign.plan, campaign.folder, retry_failed, dry_run=False, strays=campaign.strays())
    tasks = campaign.open_tasks(records)
    campaign.submit(tasks, most_queued)
    return records, tasks


def show_changes(lines: list[str], shown: set[str]) -> set[str]:
    for line in lines:
        if line not in shown:
            say(line)
    return set(lines)


def show_scripts(campaign: Campaign, retry_failed: bool) -> None:
    if (campaign.folder / JOBS).exists():  # a new study's scripts can be read where there is no Slurm
        campaign.look()
    records = current_records(campaign.plan, campaign.folder, retry_failed, dry_run=True, strays=campaign.strays())
    say(campaign.tally(records))
    for task in campaign.open_tasks(records):
        say(campaign.describe(task))
        if task.name not in campaign.queued:
            for line in campaign.script(task, campaign.coming(task)).split("\n"):
                say(line)


def summarise(campaign: Campaign, records: dict[str, Record], tasks: list[Task]) -> None:
    limits, reason = campaign.limits()
    refused = [task for task in tasks if task is not campaign.machine and campaign.refusal(task)]
    skipped = [f"skipped {task.label}: {campaign.refusal(task)}" for task in refused]
    if reason:
        skipped.append(unmeasured_note(reason))
        say(skipped[-1])
    write_summary(campaign.folder, campaign.plan, campaign.compute_node(records), limits, skipped)


def finish(campaign: Campaign, records: dict[str, Record], refused: list[Task], no_report: bool) -> int:
    if not records:
        raise LabError("Slurm will start none of the runs; check the study's slurm key and the site's settings")
    summarise(campaign, records, refused)
    processors = {record.columns["processor"] for record in records.values()} - {None}
    if len(processors) > 1:
        say(f"the runs met different processors ({'; '.join(sorted(processors))}); SBATCH_CONSTRAINT picks one kind")
    status = conclude(campaign.plan, records, campaign.folder, no_report)
    return MISSED if any(task is not campaign.machine for task in refused) else status
