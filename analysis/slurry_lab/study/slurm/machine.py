"""`slurry bench machine` as a job, so that the results are set against the limits of the compute nodes."""

import json

from slurry_lab.study.plan import Plan
from slurry_lab.study.points import Json
from slurry_lab.study.provenance import digest
from slurry_lab.study.runner import STDOUT
from slurry_lab.study.slurm.attempt import Attempt, read_text
from slurry_lab.study.slurm.script import Task

PREFIX = "bench_machine-"


def machine_task(plan: Plan) -> Task:
    """On full nodes, and on two if the largest run spans several, so that its messages cross the network."""
    largest = max(plan.sizes, key=lambda point: point.ranks)
    setting, slurm, ranks = plan.setting, largest.part.slurm, largest.ranks
    if slurm.ranks_per_node:
        ranks = slurm.ranks_per_node * (2 if ranks > slurm.ranks_per_node else 1)
    name = PREFIX + digest([setting.origin, ranks, slurm.ranks_per_node])[:12]
    inputs = setting.binaries
    return Task(name, "bench machine", ranks, slurm, inputs, lambda _: ["bench", "machine", "--json"])


def measured_limits(attempt: Attempt) -> Json | None:
    try:
        return dict(json.loads(read_text(attempt.folder / STDOUT)), nodes=attempt.nodes)
    except (ValueError, TypeError):
        return None
