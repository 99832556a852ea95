"""A step of a bed of grains with friction history against LAMMPS, in double precision.

Both take the same steps under the same contact law from the same state, so their kinetic energies stay together.
"""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from slurry_lab.compare.contest import Contest, Options, Sample
from slurry_lab.compare.lammps.beds import Bed
from slurry_lab.compare.lammps.laws import COLLISION, FRICTION, HERTZ, HOOKE, Law
from slurry_lab.compare.lammps.runs import DATA, Setting, find_lammps, script, time_steps
from slurry_lab.compare.lammps.tiles import Workshop
from slurry_lab.compare.ours import simulate, step_and_energy

SIZES = {"hooke": [32_000, 500_000], "hertz": [32_000]}
DT = COLLISION / 25
FEWEST_STEPS, MOST_STEPS = 100, 400
GRAIN_STEPS = 50_000_000
# A settled bed only trembles, and loses most of that energy during the run.
AGREEMENT = {"settled": 0.01, "flowing": 1e-3}

# Trials take too long on more grains than this, and the first setting is used.
MOST_GRAINS_IN_TRIALS = 100_000
SETTINGS = {
    "settled": [Setting(0.02, 20), Setting(0.02, 20, newton="on")],
    "flowing": [Setting(0.15, 5), Setting(0.1, 3), Setting(0.25, 8), Setting(0.15, 5, newton="on")],
}


def run_slurry(case: dict[str, object], folder: Path, ranks: int) -> Sample:
    return step_and_energy(simulate(case, folder, ranks, "double"), "grains")


def bed_contest(name: str, bed: Bed, law: Law, program: Path, options: Options) -> Contest:
    case = f"{name} {law.name} {bed.count}"
    steps = min(max(GRAIN_STEPS // bed.count, FEWEST_STEPS), MOST_STEPS)
    folder = options.scratch / case
    folder.mkdir(exist_ok=True)
    bed.write_data(folder / DATA)
    bed.write_tables(folder)
    settings = SETTINGS[name] if bed.count <= MOST_GRAINS_IN_TRIALS else SETTINGS[name][:1]
    run_lammps = partial(time_steps, program, steps=steps, ranks=options.ranks, folder=folder)
    return Contest(
        case=case,
        timed="step",
        compared="kinetic energy",
        ours=partial(run_slurry, bed.slurry_case(law, DT, steps), folder, options.ranks),
        theirs={str(each): partial(run_lammps, script(bed, law, each, FRICTION, DT)) for each in settings},
        agree=partial(math.isclose, rel_tol=AGREEMENT[name]),
    )


def contests(options: Options) -> Iterator[Contest]:
    program = find_lammps(options.program)
    workshop = Workshop(program, options.scratch)
    for law in (HOOKE, HERTZ):
        for name, prepare in (("settled", workshop.settled), ("flowing", workshop.flowing)):
            tile = prepare(law)
            for grains in options.counts or SIZES[law.name]:
                yield bed_contest(name, tile.tiled(grains), law, program, options)
