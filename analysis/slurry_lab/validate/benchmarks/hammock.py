"""A sheet hung by its corners comes to the same rest by implicit steps 100 times as long as the explicit ones.

Stability is judged without air, and with each step taken whole. XPBD needs its substeps for the shape.
"""

from typing import Any

import numpy as np

from slurry_lab.reading import Run
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, together
from slurry_lab.validate.springs import THICK_AIR, last_places, one_substep, pinned, springs_case, square

FACTOR, BOUND = 100, 0.01
CORNERS = [[x, y, 0] for x in (-0.5, 0.5) for y in (-0.5, 0.5)]
STIFFNESS, DAMPING = 5000, 0.01  # those of the example `cloth`
EXPLICIT_STEP = 0.02  # which the scheme cuts into the longest substeps that are stable
RESTING: dict[str, dict[str, Any]] = {
    "implicit_euler": {"integrator": "implicit_euler"},
    "xpbd": {"integrator": "xpbd", "drag": THICK_AIR},
}
WHOLE_STEPS = {"xpbd_1_sweep": one_substep(1), "xpbd_100_sweeps": one_substep(100)}


def stability(name: str, run: Run) -> Outcome:
    kinetic, potential = (run.history[f"springs.{kind}_energy"] for kind in ("kinetic", "potential"))
    released = potential[0] - potential[-1]
    gained = (kinetic + potential).max() - potential[0]
    checks = [
        Check(f"{name}: most substeps in a step", run.history["springs.substeps"].max(), 1, 0),
        Check(f"{name}: energy gained, over that set free", gained / released, 0, 1e-3),
        Check(f"{name}: last kinetic energy, over that", kinetic[-1] / released, 0, 1e-3),
    ]
    return Outcome(checks, [])


def same_rest(name: str, run: Run, explicit: Run, nodes: int) -> Outcome:
    places, expected = last_places(run), last_places(explicit)
    off = float(np.linalg.norm(places - expected, axis=1).max() / -expected[:, 2].min())
    ours, theirs = ((each[:: nodes + 1, 0], each[:: nodes + 1, 2]) for each in (places, expected))
    curve = Curve("x", "z along a diagonal", ours, theirs, (name, "symplectic_euler"))
    return Outcome([Check(f"{name}: furthest from the explicit rest, over the sag", off, 0, BOUND)], [curve])


def form(nodes: int, end: float) -> Form:
    sheet = square(nodes, STIFFNESS, DAMPING) | pinned(*CORNERS)

    def measure(trial: Trial) -> Outcome:
        def settle(name: str, scheme: dict[str, Any], dt: float) -> Run:
            return trial.film(springs_case(sheet | scheme, {"end": end, "dt": dt}), 1, name)

        explicit = settle("explicit", {"integrator": "symplectic_euler", "drag": THICK_AIR}, EXPLICIT_STEP)
        substep = EXPLICIT_STEP / (explicit.history["springs.substeps"][1] - 1)  # which would be just too long
        runs = {name: settle(name, scheme, FACTOR * substep) for name, scheme in (RESTING | WHOLE_STEPS).items()}
        shapes = [same_rest(name, runs[name], explicit, nodes) for name in RESTING]
        return together([*shapes, *(stability(name, runs[name]) for name in ["implicit_euler", *WHOLE_STEPS])])

    return Form(f"{nodes}×{nodes} nodes after {end:g} s", measure)


BENCHMARK = Benchmark(source="explicit steps", full=form(21, 20), quick=form(7, 10))
