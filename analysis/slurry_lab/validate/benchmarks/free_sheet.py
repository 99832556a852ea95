"""Damping acts along each spring alone, so a damped sheet falls freely, and spins on as it began.

The spin drops by 0.27% at first, as it stretches the sheet. Implicit Euler and XPBD also lose the share ω² dt of it in
each unit of time, with or without damping.
"""

import numpy as np

from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, together
from slurry_lab.validate.series import track
from slurry_lab.validate.springs import EACH_FAMILY, GRAVITY, springs_case, square

SPIN, DT = 3.0, 1e-4
STIFFNESS, DAMPING = 100, 0.5  # which would stop a node within milliseconds, if it acted on the whole velocity
FALL_BOUND, SPIN_BOUND = 1e-4, 0.005


def judge(trial: Trial, integrator: str, nodes: int, end: float) -> Outcome:
    sheet = square(nodes, STIFFNESS, DAMPING) | {"integrator": integrator, "velocity": [f"-{SPIN}*y", f"{SPIN}*x", 0]}
    case = springs_case(sheet, {"end": end, "dt": DT}, reach=1 + GRAVITY * end**2)
    time, cloth = track(trial.film(case, 20, integrator), "cloth")
    (x, y, _), (u, v, w) = (np.moveaxis(cloth[name], 2, 0) for name in ("position", "velocity"))
    mass = cloth["mass"][0]
    spins, speed = (x * v - y * u) @ mass / ((x**2 + y**2) @ mass), -np.average(w[-1], weights=mass)
    spin = Curve("t", f"{integrator}: spin", (time, spins), (time, 0 * time + SPIN))
    fall = Check.relative(f"{integrator}: last speed of the fall", speed, GRAVITY * end, FALL_BOUND)
    return Outcome([fall, spin.worst_point(SPIN_BOUND, SPIN)], [spin])


def form(nodes: int, end: float) -> Form:
    return Form(
        f"{nodes}×{nodes} nodes spin and fall for {end:g} s",
        lambda trial: together(judge(trial, integrator, nodes, end) for integrator in EACH_FAMILY),
    )


BENCHMARK = Benchmark(source="rigid motion", full=form(11, 2), quick=form(5, 0.5))
