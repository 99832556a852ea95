"""Where the time goes: phases, communication, imbalance, particles and memory bandwidth."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean

from slurry_lab.report.charts import RANKS, Axis, Bar, BarChart, Chart, LineChart, bars_of, curves_of, size_axis
from slurry_lab.report.measures import Spread
from slurry_lab.report.results import Measure, Part, Point, Study, spread
from slurry_lab.report.series import along, along_ranks
from slurry_lab.wording import describe, duration, percent

PARTICLE_PHASES = "phase_particles", "phase_neighbours", "phase_coupling"


def lines_or_bars(part: Part, measure: Measure, axis: Axis, name: str, title: str, caption: str) -> Iterator[Chart]:
    if curves := curves_of(along_ranks(part), measure):
        yield LineChart(name, title, caption, RANKS, axis, curves)
    elif bars := bars_of(part, measure):
        yield BarChart(name, title, caption, axis, bars)


def phase_shares(point: Point) -> dict[str, float]:
    columns = dict.fromkeys(name for row in point.timed for name in row.numbers if name.startswith("phase_"))
    seconds = {name: fmean(row.numbers.get(name, 0) for row in point.timed) for name in columns}
    return {name.removeprefix("phase_"): time / sum(seconds.values()) for name, time in seconds.items() if time > 0}


def communication_share(point: Point) -> Spread | None:
    rows = [row.numbers for row in point.timed if "phase_communication" in row.numbers]
    return spread(row["phase_communication"] / row["seconds"] for row in rows)


def bandwidth_share(study: Study, point: Point) -> Spread | None:
    return spread(
        row.numbers["memory_traffic_bytes"] / row.numbers["seconds"] / bandwidth
        for row in point.timed
        if row.numbers.get("memory_traffic_bytes")
        and (bandwidth := study.memory_bandwidth(point.ranks, row.numbers.get("nodes") or 1))
    )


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


def particle_step_seconds(point: Point) -> Spread | None:
    """Beside a fluid, the particles answer only for their own phases."""

    def seconds(numbers: dict[str, float]) -> float:
        return sum(numbers.get(name, 0) for name in PARTICLE_PHASES) if "cells" in numbers else numbers["seconds"]

    rows = [row.numbers for row in point.timed if row.numbers.get("mean_particles")]
    return spread(seconds(numbers) / numbers["mean_particles"] for numbers in rows)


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
