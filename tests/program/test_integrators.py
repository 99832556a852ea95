"""The schemes in time, through point masses, the fluid and the benchmark."""

import json
import re
from math import pi

import numpy as np
import pytest

from cases import ball, box, driven, periodic_box, stream
from harness import NUMERICAL_FAILURE, assert_same_flow, largest, orders
from restarts import assert_same_output, rewound
from swarms import ORDERS, SYMPLECTIC, gas, orbit, orbit_energy, swarm


def measured_order(slurry, case, integrator, steps, ranks=1):
    """From the differences between the velocities of three runs."""
    ends = [
        slurry.run(
            case, f"particles.dots.integrator={integrator}", f"time.dt={case['time']['end'] / count}", ranks=ranks
        ).particles("dots")["velocity"]
        for count in (steps, 2 * steps, 4 * steps)
    ]
    return orders([np.linalg.norm(ends[0] - ends[1]), np.linalg.norm(ends[1] - ends[2])])[0]


@pytest.mark.parametrize("integrator, order", ORDERS.items())
def test_order_with_forces_of_position_velocity_and_time(slurry, integrator, order):
    pull = ["-sin(x) + 2*vy - 0.3*vx*hypot(vx, vy)", "-y^3 - 2*vx + cos(3*t)"]
    case = swarm([8, 8], [[1, 0.5]], {"end": 1}, origin=[-4, -4], velocity=[0.5, 1], acceleration=pull)
    assert measured_order(slurry, case, integrator, 64) == pytest.approx(order, abs=0.1)


@pytest.mark.parametrize("integrator", ["implicit_euler", "leapfrog", "velocity_verlet", "rk4"])
def test_order_with_pair_forces_and_flocking_across_ranks(slurry, integrator):
    """The flock sees further than any particle goes, so that its rules are smooth."""
    case = gas(2, {"end": 0.1}, periodic="", flocking={"radius": 2, "cohesion": 3, "alignment": 4})
    case["domain"] |= {"origin": [-1, -1], "size": [3, 3]}
    case["particles"]["dots"]["place"]["shape"] = {"box": {"min": [0, 0], "max": [1, 1]}}
    assert measured_order(slurry, case, integrator, 16, ranks=2) == pytest.approx(ORDERS[integrator], abs=0.15)


def energies(slurry, integrator, turns, every):
    case = orbit({"end": turns * 2 * pi, "dt": 0.001}, integrator=integrator)
    case["output"] = {"snapshots": {"precision": "double", "every": every}, "history": {"every": 1000}}
    return np.array([orbit_energy(dots) for dots in slurry.run(case).frames("dots")])


@pytest.mark.parametrize("integrator, sign", [("explicit_euler", 1), ("implicit_euler", -1)])
def test_eulers_gain_and_lose_energy_on_an_orbit(slurry, integrator, sign):
    gains = np.diff(energies(slurry, integrator, 10, 2 * pi))
    assert len(gains) == 10 and (sign * gains > 0).all()
    assert sign * gains.sum() > 0.05


@pytest.mark.parametrize("integrator", SYMPLECTIC)
def test_symplectic_schemes_keep_the_energy_for_1000_turns(slurry, integrator):
    assert largest(energies(slurry, integrator, 1000, 157) / -0.5 - 1) < 0.01


def orbit_error(run):
    return np.linalg.norm(run.particles("dots")["position"][0] - [0.5, 0, 0])


@pytest.mark.parametrize("time", [{}, {"dt": 2}], ids=["chosen", "fixed"])
def test_adaptive_error_follows_its_tolerance(slurry, time):
    for tolerance in (1e-6, 1e-8, 1e-10):
        run = slurry.run(orbit({"end": 2 * pi, **time}, integrator="adaptive", tolerance=tolerance))
        print(tolerance, orbit_error(run), run.final["step"], run.final["dots.rejected_steps"])
        assert tolerance / 10 < orbit_error(run) < 50 * tolerance


@pytest.mark.quick
def test_adaptive_rejects_steps_at_a_sudden_force(slurry):
    """A pulse of width 0.02 in space, which one step of 0.5 would hardly feel, takes 3/4 of the energy."""
    hill = "-0.375*exp(-(x/0.02)^2)/(0.02*sqrt(pi))"
    keys = {"velocity": [1, 0], "acceleration": [hill, 0], "integrator": "adaptive", "tolerance": 1e-8}
    run = slurry.run(swarm([4, 4], [[-0.3, 0]], {"end": 1, "dt": 0.5}, origin=[-2, -2], **keys))
    assert run.final["dots.rejected_steps"] > 0
    assert run.particles("dots")["velocity"][0, 0] == pytest.approx(0.5, abs=1e-7)


@pytest.mark.parametrize("integrator", ["adaptive", "implicit_euler"])
def test_a_singularity_is_reported_with_its_particle(slurry, integrator):
    keys = {"acceleration": ["sqrt(1 - t)", 0], "integrator": integrator}
    run = slurry.run(swarm([4, 4], [[1, 1]], {"end": 2, "dt": 0.3}, **keys), status=NUMERICAL_FAILURE)
    assert "particle 0 of dots" in run.stderr
    assert float(re.search(r" at t = (\d[.\d]*\d|\d)", run.stderr)[1]) == pytest.approx(1, abs=0.02)


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 2])
def test_implicit_euler_takes_stiff_springs_in_its_stride(slurry, ranks):
    """A step is 100 radians of a spring, and must divide its stretch by exactly 1 + 100^2."""
    time, points = {"steps": 1, "dt": 0.1}, [[0.4, 0.5], [0.6, 0.5]]
    anchored = swarm([1, 1], points, time, integrator="implicit_euler", acceleration=["-1e6*(x - 0.5)", 0])
    stretch = np.diff(slurry.run(anchored, ranks=ranks).particles("dots")["position"][:, 0])
    assert stretch == pytest.approx(0.2 / 10001, rel=1e-8)
    spring = {"force": "5e5*(0.1 - r)", "cutoff": 0.4}
    joined = swarm([1, 1], points, time, integrator="implicit_euler", pair_force=spring)
    stretch = np.diff(slurry.run(joined, ranks=ranks).particles("dots")["position"][:, 0]) - 0.1
    assert stretch == pytest.approx(0.1 / 10001, rel=1e-6)


@pytest.mark.parametrize("integrator", ["velocity_verlet", "rk4", "adaptive"])
def test_chosen_steps_follow_an_orbit(slurry, integrator):
    run = slurry.run(orbit({"end": 20 * pi}, integrator=integrator))
    print(run.final["step"], orbit_error(run), orbit_energy(run.particles("dots")))
    assert orbit_energy(run.particles("dots")) == pytest.approx(-0.5, rel=1e-4)
    assert orbit_error(run) < 0.01 and run.final["step"] < 20000


def test_chosen_steps_follow_a_force_that_starts_from_nothing(slurry):
    run = slurry.run(swarm([100, 100], [[1, 1]], {"end": 3}, acceleration=["sin(40*t)^3", 0]))
    exact = (2 / 3 - np.cos(120) + np.cos(120) ** 3 / 3) / 40
    assert run.particles("dots")["velocity"][0, 0] == pytest.approx(exact, abs=1e-4)


def swirl(time, **keys):
    velocity = ["sin(x)*cos(y) + 0.5*sin(2*y)", "-cos(x)*sin(y)"]
    return periodic_box([16, 16], viscosity=0.05, time=time, velocity=velocity, **keys)


@pytest.mark.parametrize("time", [{}, {"dt": 1}], ids=["chosen", "fixed"])
def test_adaptive_fluid_holds_its_error(slurry, time):
    exact = slurry.run(swirl({"end": 2, "dt": 0.002}, integrator="rk4")).last["velocity"]
    for tolerance in (1e-5, 1e-7, 1e-9):
        run = slurry.run(swirl({"end": 2, **time}, integrator="adaptive", tolerance=tolerance))
        error = largest(run.last["velocity"] - exact) / largest(exact)
        print(tolerance, error, run.final["step"], run.final["fluid.rejected_steps"])
        assert tolerance / 100 < error < 3 * tolerance


@pytest.mark.quick
def test_adaptive_fluid_restarts_with_the_same_bits_and_agrees_across_ranks(slurry, tmp_path):
    case = driven(steps=6)
    case["fluid"] |= {"integrator": "adaptive", "tolerance": 1e-10}
    unbroken = slurry.run(case)
    assert unbroken.final["fluid.rejected_steps"] > 0
    assert_same_output(slurry.resume(case, output=rewound(unbroken, 3, tmp_path / "again").folder), unbroken)
    assert_same_flow(slurry.run(case, ranks=2).last, unbroken.last, 1e-11)


def test_adaptive_fluid_passes_an_obstacle(slurry):
    keys = {"viscosity": 0.02, "obstacles": {"post": ball([0.7, 0.48], 0.15)}, "velocity": [1, 0]}
    case = box([2, 1], [32, 16], "y", stream([1, 0]), time={"end": 0.5}, **keys)
    fine = slurry.run(case, "time.dt=0.001", "fluid.diffusion=explicit")
    run = slurry.run(case, "fluid.integrator=adaptive", "fluid.tolerance=1e-4")
    print(run.final["step"], run.final["fluid.rejected_steps"], largest(run.last["velocity"] - fine.last["velocity"]))
    assert run.final["post.force_x"] == pytest.approx(fine.final["post.force_x"], rel=0.01)


def test_schemes_that_make_no_sense_are_refused_with_the_valid_ones(slurry):
    for integrator in ("leapfrog", "implicit_euler"):
        message = slurry.refuse(swirl({"end": 1}, integrator=integrator))
        assert "fluid.integrator" in message and "explicit_euler, midpoint, heun, rk3, rk4, adaptive" in message
    assert "integrator: adaptive" in slurry.refuse(swirl({"end": 1}, tolerance=1e-3))
    stirrer = {"rod": ball([3, 3], 1, motion={"position": ["t", 0]})}
    assert "moving obstacle rod" in slurry.refuse(swirl({"end": 1}, integrator="adaptive", obstacles=stirrer))


@pytest.mark.quick
def test_bench_measures_what_theory_gives(slurry):
    rows = {
        (row["problem"], row["integrator"]): row
        for row in json.loads(slurry.call("bench", "integrators", "--json").stdout)
    }
    assert len(rows) == 30
    for (_, integrator), row in rows.items():
        assert row["order"] == pytest.approx(ORDERS.get(integrator, 4), abs=0.05)
        assert row["seconds_per_step"] > 0
    for integrator, limit in {"rk3": 3**0.5, "rk4": 8**0.5, **dict.fromkeys(SYMPLECTIC, 2)}.items():
        assert rows["oscillator", integrator]["stability_limit"] == pytest.approx(limit, rel=0.005)
        assert rows["stiff_spring", integrator]["stability_limit"] == pytest.approx(limit / 1000, rel=0.005)
        assert rows["stiff_spring", integrator]["energy_drift"] is None
    euler = rows["oscillator", "explicit_euler"]
    assert euler["energy_drift"] == pytest.approx((1 + euler["dt"] ** 2) ** 1000 - 1)
    assert rows["stiff_spring", "implicit_euler"]["stability_limit"] is None
    assert rows["orbit", "implicit_euler"]["energy_drift"] < 0 < rows["orbit", "explicit_euler"]["energy_drift"]
    assert [rows["orbit", name]["evaluations_per_step"] for name in ("velocity_verlet", "rk4")] == [1, 4]
    assert "stability limit" in slurry.call("bench", "integrators").stdout
