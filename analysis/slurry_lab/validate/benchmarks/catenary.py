"""A chain of length L between level pins at x = ±s hangs as z = a (cosh(x/a) - cosh(s/a)), where a sinh(s/a) = L/2.

It starts as a V, and settles in thick air.
"""

import math

import numpy as np

from slurry_lab.validate.benchmark import Benchmark, Check, Curve, Form, Outcome, Trial, together
from slurry_lab.validate.springs import (
    EACH_FAMILY,
    GRAVITY,
    ROPE_MASS,
    THICK_AIR,
    last_places,
    pinned,
    rope,
    springs_case,
)

HALF_SPAN, PARAMETER, BOUND = 0.5, 0.3, 0.01
LENGTH = 2 * PARAMETER * math.sinh(HALF_SPAN / PARAMETER)
SAG = PARAMETER * (math.cosh(HALF_SPAN / PARAMETER) - 1)
STRAIN = 1e-3  # under the chain's whole weight


def judge(trial: Trial, integrator: str, nodes: int, end: float) -> Outcome:
    pins = [-HALF_SPAN, 0, 0], [HALF_SPAN, 0, 0]
    vertex = [0, 0, -math.sqrt(LENGTH**2 / 4 - HALF_SPAN**2)]
    stiffness = ROPE_MASS * GRAVITY * (nodes - 1) / STRAIN
    chain = rope([pins[0], vertex, pins[1]], nodes, stiffness, 1e-4 * stiffness) | pinned(*pins)
    case = springs_case(chain | {"integrator": integrator, "drag": THICK_AIR}, {"end": end})
    x, _, z = last_places(trial.film(case, 1, integrator)).T
    exact = PARAMETER * (np.cosh(x / PARAMETER) - 1) - SAG
    checks = [
        Check.relative(f"{integrator}: sag", -z.min(), SAG, BOUND),
        Check(f"{integrator}: largest error in height, over the sag", float(np.abs(z - exact).max()) / SAG, 0, BOUND),
    ]
    return Outcome(checks, [Curve("x", f"z by {integrator}", (x, z), (x, exact))])


def form(nodes: int, end: float) -> Form:
    return Form(
        f"a chain of {nodes} nodes after {end:g} s",
        lambda trial: together(judge(trial, integrator, nodes, end) for integrator in EACH_FAMILY),
    )


BENCHMARK = Benchmark(source="the catenary", full=form(101, 20), quick=form(21, 10))
