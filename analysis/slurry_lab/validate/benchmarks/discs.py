"""Two elastic discs of unequal size and density collide off centre, far from any wall. One of them spins."""

from typing import Any

from slurry_lab.reading import Run
from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, furthest
from slurry_lab.validate.solids import DENSITY, elastic_case

ROUND_OFF = 1e-11


def case(across: int) -> dict[str, Any]:
    large = {"shape": {"sphere": {"center": [0.33, 0.45], "radius": 0.15}}, "velocity": [5, 1], "spin": 10}
    small = {"shape": {"sphere": {"center": [0.68, 0.56], "radius": 0.1}}, "velocity": [-6, 0.5], "material": "heavy"}
    discs = elastic_case([1, 1], 1 / across, {"large": large, "small": small})
    discs["materials"]["heavy"] = discs["materials"]["rubber"] | {"density": 1.5 * DENSITY}
    return discs | {"time": {"end": 0.03}, "output": {"history": {"every_steps": 5}}}


def judge(run: Run) -> Outcome:
    history = run.history
    time, small = history["time"], history["small.momentum_x"]

    def kept(monitor: str) -> Check:
        values = history[f"mpm.{monitor}"]
        worst = values[furthest(values, values[0])]
        return Check.relative(monitor.replace("_", " "), worst, values[0], ROUND_OFF)

    checks = [kept(monitor) for monitor in ("mass", "momentum_x", "momentum_y", "angular_momentum_z")]
    checks.append(
        Check.between("share of its momentum that the small disc gives up", 1 - small[-1] / small[0], 0.8, 2.2)
    )
    balance = history["mpm.momentum_x"][0] - history["large.momentum_x"]
    labels = "the small disc", "what the large one leaves it"
    return Outcome(checks, [Curve("t", "momentum along x", (time, small), (time[::4], balance[::4]), labels)])


def form(across: int) -> Form:
    def measure(trial: Trial) -> Outcome:
        return judge(trial.simulate(case(across), {}))

    return Form(f"{across}² cells", measure)


BENCHMARK = Benchmark(source="the laws of conservation", full=form(160), quick=form(40))
