"""Writes LAMMPS's scripts, and runs them."""

import re
from dataclasses import dataclass
from pathlib import Path

from slurry_lab.compare.contest import FailedRun, Sample
from slurry_lab.compare.lammps.beds import FIXED, FREE, Bed
from slurry_lab.compare.lammps.laws import Law
from slurry_lab.launch import execute, locate

DATA = "bed.data"


@dataclass(frozen=True)
class Setting:
    skin: float
    check_every: int  # steps between looks at how far the grains have moved
    newton: str = "off"

    def __str__(self) -> str:
        return f"skin {self.skin:g}, checked every {self.check_every}, newton {self.newton}"


def find_lammps(name: str | None) -> Path:
    return locate(name or "lmp", "LAMMPS's program", "install it (Debian: lammps), or give --program")


def script(bed: Bed, law: Law, setting: Setting, friction: float, dt: float) -> str:
    """All but the run. The ranks split only x and y, along which the bed is even."""
    if len(bed.fixed):
        moving, floor = "free", f"neigh_modify exclude type {FIXED} {FIXED}\nfix floor base freeze"
    else:
        moving, floor = "all", f"fix floor all wall/gran {law.wall(friction)} zplane 0 NULL"
    return f"""\
atom_style sphere
atom_modify sort 1000 1.0
boundary p p f
newton {setting.newton}
comm_modify vel yes
processors * * 1
read_data {DATA}
group free type {FREE}
group base type {FIXED}
{law.pair(friction)}
neighbor {setting.skin} bin
neigh_modify delay 0 every {setting.check_every} check yes binsize {1.01 + setting.skin:g}
fix gravity {moving} gravity 1 chute {bed.slope}
{floor}
fix motion {moving} nve/sphere
timestep {dt}
compute moving all ke
compute spinning all erotate/sphere
variable energy equal c_moving+c_spinning
thermo_style custom step atoms v_energy
thermo_modify norm no format float %.15g
"""


def call_lammps(program: Path, commands: str, ranks: int, folder: Path) -> str:
    (folder / "in.bed").write_text(commands)
    done = execute([program, "-in", "in.bed", "-log", "none"], ranks, folder)
    if done.returncode or "Loop time" not in done.stdout:
        errors = re.findall("ERROR.*", done.stdout) or [" ".join((done.stderr or done.stdout).split())[-200:]]
        raise FailedRun(f"LAMMPS ended with status {done.returncode}: {errors[0]}")
    return done.stdout


def time_steps(program: Path, commands: str, steps: int, ranks: int, folder: Path) -> Sample:
    """The loop's time leaves out the set-up."""
    log = call_lammps(program, f"{commands}run {steps}\n", ranks, folder)
    end = re.search(r"(\S+)\s+Loop time of (\S+) on (\d+) procs", log)
    if not end or int(end[3]) != ranks:
        raise FailedRun(f"LAMMPS did not run on {ranks} ranks; it must be built with the launcher's MPI")
    if re.search("Dangerous builds = [1-9]", log):
        raise FailedRun("its neighbour list was rebuilt too late, and may have missed contacts")
    return Sample(float(end[2]) / steps, float(end[1]))
