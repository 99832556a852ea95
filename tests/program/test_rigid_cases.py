"""Rigid bodies as a case gives them and as the files show them: input, seeding, output and restarts."""

import itertools
import json
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import CONFIGS, Particles, Snapshot, assert_same_particles, execute, largest
from restarts import texts

DENSITY, GRAVITY = 500, 10
CUBE = {"box": {"size": [1, 1, 1]}}
BRICK = {"box": {"size": [1.2, 0.6, 0.3]}}
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def world(size=(6, 6, 6), steps=0, **bodies):
    return {
        "gravity": [0] * (len(size) - 1) + [-GRAVITY],
        "domain": {"size": list(size)},
        "materials": {"wood": {"density": DENSITY, "friction": 0.5}},
        "rigid": {"bodies": {name: {"material": "wood"} | body for name, body in bodies.items()}},
        "time": {"steps": steps, "dt": 0.01},
        "output": {"snapshots": {"precision": "double"}},
    }


def at(*points):
    return {"points": [list(point) for point in points]}


def tower(steps):
    return world(steps=steps, boxes={"shape": CUBE, "place": at(*((3, 3, 0.5 + level) for level in range(3)))})


def shower(dim, steps):
    """Bricks that land in a heap, under balls that come and go."""
    sky = {"box": {"min": [0.5] * (dim - 1) + [2.4], "max": [2.5] * (dim - 1) + [2.8]}}
    brick = {"box": {"size": [0.6, 0.3, 0.2][:dim]}}
    return world(
        [3] * dim,
        steps,
        bricks={"shape": brick, "place": {"count": 10 if dim == 2 else 40}, "rotation": "random"},
        balls={"shape": {"sphere": {"radius": 0.15}}, "emit": {"shape": sky, "rate": 25}, "lifetime": 0.55},
    )


def matrices(orientations):
    w, x, y, z = orientations.T
    across = np.array([[0 * w, -z, y], [z, 0 * w, -x], [-y, x, 0 * w]]).transpose(2, 0, 1)
    return np.eye(3) + 2 * w[:, None, None] * across + 2 * across @ across


def corners(bodies, size):
    """Of boxes, indexed by body, corner and axis."""
    own = np.array(list(itertools.product([-0.5, 0.5], repeat=3))) * size
    return bodies["position"][:, None] + np.einsum("nij,kj->nki", matrices(bodies["orientation"]), own)


def deepest_overlap(bodies, size):
    """Between boxes, by their separating axes."""
    points, axes = corners(bodies, size), matrices(bodies["orientation"]).transpose(0, 2, 1)
    depths = []
    for a, b in itertools.combinations(range(len(bodies)), 2):
        normals = np.concatenate([axes[a], axes[b], np.cross(axes[a][:, None], axes[b]).reshape(9, 3)])
        lengths = np.linalg.norm(normals, axis=1)
        first, second = (points[[a, b]] @ normals.T)[..., lengths > 1e-6] / lengths[lengths > 1e-6]
        depths.append(np.minimum(first.max(0) - second.min(0), second.max(0) - first.min(0)).min())
    return max(depths)


def group(run, name, pattern="snapshots/*.h5"):
    return Snapshot.read(max(run.folder.glob(pattern)), name)


def groups(path):
    with h5py.File(path) as file:
        return set(file)


def test_the_example_is_planned(slurry):
    summary = slurry.check(CONFIGS / "stack.yaml").stdout
    assert "boxes: about 3 of the kind rigid" in summary
    assert "4 to 256 substeps, and 1 joint\n" in summary
    assert "warning" not in summary


BOXES = "rigid.bodies.boxes"
REFUSALS = [
    (["materials.wood.density=null"], "materials.wood.density", "the rigid body boxes needs it"),
    (["materials.wood.friction=null"], "materials.wood.friction", "missing"),
    ([f"{BOXES}.material=wod"], f"{BOXES}.material", "wood"),
    ([f"{BOXES}.shape={{halfspace: {{normal: [0, 0, 1]}}}}"], f"{BOXES}.shape", ""),
    ([f"{BOXES}.rotation=randon"], f"{BOXES}.rotation", "or random"),
    ([f"{BOXES}.rotation=[0, 0, 1/(z-1.5)]"], f"{BOXES}.rotation", "not finite at (3, 3, 1.5)"),
    ([f"{BOXES}.rotation=[45, 0, 0]"], f"{BOXES}.place", "of its thickness"),
    ([f"{BOXES}.place.points=[[3, 3, 0.3]]"], f"{BOXES}.place", "overlaps z_min by 20%"),
    ([f"{BOXES}.place={{count: 200}}"], f"{BOXES}.place.count", "of 200 bodies found room"),
    ([f"{BOXES}.place=null", "domain.origin=[1, 1, 1]"], f"{BOXES}.shape", "is where its shape is"),
    (["domain.periodic=[x]", "domain.size=[4, 6, 6]"], "domain.size", "needs at least 4.33"),
    (["rigid.substeps=300"], "rigid.max_substeps", "at least substeps"),
    (["rigid.bodies.contacts={shape: {sphere: {radius: 1}}, material: wood}"], "bodies.contacts", "already names"),
    (["rigid.joints.boxes={type: fixed, between: [boxes.0, world]}"], "joints.boxes", "already names a body"),
]


@pytest.mark.parametrize(("settings", "key", "reason"), REFUSALS, ids=[settings[0] for settings, *_ in REFUSALS])
def test_bad_input_is_refused_by_key(slurry, settings, key, reason):
    message = slurry.refuse(tower(1), *settings)
    assert key in message
    assert reason in message


def test_a_lone_body_has_the_place_mass_and_inertia_of_its_shape(slurry):
    size, velocity, spin = np.array([1, 2, 3]), np.array([1, -2, 0.5]), np.array([3, 1, 2])
    slab = {"shape": {"box": {"min": [2, 2, 1], "max": [3, 4, 4]}}, "rotation": [90, 0, 90]}
    run = slurry.run(world(slab=slab | {"velocity": velocity.tolist(), "spin": spin.tolist()}))
    body, mass = run.particles("slab"), DENSITY * 6
    assert body["position"][0] == pytest.approx([2.5, 3, 2.5])
    assert np.ptp(corners(body, size)[0], axis=0) == pytest.approx([3, 1, 2])  # about x first
    inertia = mass * (14 - np.array([9, 1, 4])) / 12
    assert run.final["slab.kinetic_energy"] == pytest.approx((mass * velocity @ velocity + inertia @ spin**2) / 2)
    assert run.final["rigid.potential_energy"] == pytest.approx(mass * GRAVITY * 2.5)
    expected = mass * np.cross([2.5, 3, 2.5], velocity) + inertia * spin
    assert [run.final[f"rigid.angular_momentum_{axis}"] for axis in "xyz"] == pytest.approx(expected)


@pytest.mark.parametrize("dim", [2, 3])
def test_cubes_at_a_spacing_of_their_size_fill_all_but_an_obstacle(slurry, dim):
    case = world([0.4] * dim, cubes={"shape": {"box": {"size": [0.1] * dim}}, "place": {"spacing": 0.1}})
    case["obstacles"] = {"step": {"shape": {"box": {"min": [0] * dim, "max": [0.12] + [0.1] * (dim - 1)}}}}
    assert len(slurry.run(case).particles("cubes")) == 4**dim - 2


@pytest.mark.quick
def test_random_bricks_overlap_nothing_and_are_the_same_on_three_ranks(slurry):
    size = BRICK["box"]["size"]
    case = world((3, 3, 3), bricks={"shape": BRICK, "place": {"count": 20}, "rotation": "random"})
    bricks = slurry.run(case).particles("bricks")
    assert len(bricks) == 20  # the balls round them would fill more than the box
    assert deepest_overlap(bricks, size) < 1e-4
    assert largest(corners(bricks, size) - 1.5) < 1.5 + 1e-4
    assert_same_particles(slurry.run(case, ranks=3).particles("bricks"), bricks)


def test_random_rotations_favour_no_direction(slurry):
    grains = {"shape": {"box": {"size": [0.1] * 3}}, "place": {"spacing": 0.4}, "rotation": "random"}
    turns = matrices(slurry.run(world(grains=grains)).particles("grains")["orientation"])
    assert largest(turns.mean(axis=0)) < 4 * (3 * len(turns)) ** -0.5
    assert largest((turns**2).mean(axis=0) - 1 / 3) < 4 * (4 / 45 / len(turns)) ** 0.5


def test_bodies_are_emitted_close_above_a_wide_one_with_their_rotation(slurry):
    dice = {"shape": {"box": {"size": [0.1] * 3}}, "emit": at((3, 3, 1)) | {"rate": 100}, "rotation": [0, 0, "3000*t"]}
    case = world(steps=1, floor={"shape": {"box": {"min": [0, 0, 0], "max": [6, 6, 0.5]}}}, dice=dice)
    (orientation,) = slurry.run(case).particles("dice")["orientation"]
    assert orientation == pytest.approx([np.cos(np.pi / 12), 0, 0, np.sin(np.pi / 12)])


def test_a_file_gives_orientations(slurry):
    case, path = (
        world(bricks={"shape": BRICK, "place": {"file": "b.csv"}, "rotation": "random"}),
        slurry.folder / "b.csv",
    )
    path.write_text("x,y,z,orientation_z,orientation_w,spin_y\n1,1,1,3,4,7\n4,4,4,0,1e-30,0\n")
    bricks = slurry.run(case).particles("bricks")
    assert bricks["orientation"] == pytest.approx(np.array([[0.8, 0, 0, 0.6], [1, 0, 0, 0]]))
    assert bricks["spin"][0].tolist() == [0, 7, 0]
    path.write_text("x,y,z,orientation_w\n1,1,1,1\n4,4,4,0\n")
    assert "b.csv:3: the orientation is all zeros" in slurry.check(case, status=2).stderr


def test_the_contacts_under_three_boxes_carry_one_two_and_three_weights(slurry):
    contacts = group(slurry.run(tower(60)), "contacts")
    order = np.argsort(contacts["position"][:, 2])
    assert contacts["position"][order] == pytest.approx(np.array([[3, 3, 0], [3, 3, 1], [3, 3, 2]]), abs=0.01)
    assert contacts["normal_force"][order] / (DENSITY * GRAVITY) == pytest.approx([3, 2, 1], rel=0.005)
    assert contacts["force"] == pytest.approx(contacts["normal_force"][:, None] * contacts["normal"], abs=25)
    assert contacts["partner_set"][order].tolist() == [-1, 0, 0]
    pairs = [{contacts["id"][row], contacts["partner_id"][row]} for row in order]
    assert pairs == [{0, 4}, {0, 1}, {1, 2}]  # 4 is z_min


def test_surfaces_are_closed_face_outwards_and_hold_their_bodies(slurry):
    (slurry.folder / "corner.obj").write_text(TETRAHEDRON)
    rod = {"radius": 0.3, "length": 1, "axis": [1, 1, 0]}
    shapes = {"box": BRICK["box"], "sphere": {"radius": 0.5}, "capsule": rod, "cylinder": rod}
    shapes |= {"cone": {"base": [0, 0, 0], "tip": [0, 1, 0], "radius": 0.4}, "mesh": {"file": "corner.obj"}}
    bodies = {name: {"shape": {name: own}, "place": {"count": 3}, "rotation": "random"} for name, own in shapes.items()}
    run = slurry.run(world(**bodies), ranks=2)
    for name in shapes:
        surface, rows = group(run, f"{name}.surface"), run.particles(name)
        owners = surface["id"][surface["cells"]]
        assert np.all(owners == owners[:, :1])
        volume = run.final[f"{name}.mass"] / DENSITY / 3
        for body, centre in enumerate(rows["position"]):
            triangles = surface["position"][surface["cells"][owners[:, 0] == body]]
            parts = np.linalg.det(triangles - centre) / 6
            assert parts.min() > 0
            assert 0.9 * volume < parts.sum() < volume * (1 + 1e-6), name
            assert np.average(triangles.sum(axis=1) + centre, 0, parts) / 4 == pytest.approx(centre)
    points = group(run, "box.surface")["position"]
    distances = np.linalg.norm(corners(run.particles("box"), BRICK["box"]["size"]).reshape(-1, 1, 3) - points, axis=2)
    assert distances.min(axis=1).max() < 1e-6


def test_fields_and_streams_choose_what_is_kept(slurry):
    case = tower(2)
    case["output"] = {
        "snapshots": {"fields": ["orientation"]},
        "streams": {"top": {"box": {"min": [0, 0, 1.2], "max": [6, 6, 6]}}, "chains": {"sets": ["contacts"]}},
    }
    run = slurry.run(case)
    assert groups(run.folder / "snapshots/000001.h5") == {"boxes"}
    assert run.particles("boxes").arrays.keys() == {"id", "position", "velocity", "orientation"}
    assert groups(run.folder / "streams/chains/000000002.h5") == {"contacts", "contacts.surface"}
    assert sorted(group(run, "boxes.surface", "streams/top/*.h5")["id"]) == [1] * 8 + [2] * 8
    assert len(group(run, "contacts", "streams/top/*.h5")["id"]) == 1
    indexes = {path.name for path in run.folder.glob("*.xdmf")}
    assert indexes == {"boxes.xdmf", "top.xdmf", "top.contacts.xdmf", "chains.xdmf"}
    assert indexes <= set(run.report["files"])


@pytest.fixture(scope="module", params=[2, 3], ids=["2D", "3D"])
def showered(module_slurry, request):
    """The case, and its run on two ranks."""
    case = shower(request.param, 80)
    case["output"]["streams"] = {"centres": {"sets": ["bricks"], "fields": ["orientation"]}}
    case["output"]["snapshots"]["every_steps"] = 40
    case["output"]["history"] = {"every_steps": 5}
    return case, module_slurry.run(case, ranks=2)


def test_paraview_sees_shapes_contacts_and_centres(slurry, pvpython, showered):
    _, run = showered
    names, dump = ["bricks", "balls", "contacts", "centres"], slurry.folder / "seen.json"
    script = Path(__file__).with_name("paraview_points.py")
    done = execute([pvpython, script, dump, *(run.folder / f"{name}.xdmf" for name in names)], slurry.folder)
    assert done.returncode == 0, done.stderr
    assert "ERR" not in done.stderr  # at the start there are no balls and no contacts
    stored = [group(run, f"{name}.surface") for name in names[:3]] + [group(run, "bricks", "streams/centres/*.h5")]
    for readers, expected in zip(json.loads(dump.read_text()), stored, strict=True):
        assert readers, "this ParaView has no XDMF reader"
        assert len(expected["cells"]) > 0
        for reader, frames in readers.items():
            for column in expected.arrays.keys() - {"cells"}:
                seen = np.ravel(frames[-1]["columns"][column])
                assert np.array_equal(seen, expected[column][expected["cells"]].ravel()), (reader, column)


def test_a_restart_gives_the_same_bits(slurry, showered):
    case, unbroken = showered
    slurry.run(case, "time.steps=40", output="out", ranks=2)
    run = slurry.resume(case, ranks=2)
    assert run.final["balls.expired"] > 0
    assert texts(run) == texts(unbroken)
    for name in "bricks", "balls", "contacts", "contacts.surface":
        np.testing.assert_equal(group(run, name).arrays, group(unbroken, name).arrays)


@pytest.mark.parametrize("ranks", [1, pytest.param(3, marks=pytest.mark.quick)])
def test_a_tower_goes_on_under_its_load_on_other_ranks(slurry, ranks):
    slurry.run(tower(40), output="out", ranks=2)
    run = slurry.resume(tower(80), ranks=ranks)
    assert run.particles("boxes")["position"][:, 2] == pytest.approx([0.5, 1.5, 2.5], abs=0.006)
    assert sorted(group(run, "contacts")["normal_force"] / (DENSITY * GRAVITY)) == pytest.approx([1, 2, 3], rel=0.005)


@pytest.mark.parametrize("source", ["checkpoints/000000080.h5", "streams/centres/000000080.h5"])
def test_initial_from_takes_over_the_bodies(slurry, showered, source):
    case, earlier = showered
    run = slurry.run(case, f"initial.from={earlier.folder / source}", "time.steps=1")
    first, last = Particles.read(run.folder / "snapshots/000000.h5", "bricks"), earlier.particles("bricks")
    if source.startswith("streams"):  # in single precision, and without spin
        last.arrays["spin"] *= 0
    last.arrays["birth_time"] -= last.time * source.startswith("checkpoints")
    assert_same_particles(first, last, 1e-6 if source.startswith("streams") else 0)
