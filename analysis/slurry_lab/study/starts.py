"""A study starts the program hundreds of times, and its checks side by side. This keeps that quick and safe."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from slurry_lab.errors import BAD_INPUT, IO_FAILURE, LabError
from slurry_lab.launch import Word, failure_message, find_program, mpi_environment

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


def ask(*words: Word) -> Any:
    """The JSON that the program prints on one rank. Only a refusal of the input has the status BAD_INPUT."""
    with start_environment(1) as environment:
        done = subprocess.run(
            [find_program(), *map(str, words), "--json"],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    if done.returncode:
        message = failure_message(done.stderr) or f"slurry {words[0]} ended with status {done.returncode}"
        raise LabError(message, BAD_INPUT if done.returncode == BAD_INPUT else IO_FAILURE)
    return json.loads(done.stdout)
