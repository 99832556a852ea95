"""Head-on impacts of grains, side by side in one case, and their restitution and duration.

Each impact is repeated from several distances, so that contact begins at different moments within a step.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from slurry_lab.reading import Array, Snapshot

Material = Mapping[str, float]

GLASS = {"density": 2500, "youngs_modulus": 6e10, "poisson_ratio": 0.25, "friction": 0.3, "restitution": 1}
GAPS = 0.2 + np.linspace(0, 1, 8) ** 1.3  # in flights that last as long as the impact
DURATIONS_RUN = 20


@dataclass(frozen=True)
class Body:
    material: Material
    diameter: float = math.inf  # of the wall

    @property
    def mass(self) -> float:
        return self.material["density"] * math.pi / 6 * self.diameter**3


@dataclass(frozen=True)
class Impact:
    """The grain moves towards -x, and the target is at rest. The targets that are walls share one material."""

    grain: Body
    target: Body

    @property
    def on_wall(self) -> bool:
        return math.isinf(self.target.diameter)

    def hertz_duration(self, speed: float) -> float:
        """Without damping: twice the time to reach the deepest overlap under the force 4/3 E* sqrt(R*) d^1.5."""
        bodies = self.grain, self.target
        mass, radius = 1 / sum(1 / body.mass for body in bodies), 1 / sum(2 / body.diameter for body in bodies)
        modulus = 1 / sum(
            (1 - body.material["poisson_ratio"] ** 2) / body.material["youngs_modulus"] for body in bodies
        )
        deepest = math.pow(15 * mass * speed**2 / (16 * modulus * math.sqrt(radius)), 0.4)
        return 2 * math.sqrt(math.pi) * math.gamma(1.4) / math.gamma(0.9) * deepest / speed


@dataclass(frozen=True)
class Gallery:
    impacts: Sequence[Impact]
    contact: str
    speed: float

    def case(self) -> dict[str, Any]:
        bodies = [body for impact in self.impacts for body in (impact.grain, impact.target)]
        lane = 2 * max(body.diameter for body in bodies if math.isfinite(body.diameter))
        case: dict[str, Any] = {
            "domain": {"size": [20 * lane, len(GAPS) * lane, len(self.impacts) * lane]},
            "materials": {},
            "particles": {},
            "time": {"end": DURATIONS_RUN * max(impact.hertz_duration(self.speed) for impact in self.impacts)},
            "output": {"snapshots": {"precision": "double"}},
        }

        def add(name: str, body: Body, row: int, surfaces: Array, side: int) -> None:
            centres = surfaces + side * body.diameter / 2
            case["materials"][f"of_{name}"] = dict(body.material)
            case["particles"][name] = {
                "kind": "grain",
                "material": f"of_{name}",
                "contact": self.contact,
                "diameter": body.diameter,
                "velocity": [-self.speed if side > 0 else 0, 0, 0],
                "place": {"points": [[float(x), (k + 0.5) * lane, (row + 0.5) * lane] for k, x in enumerate(centres)]},
            }

        for row, impact in enumerate(self.impacts):
            front = np.full(len(GAPS), 0 if impact.on_wall else 10 * lane)
            add(f"grain{row}", impact.grain, row, front + self.speed * self.flights(impact), side=1)
            if impact.on_wall:
                case["materials"]["of_wall"] = dict(impact.target.material)
                case["domain"]["boundaries"] = {"x_min": {"material": "of_wall"}}
            else:
                add(f"target{row}", impact.target, row, front, side=-1)
        return case

    def flights(self, impact: Impact) -> Array:
        """The times until contact."""
        return GAPS * impact.hertz_duration(self.speed)

    def measure(self, last: Snapshot) -> tuple[Array, Array]:
        """Restitutions and durations, indexed [impact, repeat]. A duration is the time that is not spent in flight."""
        restitutions, durations = [], []
        for row, impact in enumerate(self.impacts):
            grain = last.particles(f"grain{row}")
            gap, parting = grain["position"][:, 0] - impact.grain.diameter / 2, grain["velocity"][:, 0]
            if not impact.on_wall:
                target = last.particles(f"target{row}")
                gap = gap - target["position"][:, 0] - impact.target.diameter / 2
                parting = parting - target["velocity"][:, 0]
            restitutions.append(parting / self.speed)
            durations.append(last.time - self.flights(impact) - gap / parting)
        return np.array(restitutions), np.array(durations)
