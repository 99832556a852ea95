"""A grid step against CaNS (Costa 2018): RK3 with three projections by FFT, in double precision.

The two use the same scheme, so after the same steps their kinetic energies differ only by rounding.
"""

import math
from collections.abc import Iterator
from functools import partial

from slurry_lab.compare.cans.flows import Flow, layouts
from slurry_lab.compare.cans.runs import find_cans, run_cans
from slurry_lab.compare.contest import Contest, Options, Sample, case_name
from slurry_lab.compare.ours import simulate, step_and_energy
from slurry_lab.errors import LabError

SIZES = [(128, 128, 128), (120, 100, 90), (256, 256, 256)]
FLOWS = {"vortex": partial(Flow, True, 2 * math.pi, 1600.0), "cavity": partial(Flow, False, 1.0, 1000.0)}
AGREEMENT = 1e-9  # one step of the vortex changes its energy by about 1e-5


def run_slurry(flow: Flow, options: Options) -> Sample:
    return step_and_energy(simulate(flow.slurry_case(), options.scratch, options.ranks, "double"), "fluid")


def contests(options: Options) -> Iterator[Contest]:
    program = find_cans(options.program)
    for cells in options.cells or SIZES:
        if len(cells) != 3:
            raise LabError("CaNS is three-dimensional: give --cells NX,NY,NZ")
        for name, make_flow in FLOWS.items():
            flow = make_flow(cells)
            yield Contest(
                case=case_name(name, cells),
                timed="step",
                compared="kinetic energy",
                ours=partial(run_slurry, flow, options),
                theirs={str(each): partial(run_cans, program, flow, each, options) for each in layouts(options.ranks)},
                agree=partial(math.isclose, rel_tol=AGREEMENT),
            )
