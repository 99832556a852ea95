"""Slurry's multigrid against PETSc's CG with hypre's PFMG and BoomerAMG, and with GAMG, through `bench poisson`.

Every solver gets the same system, and `bench poisson` recomputes the residual of each answer in double.
"""

from collections.abc import Iterator
from functools import partial

from slurry_lab.compare.contest import Cells, Contest, FailedRun, Options, Sample, case_name
from slurry_lab.errors import LabError
from slurry_lab.launch import call_slurry_json

SIZES = [(128, 128, 128), (200, 120, 72), (48, 48, 48), (1000, 700)]
TOLERANCE = 1e-8
TIME_LIMIT = 600

# A box is set up once in a run. Obstacles and surfaces move, so there the set-up counts.
PROBLEMS = {
    "box": (False, ["pfmg"]),
    "obstacles": (True, ["pfmg", "boomeramg", "gamg"]),
    "surface": (True, ["pfmg", "boomeramg", "gamg"]),
}


def solve(problem: str, cells: Cells, ranks: int, with_setup: bool, solver: str) -> Sample:
    system = "--problem", problem, "--cells", ",".join(map(str, cells)), "--tolerance", TOLERANCE
    effort = "--time-limit", TIME_LIMIT, "--repeats", 3  # the median of three leaves out a process's cold start
    [result] = call_slurry_json("bench", "poisson", *system, *effort, "--solvers", solver, ranks=ranks)
    if not result["converged"]:
        raise FailedRun(f"{solver} did not converge on {case_name(problem, cells)}. {result['note']}".strip())
    return Sample(result["solve_seconds"] + (result["setup_seconds"] if with_setup else 0), result["residual"])


def contests(options: Options) -> Iterator[Contest]:
    if options.program:
        raise LabError("hypre takes no --program: Slurry reaches it through PETSc")
    for cells in options.cells or SIZES:
        for problem, (with_setup, solvers) in PROBLEMS.items():
            measure = partial(solve, problem, cells, options.ranks, with_setup)
            yield Contest(
                case=case_name(problem, cells),
                timed="set-up and solve" if with_setup else "solve",
                compared="true relative residual",
                ours=partial(measure, "pcg_multigrid"),
                theirs={solver: partial(measure, solver) for solver in solvers},
                agree=lambda ours, theirs: ours <= TOLERANCE and theirs <= TOLERANCE,
            )
