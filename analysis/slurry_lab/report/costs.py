"""What a point's runs cost, beyond the figures that they recorded."""

from statistics import fmean

from slurry_lab.report.measures import Spread, spread
from slurry_lab.report.results import Point, Study

PARTICLE_PHASES = "phase_particles", "phase_neighbours", "phase_coupling"


def cost_per_simulated_time(point: Point) -> Spread | None:
    seconds, dt = point.timing(), point.given("dt")
    return seconds.times(1 / dt) if seconds and dt else None


def particle_step_seconds(point: Point) -> Spread | None:
    """Beside a fluid, the particles answer only for their own phases."""

    def seconds(numbers: dict[str, float]) -> float:
        return sum(numbers.get(name, 0) for name in PARTICLE_PHASES) if "cells" in numbers else numbers["seconds"]

    rows = [row.numbers for row in point.timed if row.numbers.get("mean_particles")]
    return spread(seconds(numbers) / numbers["mean_particles"] for numbers in rows)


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
