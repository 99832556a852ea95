"""A step of rigid bodies against Box3D, in single precision.

Both take the same steps from the same poses. Slurry runs with the fewest substeps at which none of its errors is larger
than Box3D's, and again with its defaults.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from slurry_lab.compare.box3d import runs
from slurry_lab.compare.box3d.scenes import Scene, scenes
from slurry_lab.compare.contest import Contest, Options, Sample
from slurry_lab.compare.ours import simulate
from slurry_lab.errors import NUMERICAL_FAILURE, LabError

SIZES = [5050]
SUBSTEPS = 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32
NEGLIGIBLE = 3e-5  # the energy left in a mixed heap is chance: Box3D's goes from 1e-5 to 2e-5 as the start shifts
AGREEMENT = 0.05  # heaps are chaotic, and a softer one is lower


def run_slurry(scene: Scene, options: Options, substeps: int | None = None) -> Sample:
    settings = {"rigid.substeps": substeps, "rigid.max_substeps": substeps} if substeps else {}
    run = simulate(scene.slurry_case(options.scratch), options.scratch, options.ranks, "single", settings)
    end = scene.poses({name: run.snapshots[-1].particles(name) for name in scene.solids})
    return Sample(run.report["seconds_per_step"], end.height, scene.errors(scene, end))


def run_box3d(driver: Path, scene: Scene, options: Options) -> Sample:
    seconds, end = runs.run_driver(driver, scene, options.ranks)
    return Sample(seconds, end.height, scene.errors(scene, end))


def fewest_substeps(ours: Callable[[int], Sample], allowed: Mapping[str, float]) -> int | None:
    for substeps in SUBSTEPS:
        try:
            errors = ours(substeps).errors
        except LabError as failure:
            if failure.status != NUMERICAL_FAILURE:
                raise
            continue
        if all(errors[quantity] <= max(bound, NEGLIGIBLE) for quantity, bound in allowed.items()):
            return substeps
    return None


def contests(options: Options) -> Iterator[Contest]:
    driver = runs.build_driver(options.program, options.scratch)
    for scene in (scene for bodies in options.counts or SIZES for scene in scenes(bodies)):
        ours, theirs = partial(run_slurry, scene, options), partial(run_box3d, driver, scene, options)
        fewest = fewest_substeps(ours, theirs().errors)
        matched = f"{fewest} substeps" if fewest else f"{SUBSTEPS[-1]} substeps, less accurate"
        for setting, substeps in ((matched, fewest or SUBSTEPS[-1]), ("defaults", None)):
            yield Contest(
                case=f"{scene.name} {len(scene.position)}, {setting}",
                timed="step",
                compared="mean height",
                ours=partial(ours, substeps),
                theirs={f"{runs.SUBSTEPS} substeps": theirs},
                agree=partial(math.isclose, rel_tol=AGREEMENT),
            )
