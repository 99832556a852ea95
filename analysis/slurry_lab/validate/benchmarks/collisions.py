"""Glass beads strike each other and a wall, under the step that Slurry chooses.

An elastic impact lasts as long as Hertz's theory says, and a damped one has the restitution of its material.
"""

import numpy as np

from slurry_lab.impacts import GLASS, Body, Gallery, Impact
from slurry_lab.reading import Array
from slurry_lab.validate.benchmark import Benchmark, Curve, Form, Outcome, Trial, furthest

DIAMETER, BOUND = 0.002, 0.01
PARTNERS = {"grain": DIAMETER, "wall": np.inf}
LAWS = "hertz", "hooke"


def impacts(restitution: float) -> list[Impact]:
    material = GLASS | {"restitution": restitution}
    return [Impact(Body(material, DIAMETER), Body(material, diameter)) for diameter in PARTNERS.values()]


def strike(trial: Trial, contact: str, restitution: float, speed: float) -> tuple[Array, Array]:
    gallery = Gallery(impacts(restitution), contact, speed)
    case = gallery.case()
    run = trial.simulate(case, {"output": case["output"]}, f"{contact}_e{restitution:g}_v{speed:g}")
    return gallery.measure(run.snapshots[-1])


def worst(measured: Array, exact: float) -> float:
    return float(measured.flat[furthest(measured, exact)])


def durations(trial: Trial, speeds: Array) -> Outcome:
    found = [strike(trial, "hertz", 1, speed)[1] for speed in speeds.tolist()]
    outcome = Outcome([], [])
    for row, (partner, impact) in enumerate(zip(PARTNERS, impacts(1), strict=True)):
        exact = np.array([impact.hertz_duration(speed) for speed in speeds])
        measured = np.array([worst(each[row], value) for each, value in zip(found, exact, strict=True)])
        curve = Curve("speed", f"duration on a {partner}", (speeds, measured), (speeds, exact), logarithmic="xy")
        outcome.checks.append(curve.worst_point(BOUND, exact))
        outcome.curves.append(curve)
    return outcome


def rebounds(trial: Trial, contact: str, asked: Array, speeds: Array) -> Curve:
    """The worst over the partners, the speeds and the phases."""
    measured = [
        worst(np.array([strike(trial, contact, restitution, speed)[0] for speed in speeds.tolist()]), restitution)
        for restitution in asked.tolist()
    ]
    return Curve("restitution", f"rebound under {contact}", (asked, np.array(measured)), (asked, asked))


def form(speeds: tuple[float, ...], restitutions: tuple[float, ...]) -> Form:
    def measure(trial: Trial) -> Outcome:
        elastic, asked = durations(trial, np.array(speeds)), np.array(restitutions)
        damped = [rebounds(trial, contact, asked, np.array(speeds)) for contact in LAWS]
        return Outcome(elastic.checks + [curve.worst_point(BOUND, asked) for curve in damped], elastic.curves + damped)

    return Form(f"beads of 2 mm at {', '.join(f'{speed:g}' for speed in speeds)} m/s", measure)


BENCHMARK = Benchmark(
    source="theory", full=form((0.01, 0.1, 1, 10), (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)), quick=form((1,), (0.3, 0.9))
)
