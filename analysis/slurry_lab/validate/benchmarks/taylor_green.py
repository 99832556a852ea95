"""The Taylor-Green vortex at Re 1600: the peak of the dissipation -dE/dt, where E is the mean kinetic energy.

The figure is from the 512³ pseudo-spectral run of van Rees, Leonard, Pullin and Koumoutsakos, "A comparison of vortex
and pseudo-spectral methods for the simulation of periodic vortical flows at high Reynolds numbers", J. Comput. Phys.
230 (2011).
"""

import numpy as np

from slurry_lab.errors import LabError
from slurry_lab.launch import example_case
from slurry_lab.reading import Run, Table
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, point

PEAK, PEAK_TIME = 0.01286, 8.97
INITIAL_ENERGY = 0.125
END = 10


def judge(run: Run, bound: float, reference: Table | None) -> Outcome:
    time, energy = run.history["time"], run.history["fluid.kinetic_energy"]
    dissipation = -np.gradient(energy, time, edge_order=2)
    peak = Check.relative("peak dissipation", dissipation.max(), PEAK, bound)
    if reference is None:
        return Outcome([peak], [Curve("t", "dissipation", (time, dissipation), point(PEAK_TIME, PEAK))])

    shared = reference["t"] <= END
    if not shared.any():
        raise LabError(f"the reference has no times up to {END}")
    times = reference["t"][shared]
    rate = Curve("t", "dissipation", (time, dissipation), (times, reference["dissipation"][shared]))
    decay = Curve("t", "kinetic energy", (time, energy), (times, reference["kinetic_energy"][shared]))
    # The rise to the peak is steep, so a small shift in time is a larger error there than at the peak itself.
    whole = [rate.worst_point(2 * bound, PEAK), decay.worst_point(bound / 2, INITIAL_ENERGY)]
    return Outcome([peak, *whole], [rate, decay])


def on_grid(cells: int, bound: float) -> Form:
    settings = {"constants.N": cells, "time.end": END, "output.history.every_steps": 1}
    return Form(
        f"Re 1600 on {cells}³ cells",
        lambda trial: judge(trial.simulate(example_case("taylor_green"), settings), bound, trial.reference),
    )


BENCHMARK = Benchmark(
    source="van Rees et al. (2011)",
    full=on_grid(256, 0.05),
    quick=on_grid(64, 0.15),  # far from resolved: it shows only that the peak has about the right height
    reference_file="taylor_green_re1600.csv",
    reference_columns=("t", "kinetic_energy", "dissipation"),
)
