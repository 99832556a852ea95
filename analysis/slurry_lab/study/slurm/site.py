"""The bash file that holds a cluster's account, partition, modules and launcher."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from slurry_lab.errors import LabError
from slurry_lab.study.points import Json

USUAL_PLACE = Path("jobs/site.sh")
CHECKOUT = Path(__file__).parents[4]
DEFAULTS = "launcher=(srun --mpi=pmix)\nload_modules() { :; }"
CHOICE_OF_NODES = ("SBATCH_CLUSTERS", "SBATCH_PARTITION", "SBATCH_CONSTRAINT")


@dataclass(frozen=True)
class Site:
    path: Path | None

    @classmethod
    def find(cls, named: Path | None) -> "Site":
        if named and not named.is_file():
            raise LabError(f"there is no site file {named}")
        places = [named] if named else [USUAL_PLACE, CHECKOUT / USUAL_PLACE]
        return cls(next((path.absolute() for path in places if path.is_file()), None))

    @property
    def preamble(self) -> str:
        """Bash that loads the modules and defines the array `launcher`."""
        source = f"\nsource {shlex.quote(str(self.path))} && load_modules || exit" if self.path else ""
        return DEFAULTS + source

    def enter(self) -> Json:
        """Takes on the site's environment, which a fresh login lacks. Returns what decides where and how runs start."""
        script = f'exec 3>&1 >&2\n{self.preamble}\nprintf "%s\\0" "${{launcher[*]}}" >&3\nenv -0 >&3'
        done = subprocess.run(["bash", "-c", script], stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode or not done.stdout:
            reason = done.stderr.decode(errors="replace").strip() or f"exit code {done.returncode}"
            raise LabError(f"{self.path} or its load_modules failed: {reason}")
        launcher, *variables = os.fsdecode(done.stdout).split("\0")[:-1]
        os.environ.clear()
        os.environ.update(variable.partition("=")[::2] for variable in variables)
        return {"launcher": launcher} | {name: os.environ.get(name) or None for name in CHOICE_OF_NODES}
