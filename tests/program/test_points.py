"""Point masses: their forces, and their life across ranks and restarts."""

from math import pi

import numpy as np
import pytest

from harness import NUMERICAL_FAILURE, assert_same_particles, largest
from restarts import rewound, texts
from swarms import gas, lattice, separations, swarm

FLOCK = {"radius": 0.2, "cohesion": 5, "alignment": 8, "separation": 60}


def first_acceleration(slurry, case):
    """From one explicit Euler step."""
    start, end = slurry.run(case, "time={steps: 1, dt: 0.001}", "particles.dots.integrator=explicit_euler").frames(
        "dots"
    )
    return start, (end["velocity"] - start["velocity"]) / 0.001


@pytest.mark.quick
@pytest.mark.parametrize("dim", [2, 3])
def test_pair_force_is_its_formula_summed_over_all_pairs(slurry, dim):
    """It is steep at one end, and has a kink and a jump, none of which a table alone would follow."""
    force = {"force": "1e-7/r^6 + abs(r - 0.17) - (r > 0.25 ? 2 : 0)", "cutoff": 0.3}
    start, acceleration = first_acceleration(slurry, gas(dim, {}, pair_force=force, mass=2))
    apart = separations(start["position"], 1)
    r = np.linalg.norm(apart, axis=2) + np.eye(len(start))
    ratios = np.where(r < 0.3, 1e-7 / r**6 + abs(r - 0.17) - 2 * (r > 0.25), 0) / r
    assert largest(acceleration + np.einsum("ij,ijk->ik", ratios, apart) / 2) < 1e-9 * largest(acceleration)


@pytest.mark.quick
@pytest.mark.parametrize("dim", [2, 3])
def test_flocking_follows_its_three_rules(slurry, dim):
    case = gas(dim, {}, flocking=FLOCK | {"radius": 0.4})
    del case["particles"]["dots"]["pair_force"]
    start, acceleration = first_acceleration(slurry, case)
    apart, faster = separations(start["position"], 1), separations(start["velocity"])
    r = np.linalg.norm(apart, axis=2) + np.eye(len(start))
    weights = np.maximum(1 - (r / 0.4) ** 2, 0) ** 2
    steering = np.einsum("ij,ijk->ik", weights, 5 * apart + 8 * faster) / (1 + weights.sum(axis=1))[:, None]
    expected = steering - 60 * np.einsum("ij,ijk->ik", np.maximum(0.2 - r, 0) / r, apart)
    assert largest(acceleration - expected) < 1e-11 * largest(expected)


def test_a_flock_lines_up_within_its_speed_limits(slurry):
    rules = FLOCK | {"min_speed": 0.5, "max_speed": 0.8}
    velocity = ["sin(400*y + 170*x)", "cos(310*x - 230*y)"]
    run = slurry.run(swarm([1, 1], lattice(0.08, 0.02), {"end": 12}, "xy", velocity=velocity, flocking=rules))
    start, end = (dots["velocity"] for dots in run.frames("dots"))
    speeds = np.linalg.norm(end, axis=1)
    assert np.linalg.norm(start.mean(axis=0)) < 0.2 and np.linalg.norm(end.mean(axis=0)) > 0.95 * speeds.mean()
    assert speeds.min() >= 0.5 - 1e-12 and speeds.max() <= 0.8 + 1e-12


@pytest.mark.parametrize("time", [{"dt": 1e-4}, {}], ids=["fixed", "chosen"])
def test_two_masses_from_a_file_swing_at_the_frequency_of_their_reduced_mass(slurry, tmp_path, time):
    (tmp_path / "two.csv").write_text("x,y,mass\n0.3,0.5,1\n0.6,0.5,3\n")
    spring = {"force": "75*(0.2 - r)", "cutoff": 0.5}  # 10 radians a unit of time
    run = slurry.run(swarm([1, 1], {"file": "two.csv"}, {"end": 2.5 * pi / 10, **time}, pair_force=spring), ranks=2)
    dots = run.particles("dots")
    assert dots["position"][:, 0] == pytest.approx([0.375, 0.575], abs=1e-4)
    assert dots["velocity"][:, 0] == pytest.approx([0.75, -0.25], abs=1e-3)
    assert run.final["dots.mass"] == 4 and abs(run.final["dots.momentum_x"]) < 1e-13


def lennard_jones_energy(dots, period):
    r = np.linalg.norm(separations(dots["position"], period), axis=2)[np.triu_indices(len(dots), 1)]
    r = np.minimum(r, 2.5)
    return np.sum(4 * (r**-12 - r**-6 - 2.5**-12 + 2.5**-6)) + np.sum(dots["velocity"] ** 2) / 2


@pytest.mark.parametrize("time", [{"dt": 0.002}, {}], ids=["fixed", "chosen"])
def test_lennard_jones_gas_keeps_its_energy_and_momentum(slurry, time):
    velocity = ["2*sin(40*y + 17*x)", "2*cos(31*x - 23*z)", "2*sin(29*y + 37*z)"]
    force = {"force": "24*(2/r^13 - 1/r^7)", "cutoff": 2.5}
    case = swarm([7.2] * 3, lattice(1.2, 0.03), {"end": 4, **time}, "xyz", velocity=velocity, pair_force=force)
    run = slurry.run(case, "output.snapshots.every=1")
    energies = np.array([lennard_jones_energy(dots, 7.2) for dots in run.frames("dots")])
    kinetic = run.history["dots.kinetic_energy"]
    print(run.final["step"], largest(energies - energies[0]) / kinetic[0])
    assert largest(energies - energies[0]) < 5e-4 * kinetic[0] < np.ptp(kinetic) / 100
    assert np.ptp(run.history["dots.momentum_x"]) < 1e-11


def crowded(dim, integrator):
    """Pair forces, a flock and a formula, with walls along y."""
    pull = ["sin(2*pi*x) - 0.2*vx", "t - vy", "vx"][:dim]
    case = gas(dim, {"steps": 40, "dt": 0.004}, flocking=FLOCK, acceleration=pull, integrator=integrator)
    case["domain"]["periodic"].remove("y")
    return case


@pytest.mark.parametrize(
    "dim, integrator, counts",
    [(3, "velocity_verlet", (2, 3, 4, 8)), (2, "rk4", (3,)), (2, "adaptive", (2,)), (2, "implicit_euler", (3,))],
)
def test_ranks_agree_particle_by_particle(slurry, dim, integrator, counts):
    case = crowded(dim, integrator)
    expected = slurry.run(case).particles("dots")
    for ranks in counts:
        assert_same_particles(slurry.run(case, ranks=ranks).particles("dots"), expected, 1e-10)


@pytest.mark.parametrize("ranks", [1, 3, 8])
def test_particles_on_faces_and_corners_feel_their_images(slurry, ranks):
    """There are fewer of them than ranks, and two are an ulp from a face."""
    points = [[0, 0], [1, 0.9], [0.1, 1 - 1e-16], [1 - 1e-16, 0.1], [0.9, 5e-324]]
    case = swarm([1, 1], points, {"steps": 1, "dt": 0.001}, "xy", pair_force={"force": 1, "cutoff": 0.12})
    velocity = slurry.run(case, "particles.dots.integrator=explicit_euler", ranks=ranks).particles("dots")["velocity"]
    assert largest(velocity[:, :2] / 0.001 - [[0, 0], [0, -1], [1, 0], [0, 1], [-1, 0]]) < 1e-9


@pytest.mark.parametrize(
    "integrator, ranks", [("velocity_verlet", 8), ("rk4", 1), pytest.param("rk4", 3, marks=pytest.mark.quick)]
)
def test_a_gas_that_crosses_the_domain_in_each_step_behaves_as_at_rest(slurry, integrator, ranks):
    """Every stage outruns the neighbour lists, and passes several ranks and a periodic face."""
    case = gas(2, {"steps": 10, "dt": 0.01}, integrator=integrator)
    case["domain"]["periodic"] = ["x"]
    still = slurry.run(case).particles("dots")
    case["particles"]["dots"]["velocity"][0] += " + 170"
    fast = slurry.run(case, ranks=ranks).particles("dots")
    assert largest(fast["velocity"] - [170, 0, 0] - still["velocity"]) < 1e-9
    assert largest((fast["position"] - still["position"] + 0.5) % 1 - 0.5) < 1e-10


def fountain(integrator, **time):
    """Particles are emitted, bounce, age and leave."""
    case = crowded(2, integrator)
    case["domain"] |= {"periodic": [], "boundaries": {"x_max": {"type": "outflow"}}}
    case["particles"]["dots"] |= {
        "emit": {"shape": {"box": {"min": [0, 0], "max": [0.2, 1]}}, "rate": 300},
        "lifetime": 0.7,
    }
    return case | {"time": time}


@pytest.mark.parametrize("ranks", [1, 4])
def test_a_long_run_loses_and_doubles_none(slurry, ranks):
    run = slurry.run(fountain("velocity_verlet", steps=400, dt=0.005), ranks=ranks)
    history, ids = run.history, run.particles("dots")["id"]
    gone = history["dots.left"] + history["dots.expired"]
    assert np.array_equal(history["dots.count"], 64 + history["dots.emitted"] - gone)
    assert min(run.final["dots.left"], run.final["dots.expired"]) > 10
    assert len(set(ids)) == len(ids) == run.final["dots.count"]


@pytest.mark.parametrize(
    "integrator, ranks",
    [
        pytest.param("velocity_verlet", 2, marks=pytest.mark.quick),
        ("leapfrog", 1),
        ("adaptive", 3),
        ("implicit_euler", 1),
    ],
)
def test_restart_gives_the_same_bits(slurry, tmp_path, integrator, ranks):
    case = fountain(integrator, steps=16, **({"dt": 0.002} if integrator == "implicit_euler" else {}))
    case["checkpoint"] = {"every_minutes": 1e-9, "keep": 1000}
    unbroken = slurry.run(case, ranks=ranks)
    resumed = slurry.resume(case, output=rewound(unbroken, 11, tmp_path / "same").folder, ranks=ranks)
    assert_same_particles(resumed.particles("dots"), unbroken.particles("dots"))
    assert texts(resumed) == texts(unbroken)
    moved = slurry.resume(case, output=rewound(unbroken, 11, tmp_path / "other").folder, ranks=ranks % 2 + 1)
    assert_same_particles(moved.particles("dots"), unbroken.particles("dots"), 1e-10)


def test_a_ball_under_gravity_keeps_its_energy_through_elastic_bounces(slurry):
    case = swarm([1, 1], [[0.5, 0.8]], {"end": 10}, velocity=[0.7, 0]) | {"gravity": [0, -10]}
    dots = slurry.run(case).particles("dots")
    assert np.sum(dots["velocity"] ** 2) / 2 + 10 * dots["position"][0, 1] == pytest.approx(8.245, rel=1e-6)


@pytest.mark.parametrize("rule", ["stick", "leave"])
def test_a_falling_gas_ends_on_the_floor_or_is_counted_out(slurry, rule):
    run = slurry.run(gas(2, {"end": 1, "dt": 0.02}, periodic="x", at_walls=rule) | {"gravity": [0, -10]})
    dots = run.particles("dots")
    assert run.final["dots.left"] == 64 - len(dots) == (64 if rule == "leave" else 0)
    assert not dots["velocity"].any() and (0.5 - abs(dots["position"][:, 1] - 0.5) < 1e-6).all()


def test_chosen_steps_let_an_empty_set_emit_evenly(slurry):
    case = swarm(
        [1, 1],
        [],
        {"end": 1},
        velocity=[0.5, 0],
        emit={"shape": {"box": {"min": [0.1, 0.4], "max": [0.101, 0.6]}}, "rate": 10},
    )
    del case["particles"]["dots"]["place"]
    assert np.diff(slurry.run(case).particles("dots")["position"][:, 0]) == pytest.approx(-0.05, abs=0.002)


def test_constants_may_have_the_names_of_variables_that_a_formula_lacks(slurry):
    case = {"constants": {"r": 0.25, "vx": 2}} | swarm(
        [1, 1], [["r", 0.5]], {"steps": 1, "dt": 0.1}, velocity=["vx", 0], acceleration=["r", "-vy"]
    )
    assert slurry.run(case).particles("dots")["velocity"][0, 0] == pytest.approx(2.025)
    assert "'vx' is ambiguous" in slurry.refuse(case, "particles.dots.acceleration=[vx, 0]")
    assert "'r' is ambiguous" in slurry.refuse(case, "particles.dots.pair_force={force: r, cutoff: 1}")


@pytest.mark.parametrize(
    "setting, words",
    [
        ("pair_force.cutoff=0.5", "under half the domain's period"),
        ("pair_force.force=x", "a formula in the distance r"),
        ("acceleration=[vz, 0]", "the case is 2D"),
        ("tolerance=1e-3", "integrator: adaptive"),
        ("flocking={radius: 0.1}", "at least one of"),
        ("material=steel", "steel"),
    ],
)
def test_bad_keys_are_refused(slurry, setting, words):
    message = slurry.refuse(gas(2, {"steps": 1}), f"particles.dots.{setting}")
    assert f"particles.dots.{setting.split('=')[0]}" in message and words in message


@pytest.mark.parametrize("mass", [0, -1])
def test_a_file_with_an_impossible_mass_is_refused(slurry, tmp_path, mass):
    (tmp_path / "two.csv").write_text(f"x,y,mass\n0.3,0.5,1\n0.6,0.5,{mass}\n")
    message = slurry.refuse(swarm([1, 1], {"file": "two.csv"}, {"steps": 1}))
    assert "two.csv" in message and "mass" in message


def test_a_force_that_is_not_finite_names_its_particle(slurry):
    case = swarm([1, 1], [[0.1, 0.5], [0.4, 0.5]], {"end": 1, "dt": 0.01}, velocity=[1, 0])
    run = slurry.run(case, "particles.dots.acceleration=[0, 0*sqrt(0.6 - x)]", ranks=2, status=NUMERICAL_FAILURE)
    assert "particle 1 of dots at (0.6" in run.stderr
