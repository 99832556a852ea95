"""The column of `martin_moyce` in position-based fluid. The two forms have as many particles as that one's."""

from dataclasses import replace
from functools import partial

from slurry_lab.validate.benchmark import Form
from slurry_lab.validate.benchmarks import martin_moyce
from slurry_lab.validate.benchmarks.martin_moyce import COLUMN, SIZE, WIDTH, follow_front
from slurry_lab.water import pbf_basin

BOUND = 0.15


def form(across: int) -> Form:
    case = pbf_basin(SIZE, COLUMN, WIDTH / across)
    return Form(f"{across} particles across the column", partial(follow_front, case=case, bound=BOUND))


BENCHMARK = replace(martin_moyce.BENCHMARK, full=form(64), quick=form(16))
