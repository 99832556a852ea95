"""A liquid with a bulk modulus rests, sloshes and bears a solid."""

import numpy as np
import pytest

from bodies import block, body, collision
from harness import assert_same_particles, largest
from slurry_lab import open_run
from slurry_lab.validate.benchmarks import sloshing, tank
from slurry_lab.water import DENSITY, GRAVITY, basin

# A liquid that starts unloaded would ring with sound under a sudden gravity.
GENTLE_GRAVITY = f'gravity=[0, "-{GRAVITY}*sin(pi/2*min(t, 1))^2"]'
WIDTH, DEPTH, LENGTH, THICKNESS = 0.8, 0.3, 0.3, 0.12  # of the pool and the block
CELL, SOUND, VOLUME = 0.02, 15, WIDTH * DEPTH - LENGTH * THICKNESS  # of the pool with the block
SQUEEZE = 1 - GRAVITY * DEPTH / (2 * SOUND**2)  # its mean J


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


def test_pressure_does_not_seep_through_a_thin_plate(slurry):
    case = basin([WIDTH, 0.4], [20, 10], [0.38, DEPTH]) | {"time": {"end": 2}}
    case["mpm"]["bodies"]["low"] = body(block([0.42, 0], [WIDTH, 0.1]), "water")
    case["obstacles"] = {"plate": {"shape": block([0.38, -1], [0.42, 1])}}
    run = slurry.run(case, sound_speed(30), GENTLE_GRAVITY)
    for name in "pool", "low":
        assert largest(run.particles(name)["displacement"]) < 1e-3


@pytest.mark.parametrize("setting", ["mpm.transfer=apic", "mpm.transfer=flip", "time.cfl=0.2"])
def test_a_stirred_pool_keeps_its_volume_and_a_smooth_pressure(slurry, setting):
    """A locked liquid scatters by more than its hydrostatic pressure. The volume is that under the median heights."""
    case = basin([WIDTH, 0.5], [32, 20], [0.3, 0.4]) | {"time": {"end": 4}}
    pool = slurry.run(case, sound_speed(20), setting).particles("pool")
    x, y, depth = *pool["position"].T[:2], 0.3 * 0.4 / WIDTH
    levels = [2 * np.median(y[x // (WIDTH / 8) == column]) for column in range(8)]
    assert np.mean(levels) == pytest.approx(depth, rel=0.04)
    terms = np.polynomial.polynomial.polyvander2d(x, y, [5, 2])
    smooth = terms @ np.linalg.lstsq(terms, pool["pressure"], rcond=None)[0]
    assert np.std(pool["pressure"] - smooth) < 0.05 * DENSITY * GRAVITY * depth


@pytest.mark.parametrize(
    ("dim", "integrator"), [pytest.param(2, "rk3", marks=pytest.mark.quick), (3, "symplectic_euler")]
)
def test_ranks_agree_on_a_liquid_between_a_solid_and_an_obstacle(slurry, dim, integrator):
    case, rest = collision(dim, 30), [0.5] * (dim - 2)
    del case["domain"]["boundaries"]
    case["mpm"]["bodies"]["bed"]["material"] = "syrup"
    case["mpm"]["integrator"] = integrator
    case["obstacles"] = {"bump": {"shape": {"sphere": {"center": [0.5, 0, *rest], "radius": 0.2}}}}
    assert_same_particles(slurry.run(case, ranks=4).particles("bed"), slurry.run(case).particles("bed"), 1e-9)


def with_block(slurry, density):
    """It starts level with the surface, wholly under it. Returns the mean heights of the block and of the liquid."""
    shape = block([0.2, DEPTH - THICKNESS], [0.2 + LENGTH, DEPTH])
    case = basin([WIDTH, 0.5], [40, 25], [WIDTH, DEPTH]) | {"time": {"end": 3}}
    bodies, elasticity = case["mpm"]["bodies"], {"youngs_modulus": 5e4, "poisson_ratio": 0.3, "friction": 0}
    bodies["pool"]["shape"] = {"difference": [bodies["pool"]["shape"], shape]}
    bodies["block"] = body(shape, "solid")
    case["materials"]["solid"] = {"model": "neo_hookean", "density": density, **elasticity}
    run = slurry.run(case, sound_speed(SOUND), GENTLE_GRAVITY, "output.snapshots.every=0.1")
    return [np.mean([frame["position"][:, 1].mean() for frame in run.frames(name)[-10:]]) for name in ("block", "pool")]


def test_a_light_block_floats_at_the_draught_of_archimedes(slurry):
    """Bodies do not slip on each other, so it lifts the one layer of particles on either side of it."""
    film = 2 * CELL / 2
    draught = THICKNESS * (400 / DENSITY * LENGTH + film) / (LENGTH + film)
    level = SQUEEZE * (VOLUME - film * (THICKNESS - draught) + LENGTH * draught) / WIDTH
    assert with_block(slurry, 400)[0] == pytest.approx(level - draught + THICKNESS / 2, abs=CELL / 10)


def test_a_heavy_block_sinks_and_the_level_stays(slurry):
    """A cushion of liquid stays under it, about a cell thick."""
    height, of_liquid = with_block(slurry, 2500)
    assert height < THICKNESS / 2 + 1.25 * CELL
    assert of_liquid == pytest.approx(SQUEEZE * (WIDTH * DEPTH**2 / 2 - LENGTH * THICKNESS * height) / VOLUME, rel=0.03)
