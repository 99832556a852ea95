"""Single contacts against exact solutions, under the step that the program chooses."""

import numpy as np
import pytest

from grains import DIAMETER, SIZES, SOFT, G, box_of, grain_set, inertias, lattice, masses, spins, swirl
from harness import largest
from slurry_lab import open_run
from slurry_lab.impacts import GLASS, Body, Gallery, Impact

LAWS = ["hertz", "hooke"]
RADIUS = DIAMETER / 2
STEEL = GLASS | {"density": 7800, "youngs_modulus": 2e11, "poisson_ratio": 0.3}
NYLON = GLASS | {"density": 1100, "youngs_modulus": 3e9, "poisson_ratio": 0.4}


def strike(slurry, gallery, *settings):
    return gallery.measure(open_run(slurry.run(gallery.case(), *settings).folder).snapshots[-1])


def like_impacts(material):
    bead = Body(material, 0.002)
    return [Impact(bead, bead), Impact(bead, Body(material))]


def unlike_impacts(restitution):
    glass, steel, nylon = (material | {"restitution": restitution} for material in (GLASS, STEEL, NYLON))
    return [
        Impact(Body(glass, 0.001), Body(glass, 0.01)),
        Impact(Body(steel, 0.003), Body(nylon, 0.002)),
        Impact(Body(nylon, 0.002), Body(steel)),
    ]


@pytest.mark.parametrize("speed", [0.01, pytest.param(1, marks=pytest.mark.quick), 20])
@pytest.mark.parametrize("impacts", [like_impacts(GLASS), unlike_impacts(1)], ids=["like", "unlike"])
def test_an_elastic_impact_lasts_as_long_as_hertz_says(slurry, impacts, speed):
    restitutions, durations = strike(slurry, Gallery(impacts, "hertz", speed))
    assert largest(durations.T / [impact.hertz_duration(speed) for impact in impacts] - 1) < 0.01
    assert largest(restitutions - 1) < 0.01


@pytest.mark.parametrize("contact", LAWS)
@pytest.mark.parametrize("restitution, speed", [(0.3, 0.02), (0.3, 5), (0.5, 1), (0.7, 0.2), (0.9, 0.02), (0.9, 5)])
def test_grain_and_wall_give_the_restitution(slurry, contact, restitution, speed):
    measured, _ = strike(slurry, Gallery(like_impacts(GLASS | {"restitution": restitution}), contact, speed))
    assert largest(measured / restitution - 1) < 0.01


@pytest.mark.parametrize("contact", LAWS)
@pytest.mark.parametrize("restitution", [0.3, 0.8])
def test_restitution_holds_between_unlike_sizes_and_materials(slurry, contact, restitution):
    measured, _ = strike(slurry, Gallery(unlike_impacts(restitution), contact, 1))
    assert largest(measured / restitution - 1) < 0.01


@pytest.mark.parametrize("integrator", ["velocity_verlet", "symplectic_euler"])
def test_the_other_integrators_give_the_restitution(slurry, integrator):
    gallery = Gallery(like_impacts(GLASS | {"restitution": 0.5}), "hertz", 1)
    settings = [f"particles.{name}.integrator={integrator}" for name in gallery.case()["particles"]]
    assert largest(strike(slurry, gallery, *settings)[0] / 0.5 - 1) < 0.01


def test_two_materials_meet_with_the_geometric_mean(slurry):
    lively, dull = (GLASS | {"restitution": restitution} for restitution in (0.9, 0.4))
    impacts = [Impact(Body(lively, 0.002), Body(dull, diameter)) for diameter in (0.002, np.inf)]
    assert largest(strike(slurry, Gallery(impacts, "hertz", 1))[0] / 0.6 - 1) < 0.01


def test_a_hooke_impact_lasts_half_a_period_of_its_spring(slurry):
    impacts = like_impacts(GLASS | {"stiffness": 1e6})
    reduced_masses = impacts[0].grain.mass * np.array([0.5, 1])
    _, durations = strike(slurry, Gallery(impacts, "hooke", 1))
    assert largest(durations.T / (np.pi * np.sqrt(reduced_masses / 1e6)) - 1) < 0.01


def on_the_floor(dim, end, material=None, **keys):
    """One grain that just touches the floor, in a box that is periodic along x."""
    place = {"points": [[0.05] * (dim - 1) + [RADIUS]]}
    case = box_of([1] + [0.1] * (dim - 1), end, material, ball=grain_set(place=place, **keys))
    case["domain"]["periodic"] = ["x"]
    return case


def speed_and_rim_speed(run, dim):
    ball = run.particles("ball")
    return ball["velocity"][0, 0], RADIUS * (spins(ball)[0, 1] if dim == 3 else -spins(ball)[0, 2])


@pytest.mark.quick
@pytest.mark.parametrize("contact", LAWS)
@pytest.mark.parametrize("dim, share", [(3, 5 / 7), (2, 2 / 3)])
def test_a_sliding_grain_ends_up_rolling(slurry, contact, dim, share):
    run = slurry.run(on_the_floor(dim, 0.15, contact=contact, velocity=[1] + [0] * (dim - 1)))
    assert speed_and_rim_speed(run, dim) == pytest.approx((share, share), rel=2e-3)


def test_sliding_slows_a_grain_as_coulomb_says(slurry):
    speed, _ = speed_and_rim_speed(slurry.run(on_the_floor(3, 0.1, velocity=[3, 0, 0])), 3)
    assert 3 - speed == pytest.approx(SOFT["friction"] * G * 0.1, rel=0.01)


def test_a_sliding_floor_brings_a_sphere_to_two_sevenths_of_its_speed(slurry):
    stiff = {"youngs_modulus": 5e8}  # a soft one sinks in, which shortens the friction's lever
    run = slurry.run(on_the_floor(3, 0.15, stiff), "domain.boundaries.z_min.velocity=[1, 0, 0]")
    assert speed_and_rim_speed(run, 3) == pytest.approx((2 / 7, -5 / 7), rel=2e-3)


def test_a_slip_face_has_no_friction(slurry):
    run = slurry.run(on_the_floor(3, 0.05, velocity=[1, 0, 0]), "domain.boundaries.z_min.type=slip")
    assert speed_and_rim_speed(run, 3) == (1, 0)


def test_rolling_resistance_stops_a_sphere_after_its_braking_distance(slurry):
    case = on_the_floor(3, 0.8, {"rolling_friction": 0.1}, velocity=[0.3, 0, 0], spin=[0, 0.3 / RADIUS, 0])
    ball = slurry.run(case).particles("ball")
    assert ball["position"][0, 0] - 0.05 == pytest.approx(0.3**2 / (2 * 5 / 7 * 0.1 * G), rel=0.02)
    assert largest(ball["velocity"]) < 1e-4


@pytest.mark.parametrize("contact", LAWS)
@pytest.mark.parametrize("gradient", [0.07, 0.2])
def test_rolling_resistance_holds_a_sphere_on_a_gentle_slope_only(slurry, contact, gradient):
    case = on_the_floor(3, 0.5, {"rolling_friction": 0.1}, contact=contact)
    case["gravity"] = [gradient * G, 0, -G]
    speed, _ = speed_and_rim_speed(slurry.run(case), 3)
    assert speed == pytest.approx(5 / 7 * max(gradient - 0.1, 0) * G * 0.5, rel=0.02, abs=1e-6)


@pytest.mark.parametrize("contact", LAWS)
def test_a_moving_obstacle_bats_a_grain_away(slurry, contact):
    case = box_of([0.2, 0.1, 0.1], 0.02, ball=grain_set(contact=contact, place={"points": [[0.05, 0.05, 0.05]]}))
    bat = {
        "shape": {"box": {"min": [0.02, 0.02, 0.02], "max": [0.04, 0.08, 0.08]}},
        "motion": {"position": ["t", 0, 0]},
    }
    ball = slurry.run(case | {"obstacles": {"bat": bat}}, "gravity=null").particles("ball")
    assert ball["velocity"][0, 0] - 1 == pytest.approx(SOFT["restitution"], rel=0.01)


def test_a_fixed_grain_stays_and_turns_another_back(slurry):
    post = grain_set(place={"points": [[0.05, 0.05, 0.05]]}, fixed=True)
    ball = grain_set(place={"points": [[0.062, 0.05, 0.05]]}, velocity=[-1, 0, 0])
    run = slurry.run(box_of([0.1] * 3, 0.01, post=post, ball=ball), "gravity=null")
    assert run.particles("post")["position"].tolist() == [[0.05] * 3]
    assert run.particles("ball")["velocity"][0, 0] == pytest.approx(SOFT["restitution"], rel=0.01)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("contact, dim", [("hertz", 3), ("hooke", 3), ("hertz", 2)])
def test_oblique_spinning_collisions_keep_momenta_and_lose_energy(slurry, contact, dim, ranks):
    spin = swirl(300, 3) if dim == 3 else swirl(300, 2)[0]
    cloud = grain_set(contact=contact, diameter=SIZES, velocity=swirl(1, dim), spin=spin)
    cloud["place"] = lattice([0.47] * dim, [0.54] * dim)
    case = box_of([1] * dim, 0.03, {"rolling_friction": 0.05}, cloud=cloud)
    run = slurry.run(case, "gravity=null", ranks=ranks)

    def totals(grains):
        linear, turning = (
            masses(grains, dim)[:, None] * grains["velocity"],
            inertias(grains, dim)[:, None] * spins(grains),
        )
        angular = np.cross(grains["position"] - 0.5, linear) + turning
        return linear, angular, (np.sum(linear * grains["velocity"]) + np.sum(turning * spins(grains))) / 2

    (*before, energy), (*after, energy_left) = map(totals, run.frames("cloud"))
    for first, last in zip(before, after, strict=True):
        assert largest(last.sum(axis=0) - first.sum(axis=0)) < 1e-11 * np.abs(first).sum()
    assert energy_left < 0.9 * energy
    assert run.final["cloud.kinetic_energy"] == pytest.approx(energy_left, rel=1e-12)
    assert run.final["cloud.momentum_x"] == pytest.approx(after[0][:, 0].sum(), rel=1e-9)
