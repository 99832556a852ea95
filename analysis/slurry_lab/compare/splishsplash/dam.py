"""A cube of water collapses along a smooth tank, and one rule measures what either program makes of it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slurry_lab.compare.contest import Sample
from slurry_lab.reading import Array, Run
from slurry_lab.water import GRAVITY, pbf_basin

TANK = 2.5, 1.0, 1.2  # the cube's side is 1
END, FRAMES = 0.35, 14  # the front has then moved by that side
COMPRESSION = "mean compression"
REACH = 2  # of the cubic spline, in spacings
MOST_PROBES = 20_000
SPRAY = 1e-3  # the share of the particles that may be ahead of the front, or lost


def spline(distance: Array) -> Array:
    return np.asarray(np.maximum(1 - distance / REACH, 0) ** 3 - 4 * np.maximum(0.5 - distance / REACH, 0) ** 3)


def densities(probes: Array, points: Array) -> Array:
    """Over that of a lattice. Places are in spacings, and the points are sorted into cells of the spline's reach."""
    low = points.min(axis=0) - 1.5 * REACH
    shape = ((points.max(axis=0) - low) // REACH + 2).astype(int)
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    cells, homes = (((places - low) // REACH).astype(int) @ strides for places in (points, probes))
    order, sums = np.argsort(cells), np.zeros(len(probes))
    cells, points = cells[order], points[order]
    around = np.array(list(itertools.product((-1, 0, 1), repeat=3)))
    for offset in around @ strides:
        first, end = np.searchsorted(cells, [homes + offset, homes + offset + 1])
        probe = np.repeat(np.arange(len(probes)), end - first)
        other = np.arange(len(probe)) + (end - np.cumsum(end - first))[probe]
        sums += np.bincount(probe, spline(np.linalg.norm(points[other] - probes[probe], axis=1)), len(probes))
    return np.asarray(sums / spline(np.linalg.norm(around, axis=1)).sum())


@dataclass(frozen=True)
class Dam:
    side: int  # in particles

    @property
    def spacing(self) -> float:
        return 1 / self.side

    def slurry_case(self, tolerance: float) -> dict[str, object]:
        return pbf_basin(TANK, [1, 1, 1], self.spacing, tolerance=tolerance) | {
            "time": {"end": END},
            "output": {"snapshots": {"every": END / FRAMES}, "history": {"every": END}},
        }

    def job(self) -> dict[str, object]:
        """For pbf.py."""
        return {"side": self.side, "tank": TANK, "gravity": GRAVITY, "end": END, "frames": FRAMES}

    def holds(self, position: Array) -> bool:
        inside = np.all((position > -self.spacing) & (position < np.add(TANK, self.spacing)), axis=1)
        return bool(np.isfinite(position).all() and inside.mean() >= 1 - SPRAY)

    def compression(self, position: Array) -> float:
        """The mean excess of density where no wall is within reach, as each program models those in its own way."""
        points = position.astype(float) * self.side
        inner = points[np.all((points > REACH) & (points < np.multiply(TANK, self.side) - REACH), axis=1)]
        probes = np.random.default_rng(0).permutation(inner)[:MOST_PROBES]
        return float(np.maximum(densities(probes, points) - 1, 0).mean())

    def sample(self, seconds: float, positions: Sequence[Array], last_velocity: Array) -> Sample:
        """The result is the last front and the last energies for each unit of mass."""
        x, _, z = positions[-1].astype(float).T
        kinetic = np.square(last_velocity, dtype=float).sum(axis=1).mean() / 2
        result = [float(np.quantile(x, 1 - SPRAY)), float(kinetic), float(GRAVITY * z.mean())]
        return Sample(seconds / END, result, {COMPRESSION: float(np.mean(list(map(self.compression, positions))))})

    def sample_of(self, run: Run) -> Sample:
        positions = [snapshot["pool/position"] for snapshot in run.snapshots[1:]]
        seconds = run.report["seconds_per_step"] * run.report["steps"]
        return self.sample(seconds, positions, run.snapshots[-1]["pool/velocity"])
