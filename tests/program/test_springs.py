"""Sheets and ropes against the laws of mechanics. `slurry-lab validate` has their periods, rest shapes and damping."""

import numpy as np
import pytest

from harness import assert_same_particles, largest, orders
from slurry_lab.validate.springs import DENSITY, GRAVITY, ROPE_THICKNESS, THICK_AIR, pinned, rope, springs_case, square
from swarms import ORDERS, SYMPLECTIC

both_dimensions = pytest.mark.parametrize("dim", [2, 3], ids=["2d", "3d"])
EXPLICIT = [name for name in ORDERS if name != "implicit_euler"]


def vector(dim, x, up, y=0):
    return [x, y, up] if dim == 3 else [x, up]


def weightless(case):
    return case | {"gravity": [0] * len(case["gravity"])}


def flutter(dim):
    """Every node's velocity differs, and the whole drifts and spins."""
    return ["0.3 - y + 0.2*sin(9*x + 5*y)", "0.2 + x + 0.2*sin(7*y - 4*x + 1)", "0.1 + 0.3*sin(6*x + 4*y)"][:dim]


def fluttering(dim, integrator, time, damping=0.0, nodes=9):
    """In 2D a sheet has unit depth, and so 2,000 times the mass."""
    scale = 1 if dim == 3 else 2000
    sheet = square(nodes, 20 * scale, damping * scale, dim) | {"integrator": integrator, "velocity": flutter(dim)}
    return springs_case(sheet, time, dim, reach=1.5)


def flag(dim, integrator, steps=40):
    """It lies across the middle, where the cuts meet, and its nodes cross them."""
    case = fluttering(dim, integrator, {"dt": 0.01, "steps": steps}, damping=0.01, nodes=13)
    case["particles"]["cloth"] |= pinned([-0.5, 0.5, 0][:dim])
    return case


def with_keys(case, **keys):
    return case | {"particles": {"cloth": case["particles"]["cloth"] | keys}}


def assert_same_motion(nodes, expected, tolerance):
    assert np.array_equal(nodes["id"], expected["id"])
    for name in ("position", "velocity"):
        assert largest(nodes[name] - expected[name]) <= tolerance * largest(expected[name]), name


def momenta(nodes):
    linear = nodes["mass"][:, None] * nodes["velocity"]
    return linear.sum(axis=0), np.cross(nodes["position"], linear).sum(axis=0)


def energy(results):
    return sum(results.history[f"springs.{name}_energy"] for name in ("kinetic", "potential", "elastic"))


@both_dimensions
@pytest.mark.parametrize("integrator", EXPLICIT)
def test_order_on_a_damped_spring_along_a_slant(slurry, integrator, dim):
    """Its ends part at the speed exp(-γ t) (cos ω t - γ/ω sin ω t), and their distance is the integral of that."""
    decay, frequency, direction = 0.5, 4, np.array([0.6, 0.8] if dim == 2 else [2 / 7, 3 / 7, 6 / 7])
    reduced_mass = DENSITY * (ROPE_THICKNESS if dim == 2 else np.pi / 4 * ROPE_THICKNESS**2) / 4
    ends = [(side * direction / 2).tolist() for side in (-1, 1)]
    spring = rope(ends, 2, reduced_mass * (frequency**2 + decay**2), 2 * reduced_mass * decay)
    spring |= {"integrator": integrator, "velocity": list("xyz"[:dim])}
    swing = np.exp(complex(-decay, frequency)) / frequency
    exact = np.array([1 + swing.imag, (complex(-decay, frequency) * swing).imag])
    errors = []
    for steps in (100, 200):
        nodes = slurry.run(weightless(springs_case(spring, {"end": 1, "dt": 1 / steps}, dim))).particles("cloth")
        state = [np.diff(nodes[name][:, :dim] @ direction)[0] for name in ("position", "velocity")]
        errors.append(np.linalg.norm((state - exact) * [frequency, 1]))
    assert orders(errors)[0] == pytest.approx(ORDERS[integrator], abs=0.1)


@both_dimensions
@pytest.mark.parametrize("integrator, ranks", [*zip(SYMPLECTIC, (1, 3, 1), strict=True), ("rk4", 1)])
def test_a_free_sheet_keeps_its_energy_and_momenta(slurry, integrator, ranks, dim):
    results = slurry.run(weightless(fluttering(dim, integrator, {"end": 1, "dt": 5e-4})), ranks=ranks)
    first, last = (momenta(nodes) for nodes in results.frames("cloth"))
    assert largest(last[0] - first[0]) < 1e-12 * largest(first[0])
    assert largest(last[1] - first[1]) < (1e-12 if integrator in SYMPLECTIC else 1e-8) * largest(first[1])
    assert results.history["springs.elastic_energy"].max() > 0.02 * energy(results)[0]
    assert largest(energy(results) / energy(results)[0] - 1) < (5e-3 if ORDERS[integrator] == 1 else 1e-4)


@both_dimensions
@pytest.mark.parametrize("integrator, ranks", [("rk4", 1), ("xpbd", 1), ("xpbd", 3), ("implicit_euler", 1)])
def test_damping_takes_energy_and_no_momentum(slurry, integrator, ranks, dim):
    results = slurry.run(weightless(fluttering(dim, integrator, {"end": 0.5, "dt": 1e-3}, damping=0.05)), ranks=ranks)
    first, last = (momenta(nodes) for nodes in results.frames("cloth"))
    assert largest(last[0] - first[0]) < 1e-11 * largest(first[0])
    assert largest(last[1] - first[1]) < (1e-8 if integrator == "rk4" else 2e-3) * largest(first[1])
    assert np.diff(energy(results)).max() < 0 and energy(results)[-1] < 0.95 * energy(results)[0]


@both_dimensions
def test_a_swinging_rope_trades_height_for_speed(slurry, dim):
    scale = 1 if dim == 3 else 100
    line = rope([vector(dim, 0, 0), vector(dim, 0.8, -0.3, 0.2)], 8, 100 * scale) | pinned([0] * dim)
    results = slurry.run(springs_case(line | {"integrator": "velocity_verlet"}, {"end": 1, "dt": 2e-4}, dim))
    assert np.ptp(energy(results)) < 1e-4 * results.history["springs.kinetic_energy"].max()


@both_dimensions
@pytest.mark.parametrize("integrator", ["symplectic_euler", "xpbd"])
def test_the_pin_carries_what_hangs_from_it(slurry, integrator, dim):
    scale = 1 if dim == 3 else 100
    line = rope([[0] * dim, vector(dim, 0, -1)], 6, 10 * scale, scale) | pinned([0] * dim)
    results = slurry.run(springs_case(line | {"integrator": integrator}, {"end": 3, "dt": 0.01}, dim), ranks=2)
    weight = GRAVITY * results.particles("cloth")["mass"][1:].sum()
    assert results.final[f"springs.pin_force_{'xyz'[dim - 1]}"] == pytest.approx(-weight, rel=1e-4)


def test_what_an_implicit_step_leaves_unsolved_does_not_keep_a_chain_swaying(slurry):
    pins = [-0.5, 0, 0], [0.5, 0, 0]
    chain = rope([pins[0], [0, 0, -0.58], pins[1]], 101, 3e4, 3) | pinned(*pins)
    case = springs_case(chain | {"integrator": "implicit_euler", "drag": THICK_AIR}, {"end": 20, "dt": 0.005})
    kinetic = slurry.run(case).history["springs.kinetic_energy"]
    assert kinetic[-1000:].max() < 1e-4 * kinetic.max()


@both_dimensions
@pytest.mark.parametrize(
    "integrator, rank_counts", [("symplectic_euler", (2, 3, 4, 8)), ("velocity_verlet", (4,)), ("rk3", (3,))]
)
def test_explicit_schemes_move_each_node_alike_on_any_ranks(slurry, integrator, rank_counts, dim):
    alone = slurry.run(flag(dim, integrator))
    for ranks in rank_counts:
        shared = slurry.run(flag(dim, integrator), ranks=ranks)
        assert_same_particles(shared.particles("cloth"), alone.particles("cloth"), 1e-9)
        for name, values in alone.history.items():
            if name.startswith("springs."):
                assert largest(shared.history[name] - values) <= 1e-9 * largest(values), name


@both_dimensions
def test_xpbd_differs_between_ranks_by_what_it_leaves_unsolved(slurry, dim):
    """The residual is a strain, the sheet is 1 long, and either run may be off by that much."""
    case = with_keys(flag(dim, "xpbd"), substeps=20, max_substeps=20, damping=0)
    alone = slurry.run(case)
    for ranks in (2, 3, 4, 8):
        shared = slurry.run(case, ranks=ranks)
        residual = max(results.history["springs.residual"].max() for results in (alone, shared))
        assert residual < 1e-3
        assert largest(shared.particles("cloth")["position"] - alone.particles("cloth")["position"]) < 2 * residual


@pytest.mark.quick
@pytest.mark.parametrize("dim, integrator", [(2, "xpbd"), (3, "leapfrog")])
def test_a_short_rope_flies_through_ranks_that_are_empty(slurry, dim, integrator):
    line = rope([vector(dim, 3, 3, 3), vector(dim, 3.3, 3.1, 3.2)], 3, 1, 0.001)
    line |= {"integrator": integrator, "velocity": ["-6 + 0.1*(x - 3)", -5, -2][:dim], "self_collision": True}
    case = weightless(springs_case(line, {"end": 1, "dt": 0.005}, dim))
    assert_same_motion(slurry.run(case, ranks=4).particles("cloth"), slurry.run(case).particles("cloth"), 1e-5)


@both_dimensions
@pytest.mark.parametrize("integrator, ranks", [("leapfrog", 1), ("leapfrog", 4), ("xpbd", 1), ("xpbd", 2)])
def test_a_sheet_crosses_periodic_faces_as_if_they_were_not_there(slurry, integrator, ranks, dim):
    drift = [f"{speed} + {wave}" for speed, wave in zip((3, -4, 2), flutter(dim), strict=False)]
    case = weightless(with_keys(fluttering(dim, integrator, {"end": 1, "dt": 0.01}, 0.01), velocity=drift))
    if integrator == "xpbd":
        case = with_keys(case, substeps=5, max_substeps=5, iterations=20)
    free = slurry.run(case | {"domain": {"origin": [-8] * dim, "size": [16] * dim}}).particles("cloth")
    case["domain"]["periodic"] = list("xyz"[:dim])
    wrapped = slurry.run(case, ranks=ranks).particles("cloth")
    tolerance = 1e-5 if integrator == "xpbd" and ranks > 1 else 1e-9  # a cut changes the order of the sweeps
    turns = (free["position"] - wrapped["position"]) / 3
    assert np.round(turns[:, :2]).all() and largest(turns - np.round(turns)) < tolerance
    assert largest(wrapped["velocity"] - free["velocity"]) < 100 * tolerance


@both_dimensions
@pytest.mark.parametrize("integrator, ranks", [("symplectic_euler", 3), ("xpbd", 1), ("implicit_euler", 2)])
def test_a_rope_leaves_through_an_open_face_node_by_node(slurry, integrator, ranks, dim):
    """It falls freely, so what is still inside must feel nothing of that."""
    line = rope([vector(dim, -0.5, 0.5, -0.2), vector(dim, 0.5, -0.5, 0.2)], 11, 100, 0.01) | {"integrator": integrator}
    case = springs_case(line, {"end": 0.6, "dt": 0.002}, dim, reach=1)
    up = "xyz"[dim - 1]
    case["domain"]["boundaries"] = {f"{up}_min": {"type": "outflow"}}
    history = slurry.run(case, ranks=ranks).history
    assert set(history["cloth.count"]) == set(range(12))
    assert (history["cloth.count"] + history[f"cloth.left_by_{up}_min"] == 11).all()
    assert history[f"cloth.momentum_{up}"] == pytest.approx(
        -GRAVITY * history["time"] * history["cloth.mass"], rel=1e-6
    )
    assert history["springs.max_strain"].max() < 1e-6


@both_dimensions
@pytest.mark.parametrize("integrator", ["symplectic_euler", "rk4", "xpbd"])
def test_single_precision_moves_a_sheet_as_double_does(slurry, slurry_single, integrator, dim):
    case = flag(dim, integrator)
    if integrator == "xpbd":
        case = with_keys(case, substeps=20, max_substeps=20, iterations=4)
    single, double = (program.run(case, ranks=2).particles("cloth") for program in (slurry_single, slurry))
    assert_same_motion(single, double, 1e-3)
