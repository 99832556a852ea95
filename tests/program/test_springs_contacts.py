"""Cloth and ropes on walls and obstacles, on each other and on themselves."""

import numpy as np
import pytest

from harness import assert_same_particles, largest
from restarts import texts

GRAVITY, FRICTION, THICKNESS, SPACING = 10, 0.5, 0.002, 0.025
REST = THICKNESS / 2
SCHEMES = ["symplectic_euler", "rk4", "xpbd", "implicit_euler"]
MAIN_SCHEMES = ["symplectic_euler", "xpbd", "implicit_euler"]


def scene(dim, end, scheme="symplectic_euler", frames=1, obstacle=None, **sets):
    common = {"kind": "springs", "material": "cotton", "integrator": scheme, "damping": 0.02}
    return {
        "gravity": [0] * (dim - 1) + [-GRAVITY],
        "domain": {"origin": [-1] * (dim - 1) + [0], "size": [2] * dim},
        "materials": {"cotton": {"density": 400, "friction": FRICTION}},
        "particles": {name: common | own for name, own in sets.items()},
        "time": {"end": end, "dt": 0.005},
        "output": {"snapshots": {"every": end / frames, "precision": "double"}},
    } | ({"obstacles": {"solid": obstacle}} if obstacle else {})


def rope(start, end, **more):
    nodes = round(float(np.linalg.norm(np.subtract(end, start))) / SPACING) + 1
    stiffness = {"stretch": 200 if len(start) == 3 else 2e4}
    return {"rope": {"points": [start, end], "nodes": nodes, "thickness": THICKNESS}, "stiffness": stiffness} | more


def sheet(corner, edges=((0.3, 0, 0), (0, 0.3, 0)), **more):
    nodes = [round(float(np.linalg.norm(edge)) / SPACING) + 1 for edge in edges]
    pattern = {"corner": corner, "edges": [list(edge) for edge in edges], "nodes": nodes, "thickness": THICKNESS}
    return {"sheet": pattern, "stiffness": {"stretch": 200, "shear": 20, "bend": 0.2}} | more


def block(low, high, **more):
    return {"shape": {"box": {"min": low, "max": high}}} | more


def weight(particles):
    return GRAVITY * particles["mass"].sum()


def places(run, name):
    """Indexed by frame, node and axis."""
    return np.array([frame["position"] for frame in run.frames(name)])


def least_distance(first, second):
    return np.linalg.norm(first[:, None] - second, axis=2).min()


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("slope", [0.48, 0.7])
def test_a_sheet_on_a_slope_sticks_or_slides_as_coulomb_says(slurry, scheme, slope):
    downhill = np.array([0.6, 0.8, 0])
    case = scene(3, 0.5, scheme, frames=2, cloth=sheet([-0.5, -0.5, REST]))
    run = slurry.run(case | {"gravity": (GRAVITY * (slope * downhill - [0, 0, 1])).tolist()})
    start, middle, end = places(run, "cloth")
    acceleration = GRAVITY * max(slope - FRICTION, 0) * downhill
    assert largest((end - 2 * middle + start) / 0.25**2 - acceleration) < 0.01
    assert largest(run.particles("cloth")["velocity"] - 0.5 * acceleration) < 0.005
    assert slope > FRICTION or largest(end - start) < 1e-5
    load = np.array([run.final[f"z_min.force_{axis}"] for axis in "xyz"]) / weight(run.particles("cloth"))
    assert load == pytest.approx(min(slope, FRICTION) * downhill - [0, 0, 1], rel=0.005)


@pytest.mark.quick
def test_a_rope_that_starts_in_the_floor_is_lifted_and_not_thrown(slurry):
    run = slurry.run(scene(2, 0.05, frames=5, cord=rope([-0.2, 0], [0.2, 0])))
    assert places(run, "cord")[1:, :, 1] == pytest.approx(REST, rel=0.01)


@pytest.mark.parametrize("scheme", MAIN_SCHEMES)
def test_a_conveyor_brings_a_rope_up_to_its_speed(slurry, scheme):
    belt = block([-2, -1], [2, 0.5], velocity=[1, 0])
    run = slurry.run(scene(2, 0.4, scheme, 4, belt, cord=rope([-0.8, 0.5 + REST], [-0.4, 0.5 + REST])))
    for frame in run.frames("cord"):
        assert frame["velocity"][:, 0] == pytest.approx(min(FRICTION * GRAVITY * frame.time, 1), abs=0.005)


@pytest.mark.parametrize("scheme", MAIN_SCHEMES)
def test_a_lift_carries_a_sheet_and_feels_its_inertia(slurry, scheme):
    lift = block([-0.3, -0.3, 0.4], [0.3, 0.3, 0.5], motion={"position": ["t^2", 0, "2*t^2"]})
    run = slurry.run(scene(3, 0.4, scheme, 1, lift, cloth=sheet([-0.1, -0.15, 0.5 + REST])))
    start, end = places(run, "cloth")
    assert largest(end - start - [0.16, 0, 0.32]) < 1e-4
    load = np.array([run.final[f"solid.force_{axis}"] for axis in "xyz"]) / weight(run.particles("cloth"))
    assert load == pytest.approx([-0.2, 0, -1.4], abs=0.01)


@pytest.mark.parametrize("scheme", MAIN_SCHEMES)
def test_a_thin_paddle_keeps_a_rope_ahead_of_it(slurry, scheme):
    paddle = block([-0.9, 0.9995], [0.9, 1.0005], friction=2, motion={"rotation": "900*t"})
    case = scene(2, 0.04, scheme, 8, paddle, cord=rope([0.2, 1.05], [0.4, 1.05]))
    gaps = []
    for frame in slurry.run(case | {"gravity": [0, 0]}).frames("cord"):
        angle = np.radians(900 * frame.time)
        gaps.append(((frame["position"][:, :2] - [0, 1]) @ [-np.sin(angle), np.cos(angle)]).min() - 0.0005)
    assert min(gaps) == pytest.approx(REST, rel=0.1)


@pytest.mark.parametrize("scheme", MAIN_SCHEMES)
def test_a_thin_plate_stops_a_fast_sheet(slurry, scheme):
    plate = block([-0.5, -0.5, 0.9999], [0.5, 0.5, 1])
    thrown = sheet([-0.15, -0.15, 1.2], [(0.3, 0, 0), (0, 0.24, 0.18)], velocity=[0, 0, -100])
    heights = places(slurry.run(scene(3, 0.01, scheme, 2, plate, cloth=thrown)), "cloth")[..., 2]
    assert 1 + REST / 2 <= heights.min() < 1.01


@pytest.mark.quick
def test_a_node_that_is_jerked_at_a_plate_stays_on_its_side(slurry):
    """The rope is thrice too long for itself, and snaps together from rest within one pass."""
    taut = rope([0, 0.97], [0, 1.27], self_collision=False, pinned={"box": {"min": [-1, 0], "max": [1, 0.98]}})
    taut["rope"] |= {"nodes": 4, "length": 0.003}
    run = slurry.run(
        scene(2, 0.05, "xpbd", 10, block([-0.5, 0.9999], [0.5, 1]), cord=taut | {"stiffness": {"stretch": 1e8}})
    )
    heights = places(run, "cord")[1:, 1:, 1]
    assert 1 + REST / 2 <= heights.min() < 1.01


@pytest.mark.parametrize("scheme", MAIN_SCHEMES)
def test_a_rope_comes_to_rest_in_a_groove(slurry, scheme):
    sides = [{"halfspace": {"point": [0, 0, 0.5], "normal": [side * 0.8, 0, 0.6]}} for side in (-1, 1)]
    groove = {"shape": {"union": sides}, "friction": 0}
    run = slurry.run(scene(3, 0.5, scheme, 1, groove, cord=rope([0.02, -0.2, 0.6], [0.02, 0.2, 0.6])))
    cord = run.particles("cord")
    assert largest(cord["position"][:, ::2] - [0, 0.5 + REST / 0.6]) < 0.02 * REST
    assert run.final["solid.force_z"] == pytest.approx(-weight(cord), rel=0.005)


@pytest.mark.parametrize("scheme", MAIN_SCHEMES)
def test_a_sheet_settles_in_a_bowl(slurry, scheme):
    centre, radius = [0, 0, 0.5], 0.4
    parts = [block([-1, -1, 0], [1, 1, 0.5])["shape"], {"sphere": {"center": centre, "radius": radius}}]
    run = slurry.run(scene(3, 0.8, scheme, 16, {"shape": {"difference": parts}}, cloth=sheet([-0.15, -0.15, 0.3])))
    assert REST / 2 < radius - np.linalg.norm(places(run, "cloth") - centre, axis=2).max() < 1.01 * REST
    assert run.final["solid.force_z"] == pytest.approx(-weight(run.particles("cloth")), rel=0.02)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_sheet_hangs_over_a_mesh_on_a_periodic_face(slurry, ranks):
    roof = "v 0.7 -0.4 0.2\nv 0.7 0.4 0.2\nv 1.3 -0.4 0.2\nv 1.3 0.4 0.2\nv 1 -0.4 0.5\nv 1 0.4 0.5\n"
    slurry.write(roof + "f 1 2 4 3\nf 1 5 6 2\nf 3 4 6 5\nf 1 3 5\nf 2 6 4\n", "roof.obj")
    case = scene(3, 0.8, obstacle={"shape": {"mesh": {"file": "roof.obj"}}}, cloth=sheet([0.85, -0.15, 0.55]))
    run = slurry.run(case, "domain.periodic=[x]", ranks=ranks)
    x, _, z = run.particles("cloth")["position"].T
    heights = (z - 0.5 + np.abs(x % 2 - 1)) / np.sqrt(2)
    assert heights.min() > 0.7 * REST
    assert np.median(heights) == pytest.approx(REST, rel=0.01)
    assert run.final["solid.force_z"] == pytest.approx(-weight(run.particles("cloth")), rel=0.02)


def layers(scheme, end=0.6):
    return scene(
        3,
        end,
        scheme,
        6,
        under=sheet([-0.25, -0.25, 0.1], [(0.5, 0, 0), (0, 0.5, 0)]),
        middle=sheet([-0.21, -0.19, 0.15], [(0.4, 0, 0), (0, 0.4, 0)]),
        over=sheet([0, -0.16, 0.3], [(0.16, 0.12, 0), (-0.12, 0.16, 0)]),
    )


@pytest.mark.parametrize(("scheme", "ranks"), [("symplectic_euler", 1), ("xpbd", 3), ("implicit_euler", 2)])
def test_sheets_that_fall_on_each_other_rest_in_layers(slurry, scheme, ranks):
    run = slurry.run(layers(scheme), ranks=ranks)
    sheets = [run.particles(name) for name in ("under", "middle", "over")]
    for lower, upper in zip(sheets, sheets[1:], strict=False):
        assert upper["position"][:, 2].min() > np.median(lower["position"][:, 2]) + 0.6 * SPACING
        assert least_distance(upper["position"], lower["position"]) == pytest.approx(SPACING, rel=0.05)
    assert run.final["z_min.force_z"] == pytest.approx(-sum(map(weight, sheets)), rel=0.02)


def test_sheets_that_start_closer_than_their_spacing_are_not_thrown_apart(slurry):
    run = slurry.run(
        scene(
            3, 0.2, frames=4, under=sheet([0, 0, REST]), over=sheet([0.06, 0.055, 3 * REST], [(0.2, 0, 0), (0, 0.2, 0)])
        )
    )
    assert places(run, "over")[..., 2].max() < 4 * REST


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=pytest.mark.quick), 3])
def test_ropes_that_collide_across_a_periodic_face_keep_their_momentum(slurry, ranks):
    left, right = rope([0.9, 0.7], [0.9, 1.3], velocity=[2, 0]), rope([-0.95, 0.9], [-0.9, 1.1], velocity=[-1, 0.3])
    case = scene(2, 0.15, left=left, right=right) | {"gravity": [0, 0]}
    run = slurry.run(case, "domain.periodic=[x]", ranks=ranks)
    start, end = (
        sum(frame["mass"] @ frame["velocity"] for frame in both)
        for both in zip(run.frames("left"), run.frames("right"), strict=True)
    )
    assert end == pytest.approx(start, abs=1e-5 * largest(start))
    assert run.particles("right")["velocity"][:, 0].mean() > 0.3
    assert run.history["springs.kinetic_energy"].max() < 1.001 * run.history["springs.kinetic_energy"][0]


def crossings(points):
    """How many pairs of a plane polyline's segments cross."""
    starts, spans = points[:-1, :2], np.diff(points[:, :2], axis=0)
    normals = spans[:, ::-1] * [1, -1]
    sides = np.einsum("ik,ijk->ij", normals, points[None, :, :2] - starts[:, None])
    straddles = sides[:, :-1] * sides[:, 1:] < 0
    return np.triu(straddles & straddles.T, 2).sum()


@pytest.mark.parametrize(("scheme", "ranks"), [("symplectic_euler", 2), ("xpbd", 1), ("implicit_euler", 1)])
def test_a_rope_that_piles_up_in_a_plane_never_crosses_itself(slurry, scheme, ranks):
    case = scene(2, 1, scheme, 20, cord=rope([0, 0.05], [0.2, 1.535]))
    frames = places(slurry.run(case, ranks=ranks), "cord")
    assert max(map(crossings, frames)) == 0
    assert 1.5 * SPACING < frames[-1, :, 1].max() < 0.4


def piercings(points, cells):
    """How many times an edge of the triangles goes through one that it has no corner of."""
    edges = np.unique(np.sort(np.concatenate([cells[:, :2], cells[:, 1:], cells[:, ::2]])), axis=0)
    near = np.linalg.norm(points[edges].mean(1)[:, None] - points[cells].mean(1), axis=2) < 2 * SPACING
    edge, cell = np.nonzero(near & ~(edges[:, None, :, None] == cells[:, None]).any((2, 3)))
    (p, q), (a, b, c) = points[edges[edge].T], points[cells[cell].T]
    volumes = [np.linalg.det(np.stack(rows, 1)) for rows in ((b - a, c - a, p - a), (b - a, c - a, q - a))]
    turns = np.array([np.linalg.det(np.stack((q - p, u - p, v - p), 1)) for u, v in ((a, b), (b, c), (c, a))])
    return np.sum((volumes[0] * volumes[1] < -1e-20) & ((turns > 0).all(0) | (turns < 0).all(0)))


def triangles(columns, rows):
    first = np.arange(columns * rows).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return np.concatenate([first + np.array([0, 1, columns]), first + np.array([1, columns + 1, columns])])


def curtain(scheme="symplectic_euler", **more):
    return scene(3, 0.8, scheme, 8, cloth=sheet([-0.12, 0, 0.06], [(0.24, 0, 0.02), (0, 0.12, 0.99)], **more))


@pytest.mark.parametrize(("scheme", "ranks"), [("symplectic_euler", 1), ("xpbd", 2), ("implicit_euler", 1)])
def test_a_sheet_that_piles_up_never_passes_through_itself(slurry, scheme, ranks):
    frames = places(slurry.run(curtain(scheme), ranks=ranks), "cloth")
    assert [piercings(points, triangles(11, 41)) for points in frames] == [0] * 9
    assert 1.5 * SPACING < frames[-1, :, 2].max() < 0.3


def test_without_self_collision_it_does(slurry):
    frames = places(slurry.run(curtain(self_collision=False)), "cloth")
    assert max(piercings(points, triangles(11, 41)) for points in frames) > 10


def test_a_restart_amid_contacts_gives_the_same_bits(slurry):
    case = curtain("xpbd")
    paddle = block([-0.3, -0.3, 0], [0.3, -0.1, 0.1], motion={"position": [0, "0.3*t", 0]})
    case |= {"obstacles": {"paddle": paddle}, "time": {"steps": 120, "dt": 0.005}}
    unbroken = slurry.run(case, ranks=2)
    slurry.run(case, "time.steps=80", output="out", ranks=2)
    run = slurry.resume(case, ranks=2)
    assert texts(run) == texts(unbroken)
    assert_same_particles(run.particles("cloth"), unbroken.particles("cloth"))
