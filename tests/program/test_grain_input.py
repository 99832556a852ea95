"""Grains that cannot work are refused by key, and a run that blows up says so."""

import pytest

from grains import box_of, grain_set
from harness import NUMERICAL_FAILURE

PAIR = box_of([0.1] * 3, 0.01, pair=grain_set(place={"points": [[0.03, 0.05, 0.05], [0.045, 0.05, 0.05]]}))


@pytest.mark.parametrize(
    "setting, words",
    [
        *((f"materials.beads.{key}=null", [key]) for key in ("density", "youngs_modulus", "friction", "restitution")),
        ("materials.beads.restitution=1.2", ["materials.beads.restitution"]),
        ("materials.beads.friction=-0.1", ["materials.beads.friction"]),
        ("particles.pair.material=bead", ["particles.pair.material", "beads"]),
        ("particles.pair.diameter=null", ["particles.pair", "diameter"]),
        ("particles.pair.diameter=0", ["particles.pair.diameter"]),
        ("particles.pair.contact=hook", ["particles.pair.contact", "hooke"]),
        ("particles.pair.integrator=rk4", ["particles.pair.integrator", "leapfrog"]),
        ("particles.pair.spin=[1, 2]", ["particles.pair.spin"]),
        ("particles.pair.diameter=0.02", ["particles.pair", "overlap"]),
        ("particles.pair.place.points=[[0.05, 0.05, 0.001]]", ["particles.pair", "z_min"]),
        ("domain={size: [0.1, 0.015, 0.1], origin: [0, 0.04, 0], periodic: [y]}", ["period"]),
    ],
)
def test_a_wrong_setting_is_refused(slurry, setting, words):
    message = slurry.refuse(PAIR, setting)
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    "setting", ["velocity=[1, 0, 0]", "emit={points: [[0.07, 0.05, 0.05]], rate: 1, velocity: [1, 0, 0]}"]
)
def test_a_fixed_set_takes_no_velocity(slurry, setting):
    message = slurry.refuse(PAIR, "particles.pair.fixed=true", f"particles.pair.{setting}")
    assert "particles.pair" in message and "fixed" in message


@pytest.mark.parametrize("ranks", [1, 3])
def test_grains_of_two_sets_may_not_start_in_one_place(slurry, ranks):
    other = "particles.other={kind: grain, material: beads, diameter: 0.01, place: {points: [[0.03, 0.05, 0.05]]}}"
    assert "overlap" in slurry.refuse(PAIR, other, ranks=ranks)


def test_a_long_fixed_step_is_cut_into_substeps(slurry):
    run = slurry.run(PAIR, "time={end: 1, dt: 0.02}")
    assert run.report["steps"] == 50
    assert run.particles("pair")["position"][:, 2] == pytest.approx(0.005, rel=0.01)


def test_substeps_that_would_never_end_stop_the_run(slurry):
    settings = "domain.periodic=[x, y, z]", "time.dt=0.01", "particles.pair.velocity=[1e18, 0, 0]"
    assert "too short" in slurry.run(PAIR, *settings, status=NUMERICAL_FAILURE).stderr


def test_a_grain_that_is_shot_through_a_wall_is_not_lost_in_silence(slurry):
    run = slurry.run(PAIR, "particles.pair.velocity=[0, 0, -2000]", status=NUMERICAL_FAILURE)
    assert "pair" in run.stderr and run.report["status"] == "failed"
