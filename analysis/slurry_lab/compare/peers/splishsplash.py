"""A dam break in position-based fluid against SPlisHSPlasH's, for each simulated second, in single precision.

The peer's step gives about the compression of Slurry's defaults. Slurry's tolerance is then tightened until its
compression is no larger than the peer's.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from slurry_lab.compare.contest import Contest, FailedRun, Options, Sample
from slurry_lab.compare.ours import simulate
from slurry_lab.compare.python import find_python, run_script
from slurry_lab.compare.splishsplash.dam import COMPRESSION, Dam
from slurry_lab.errors import LabError

SCRIPT = Path(__file__).parents[1] / "splishsplash/pbf.py"
SIZES = [100_000]
SMALLEST_SIDE = 20  # coarser flows differ by more than the agreement
# The peer's stiffness goes as iterations / dt^2, so the fewest that are stable cost least. One is unstable.
ITERATIONS, STEPS_PER_SIDE = 2, 3.6
USUAL_SHARE, AIM, ATTEMPTS = 0.45, 0.98, 8  # Slurry's compression over its tolerance, and over the peer's
AGREEMENT = 0.03, 0.08, 0.02  # of the front, and of the kinetic and potential energies


def run_slurry(dam: Dam, options: Options, tolerance: float) -> Sample:
    return dam.sample_of(simulate(dam.slurry_case(tolerance), options.scratch, options.ranks, "single"))


def peer_steps(dam: Dam) -> int:
    return round(STEPS_PER_SIDE * dam.side)


def run_peer(python: Path, dam: Dam, options: Options) -> Sample:
    job = dam.job() | {"threads": options.ranks, "steps": peer_steps(dam), "iterations": ITERATIONS}
    run_script(python, "SPlisHSPlasH", SCRIPT, job, options.scratch)
    with np.load(options.scratch / "answer.npz") as answer:
        if answer["positions"].dtype != np.float32:
            raise LabError("the comparison needs a single-precision SPlisHSPlasH, such as the wheel on PyPI")
        if not dam.holds(answer["positions"][-1]):
            raise FailedRun("in SPlisHSPlasH the water has left the tank")
        return dam.sample(float(answer["seconds"]), answer["positions"], answer["velocity"])


def matching_tolerance(run: Callable[[float], Sample], allowed: float) -> float:
    tolerance = allowed / USUAL_SHARE
    for _ in range(ATTEMPTS):
        tolerance = float(f"{tolerance:.3g}")
        excess = run(tolerance).errors[COMPRESSION] / allowed
        if excess <= 1:
            return tolerance
        tolerance *= AIM / excess
    raise FailedRun(f"Slurry does not hold a mean compression of {allowed:.3%}")


def same_flow(ours: Sequence[float], theirs: Sequence[float]) -> bool:
    return bool(np.all(np.abs(np.divide(ours, theirs) - 1) <= AGREEMENT))


def contests(options: Options) -> Iterator[Contest]:
    python = find_python(options.program, "SPlisHSPlasH", "pysplishsplash")
    run_slurry(Dam(SMALLEST_SIDE), options, 0.01)  # refuses the wrong build before the peer's long run
    for count in options.counts or SIZES:
        dam = Dam(max(math.ceil(count ** (1 / 3) - 1e-9), SMALLEST_SIDE))
        ours, theirs = partial(run_slurry, dam, options), partial(run_peer, python, dam, options)
        tolerance = matching_tolerance(ours, theirs().errors[COMPRESSION])
        yield Contest(
            case=f"dam break {dam.side**3}, tolerance {tolerance:g}",
            timed="simulated second",
            compared="last front and energies",
            ours=partial(ours, tolerance),
            theirs={f"{peer_steps(dam)} steps of {ITERATIONS} iterations": theirs},
            agree=same_flow,
        )
