"""What a result depends on, by content and never by date or place."""

import hashlib
import json
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from slurry_lab.launch import call_slurry, find_program
from slurry_lab.study.points import Json

VARIABLES = ("MPIEXEC", "PETSC_OPTIONS")


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    content = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            content.update(block)
    return content.hexdigest()


def describe_machine() -> Json:
    """With the keys of run.json, which a study of benchmarks alone does not have."""
    system, information = platform.uname(), Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.*)", information.read_text() if information.exists() else "", re.MULTILINE)
    return {
        "host": system.node,
        "system": f"{system.system} {system.release} {system.machine}",
        "processor": model[1] if model else "unknown",
        "cores": os.cpu_count(),
    }


@dataclass(frozen=True)
class Setting:
    """The program and the machine that all of a study's runs share."""

    program: Path
    program_digest: str
    versions: Json
    machine: Json

    @classmethod
    def find(cls) -> "Setting":
        program = find_program()
        lines = (line.split(maxsplit=1) for line in call_slurry("--version").splitlines())
        versions = {name: int(text) if name == "vector_bits" else text for name, text in lines}
        return cls(program, file_digest(program), versions, describe_machine())

    @property
    def origin(self) -> Json:
        """The host is left out, so that a study can go on in another job on a node of the same kind."""
        return {
            "program": self.program_digest,
            "libraries": self.versions,
            "processor": self.machine["processor"],
            "environment": {name: os.environ.get(name) or None for name in VARIABLES},
        }
