"""What one job asks of Slurm, and its batch script. A compute node needs bash, but no Python."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from slurry_lab.study.provenance import DESCRIBE_MACHINE
from slurry_lab.study.runner import STDERR, STDOUT
from slurry_lab.study.slurm.site import Site
from slurry_lab.study.spec import Slurm

SCRIPT, LOG, STATUS = "job.sh", "slurm.log", "status.txt"
MACHINE, VERSIONS, NODES = "machine.txt", "versions.txt", "nodes.txt"
TEMPLATE = """\
#!/usr/bin/env bash
{directives}
{preamble}
cd {folder} || exit

# The result is filed under the content that these files had when the job was submitted.
unchanged() {{
    [[ $(sha256sum <"$2") == "$1 "* ]] || {{ echo "$2 changed after the job was submitted" >&2; exit 1; }}
}}
check_inputs() {{
{checks}
}}

check_inputs
({describe_machine}) >{MACHINE}
echo "$SLURM_JOB_NUM_NODES" >{NODES}
{program} --version >{VERSIONS} || exit
status=0
"${{launcher[@]}}" -n {ranks} {program} {arguments} >{STDOUT} 2>{STDERR} || status=$?
check_inputs
echo $status >{STATUS}
exit $status
"""


@dataclass(frozen=True, eq=False)
class Task:
    """A run of the study, or the measurement of the machine."""

    name: str  # of its folder
    label: str
    ranks: int
    slurm: Slurm
    inputs: dict[Path, str]
    arguments: Callable[[Path], list[str]]  # the program's, for a run into a folder

    def options(self, job_name: str) -> list[str]:
        """Never requeued: a run starts afresh in a folder of its own."""
        options = [f"--job-name={job_name}", f"--ntasks={self.ranks}"]
        if nodes := self.slurm.nodes(self.ranks):
            options += [f"--nodes={nodes}", f"--ntasks-per-node={-(-self.ranks // nodes)}"]
        if self.slurm.time:
            options.append(f"--time={self.slurm.time}")
        return [*options, "--exclusive", "--no-requeue"]


def batch_script(task: Task, job_name: str, site: Site, program: Path, folder: Path) -> str:
    return TEMPLATE.format(
        directives="\n".join(f"#SBATCH {option}" for option in task.options(job_name)),
        preamble=site.preamble,
        folder=shlex.quote(str(folder)),
        checks="\n".join(f"    unchanged {digest} {shlex.quote(str(path))}" for path, digest in task.inputs.items()),
        describe_machine=DESCRIBE_MACHINE,
        program=shlex.quote(str(program)),
        ranks=task.ranks,
        arguments=shlex.join(task.arguments(folder)),
        MACHINE=MACHINE,
        NODES=NODES,
        VERSIONS=VERSIONS,
        STATUS=STATUS,
        STDOUT=STDOUT,
        STDERR=STDERR,
    )
