"""A step of cloth against Bullet's soft bodies, in single precision. Bullet uses one core.

Bullet gets the fewest substeps that hold a stated strain, in each of several ways to sweep its links, and its two
fastest ways stay in. Slurry runs with the fewest substeps at which its strain is no larger than either's.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from slurry_lab.compare.bullet import runs
from slurry_lab.compare.bullet.cloth import STRETCH, Cloth
from slurry_lab.compare.bullet.runs import Sweeps
from slurry_lab.compare.contest import Contest, FailedRun, Options, Sample, case_name
from slurry_lab.compare.ours import simulate
from slurry_lab.errors import MISSED, NUMERICAL_FAILURE, LabError

SIZES = [(100, 100)]
STRAINS = 0.01, 0.002
SWEEPS = Sweeps(1, True), Sweeps(2, True), Sweeps(4, True), Sweeps(2, False)  # a single one by row is unstable
MOST_SUBSTEPS = 1000
# Of the length. Two ways to sweep err differently at the same strain, and Bullet's own part by 0.03. With Slurry's way
# and substeps, only a difference between the set-ups could part the programs much.
AGREEMENT, TWIN_AGREEMENT = 0.05, 0.025
OUR_SWEEPS = Sweeps(1, True)

Runner = Callable[[int], Sample]  # takes the substeps


def run_slurry(cloth: Cloth, options: Options, substeps: int) -> Sample:
    run = simulate(cloth.case(substeps), options.scratch, options.ranks, "single")
    frames = np.array([snapshot.particles("sheet")["position"] for snapshot in run.snapshots[1:]])
    return cloth.sample(run.report["seconds_per_step"], frames)


def strain_of(run: Runner, substeps: int) -> float:
    try:
        return run(substeps).errors[STRETCH]
    except LabError as failure:
        if failure.status not in (MISSED, NUMERICAL_FAILURE):
            raise
        return math.inf


def fewest_substeps(run: Runner, allowed: float, substeps: int) -> int | None:
    """Searches from a guess, expecting the strain to fall as the square of the substep."""
    too_few, enough = 0, MOST_SUBSTEPS + 1
    while enough - too_few > 1:
        substeps = min(max(substeps, too_few + 1), enough - 1)
        excess = strain_of(run, substeps) / allowed
        too_few, enough = (too_few, substeps) if excess <= 1 else (substeps, enough)
        substeps = math.ceil(substeps * (math.sqrt(excess) if excess < 4 else 2))
    return enough if enough <= MOST_SUBSTEPS else None


def likely_substeps(cloth: Cloth, strain: float, iterations: int = 1) -> int:
    return round(0.26 * math.sqrt(cloth.down / (strain * iterations)))


def tune_bullet(driver: Path, cloth: Cloth, strain: float) -> list[tuple[Sweeps, int, Sample]]:
    """With their substeps, and the fastest first."""
    found = []
    for sweeps in SWEEPS:
        run = cache(partial(runs.run_driver, driver, cloth, sweeps))
        if substeps := fewest_substeps(run, strain, likely_substeps(cloth, strain, sweeps.iterations)):
            found.append((sweeps, substeps, run(substeps)))
    if not found:
        raise FailedRun(f"Bullet does not hold a strain of {strain:.1%} with any setting")
    return sorted(found, key=lambda setting: setting[2].seconds)


def same_motion(ours: ArrayLike, theirs: ArrayLike, within: float = AGREEMENT) -> bool:
    return bool(np.linalg.norm(np.subtract(ours, theirs).reshape(-1, 3), axis=1).max() <= within)


def cloth_contest(driver: Path, cloth: Cloth, strain: float, options: Options) -> Contest:
    best = tune_bullet(driver, cloth, strain)[:2]
    allowed, ours = min(sample.errors[STRETCH] for *_, sample in best), partial(run_slurry, cloth, options)
    fewest = fewest_substeps(ours, allowed, likely_substeps(cloth, allowed))
    if not fewest:
        raise FailedRun(f"Slurry does not hold a strain of {allowed:.2%} with {MOST_SUBSTEPS} substeps")
    if not same_motion(ours(fewest).result, runs.run_driver(driver, cloth, OUR_SWEEPS, fewest).result, TWIN_AGREEMENT):
        raise FailedRun(f"Bullet and Slurry move differently with the same {fewest} substeps of {OUR_SWEEPS}")
    return Contest(
        case=f"{case_name('cloth', (cloth.across, cloth.down))} at {strain:.1%}, {fewest} substeps",
        timed="step",
        compared="path of the centre of mass",
        ours=partial(ours, fewest),
        theirs={
            f"{substeps} substeps of {sweeps}": partial(runs.run_driver, driver, cloth, sweeps, substeps)
            for sweeps, substeps, _ in best
        },
        agree=same_motion,
    )


def contests(options: Options) -> Iterator[Contest]:
    if options.program:
        raise LabError("bullet takes no --program; pkg-config finds it, and PKG_CONFIG_PATH may lead to your own build")
    if any(len(nodes) != 2 or min(nodes) < 2 for nodes in options.cells):
        raise LabError("for bullet, --cells takes NX,NY: the nodes along the pinned edge and away from it, 2 or more")
    driver = runs.build_driver(options.scratch)
    run_slurry(Cloth(2, 2), options, 1)  # refuses the wrong build before the long search
    for nodes in options.cells or SIZES:
        for strain in STRAINS:
            yield cloth_contest(driver, Cloth(*nodes), strain, options)
