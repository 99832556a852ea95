"""Position-based fluid against the laws of liquids. `slurry-lab validate` has its level at rest and its dam break."""

import numpy as np
import pytest

from harness import CONFIGS, NUMERICAL_FAILURE, assert_same_particles, largest
from pools import DENSITY, SPACING, G, box, dam, emitter, liquid, pool_case, tank, vector
from restarts import texts

both_dimensions = pytest.mark.parametrize("dim", [2, 3], ids=["2d", "3d"])
WATER = "particles.water"


def late_mean(run, name):
    history = run.history
    late = history["time"] > history["time"][-1] / 2
    return np.average(history[name][late], weights=history["dt"][late])


def rms_speed(run):
    return np.sqrt(2 * run.history["water.kinetic_energy"] / run.history["water.mass"])


def energy(run):
    return run.history["water.kinetic_energy"] + run.history["water.potential_energy"]


def all_places(run, dim):
    return np.concatenate([frame["position"][:, :dim] for frame in run.frames("water")])


@pytest.fixture(scope="module", params=[2, 3], ids=["2d", "3d"])
def resting(request, module_slurry):
    dim = request.param
    case = tank(dim, 2.5, width=0.2)
    case["output"]["probes"] = {
        "down": {"points": [vector(dim, x, up, 0.08) for x, up in [(0.1, 0.1), (0, 0.2), (0.1, 0.6)]]},
        "gauges": {"surface_height": [[x, 0.08][: dim - 1] for x in (0, 0.1)]},
    }
    return dim, module_slurry.run(case)


def test_a_tank_at_rest_has_hydrostatic_pressure_and_loads(resting):
    dim, run = resting
    water, up = run.particles("water"), "xyz"[dim - 1]
    slope = np.polyfit(water["position"][:, dim - 1], water["pressure"], 1)[0]
    assert slope == pytest.approx(-DENSITY * G, rel=0.1)
    assert late_mean(run, f"{up}_min.force_{up}") == pytest.approx(-G * run.final["water.mass"], rel=0.005)
    thrust = DENSITY * G * 0.4**2 / 2 * (0.16 if dim == 3 else 1)
    assert late_mean(run, "x_max.force_x") == pytest.approx(thrust, rel=0.05)
    assert run.history["pbf.compression"].max() <= 0.01
    assert run.final["pbf.compression"] < 0.0035
    assert rms_speed(run)[-1] < 0.01 * np.sqrt(G * 0.4)


def test_probes_and_gauges_read_the_tank(resting):
    _, run = resting
    inside, on_wall, in_air = run.probe("down")["pressure"].reshape(-1, 3)[-200:].mean(axis=0)
    assert inside == pytest.approx(DENSITY * G * 0.3, rel=0.05)
    assert on_wall == pytest.approx(DENSITY * G * 0.2, rel=0.2)  # the layer beside a wall reads high
    assert in_air == 0
    heights = run.probe("gauges")["surface_height"]
    assert heights[:2] == pytest.approx(0.4, rel=1e-9)
    assert heights[-2:] == pytest.approx(0.4, rel=0.02)


@pytest.mark.parametrize("dt", [2e-4, 0.1])
def test_a_fixed_step_gives_the_same_collapse_whatever_its_length(slurry, dt):
    free, fixed = slurry.run(dam(2, 0.3)), slurry.run(dam(2, 0.3), f"time.dt={dt}")
    centres = [run.particles("water")["position"][:, :2].mean(axis=0) for run in (free, fixed)]
    assert centres[1] == pytest.approx(centres[0], rel=0.05)
    assert energy(fixed).max() <= energy(fixed)[0] * 1.001


def test_a_sliver_of_a_last_step_gives_no_kick(slurry):
    speeds = rms_speed(slurry.run(tank(2, 1 + 1e-7), "time.dt=0.004"))
    assert speeds[-1] == pytest.approx(speeds[-2], rel=0.01)


@pytest.mark.parametrize("tolerance", [1e-3, 0.1])
def test_the_compression_stays_within_any_tolerance(slurry, tolerance):
    run = slurry.run(dam(2, 0.6), f"{WATER}.tolerance={tolerance}")
    assert run.final["time"] == 0.6
    assert 0.3 * tolerance < run.history["pbf.compression"].max() <= tolerance
    assert energy(run)[-1] < energy(run)[0]


@pytest.mark.parametrize("ratio", [2, 100])
def test_the_lighter_liquid_ends_on_top(slurry, ratio):
    sets = {"water": liquid(box([0, 0], [0.2, 0.4])), "oil": liquid(box([0.2, 0], [0.4, 0.4]), "oil")}
    case = pool_case([0.4, 0.8], sets, 4)
    case["materials"]["oil"] = case["materials"]["water"] | {"density": DENSITY / ratio}
    run = slurry.run(case)
    assert [run.particles(name)["position"][:, 1].mean() for name in sets] == pytest.approx([0.1, 0.3], abs=SPACING)


@both_dimensions
def test_a_shear_wave_decays_at_the_viscous_rate(slurry, dim):
    viscosity, number = 0.01, 2 * np.pi / 0.64
    domain = {"size": vector(dim, 0.16, 0.64, 0.08), "periodic": list("xyz"[:dim])}
    water = liquid(velocity=vector(dim, f"0.1*sin({number}*{'xyz'[dim - 1]})", 0))
    run = slurry.run(pool_case(domain, {"water": water}, 1, gravity=0, viscosity=viscosity))
    speeds = rms_speed(run)
    assert np.log(speeds[0] / speeds[-1]) == pytest.approx(viscosity * number**2, rel=0.03)
    assert largest(run.history["water.momentum_x"]) < 1e-12


def test_flow_between_sticky_walls_is_poiseuilles(slurry):
    viscosity, push, width = 0.01, 0.1, 0.32
    walls = {face: {"type": "sticky"} for face in ("y_min", "y_max")}
    domain = {"size": [0.16, width], "periodic": ["x"], "boundaries": walls}
    run = slurry.run(pool_case(domain, {"water": liquid()}, 8, viscosity=viscosity) | {"gravity": [push, 0]})
    water = run.particles("water")
    y = water["position"][:, 1]
    exact = push * y * (width - y) / (2 * viscosity)
    assert largest(water["velocity"][:, 0] - exact) < 0.05 * exact.max()
    assert late_mean(run, "y_min.force_x") == pytest.approx(push * run.final["water.mass"] / 2, rel=0.02)


@pytest.mark.parametrize("friction", [None, 0.1])
def test_a_sheet_slides_on_the_floor_as_coulomb_says(slurry, friction):
    case = pool_case({"size": [0.4, 0.4], "periodic": ["x"]}, {"water": liquid(box([0, 0], [0.4, 0.06]))}, 0.4)
    floor = [f"domain.boundaries.y_min={{type: wall, friction: {friction}}}"] if friction else []
    final = slurry.run(case, f"{WATER}.velocity=[1, 0]", *floor).final
    loss = 1 - final["water.momentum_x"] / final["water.mass"]
    assert loss == pytest.approx((friction or 0) * G * 0.4, rel=0.05, abs=1e-12)


@both_dimensions
def test_vorticity_confinement_winds_an_eddy_up_and_hardly_pushes_it(slurry, dim):
    bell = "3*exp(-(x^2 + y^2)/0.01)"
    drop = liquid({"sphere": {"radius": 0.16}}, velocity=[f"-y*{bell}", f"x*{bell}", 0][:dim])
    drop["place"]["jitter"] = 0.0002
    case = pool_case({"size": [2] * dim, "origin": [-1] * dim}, {"water": drop}, 0.3, gravity=0)
    plain, confined = slurry.run(case), slurry.run(case, f"{WATER}.vorticity_confinement=3")
    assert rms_speed(plain)[-1] < rms_speed(plain)[0] < rms_speed(confined)[-1]
    drifts = [np.ptp(run.history["water.momentum_x"]) / run.final["water.mass"] for run in (plain, confined)]
    assert drifts[0] < 1e-14
    assert drifts[1] < 0.01 * rms_speed(confined)[-1]


def test_a_submerged_ball_is_buoyed_as_archimedes_says(slurry):
    run = slurry.run(tank(2, 3, obstacles={"ball": {"shape": {"sphere": {"center": [0.2, 0.18], "radius": 0.08}}}}))
    assert late_mean(run, "ball.force_y") == pytest.approx(DENSITY * G * np.pi * 0.08**2, rel=0.05)
    assert np.linalg.norm(all_places(run, 2) - [0.2, 0.18], axis=1).min() > 0.08


@pytest.mark.parametrize("form", ["plate", "mesh"])
def test_a_wave_does_not_pass_a_thin_wall(slurry, form):
    slurry.write("v 0.6 -1 -1\nv 0.6 3 -1\nv 0.6 -1 3\nf 1 2 3\n", "wall.obj")
    dim, shape = (
        (2, box([0.6, -1], [0.6002, 2])) if form == "plate" else (3, {"mesh": {"file": "wall.obj", "thickness": 2e-4}})
    )
    places = all_places(slurry.run(dam(dim, 0.6, obstacles={"wall": {"shape": shape}})), dim)
    assert 0.6 - SPACING < places[:, 0].max() < 0.6


def test_a_ball_takes_the_momentum_that_a_wave_loses_on_it(slurry):
    """Particles that hug the ball lie behind each other's tangent planes."""
    wave = liquid(box([0, 0.1], [0.3, 0.5]), velocity=[1, 0], tolerance=0.002)
    ball = {"shape": {"sphere": {"center": [0.42, 0.28], "radius": 0.1}}}
    domain = {"size": [0.8, 0.6], "periodic": ["x", "y"]}
    history = slurry.run(pool_case(domain, {"water": wave}, 0.15, gravity=0, obstacles={"ball": ball})).history
    momentum = history["water.momentum_x"]
    assert momentum[-1] < 0.9 * momentum[0]
    assert history["ball.force_x"] @ history["dt"] == pytest.approx(momentum[0] - momentum[-1], rel=0.01)


def test_a_rough_drum_holds_the_liquid_and_drags_it_up(slurry):
    drum = {"shape": {"outside": {"sphere": {"radius": 0.3}}}, "motion": {"rotation": "180*t"}, "friction": 0.5}
    domain = {"size": [0.64, 0.64], "origin": [-0.32, -0.32]}
    run = slurry.run(pool_case(domain, {"water": liquid(box([-1, -1], [1, 0]))}, 2, obstacles={"drum": drum}))
    assert np.linalg.norm(all_places(run, 2), axis=1).max() < 0.3
    assert late_mean(run, "drum.torque_z") < 0
    assert run.particles("water")["position"][:, 0].mean() > 0


def test_a_piston_lifts_the_liquid_until_there_is_no_room(slurry):
    piston = {"shape": {"halfspace": {"normal": [1, 0]}}, "motion": {"position": ["0.25*t", 0]}}
    run = slurry.run(tank(2, 1, obstacles={"piston": piston}), status=NUMERICAL_FAILURE)
    assert "too little room" in run.stderr
    assert run.final["time"] == pytest.approx(0.8, abs=0.02)
    for frame in run.frames("water")[:-1]:
        assert frame["position"][:, 0].min() > 0.25 * frame.time
        assert frame["position"][:, 1].mean() == pytest.approx(0.08 / (0.4 - 0.25 * frame.time), rel=0.04)


@both_dimensions
def test_a_jet_from_points_has_its_rate_and_spacing(slurry, dim):
    nozzle = [
        vector(dim, 0.01, 0.5 + SPACING * i, 0.1 + SPACING * j) for i in range(3) for j in range(3 if dim == 3 else 1)
    ]
    jet = emitter(points=nozzle, rate=len(nozzle) * 2 / SPACING, velocity=vector(dim, 2, 0))
    run = slurry.run(pool_case(vector(dim, 1, 0.6, 0.3), {"water": jet}, 0.2005), ranks=2)
    water = run.particles("water")
    assert len(water) == 20 * len(nozzle)
    assert -np.diff(water["position"][:: len(nozzle), 0]) == pytest.approx(SPACING, rel=0.1)


@pytest.mark.quick
def test_a_jet_does_not_cling_to_the_ceiling_and_all_of_it_drains(slurry):
    jet = emitter(points=[[0.27 + SPACING * i, 0.1] for i in range(4)], rate=800, velocity=[0, 4], end=0.1)
    domain = {"size": [0.6, 0.4], "boundaries": {"y_min": {"type": "outflow"}}}
    history = slurry.run(pool_case(domain, {"water": jet}, 0.7), ranks=3).history
    assert history["y_max.force_y"].min() == 0 < history["y_max.force_y"].max()
    assert history["water.left_by_y_min"][-1] == history["water.emitted"][-1] == 80


def test_a_tap_fills_a_tank_until_its_water_expires(slurry):
    tap = emitter(shape=box([0.14, 0.5], [0.26, 0.58]), rate=300, velocity=[0, -2]) | {"lifetime": 0.5}
    run = slurry.run(pool_case([0.4, 0.6], {"water": tap}, 1))
    assert run.final["water.count"] == pytest.approx(150, abs=2)
    assert run.final["water.count"] + run.final["water.expired"] == run.final["water.emitted"] == 300


def test_particles_from_a_count_and_a_file_fall_into_one_pool(slurry):
    slurry.write("x,y,velocity_x\n0.1,0.7,1\n0,0,0\n", "drops.csv")
    sets = {
        "water": {"kind": "pbf", "material": "water", "spacing": SPACING, "place": {"count": 198}},
        "drops": {"kind": "pbf", "material": "water", "place": {"file": "drops.csv"}},
    }
    run = slurry.run(pool_case([0.4, 0.8], sets, 3))
    assert run.history["drops.momentum_x"][0] == pytest.approx(DENSITY * SPACING**2)
    assert run.particles("water")["position"][:, 1].mean() == pytest.approx(0.1, rel=0.03)


def test_a_weightless_liquid_stays_as_it_is(slurry):
    run = slurry.run(tank(3, 100, gravity=0))
    assert largest(run.particles("water")["position"] - run.frames("water")[0]["position"]) < 1e-12


def stirred(dim, steps):
    """Two liquids, one of them emitted, flow through a periodic face and past a paddle."""
    paddle = {
        "shape": box(vector(dim, 0.3, 0.04, -1), vector(dim, 0.34, 0.3, 1)),
        "motion": {"position": vector(dim, "-0.5*t", 0)},
    }
    sets = {
        "water": liquid(box([0] * dim, vector(dim, 0.5, 0.16, 0.1)), velocity=vector(dim, "1 + x", 0)),
        "oil": emitter(points=[vector(dim, 0.1, 0.22, 0.05)], rate=100, velocity=vector(dim, 0, -2))
        | {"material": "oil"},
    }
    for own in sets.values():
        own["vorticity_confinement"] = 1
    case = pool_case({"size": vector(dim, 0.5, 0.5, 0.1), "periodic": ["x"]}, sets, 1, obstacles={"paddle": paddle})
    case["materials"]["oil"] = {"model": "liquid", "density": 800, "kinematic_viscosity": 1e-3}
    return case | {"time": {"steps": steps}}


@pytest.fixture(scope="module")
def unbroken(module_slurry):
    return module_slurry.run(stirred(3, 24), ranks=2)


@pytest.mark.parametrize("ranks", [1, 3, 8])
def test_the_ranks_change_only_the_round_off(slurry, unbroken, ranks):
    run = slurry.run(stirred(3, 24), ranks=ranks)
    for name in "water", "oil":
        assert_same_particles(run.particles(name), unbroken.particles(name), 1e-6)


@pytest.mark.quick
def test_a_restart_gives_the_same_bits_whatever_the_output(slurry, unbroken):
    slurry.run(stirred(3, 13), output="out", ranks=2)
    run = slurry.resume(stirred(3, 24), "output.probes.p.surface_height=[[0.1, 0.05]]", ranks=2)
    for name in "water", "oil":
        assert_same_particles(run.particles(name), unbroken.particles(name))
    assert texts(run)["history.csv"] == texts(unbroken)["history.csv"]


def test_restarts_and_walls_hold_in_single_precision(slurry_single):
    whole = slurry_single.run(stirred(2, 200), ranks=2)
    assert whole.history["pbf.compression"].max() <= 0.01
    assert all_places(whole, 2)[:, 1].min() > 0
    slurry_single.run(stirred(2, 90), output="out", ranks=2)
    assert_same_particles(slurry_single.resume(stirred(2, 200), ranks=2).particles("water"), whole.particles("water"))


@pytest.mark.parametrize("source", ["", "snapshots/000010.h5"], ids=["checkpoint", "snapshot"])
def test_a_new_run_takes_a_settled_tank_and_leaves_it_calm(slurry, resting, source):
    dim, earlier = resting
    run = slurry.run(tank(dim, 0.3, width=0.2), f"initial.from={earlier.folder / source}")
    assert largest(run.frames("water")[0]["position"] - earlier.particles("water")["position"]) < 1e-6
    assert rms_speed(run).max() < 0.03 * np.sqrt(G * 0.4)


def test_the_paddle_of_the_example_stays_dry_inside(slurry):
    run = slurry.run(CONFIGS / "splash.yaml", "particles.pool.place.spacing=0.05", "time.end=1")
    assert run.history["pbf.compression"].max() <= 0.01
    assert largest(run.history["paddle.torque_z"]) > 0
    for frame in run.frames("pool"):
        x, y, z = frame["position"].T
        turned = (x - 1.4 + 1j * (y - 0.5)) * np.exp(-1j * np.pi / 2 * frame.time)
        assert not np.any((abs(turned.real) < 0.05) & (abs(turned.imag) < 0.35) & (z < 0.5))
        assert np.all((frame["position"] > 0) & (frame["position"] < [2, 1, 1.5]))


OTHER = "particles.b={kind: pbf, material: water, place: {points: [[0.1, 0.7]]}, %s}"
REFUSALS = {
    "solid": (["materials.water={density: 1000}"], "materials.water.model", "model: liquid"),
    "compressible": (["materials.water.bulk_modulus=1e5"], "materials.water.bulk_modulus", "its tolerance"),
    "no spacing": ([f"{WATER}.place={{count: 3}}"], f"{WATER}.spacing", "missing"),
    "two spacings": ([OTHER % "spacing: 0.01"], f"{WATER}.place.spacing", "of one size"),
    "two tolerances": ([OTHER % "tolerance: 0.02"], "particles.b.tolerance", "the same tolerance"),
    "crowded": ([f"{WATER}.spacing=0.03"], f"{WATER}.place", "as dense as at rest"),
    "twins": ([f"{WATER}.spacing=0.02", f"{WATER}.place={{points: [[0.1, 0.1], [0.1, 0.1]]}}"],
              f"{WATER}.place", "two particles"),
    "too many": ([f"{WATER}.spacing=0.02", f"{WATER}.place={{count: 790}}"],
                 f"{WATER}.place.count", "particles found room"),
    "period": (["domain.periodic=[x]", "domain.size=[0.06, 1]"], "domain.size", "4 spacings"),
    "shear": (["output.probes.p={points: [[0, 0]], wall_shear: true}"], "probes.p.wall_shear", "fluid"),
}  # fmt: skip


@pytest.mark.parametrize("fault", REFUSALS)
def test_bad_input_is_refused_by_key(slurry, fault):
    settings, key, reason = REFUSALS[fault]
    message = slurry.refuse(tank(2, 1), *settings)
    assert key in message
    assert reason in message
