"""Finds the `slurry` program and starts it, or a peer, under MPI. Nothing passes through a shell."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from slurry_lab.errors import BAD_INPUT, IO_FAILURE, NUMERICAL_FAILURE, LabError

Word = str | int | float | Path

NO_CHECKPOINTS = {"checkpoint": "none"}  # for a run that will not be resumed: writing one would disturb a timing


def beside_or_on_path(name: str) -> str:
    """Programs beside this command come first if `slurry` is one of them, for then they belong together."""
    folder = Path(sys.argv[0]).absolute().parent
    return str(folder / name) if (folder / "slurry").is_file() and (folder / name).is_file() else name


def locate(name: str, what: str, advice: str) -> Path:
    found = shutil.which(name)
    if not found:
        raise LabError(f"cannot find {what} {name}; {advice}")
    return Path(found).absolute()


def find_program() -> Path:
    name = os.environ.get("SLURRY_PROGRAM") or beside_or_on_path("slurry")
    return locate(name, "the program", "put it on the path, or set SLURRY_PROGRAM")


def core_count() -> int:
    """The physical cores that this process may use."""
    cores = set()
    for cpu in os.sched_getaffinity(0):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.add(siblings.read_text() if siblings.exists() else str(cpu))
    return len(cores)


def mpi_command(words: Sequence[Word], ranks: int) -> list[str]:
    """MPIEXEC names another launcher than mpiexec."""
    launcher = shlex.split(os.environ.get("MPIEXEC", "")) or [beside_or_on_path("mpiexec")]
    return [*([*launcher, "-n", str(ranks)] if ranks > 1 else []), *map(str, words)]


def mpi_environment(ranks: int) -> dict[str, str]:
    defaults = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    if ranks > core_count():
        defaults |= {
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
            "OMPI_MCA_mpi_yield_when_idle": "1",
        }
    return defaults | dict(os.environ)


# A lone rank needs neither Open MPI's daemon nor its search for a network, which are most of the time that it takes.
ALONE = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1"}


@contextmanager
def start_environment(ranks: int) -> Iterator[dict[str, str]]:
    if ranks > 1:
        yield mpi_environment(ranks)
        return
    # Programs that share Open MPI's session folder race to make and remove it, and the loser fails in MPI_Init.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as session:
        yield ALONE | mpi_environment(ranks) | {"OMPI_MCA_orte_tmpdir_base": session}


def execute(words: Sequence[Word], ranks: int = 1, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Runs to the end and captures the output, whatever the status."""
    with start_environment(ranks) as environment:
        return subprocess.run(
            mpi_command(words, ranks),
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )


def failure_message(output: str) -> str:
    """The program's own line out of all that it and the launcher printed."""
    own = [line.removeprefix("slurry: ") for line in output.splitlines() if line.startswith("slurry: ")]
    return own[0] if own else output.strip()[-500:]


def call_slurry(*words: Word, ranks: int = 1) -> str:
    """Returns what the program printed, or raises its failure."""
    done = execute([find_program(), *words], ranks)
    if done.returncode:
        status = done.returncode if done.returncode in (BAD_INPUT, NUMERICAL_FAILURE) else IO_FAILURE
        raise LabError(failure_message(done.stderr) or f"slurry {words[0]} ended with status {done.returncode}", status)
    return done.stdout


def call_slurry_json(*words: Word, ranks: int = 1) -> Any:
    return json.loads(call_slurry(*words, "--json", ranks=ranks))


def example_case(name: str) -> dict[str, Any]:
    """One of the program's built-in examples."""
    with tempfile.TemporaryDirectory() as scratch:
        done = execute([find_program(), "init", name], folder=Path(scratch))
        if done.returncode:
            raise LabError(failure_message(done.stderr))
        return dict(yaml.safe_load(Path(scratch, f"{name}.yaml").read_text()))


def set_flags(settings: Mapping[str, object]) -> Iterable[str]:
    """JSON is YAML, so any value survives as it is. None removes the key."""
    for key, value in settings.items():
        yield from ("--set", f"{key}={json.dumps(value, ensure_ascii=False)}")


def run_case(case: Path, folder: Path, settings: Mapping[str, object], ranks: int, resume: bool = False) -> None:
    """Continues an earlier run in the folder, or else replaces it."""
    start = ["--resume"] if resume else ["--overwrite", *set_flags(NO_CHECKPOINTS)]
    call_slurry("run", case, "-o", folder, *set_flags(settings), *start, ranks=ranks)
