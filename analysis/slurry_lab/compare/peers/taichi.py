"""A step of the material point method against an MLS-MPM in Taichi, in single precision.

Both take the same steps with the same particles, grid, law and floor, so their kinetic energies stay together.
"""

import json
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from slurry_lab.compare.contest import Contest, Options, Sample
from slurry_lab.compare.ours import simulate, step_and_energy
from slurry_lab.compare.python import find_python, run_script
from slurry_lab.compare.taichi.blocks import LAWS, PER_CELL, Block

SCRIPT = Path(__file__).parents[1] / "taichi/mls_mpm.py"
SIZES = [100_000, 2_000_000]
SMALLEST_SIDE = 8
FEWEST_STEPS, MOST_STEPS = 30, 100
PARTICLE_STEPS = 10_000_000
AGREEMENT = 1e-3
# Atomic additions take five times as long, and can only win once the threads' grids have more nodes than particles.
MOST_THREADS_WITHOUT_TRIALS = PER_CELL


def run_slurry(block: Block, options: Options) -> Sample:
    return step_and_energy(simulate(block.slurry_case(), options.scratch, options.ranks, "single"), "block")


def run_taichi(python: Path, block: Block, private_grids: bool, options: Options) -> Sample:
    setting = {"threads": options.ranks, "private_grids": private_grids, "cache": str(options.scratch / "kernels")}
    answer = json.loads(run_script(python, "Taichi", SCRIPT, block.job() | setting, options.scratch).splitlines()[-1])
    return Sample(answer["seconds"], block.kinetic_energy(answer["mean_square_speed"]))


def block_near(law: str, particles: int) -> Block:
    side = max(round((particles / PER_CELL) ** (1 / 3)), SMALLEST_SIDE)
    return Block(law, side, min(max(PARTICLE_STEPS // particles, FEWEST_STEPS), MOST_STEPS))


def contests(options: Options) -> Iterator[Contest]:
    python = find_python(options.program, "Taichi", "taichi")
    settings = {"a grid for each thread": True}
    if options.ranks > MOST_THREADS_WITHOUT_TRIALS:
        settings["one grid with atomics"] = False
    for block in (block_near(law, particles) for law in LAWS for particles in options.counts or SIZES):
        yield Contest(
            case=f"{block.law} {block.count}",
            timed="step",
            compared="kinetic energy",
            ours=partial(run_slurry, block, options),
            theirs={name: partial(run_taichi, python, block, private, options) for name, private in settings.items()},
            agree=partial(math.isclose, rel_tol=AGREEMENT),
        )
