"""Particles without mass, carried by the fluid or by formulas."""

from math import pi

import numpy as np
import pytest

from cases import ball, behind, box, driven, lopsided, periodic_box, stream
from harness import NUMERICAL_FAILURE, assert_same_particles, largest, orders
from restarts import assert_same_output, rewound

VORTEX = ["sin(x)*cos(y)", "-cos(x)*sin(y)"]


def with_tracers(case, **keys):
    return {**case, "particles": {"dye": {"kind": "tracer", **keys}}}


def without_fluid(size, time, periodic="", **keys):
    domain = {"size": list(size), "periodic": list(periodic)}
    return with_tracers({"domain": domain, "time": time, "output": {"snapshots": {"precision": "double"}}}, **keys)


def stream_function(tracers):
    x, y, _ = tracers["position"].T
    return np.sin(x) * np.sin(y)


def assert_even(positions, edges, expected=None):
    """Chance alone leaves a count within five deviations, and the mean square of them all close to one."""
    counts, _ = np.histogramdd(positions[:, : len(edges)], edges)
    if expected is None:
        expected = np.prod(np.meshgrid(*map(np.diff, edges), indexing="ij"), axis=0)
    expected = expected * len(positions) / expected.sum()
    deviations = (counts - expected) / np.sqrt(expected)
    assert counts.sum() == len(positions)
    assert largest(deviations) < 5
    assert np.mean(deviations**2) < 1 + 5 * np.sqrt(2 / counts.size)


@pytest.mark.quick
def test_tracers_keep_to_the_streamlines_of_a_vortex_in_the_fluid(slurry):
    case = periodic_box([32, 32], viscosity=1e-9, time={"end": 20 * pi}, velocity=VORTEX)
    first, last = slurry.run(with_tracers(case, place={"count": 300})).frames("dye")
    drift = np.abs(stream_function(last) - stream_function(first))
    assert drift.max() < (2 * pi / 32) ** 2 / 8  # the error of interpolating once
    assert drift.mean() < 3e-4
    assert np.median(np.abs(last["position"] - first["position"])[:, 0]) > 0.5
    x, y, _ = last["position"].T
    assert largest(last["velocity"][:, 0] - np.sin(x) * np.cos(y)) < 0.015


@pytest.mark.quick
def test_tracers_keep_to_the_streamlines_of_a_formula_with_steps_of_their_own(slurry):
    run = slurry.run(without_fluid([2 * pi] * 2, {"end": 20 * pi}, "xy", velocity=VORTEX, place={"count": 300}))
    first, last = run.frames("dye")
    assert largest(stream_function(last) - stream_function(first)) < 1e-4
    assert last.step < 700
    x, y, _ = last["position"].T
    assert largest(last["velocity"][:, 0] - np.sin(x) * np.cos(y)) < 1e-14
    assert run.final["dye.kinetic_energy"] == pytest.approx(np.sum(last["velocity"] ** 2) / 2)


@pytest.mark.parametrize(
    ("velocity", "end", "distance"),
    [("sin(2*pi*t)", 8.5, 1 / pi), ("t < 3 ? 0 : 0.1", 5, 0.2), ("0.01*t^2*(x - 0.2)", 5, 0.1 * np.expm1(1.25 / 3))],
)
def test_the_step_foresees_a_velocity_that_starts_from_rest(slurry, velocity, end, distance):
    case = without_fluid([1, 1], {"end": end}, velocity=[velocity, 0], place={"points": [[0.3, 0.5]]})
    assert slurry.run(case).particles("dye")["position"][0, 0] == pytest.approx(0.3 + distance, abs=1e-4)


@pytest.mark.parametrize(
    ("integrator", "order"), [("explicit_euler", 1), ("midpoint", 2), ("heun", 2), ("rk3", 3), ("rk4", 4)]
)
def test_each_integrator_has_its_order(slurry, integrator, order):
    velocity = ["(1 + t)*(1 - y)", "(1 + t)*(x - 1)"]
    case = without_fluid([2, 2], {"end": 1}, velocity=velocity, integrator=integrator, place={"points": [[1.5, 1]]})
    exact = [1 + np.cos(1.5) / 2, 1 + np.sin(1.5) / 2, 0]
    ends = [slurry.run(case, f"time.dt={dt}").particles("dye")["position"][0] for dt in (0.04, 0.02)]
    assert orders([np.linalg.norm(end - exact) for end in ends]) == pytest.approx(order, abs=0.15)


def test_a_fluid_that_changes_is_followed_to_second_order(slurry):
    case = periodic_box([4, 4], viscosity=0.01, time={"end": 1}, body_force=["cos(3*t)", 0])
    case = with_tracers(case, place={"points": [[1, 1]]})
    ends = [slurry.run(case, f"time.dt={dt}").particles("dye")["position"][0, 0] for dt in (0.1, 0.05)]
    assert orders(np.abs(np.subtract(ends, 1 + (1 - np.cos(3)) / 9))) == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize(
    ("cells", "stretch"),
    [((8, 8), None), ((8, 10), {"x": {"tanh": 1.2}, "y": {"tanh": 1.6}}), ((5, 6, 4), {"y": {"tanh": 1}})],
)
def test_an_even_cloud_stays_even_up_to_the_walls(slurry, cells, stretch):
    dim = len(cells)
    lid = {"y_max": {"velocity": [1, 0, 0.5][:dim]}}
    case = box([1] * dim, cells, boundaries=lid, viscosity=0.005, time={"end": 12, "max_dt": 0.05}, stretch=stretch)
    case["output"]["history"] = {"every_steps": 1000}
    first, last = slurry.run(with_tracers(case, place={"count": 40000})).frames("dye")
    assert np.median(np.linalg.norm(last["position"] - first["position"], axis=1)) > 0.1
    edges = [0, 0.01, 0.04, *np.linspace(0.1, 0.9, 5), 0.96, 0.99, 1] if dim == 2 else [0, 0.05, 0.2, 0.5, 0.8, 0.95, 1]
    assert_even(last["position"], [edges] * dim)


@pytest.mark.quick
def test_diffusion_spreads_a_point_into_a_normal_cloud(slurry):
    count, centre = 20000, [4, 5, 6]
    speck = {"count": count, "shape": ball(centre, 1e-6)["shape"]}
    case = without_fluid([10] * 3, {"end": 2, "dt": 0.5}, velocity=[0.5, 0, 0], diffusivity=0.02, place=speck)
    case["particles"]["twin"] = case["particles"]["dye"]
    runs = [slurry.run(case), slurry.run(case, "seed=1")]
    clouds = [runs[0].particles("dye"), runs[0].particles("twin"), runs[1].particles("dye")]
    scaled = np.hstack([cloud["position"] - centre - [1, 0, 0] for cloud in clouds]) / np.sqrt(2 * 0.02 * 2)
    scaled = np.hstack([scaled, np.roll(scaled[:, :3], 1, axis=0)])  # and the tracer with the next id
    chance = 4 / np.sqrt(count)
    assert largest(scaled.mean(axis=0)) < chance
    assert largest(np.cov(scaled.T) - np.eye(12)) < chance * np.sqrt(2)
    assert largest((scaled**4).mean(axis=0) - 3) < chance * np.sqrt(96)


def test_walls_and_obstacles_reflect_diffusion_so_that_an_even_cloud_stays_even(slurry):
    case = without_fluid([1, 1], {"steps": 30, "dt": 0.01}, velocity=[0, 0], diffusivity=0.1, place={"count": 30000})
    case["obstacles"] = {"post": ball([0.5, 0.5], 0.25)}
    positions = slurry.run(case).particles("dye")["position"][:, :2]
    radii = np.linalg.norm(positions - 0.5, axis=1)
    rings = np.array([0.25, 0.252, 0.26, 0.28, 0.32, 0.4, 0.5])
    assert radii.min() >= 0.25
    assert_even(radii[radii < 0.5, None] ** 2, [rings**2])
    from_wall = np.minimum(positions[:, :1], 1 - positions[:, :1])
    assert_even(from_wall[from_wall[:, 0] < 0.25], [[0, 0.002, 0.01, 0.03, 0.1, 0.25]])


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_tracers_record_the_fields_where_they_are(slurry, ranks):
    scalars = {"ink": {"diffusivity": 0.01, "initial": "cos(x + y)"}}
    case = periodic_box([48, 48], viscosity=0.01, time={"end": 0.1}, velocity=VORTEX, density=2, scalars=scalars)
    first, last = slurry.run(
        with_tracers(case, place={"count": 500}, record=["pressure", "ink", "vorticity"]), ranks=ranks
    ).frames("dye")
    x, y, _ = last["position"].T
    assert largest(last["pressure"] - (np.cos(2 * x) + np.cos(2 * y)) / 2) < 0.02
    assert largest(last["vorticity"] - np.outer(2 * stream_function(last), [0, 0, 1])) < 0.025
    assert largest(last["ink"] - np.cos(first["position"].sum(axis=1))) < 0.01


def test_a_solid_cell_lends_nothing_to_what_is_recorded(slurry):
    scalars = {"ink": {"diffusivity": 0.01, "initial": "y > 0.24 ? 3 : -50"}}
    floor = {"floor": behind([0, 0.26], [0, 1])}
    case = box([1, 1], [8, 8], viscosity=0.01, time={"steps": 0}, scalars=scalars, obstacles=floor)
    dye = slurry.run(with_tracers(case, place={"count": 500}, record=["ink"])).particles("dye")
    assert dye["position"][:, 1].min() < 0.27
    assert largest(dye["ink"] - 3) < 1e-12


def test_dye_passes_a_cylinder_without_entering_it_and_is_counted_out(slurry):
    inflow, post = stream(["6*y*(0.4 - y)/0.16", 0]), {"cylinder": ball([0.2, 0.195], 0.05)}
    case = box([0.8, 0.4], [64, 32], boundaries=inflow, viscosity=2e-3, time={"end": 1.2}, obstacles=post)
    case["output"]["snapshots"]["every"] = 0.1
    source = {"shape": {"box": {"min": [0.01, 0.15], "max": [0.02, 0.25]}}, "rate": 5000}
    run = slurry.run(with_tracers(case, emit=source))
    positions = np.vstack([frame["position"] for frame in run.frames("dye")])
    assert 0.05 <= np.linalg.norm(positions - [0.2, 0.195, 0], axis=1).min() < 0.053
    assert positions[:, 0].max() <= 0.8
    history = run.history
    assert np.array_equal(history["dye.count"] + history["dye.left"], history["dye.emitted"])
    assert run.final["dye.left"] == run.final["dye.left_by_x_max"] > 1500


def test_the_step_follows_an_obstacle_that_pushes_tracers_at_rest(slurry):
    case = without_fluid([1, 1], {"end": 1}, velocity=[0, 0], place={"points": [[0.2, 0.5], [0.9, 0.5]]})
    case["obstacles"] = {"piston": behind([0.1, 0], [1, 0], motion={"position": ["0.5*sin(pi*t)", 0]})}
    assert slurry.run(case).particles("dye")["position"][:, 0] == pytest.approx([0.6, 0.9], abs=2e-3)


def crowded(cells, periodic):
    """With a set that the fluid carries, and one on a formula."""
    case = with_tracers(lopsided(cells, periodic), place={"count": 400}, diffusivity=0.01, record=["vorticity"])
    corners = [[0] * len(cells), [0.65, 0.45, 0.55][: len(cells)], [0.65, 0, 0][: len(cells)]]
    case["particles"]["marks"] = {"kind": "tracer", "place": {"points": corners}}
    velocity = ["sin(7*y + t)", "x*sin(7*y)", "0.3"][: len(cells)]
    case["particles"]["drift"] = {"kind": "tracer", "velocity": velocity, "emit": {"points": corners[1:2], "rate": 90}}
    return case | {"time": {"steps": 18}}


@pytest.mark.parametrize(("cells", "periodic"), [((13, 11, 7), "xz"), ((12, 9), "")])
def test_any_number_of_ranks_agrees_particle_by_particle(slurry, cells, periodic):
    case = crowded(cells, periodic)
    alone = slurry.run(case)
    for ranks in (2, 3, 4, 8):
        run = slurry.run(case, ranks=ranks)
        for name in case["particles"]:
            assert_same_particles(run.particles(name), alone.particles(name), 1e-10)


@pytest.mark.parametrize("ranks", [pytest.param(1, marks=pytest.mark.quick), 3])
def test_a_resumed_run_has_the_same_bits(slurry, ranks):
    case = driven(steps=20) | {"particles": crowded((13, 11, 7), "")["particles"]}
    unbroken = slurry.run(case, ranks=ranks)
    run = slurry.resume(case, output=rewound(unbroken, 7, slurry.folder / "out").folder, ranks=ranks)
    assert_same_output(run, unbroken)
    for name in case["particles"]:
        for frame, expected in zip(run.frames(name), unbroken.frames(name), strict=True):
            assert_same_particles(frame, expected)


@pytest.mark.parametrize(
    ("has_fluid", "keys", "words"),
    [
        (False, {}, "particles.dye: nothing carries"),
        (False, {"velocity": [1, 0], "record": ["pressure"]}, "particles.dye.record: the case has no fluid"),
        (True, {"record": ["presure"]}, "did you mean 'pressure'"),
        (True, {"record": ["velocity"]}, "names a column of particles"),
        (True, {"record": ["diameter"]}, "names a column of particles"),
        (True, {"integrator": "leapfrog"}, "no inertia"),
        (True, {"emit": {"points": [[0.5, 0.5]], "rate": 1, "velocity": [1, 0]}}, "particles.dye.emit.velocity"),
    ],
)
def test_keys_that_make_no_sense_are_refused(slurry, has_fluid, keys, words):
    case = lopsided((8, 8)) if has_fluid else without_fluid([1, 1], {"steps": 1})
    assert words in slurry.refuse(with_tracers(case, place={"count": 1}, **keys))


def test_a_velocity_that_is_not_finite_names_the_tracer(slurry):
    case = without_fluid([1, 1], {"end": 1}, velocity=["1 + sqrt(0.7 - x)", 0], place={"points": [[0.1, 0.5]]})
    assert "particle 0 of dye at (0.7" in slurry.run(case, status=NUMERICAL_FAILURE).stderr
