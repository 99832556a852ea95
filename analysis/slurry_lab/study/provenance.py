"""What a result depends on, by content and never by date or place."""

import hashlib
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from slurry_lab.launch import call_slurry, find_program
from slurry_lab.study.points import Json

# In shell, so that a batch script can run it too.
DESCRIBE_MACHINE = (
    "uname -n; uname -srm; getconf _NPROCESSORS_ONLN; sed -n '/^model name/{s/^[^:]*: //p;q}' /proc/cpuinfo"
)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    content = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            content.update(block)
    return content.hexdigest()


def read_machine(description: str) -> Json:
    """With the keys of run.json, which a study of benchmarks alone does not have."""
    match description.splitlines():
        case [host, system, cores, *model] if cores.isdecimal():
            return {"host": host, "system": system, "processor": model[0] if model else "unknown", "cores": int(cores)}
    return {}


def read_versions(printed: str) -> Json:
    pairs = (words for line in printed.splitlines() if len(words := line.split(maxsplit=1)) == 2)
    return {name: int(text) if name == "vector_bits" else text for name, text in pairs}


@dataclass(frozen=True)
class Setting:
    """The program and the machine that all of a study's runs share."""

    program: Path
    binaries: dict[Path, str]  # the digests of the program and of the library that it loads
    versions: Json
    machine: Json  # empty on a login node, which says nothing of the compute nodes
    queue: Json | None  # under Slurm: what chooses the nodes, and the launcher

    @classmethod
    def find(cls, queue: Json | None = None) -> "Setting":
        program = find_program()
        description = "" if queue else subprocess.getoutput(DESCRIBE_MACHINE)
        versions = read_versions(call_slurry("--version"))
        binaries = [program, Path(versions.pop("library"))] if "library" in versions else [program]
        return cls(program, {path: file_digest(path) for path in binaries}, versions, read_machine(description), queue)

    @property
    def origin(self) -> Json:
        """The host is left out, so that a study can go on in another job on a node of the same kind."""
        variables = ["PETSC_OPTIONS"] if self.queue else ["MPIEXEC", "PETSC_OPTIONS"]
        return {
            "program": list(self.binaries.values()),
            "libraries": self.versions,
            **({"site": self.queue} if self.queue else {"processor": self.machine["processor"]}),
            "environment": {name: os.environ.get(name) or None for name in variables},
        }
