"""Where and when particles come into being."""

import json
import math

import numpy as np
import pytest

from harness import NUMERICAL_FAILURE, RESOURCE_FAILURE, assert_same_particles

BEADS = {"density": 2500, "youngs_modulus": 5e6, "poisson_ratio": 0.3, "friction": 0.5, "restitution": 0.7}
STILL = {"kind": "point"}
GRAIN = {"kind": "grain", "material": "beads"}
BALL = {"ball": {"shape": {"sphere": {"center": [0.5, 0.5, 0.5], "radius": 0.25}}}}


def case_of(size=(1, 1, 1), domain=None, obstacles=None, time=None, **sets):
    return {
        "domain": {"size": list(size), **(domain or {})},
        "obstacles": obstacles or {},
        "materials": {"beads": BEADS},
        "particles": sets,
        "time": time or {"steps": 1, "dt": 1e-9},
        "output": {"snapshots": {"precision": "double"}},
    }


def sphere(centre, radius):
    return {"sphere": {"center": centre, "radius": radius}}


def box(low, high):
    return {"box": {"min": low, "max": high}}


def first(run, name="dust"):
    particles = run.frames(name)[0]
    assert np.array_equal(particles["id"], np.arange(len(particles)))
    return particles


def least_gap(sets, period=(0, 0, 0)):
    """Between any two surfaces, through periodic faces too."""
    position, diameter = (np.concatenate([each[column] for each in sets]) for column in ("position", "diameter"))
    squares = np.zeros((len(position), len(position)))
    for axis, length in enumerate(period):
        between = position[:, None, axis] - position[None, :, axis]
        squares += (between - length * np.round(between / length) if length else between) ** 2
    np.fill_diagonal(squares, np.inf)
    return (np.sqrt(squares) - (diameter[:, None] + diameter[None, :]) / 2).min()


def distance_from(values, distribution):
    """Kolmogorov's statistic times the root of the count. Chance puts it above 2 once in 1,500 times."""
    shares = np.array([distribution(value) for value in np.sort(values)])
    return np.abs(shares - (np.arange(len(values)) + 0.5) / len(values)).max() * math.sqrt(len(values))


def cut_bell(low, high):
    return lambda z: (math.erf(z / 2**0.5) - math.erf(low / 2**0.5)) / (
        math.erf(high / 2**0.5) - math.erf(low / 2**0.5)
    )


def test_points_keep_their_order_and_may_lie_on_faces_and_corners(slurry):
    points = [[0.8, 0.4], [0.1, 0.1], [0.8, 0.25], [0.3, 0.2]]
    dust = STILL | {"place": {"points": points}, "velocity": ["0*x", "y - 0.4"]}
    particles = first(slurry.run(case_of((0.7, 0.3), {"origin": [0.1, 0.1]}, dust=dust), ranks=3))
    np.testing.assert_allclose(particles["position"][:, :2], points, rtol=1e-15)
    np.testing.assert_allclose(particles["velocity"][:, 1], np.array(points)[:, 1] - 0.4, atol=1e-15)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_lattice_runs_along_x_first_and_leaves_out_solids(slurry, ranks):
    dust = STILL | {"place": {"spacing": 0.04, "shape": sphere([0.5, 0.5, 0.5], 0.4)}}
    z, y, x = np.meshgrid(*[0.12 + 0.04 * np.arange(20)] * 3, indexing="ij")
    sites = np.stack([x, y, z], axis=-1).reshape(-1, 3)
    radius = np.linalg.norm(sites - 0.5, axis=1)
    particles = first(slurry.run(case_of(obstacles=BALL, dust=dust), ranks=ranks))
    np.testing.assert_allclose(particles["position"], sites[(radius > 0.25) & (radius < 0.4)], rtol=1e-14)


def test_jitter_keeps_the_count_and_stays_within_its_reach(slurry):
    place = {"spacing": 0.05}
    run = slurry.run(case_of((1, 1), dust=STILL | {"place": place | {"jitter": 0.01}}, even=STILL | {"place": place}))
    shifts = (first(run)["position"] - first(run, "even")["position"])[:, :2].ravel()
    assert np.abs(shifts).max() <= 0.01
    assert distance_from(shifts, lambda shift: shift / 0.02 + 0.5) < 2


def test_a_lattice_does_not_crowd_a_periodic_face(slurry):
    dust = GRAIN | {"diameter": 0.15, "place": {"spacing": 0.15}}
    particles = first(slurry.run(case_of((1, 1), {"periodic": ["x", "y"]}, dust=dust)))
    assert len(particles) == 36


def test_random_points_fill_a_shape_evenly(slurry):
    dust = STILL | {"place": {"count": 20000, "shape": sphere([0.5, 0.5, 0.5], 0.5)}}
    arms = first(slurry.run(case_of(obstacles=BALL, dust=dust)))["position"] - 0.5
    radius = np.linalg.norm(arms, axis=1)
    assert 0.25 < radius.min() and radius.max() < 0.5
    assert distance_from(radius, lambda r: (r**3 - 0.25**3) / (0.5**3 - 0.25**3)) < 2
    assert distance_from(arms[:, 2] / radius, lambda cosine: (cosine + 1) / 2) < 2


def test_small_shapes_far_apart_in_a_huge_domain_are_found(slurry):
    shape = {"union": [box([1, 1, 1], [2, 2, 2]), box([9998, 9998, 9998], [9999, 9999, 9999])]}
    sets = {
        "dust": STILL | {"place": {"count": 2000, "shape": shape}},
        "even": STILL | {"place": {"spacing": 0.1, "shape": shape}},
    }
    run = slurry.run(case_of((1e4, 1e4, 1e4), **sets))
    assert len(first(run, "even")) == 2000
    assert abs((first(run)["position"][:, 0] < 2).sum() - 1000) < 90


def test_diameters_follow_their_distributions(slurry):
    sizes = {
        "uniform": {"uniform": [1e-3, 3e-3]},
        "normal": {"normal": {"mean": 2e-3, "deviation": 5e-4, "min": 1.5e-3}},
        "lognormal": {"lognormal": {"median": 1e-3, "geometric_deviation": 1.5}},
        "mixture": {"mixture": [{"diameter": 1e-3, "share": 3}, {"diameter": 2e-3}]},
    }
    sets = {name: GRAIN | {"diameter": diameter, "place": {"count": 4000}} for name, diameter in sizes.items()}
    run = slurry.run(case_of(**sets))
    uniform, normal, lognormal, mixture = (first(run, name)["diameter"] * 1e3 for name in sizes)
    assert distance_from(uniform, lambda d: (d - 1) / 2) < 2
    assert distance_from((normal - 2) / 0.5, cut_bell(-1, 3)) < 2
    assert distance_from(np.log(lognormal) / math.log(1.5), cut_bell(-3, 3)) < 2
    assert set(mixture) == {1, 2}
    assert abs((mixture == 1).mean() - 0.75) < 0.025


def crowded_case():
    mixture = {"mixture": [{"diameter": 0.04, "share": 50}, {"diameter": 0.2}]}
    return case_of(
        domain={"periodic": ["x"]},
        obstacles=BALL,
        dust=GRAIN | {"diameter": mixture, "place": {"count": 1500}, "spin": ["x", 0, "t + 2"]},
        floor=GRAIN | {"diameter": 0.1, "place": {"spacing": 0.1, "shape": box([0, 0, 0], [1, 1, 0.1])}},
        smoke=STILL | {"place": {"count": 100}, "passes_through": ["dust", "floor"]},
        even=STILL | {"place": {"spacing": 0.2, "jitter": 0.05}, "passes_through": ["dust", "floor"]},
    )


@pytest.fixture(scope="module")
def crowd(module_slurry):
    return module_slurry.run(crowded_case())


@pytest.mark.quick
def test_random_grains_clear_each_other_later_sets_and_solids(crowd):
    dust, floor = first(crowd), first(crowd, "floor")
    assert (len(dust), len(floor)) == (1500, 100)
    assert least_gap([dust, floor], (1, 0, 0)) > -1e-14
    position, radius = dust["position"], dust["diameter"] / 2
    assert (np.linalg.norm(position - 0.5, axis=1) - radius).min() >= 0.25
    assert (np.abs(position[:, 1:] - 0.5).max(axis=1) + radius).max() <= 0.5
    spin = np.stack([position[:, 0], 0 * radius, 0 * radius + 2], axis=1)
    np.testing.assert_array_max_ulp(dust["spin"], spin, 1)  # grains keep it multiplied by their diameter


@pytest.mark.parametrize("ranks", [2, pytest.param(3, marks=pytest.mark.quick), 8])
def test_placing_does_not_depend_on_the_ranks(slurry, crowd, ranks):
    run = slurry.run(crowded_case(), ranks=ranks)
    for name in crowded_case()["particles"]:
        assert_same_particles(first(run, name), first(crowd, name))


def test_the_seed_changes_what_is_random(slurry, crowd):
    run = slurry.run(crowded_case(), "seed=1")
    for name in ("dust", "smoke", "even"):
        assert not np.array_equal(first(run, name)["position"], first(crowd, name)["position"])


def test_random_grains_reach_a_third_of_the_space(slurry):
    dust = GRAIN | {"diameter": 0.1, "place": {"count": 630}}
    particles = first(slurry.run(case_of(domain={"periodic": ["x", "y", "z"]}, dust=dust)))
    assert least_gap([particles], (1, 1, 1)) > -1e-14


def test_fixed_grains_may_overlap_and_free_ones_may_touch(slurry):
    wall = GRAIN | {"fixed": True, "diameter": 0.1, "place": {"points": [[0.5, 0], [0.52, 0]]}}
    dust = GRAIN | {"diameter": 0.1, "place": {"points": [[0.5, 0.5], [0.596, 0.5]]}}
    assert len(first(slurry.run(case_of((1, 1), wall=wall, dust=dust)))) == 2


def emitting_case(rate, **emit):
    dust = STILL | {"emit": {"shape": box([0.2, 0.2], [0.4, 0.3]), "rate": rate, **emit}, "place": {"count": 3}}
    return case_of((1, 1), time={"end": 1, "dt": 0.05}, dust=dust)


@pytest.mark.parametrize(
    ("rate", "window", "total"),
    [
        (70, {}, lambda t: 70 * t),
        (1000, {"start": 0.22, "end": 0.61}, lambda t: 1000 * (np.clip(t, 0.22, 0.61) - 0.22)),
        ("900*sin(7*t)^2", {}, lambda t: 450 * (t - np.sin(14 * t) / 14)),
        ("t > 0.312 && t < 0.333 ? 1e4 : 0", {}, lambda t: 1e4 * (np.clip(t, 0.312, 0.333) - 0.312)),
    ],
)
def test_the_total_follows_the_integral_of_the_rate(slurry, rate, window, total):
    history = slurry.run(emitting_case(rate, **window), "output.history.every_steps=1").history
    assert np.array_equal(history["dust.count"], 3 + np.floor(total(history["time"]) + 1e-6))


@pytest.mark.quick
def test_emitted_particles_follow_the_placed_ones_on_any_ranks_and_after_a_restart(slurry):
    case = emitting_case("300*t", velocity=["t/100", 0])
    unbroken = slurry.run(case).particles("dust")
    assert np.array_equal(unbroken["id"], np.arange(153))
    born = unbroken["birth_time"][3:]
    assert np.all(np.diff(born) >= 0)
    np.testing.assert_allclose(unbroken["velocity"][3:, 0], born / 100)
    assert np.all(np.abs(unbroken["position"][3:, 1] - 0.25) <= 0.05)
    slurry.resume(case, "time.steps=7", ranks=3)
    assert_same_particles(slurry.resume(case, ranks=2).particles("dust"), unbroken)


def test_round_off_in_the_step_does_not_change_where_particles_appear(slurry):
    """A step that follows a flow differs by this much between rank counts."""
    dust = STILL | {"emit": {"shape": box([0.1, 0.1], [0.9, 0.9]), "rate": 100}}
    one, other = (slurry.run(case_of((1, 1), time={"steps": 3, "dt": dt}, dust=dust)) for dt in (0.1, 0.1 + 1e-15))
    assert_same_particles(one.particles("dust"), other.particles("dust"), 1e-12)


def test_points_emit_in_turn(slurry):
    points = [[0.1, 0.1], [0.2, 0.2], [0.3, 0.3]]
    case = case_of((1, 1), time={"end": 1, "dt": 0.1}, dust=STILL | {"emit": {"points": points, "rate": 12}})
    assert np.array_equal(slurry.run(case, ranks=2).particles("dust")["position"][:, :2], points * 4)


def test_an_emitter_waits_while_a_moving_obstacle_covers_it(slurry):
    lid = {"lid": {"shape": box([0.1, 0.1], [0.5, 0.5]), "motion": {"position": ["t/2", 0]}}}
    dust = STILL | {"emit": {"shape": box([0.3, 0.2], [0.4, 0.3]), "rate": 100}}
    case = case_of((2, 1), obstacles=lid, time={"end": 1, "dt": 0.05}, dust=dust)
    particles = slurry.run(case, ranks=2).particles("dust")
    assert np.array_equal(particles["id"], np.arange(100))
    assert particles["birth_time"].min() > 0.4


def pouring_case():
    emit = {"shape": box([0.4, 0.8], [0.6, 0.9]), "rate": 1e4, "end": 0.004, "velocity": [0, -2]}
    dust = GRAIN | {"diameter": {"uniform": [0.03, 0.05]}, "emit": emit}
    return case_of((1, 1), time={"end": 0.35}, dust=dust)


@pytest.mark.quick
def test_a_blocked_emitter_of_grains_catches_up_without_overlaps(slurry):
    run = slurry.run(pouring_case(), "output.history.every_steps=1")
    history, particles = run.history, run.particles("dust")
    assert history["dust.count"][history["time"] < 0.02].max() < 25
    assert np.array_equal(particles["id"], np.arange(40))
    assert least_gap([particles]) > -1e-12
    assert np.all(particles["velocity"] == [0, -2, 0])
    assert_same_particles(slurry.run(pouring_case(), ranks=3).particles("dust"), particles, 1e-12)
    slurry.resume(pouring_case(), "time.steps=60")
    assert_same_particles(slurry.resume(pouring_case()).particles("dust"), particles)


def test_check_counts_a_lattice(slurry):
    case = case_of(obstacles=BALL, dust=STILL | {"place": {"spacing": 0.01}})
    count = json.loads(slurry.check(case, extra=["--json"]).stdout)["particles"]
    assert count == pytest.approx(1e6 * (1 - math.pi / 48), rel=0.02)


def grains(diameter=0.1, **place):
    return GRAIN | {"diameter": diameter, "place": place}


REFUSALS = [
    (STILL, "particles.dust: has no particles"),
    (STILL | {"place": {"shape": sphere([0, 0, 0], 1)}}, "needs one of points, file, count and spacing"),
    (STILL | {"place": {"count": 1, "spacing": 1}}, "place.spacing: give only one of"),
    (STILL | {"place": {"count": 1, "jitter": 1}}, "place.jitter: applies only with spacing"),
    (STILL | {"place": {"points": [[0, 0, 0], [0, 0, 1.001]]}}, "points[1]: (0, 0, 1.001) is outside the domain"),
    (STILL | {"place": {"points": [[0.5, 0.5, 0.6]]}}, "is inside the obstacle ball"),
    (STILL | {"place": {"count": 1, "shape": sphere([3, 3, 3], 1)}}, "place.shape: has no room"),
    (STILL | {"place": {"count": 1, "shape": sphere([0.5, 0.5, 0.5], 0.1)}}, "place.shape: has no room"),
    (STILL | {"place": {"spacing": 3}}, "place.spacing: gives no particle"),
    (STILL | {"place": {"spacing": 1}}, "place.spacing: gives no particle"),
    (STILL | {"place": {"count": 9}, "velocity": ["sqrt(x - 0.9)", 0, 0]}, "dust.velocity: is not finite at"),
    (STILL | {"emit": {"points": [[0, 0, 0]], "rate": -1}}, "emit.rate: must be finite and at least 0"),
    (STILL | {"emit": {"points": [[0, 0, 0]], "rate": "x"}}, "emit.rate: is the rate in all"),
    (STILL | {"emit": {"points": [[0, 0, 0]], "rate": 1, "start": 2, "end": 1}}, "emit.end: must be after start"),
    (STILL | {"emit": {"points": [[0, 0, 0]], "rate": 1e30}}, "more than any run can hold"),
    (grains({"uniform": [2, 1]}, count=1), "diameter.uniform: expected the smallest"),
    (grains({"normal": {"mean": 1, "deviation": 1}}, count=1), "diameter.normal: is so wide that it needs a min"),
    (grains(count=1000), "Use spacing"),
    (grains(1.5, count=1), "only 0 of 1 grains found room"),
    (grains(points=[[0.1, 0.1, 0.1], [0.9, 0.9, 0.9], [0.19, 0.1, 0.1]]), "overlaps grain 2 of dust by 10%"),
    (grains(points=[[0.5, 0.5, 0.78]]), "grain 0 of dust at (0.5, 0.5, 0.78) overlaps ball by 20%"),
    (grains(points=[[0.5, 0.5, 0.98]]), "overlaps z_max by 30%"),
    (grains(spacing=0.02), "would explode"),
]


@pytest.mark.parametrize(("dust", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_refusals(slurry, dust, message):
    assert message in slurry.refuse(case_of(obstacles=BALL, dust=dust))


def test_an_overlap_across_ranks_sets_and_a_periodic_face_is_refused(slurry):
    sets = {"dust": grains(points=[[0.02, 0.5], [0.3, 0.2]]), "sand": grains(points=[[0.6, 0.8], [0.98, 0.5]])}
    message = slurry.refuse(case_of((1, 1), {"periodic": ["x"]}, **sets), ranks=3)
    assert "grain 0 of dust" in message and "grain 1 of sand" in message


@pytest.mark.parametrize("place", [{"count": 2}, {"spacing": 0.5}])
def test_a_period_of_two_diameters_is_refused(slurry, place):
    case = case_of((1, 4), {"periodic": ["x"]}, dust=grains(0.5, **place))
    assert "need at least 1.1" in slurry.refuse(case)


@pytest.mark.parametrize("place", [{"count": 1e15}, {"spacing": 1e-200}])
def test_an_absurd_count_is_refused_at_once(slurry, place):
    assert "too little memory" in slurry.refuse(case_of(dust=STILL | {"place": place}), status=RESOURCE_FAILURE)


def test_an_emitter_that_would_fill_the_memory_ends_the_run(slurry):
    assert "emitting 5e+12 particles of dust" in slurry.run(emitting_case(1e14), status=RESOURCE_FAILURE).stderr


def test_a_velocity_that_fails_later_ends_the_run(slurry):
    run = slurry.run(emitting_case(100, velocity=["sqrt(0.5 - t)/100", 0]), status=NUMERICAL_FAILURE, ranks=2)
    assert "emit.velocity: is not finite" in run.stderr
