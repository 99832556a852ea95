"""A liquid with a bulk modulus rests, sloshes and bears a solid."""

import numpy as np
import pytest

from slurry_lab import open_run
from slurry_lab.validate.benchmarks import sloshing, tank
from slurry_lab.water import DENSITY, GRAVITY, basin

# A liquid that starts unloaded would ring with sound under a sudden gravity.
GENTLE_GRAVITY = f'gravity=[0, "-{GRAVITY}*sin(pi/2*min(t, 1))^2"]'
WIDTH, DEPTH, LENGTH, THICKNESS = 0.8, 0.3, 0.3, 0.12  # of the pool and the block


def sound_speed(speed):
    return f"materials.water.bulk_modulus={DENSITY * speed**2}"


def test_a_tank_stays_at_rest(slurry):
    case = basin([tank.WIDTH, tank.HEIGHT], [40, 30], [tank.WIDTH, tank.DEPTH]) | {"time": {"end": 3}}
    run = slurry.run(case, sound_speed(30), GENTLE_GRAVITY, "output.snapshots.every=1")
    assert [check for check in tank.judge(open_run(run.folder), tank.DEPTH).checks if not check.passed] == []


def test_sloshing_has_the_period_of_linear_theory(slurry):
    run = slurry.run(sloshing.case(20), sound_speed(25), "output.history={every: 0.01}")
    [period] = sloshing.judge(open_run(run.folder), 0.02).checks
    assert period.passed, period


def block_height(slurry, density):
    """It starts level with the surface, wholly under it."""
    block = {"box": {"min": [0.2, DEPTH - THICKNESS], "max": [0.2 + LENGTH, DEPTH]}}
    case = basin([WIDTH, 0.5], [40, 25], [WIDTH, DEPTH]) | {"time": {"end": 2.5}}
    bodies, elasticity = case["mpm"]["bodies"], {"youngs_modulus": 5e4, "poisson_ratio": 0.3, "friction": 0}
    bodies["pool"]["shape"] = {"difference": [bodies["pool"]["shape"], block]}
    bodies["block"] = {"shape": block, "material": "solid"}
    case["materials"]["solid"] = {"model": "neo_hookean", "density": density, **elasticity}
    run = slurry.run(case, sound_speed(15), GENTLE_GRAVITY, "output.snapshots.every=0.1")
    return np.mean([frame["position"][:, 1].mean() for frame in run.frames("block")[-10:]])


def test_a_light_block_floats_at_the_draught_of_archimedes(slurry):
    """To half a cell, since the liquid beside it clings."""
    freeboard = THICKNESS * (1 - 400 / DENSITY)
    rise = freeboard * (1 - LENGTH / WIDTH)  # the level falls
    assert block_height(slurry, 400) - (DEPTH - THICKNESS / 2) == pytest.approx(rise, abs=0.01)


def test_a_heavy_block_sinks(slurry):
    """A cushion of liquid stays under it, two or three cells thick."""
    assert block_height(slurry, 2500) < THICKNESS / 2 + 0.06
