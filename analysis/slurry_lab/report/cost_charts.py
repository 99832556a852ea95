"""Where the time goes: phases, communication, imbalance, particles and memory bandwidth."""

from collections.abc import Iterator
from functools import partial

from slurry_lab.report.charts import RANKS, Axis, Bar, BarChart, Chart, LineChart, bars_of, curves_of, size_axis
from slurry_lab.report.costs import bandwidth_share, communication_share, particle_step_seconds, phase_shares
from slurry_lab.report.results import Measure, Part, Point, Study
from slurry_lab.report.series import along, along_ranks
from slurry_lab.wording import describe, duration, percent


def lines_or_bars(part: Part, measure: Measure, axis: Axis, name: str, title: str, caption: str) -> Iterator[Chart]:
    if curves := curves_of(along_ranks(part), measure):
        yield LineChart(name, title, caption, RANKS, axis, curves)
    elif bars := bars_of(part, measure):
        yield BarChart(name, title, caption, axis, bars)


def phases(study: Study, part: Part) -> Iterator[Chart]:
    bars = [
        Bar(describe(point.settings) or part.name, seconds, shares)
        for point in part.points
        if (seconds := point.timing()) and (shares := phase_shares(point))
    ]
    if bars and not part.convergence:
        caption = f"Means over the ranks and repeats. The median time per {part.unit} stands beside each bar."
        yield BarChart("phases", "Time by phase", caption, Axis(f"Time per {part.unit}", show=duration), bars)


def parallel_losses(study: Study, part: Part) -> Iterator[Chart]:
    if part.convergence or not any(point.ranks > 1 and point.timed for point in part.points):
        return
    axis = Axis("Time spent communicating", show=percent, includes=(0,))
    caption = "Exchanges, reductions and waiting for other ranks. What happens inside PETSc is not counted here."
    yield from lines_or_bars(part, communication_share, axis, "communication", "Communication share", caption)
    axis = Axis("Slowest rank's busy time / mean", includes=(1, 1.05))
    caption = "At 1 every rank is busy for equally long."
    yield from lines_or_bars(part, lambda point: point.timing("imbalance"), axis, "imbalance", "Imbalance", caption)


def particle_costs(study: Study, part: Part) -> Iterator[Chart]:
    if part.convergence:
        return
    axis = Axis("Time per particle-step", show=duration, includes=(0,))
    caption = "The time of a step over the mean count of particles. Beside a fluid, only their own phases count."
    yield from lines_or_bars(part, particle_step_seconds, axis, "particle-cost", "Cost of a particle", caption)
    if any(point.ranks > 1 for point in part.points):
        axis = Axis("Fullest rank's particles / mean", includes=(1, 1.05))
        caption = "Averaged over the run. Oversubscribed runs count here, since it does not depend on the clock."
        imbalance = partial(Point.outcome, column="particle_imbalance")
        yield from lines_or_bars(part, imbalance, axis, "particle-imbalance", "Particle imbalance", caption)


def memory_bandwidth(study: Study, part: Part) -> Iterator[Chart]:
    share = partial(bandwidth_share, study)
    bars = bars_of(part, share)
    if bars and not part.convergence:
        caption = (
            "The modelled memory traffic over the measured time, as a share of the triad's bandwidth on as many "
            "ranks. A grid that fits in the cache can pass 100%."
        )
        axis = Axis("Share of the memory bandwidth", show=percent, includes=(0, 1))
        if not part.weak and (curves := curves_of(along(part, Point.size), share)):
            yield LineChart("bandwidth", "Memory bandwidth", caption, size_axis(part), axis, curves)
        else:
            yield BarChart("bandwidth", "Memory bandwidth", caption, axis, bars)
