"""Rigid bodies in contact, against the laws of mechanics. `slurry-lab validate` has stacks, slopes and rebounds."""

import numpy as np
import pytest

from harness import largest
from slurry_lab.poses import Poses, Solid, axes_of
from slurry_lab.validate.rigid import GRAVITY, WOOD, at, balls, boxes, rigid_case

both_dimensions = pytest.mark.parametrize("dim", [2, 3], ids=["2d", "3d"])

# In 2D a box of unit depth has a rectangle's mass and inertia.
SOLIDS = {
    2: {"brick": Solid((0.5, 0.3, 0.5)), "plank": Solid((0.7, 0.15, 0.5))},
    3: {"brick": Solid((0.5, 0.3, 0.4)), "pill": Solid((0, 0, 0.4), 0.3), "ball": Solid((0, 0, 0), 0.4)},
}


def scene(size, bodies, end, gravity=None, frames=1, **material):
    case = rigid_case(size, bodies, end, {"wood": WOOD | material})
    case["output"]["snapshots"] = {"every": end / frames, "precision": "double"}
    return case if gravity is None else case | {"gravity": list(gravity)}


def vector(dim, x, up, y=0):
    return [x, y, up] if dim == 3 else [x, up]


def shape(solid, dim):
    return solid.shape() if dim == 3 else {"box": {"size": [2 * half for half in solid.half[:2]]}}


def tumbling(dim, rate):
    """Turns or spins that differ from each body to the next."""
    waves = [
        f"{rate}*sin({phase}{' + 5*z' if dim == 3 else ''})" for phase in ("7*x + 13*y + 1", "11*x + 2", "17*y + 3")
    ]
    return waves if dim == 3 else waves[0]


def poses(results, dim):
    """In each snapshot."""
    frames = zip(*(results.frames(name) for name in SOLIDS[dim]), strict=True)
    return [
        Poses([(solid, each.arrays) for solid, each in zip(SOLIDS[dim].values(), sets, strict=True)]) for sets in frames
    ]


def momenta(bodies):
    linear = bodies.mass[:, None] * bodies.velocity
    about = bodies.position - np.average(bodies.position, axis=0, weights=bodies.mass)
    return linear.sum(axis=0), np.sum(np.cross(about, linear) + bodies.spin_momentum, axis=0)


def lattice_of_solids(dim, counts, origin, **keys):
    sites = 1.6 * np.indices(counts).reshape(dim, -1).T + origin
    sites += np.random.default_rng(0).uniform(-0.05, 0.05, sites.shape)
    return {
        name: {"shape": shape(solid, dim), "rotation": tumbling(dim, 180)} | at(sites[first :: len(SOLIDS[dim])]) | keys
        for first, (name, solid) in enumerate(SOLIDS[dim].items())
    }


@pytest.mark.quick
@both_dimensions
@pytest.mark.parametrize("restitution, ranks", [(0, 1), (0.8, 3)])
def test_tumbling_bodies_collide_and_keep_their_momenta(slurry, dim, restitution, ranks):
    above = f"({'xyz'[dim - 1]} - 20)"
    inwards = vector(dim, f"1 - 2*x - {above}", f"x - 2*{above}", "-2*y")
    bodies = lattice_of_solids(dim, [3] * dim, vector(dim, -1.6, 18.4, -1.6), velocity=inwards, spin=tumbling(dim, 3))
    case = scene([40] * dim, bodies, 1, [0] * dim, restitution=restitution)
    first, last = poses(slurry.run(case, ranks=ranks), dim)
    (linear, angular), (last_linear, last_angular) = momenta(first), momenta(last)
    assert largest(last_linear - linear) < 1e-11 * largest(linear)
    assert largest(last_angular - angular) < 0.01 * np.linalg.norm(angular)
    assert last.kinetic_energy < 0.9 * first.kinetic_energy


@both_dimensions
def test_elastic_balls_of_unequal_mass_part_as_newton_says(slurry, dim):
    bodies = {
        "small": balls(0.25, vector(dim, -1, 5)) | {"velocity": vector(dim, 3, 0)},
        "large": balls(0.5, vector(dim, 1, 5)),
    }
    results, ratio = slurry.run(scene([10] * dim, bodies, 1, [0] * dim, restitution=1)), 2**dim
    speeds = [results.particles(name)["velocity"][0, 0] for name in bodies]
    assert speeds == pytest.approx([3 * (1 - ratio) / (1 + ratio), 6 / (1 + ratio)], rel=2e-3)


@both_dimensions
def test_a_sliding_ball_ends_by_rolling(slurry, dim):
    """A sphere keeps 5/7 of its velocity, and a disc 2/3."""
    velocity, kept = np.array(vector(dim, 3, 0, 2)), 5 / 7 if dim == 3 else 2 / 3
    ball = balls(0.25, vector(dim, -4, 0.25, -3)) | {"velocity": velocity.tolist()}
    last = slurry.run(scene([12] * dim, {"ball": ball}, 1.5, friction=0.3)).particles("ball")
    assert last["velocity"][0, :dim] == pytest.approx(kept * velocity, rel=5e-3, abs=1e-3)
    assert 0.25 * np.linalg.norm(last["spin"]) == pytest.approx(kept * np.linalg.norm(velocity), rel=5e-3)


@pytest.mark.parametrize(
    "dim, form, inertia",
    [
        (3, {"cylinder": {"radius": 0.3, "length": 1, "axis": [0, 1, 0]}}, 1 / 2),
        (3, {"sphere": {"radius": 0.3}}, 2 / 5),
        (2, {"sphere": {"radius": 0.3}}, 1 / 2),
    ],
    ids=["cylinder", "sphere", "disc"],
)
def test_round_bodies_roll_straight_and_smoothly_down_a_slope(slurry, dim, form, inertia):
    down, pressing = 0.28 * GRAVITY, 0.96 * GRAVITY
    roller = {"shape": form} | at(vector(dim, -5, 0.3))
    frames = slurry.run(scene([12] * dim, {"roller": roller}, 2, vector(dim, down, -pressing), 10)).frames("roller")
    for frame in frames[3:]:
        speed = down / (1 + inertia) * frame.time
        assert frame["velocity"][0, :dim] == pytest.approx(vector(dim, speed, 0), abs=0.01 * speed)
        assert frame["position"][0, 1:dim] == pytest.approx(vector(dim, 0, 0.3)[1:], abs=0.003)


@both_dimensions
@pytest.mark.parametrize("speed", [1, 10])
def test_a_billiard_ball_leaves_along_the_line_of_centres(slurry, dim, speed):
    """Cuts from full to thin, each with its own run-up so that they strike at different moments of a step."""
    radius, cuts = 0.03, np.radians([0, 15, 30, 45, 60, 75])
    lanes, run_ups = 1 + np.arange(len(cuts)), 0.1 + 0.013 * np.arange(len(cuts))
    cues = [
        vector(dim, -run_up, lane - 2 * radius * np.sin(cut))
        for run_up, lane, cut in zip(run_ups, lanes, cuts, strict=True)
    ]
    bodies = {
        "cue": balls(radius, cues) | {"velocity": vector(dim, speed, 0)},
        "object": balls(radius, [vector(dim, 0, lane) for lane in lanes]),
    }
    results = slurry.run(scene([8] * dim, bodies, 0.4 / speed, [0] * dim, friction=0, restitution=1))
    expected = np.array([vector(dim, np.cos(cut) ** 2, np.cos(cut) * np.sin(cut)) for cut in cuts])
    assert results.particles("object")["velocity"][:, :dim] / speed == pytest.approx(expected, abs=0.02)


@both_dimensions
def test_a_fast_ball_that_narrowly_misses_another_leaves_it_alone(slurry, dim):
    lanes = 1 + np.arange(6)
    bodies = {
        "fast": balls(0.1, [vector(dim, -1 - 0.017 * lane, lane + 0.204) for lane in lanes])
        | {"velocity": vector(dim, 30, 0)},
        "still": balls(0.1, [vector(dim, 0, lane) for lane in lanes]),
    }
    assert largest(slurry.run(scene([8] * dim, bodies, 0.1, [0] * dim)).particles("still")["velocity"]) < 0.01 * 30


@pytest.mark.quick
@both_dimensions
@pytest.mark.parametrize("ranks", [1, 2])
def test_fast_bodies_do_not_pass_through_a_thin_one(slurry, dim, ranks):
    """In one step they would fly 250 times the plate's thickness."""
    flying = {"velocity": vector(dim, 300, 0), "rotation": tumbling(dim, 180), "spin": tumbling(dim, 100)}
    bodies = {
        "plate": boxes(vector(dim, 0.02, 4, 4), vector(dim, 0, 10)),
        "shot": balls(0.05, [vector(dim, -2, 9.5), vector(dim, -2.33, 10.5)]) | flying,
        "chip": boxes(vector(dim, 0.02, 0.2, 0.2), [vector(dim, -2.5, 9), vector(dim, -2.71, 11)]) | flying,
    }
    results = slurry.run(scene([20] * dim, bodies, 1 / 30, [0] * dim), "time.dt=1/60", ranks=ranks)
    plate = results.particles("plate")
    normal = axes_of(plate["orientation"])[0, 0]
    assert plate["velocity"][0, 0] > 1
    for name in ("shot", "chip"):
        assert np.all((results.particles(name)["position"] - plate["position"]) @ normal < 0), name


@both_dimensions
def test_a_box_tips_over_only_where_its_weight_falls_outside_its_base(slurry, dim):
    """On a grade of 0.4, with friction that holds both."""
    bodies = {
        name: boxes(vector(dim, width, 1, 1), vector(dim, x, 0.5))
        for name, width, x in [("stout", 0.42, -2), ("slim", 0.38, 0)]
    }
    results = slurry.run(scene([8] * dim, bodies, 3, vector(dim, 0.4 * GRAVITY, -GRAVITY), friction=1))
    assert results.particles("stout")["position"][0, :dim] == pytest.approx(vector(dim, -2, 0.5), abs=0.01)
    assert results.particles("slim")["position"][0, dim - 1] < 0.45


@both_dimensions
@pytest.mark.parametrize("ranks", [1, 2])
def test_a_stack_slides_through_a_periodic_face_as_through_open_space(slurry, dim, ranks):
    """Its upper box overhangs, so the two cross at different times, and it rests on the lower one throughout."""
    stack = boxes([1] * dim, [vector(dim, 2, 0.5), vector(dim, 2.3, 1.5)]) | {"velocity": vector(dim, 4, 0)}
    case = scene(vector(dim, 8, 4, 4), {"stack": stack}, 2, frames=20)
    case["domain"] |= {"periodic": ["x"], "boundaries": {f"{'xyz'[dim - 1]}_min": {"friction": 0}}}
    for frame in slurry.run(case, ranks=ranks).frames("stack"):
        expected = [vector(dim, (x + 4 * frame.time + 4) % 8 - 4, up) for x, up in [(2, 0.5), (2.3, 1.5)]]
        off = frame["position"][:, :dim] - expected
        assert largest((off + 4) % 8 - 4) < 0.005


@both_dimensions
def test_balls_collide_across_a_periodic_corner(slurry, dim):
    bodies = {
        "cue": balls(0.3, [3] * (dim - 1) + [7]) | {"velocity": [2] * dim},
        "object": balls(0.3, [-3.9] * (dim - 1) + [0.1]),
    }
    case = scene([8] * dim, bodies, 1, [0] * dim, restitution=1)
    case["domain"]["periodic"] = list("xyz"[:dim])
    results = slurry.run(case, ranks=4)
    assert results.particles("object")["velocity"][0, :dim] == pytest.approx([2] * dim, rel=2e-3)
    assert largest(results.particles("cue")["velocity"]) < 4e-3


@pytest.mark.quick
def test_ranks_without_bodies_change_nothing(slurry):
    bodies = {"pair": boxes([1, 1, 1], [[8, 8, 0.6], [8.2, 8.1, 1.8]])}
    alone, shared = (slurry.run(scene([20] * 3, bodies, 1), ranks=ranks).particles("pair") for ranks in (1, 4))
    assert alone["position"][:, 2] == pytest.approx([0.5, 1.5], abs=0.005)
    assert largest(shared["position"] - alone["position"]) < 0.005


@both_dimensions
@pytest.mark.parametrize("restitution, ranks", [(0, 1), (0.5, 1), (0, 3)])
def test_a_heap_gains_no_energy_and_comes_to_rest_on_its_walls(slurry, dim, restitution, ranks):
    counts = [4, 4, 7] if dim == 3 else [7, 9]
    size = [1.6 * count + 0.2 for count in counts]
    bodies = lattice_of_solids(dim, counts, [0.9 - side / 2 for side in size[:-1]] + [0.9])
    results = slurry.run(scene(size, bodies, 6, frames=60, restitution=restitution), ranks=ranks)
    frames = poses(results, dim)
    energy = np.array([each.kinetic_energy + GRAVITY * each.mass @ each.position[:, dim - 1] for each in frames])
    assert np.diff(energy).max() < 1e-4 * energy[0]
    assert frames[-1].kinetic_energy < 1e-3 * energy[0]
    low, high = [-size[0] / 2, -size[1] / 2, 0], [size[0] / 2, size[1] / 2, np.inf]
    if dim == 2:
        low[1:], high[1] = [0, -np.inf], np.inf
    assert frames[-1].penetrations(low, high).max() < 0.01
    late = results.history["time"] > 5
    load = sum(
        values[late].mean() for name, values in results.history.items() if name.endswith(f".force_{'xyz'[dim - 1]}")
    )
    assert -load == pytest.approx(WOOD["density"] * frames[-1].mass.sum() * GRAVITY, rel=0.005)


@both_dimensions
def test_boxes_that_start_inside_each_other_part_gently(slurry, dim):
    bodies = {"pair": boxes([1] * dim, [vector(dim, -0.48, 5), vector(dim, 0.48, 5)])}
    pair = slurry.run(scene([10] * dim, bodies, 0.9)).particles("pair")
    assert pair["position"][1, 0] - pair["position"][0, 0] > 0.99
    assert largest(pair["velocity"][:, 0]) < 0.1


@pytest.mark.parametrize("scale", [2.0**-10, 2.0**10])
def test_a_toppling_box_does_the_same_in_any_unit_of_length(slurry, scale):
    def last(unit):
        box = boxes([0.4 * unit, 0.6 * unit, unit], [0, 0, 1.5 * unit]) | {"rotation": [20, 35, 0]}
        case = scene([6 * unit] * 3, {"box": box}, 1.5, [0, 0, -GRAVITY * unit], restitution=0.3)
        return slurry.run(case).particles("box")["position"] / unit

    assert last(scale) == pytest.approx(last(1), abs=1e-6)


@pytest.mark.parametrize(
    "size, friction, restitution, dt",
    [
        ([0.3, 0.02, 0.01], 0, 0, 1 / 60),
        ([0.2, 0.2, 0.2], 0.5, 0.9, 1 / 60),
        ([0.3, 0.2, 0.01], 0.5, 0.9, None),
        ([0.3, 0.2, 0.1], 0, 1, 1 / 60),
    ],
    ids=["slender", "rough", "flat", "elastic"],
)
def test_a_body_that_clatters_on_the_floor_gains_no_energy(slurry, size, friction, restitution, dt):
    body = {"shape": {"box": {"size": size}}, "rotation": "random"}
    bodies = {f"b{i}": body | at([[10 * i - 45, 0, 0.2]]) | {"spin": [30, 5 * i, 30 - 7 * i]} for i in range(10)}
    case = scene([120, 40, 50], bodies, 3, friction=friction, restitution=restitution)
    history = slurry.run(case, "output.history.every_steps=1", *([f"time.dt={dt}"] if dt else [])).history
    for name in bodies:
        energy = history[f"{name}.kinetic_energy"] + history[f"{name}.potential_energy"]
        assert largest(energy - np.minimum.accumulate(energy)) < 0.01 * energy[0]
