"""Sheets, ropes and meshes as a case gives them and as the files show them: input, seeding, pins and restarts."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest

from harness import CONFIGS, Snapshot, assert_same_particles, execute, largest
from restarts import texts

DENSITY, GRAVITY, THICKNESS = 400, 10, 1e-3
STIFFNESS = {"stretch": 200, "shear": 30, "bend": 2}
SHEET = {"corner": [0.5, 0.5, 1], "edges": [[1, 0, 0], [0, 0.6, 0]], "nodes": [6, 4], "thickness": THICKNESS}
CORNER = {"sphere": {"center": SHEET["corner"], "radius": 0.01}}
OCTAHEDRON = np.concatenate([np.eye(3), -np.eye(3)])


def springs(size=(2, 2, 2), steps=0, **sets):
    return {
        "gravity": [0] * (len(size) - 1) + [-GRAVITY],
        "domain": {"size": list(size)},
        "materials": {"cotton": {"density": DENSITY, "friction": 0.4}},
        "particles": {
            name: {"kind": "springs", "material": "cotton", "stiffness": STIFFNESS["stretch"]} | keys
            for name, keys in sets.items()
        },
        "time": {"steps": steps, "dt": 0.01},
        "output": {"snapshots": {"precision": "double"}},
    }


def flag(steps=0, **keys):
    return springs(steps=steps, flag={"sheet": SHEET, "stiffness": STIFFNESS, "pinned": CORNER} | keys)


def rope(*points, **keys):
    return {"rope": {"points": [list(point) for point in points], "thickness": THICKNESS} | keys}


def obj(vertices, faces):
    lines = [f"v {x} {y} {z}" for x, y, z in vertices] + ["f " + " ".join(str(i + 1) for i in face) for face in faces]
    return "\n".join(lines) + "\n"


def group(run, name, pattern="snapshots/*.h5"):
    """With its rows in the order that the cells refer to."""
    return Snapshot.read(max(run.folder.glob(pattern)), name)


def cell_ids(nodes):
    return {tuple(cell) for cell in nodes["id"][nodes["cells"]].tolist()}


def area_vectors(nodes):
    a, b, c = nodes["position"][nodes["cells"]].transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def energy_of_shift(offsets, stiffness, shift):
    """Of the springs from one node to others at these offsets, once it has moved."""
    return stiffness / 2 * np.sum((np.linalg.norm(offsets - shift, axis=1) - np.linalg.norm(offsets, axis=1)) ** 2)


def test_the_example_is_planned(slurry):
    summary = slurry.check(CONFIGS / "cloth.yaml").stdout
    assert "of the kind springs; by implicit_euler" in summary
    assert "warning" not in summary


FLAG = "particles.flag"
AS_ROPE = [f"{FLAG}.sheet=null", f"{FLAG}.stiffness=1", f"{FLAG}.pinned=null"]
LINE = "rope: {points: [[0, 0, 0], [1, 0, 0]], thickness: 1}"
REFUSALS = {
    "density": (["materials.cotton.density=null"], "materials.cotton.density", "springs need it"),
    "friction": (["materials.cotton.friction=null"], "materials.cotton.friction", "springs need it"),
    "no form": ([f"{FLAG}.sheet=null"], FLAG, "a sheet, a rope or a mesh"),
    "two forms": ([f"{FLAG}.rope={{points: [[0, 0, 0]], thickness: 1}}"], f"{FLAG}.rope", "a set of its own"),
    "half a node": ([f"{FLAG}.sheet.nodes=[4, 2.5]"], f"{FLAG}.sheet.nodes", "whole numbers"),
    "parallel": ([f"{FLAG}.sheet.edges=[[1, 0, 0], [0.5, 0, 0]]"], f"{FLAG}.sheet.edges", "no area"),
    "outside": ([f"{FLAG}.sheet.edges=[[2, 0, 0], [0, 1, 0]]"], f"{FLAG}.sheet", "node 4 at (2.1, 0.5, 1) is outside"),
    "in a solid": (["obstacles.o.shape.sphere={center: [1.5, 0.5, 1], radius: 0.1}"], f"{FLAG}.sheet", "obstacle o"),
    "period": (["domain.periodic=[x]", "domain.size=[0.7, 2, 2]"], f"{FLAG}.sheet", "half the domain's period"),
    "folded": ([*AS_ROPE, f"{FLAG}.rope={{points: [[0, 0, 0], [1, 0, 0], [0, 0, 0]], nodes: 2, thickness: 1}}"],
               f"{FLAG}.rope", "only 0 apart"),
    "no pins": ([f"{FLAG}.pinned.sphere.center=[0, 0, 0]"], f"{FLAG}.pinned", "holds no node"),
    "pinned twice": ([f"{FLAG}.pins.b.shape.sphere.radius=2"], f"{FLAG}.pins.b.shape", "pinned holds too"),
    "motion alone": ([f"{FLAG}.pinned=null", f"{FLAG}.pin_motion.rotation=t"], f"{FLAG}.pin_motion", "missing"),
    "place": ([f"{FLAG}.place.count=3"], f"{FLAG}.place", "those of their sheet"),
    "lifetime": ([f"{FLAG}.lifetime=3"], f"{FLAG}.lifetime", "do not expire"),
    "substeps": ([f"{FLAG}.substeps=3"], f"{FLAG}.substeps", "xpbd"),
    "schemes": ([f"particles.b={{kind: springs, material: cotton, stiffness: 1, integrator: rk4, {LINE}}}"],
                "particles.b.integrator", "the same integrator"),
    "name": (["particles.springs={kind: tracer, velocity: [0, 0, 0], place: {count: 1}}"],
             "particles.springs", "already names"),
}  # fmt: skip


@pytest.mark.parametrize("fault", REFUSALS)
def test_bad_input_is_refused_by_key(slurry, fault):
    settings, key, reason = REFUSALS[fault]
    message = slurry.refuse(flag(1), *settings)
    assert key in message
    assert reason in message


@pytest.mark.parametrize(
    ("vertices", "faces", "key", "reason"),
    [
        (np.eye(3), [], "mesh.file", "no triangles"),
        ([[0, 0, 0], [1, 0, 0], [2, 0, 0]], [[0, 1, 2]], "mesh.file", "no area"),
        (np.eye(3), [[0, 1, 2]], "stiffness.shear", "this mesh has none"),
    ],
)
def test_a_bad_mesh_is_refused(slurry, vertices, faces, key, reason):
    slurry.write(obj(vertices, faces), "mesh.obj")
    stiffness = STIFFNESS if "shear" in key else 1
    message = slurry.refuse(springs(skin={"mesh": {"file": "mesh.obj", "thickness": 1}, "stiffness": stiffness}))
    assert f"particles.skin.{key}" in message
    assert reason in message


@pytest.mark.quick
def test_a_sheet_has_its_places_masses_triangles_and_springs(slurry):
    shift = np.array([0.03, -0.02, 0.05])
    inner = {"sphere": {"center": [0.9, 0.7, 1], "radius": 0.01}}
    run = slurry.run(flag(pinned=inner, pin_motion={"position": shift.tolist()}, velocity=["y", 0, 0]), ranks=3)
    nodes, (j, i) = run.particles("flag"), np.divmod(np.arange(24), 6)
    drawn = np.c_[0.5 + 0.2 * i, 0.5 + 0.2 * j, 0 * i + 1]
    assert nodes["position"] == pytest.approx(drawn + np.outer(nodes["id"] == 8, shift))
    assert nodes["velocity"][:, 0] == pytest.approx(drawn[:, 1] * (nodes["id"] != 8))
    assert nodes["mass"] == pytest.approx(DENSITY * THICKNESS * 0.04 / (1 + (i % 5 == 0)) / (1 + (j % 3 == 0)))
    assert run.final["springs.potential_energy"] == pytest.approx(GRAVITY * nodes["mass"] @ nodes["position"][:, 2])
    areas = area_vectors(group(run, "flag"))
    assert len(cell_ids(group(run, "flag"))) == len(areas) == 30
    assert areas.sum(0) == pytest.approx([0, 0, 0.6])

    offsets = drawn - drawn[8]
    reaches = {"stretch": 1, "shear": 2, "bend": 4}
    tied = {kind: offsets[np.isclose((offsets**2).sum(1), 0.04 * reach)] for kind, reach in reaches.items()}
    expected = sum(energy_of_shift(tied[kind], STIFFNESS[kind], shift) for kind in tied)
    assert run.final["springs.elastic_energy"] == pytest.approx(expected)
    assert nodes["strain"][8] == pytest.approx(np.linalg.norm(tied["stretch"] - shift, axis=1).mean() / 0.2 - 1)


@pytest.mark.parametrize("dim", [2, 3])
def test_a_rope_is_spread_along_its_line_and_at_rest_when_straight(slurry, dim):
    points = [point[:dim] for point in ([0.2, 0.2, 1], [1.2, 0.2, 1], [1.2, 0.7, 1])]
    line = rope(*points, nodes=4, length=1.2, end_masses=[0, 2]) | {"stiffness": {"stretch": 200, "bend": 3}}
    run = slurry.run(springs([2] * dim, line=line))
    nodes = run.particles("line")
    assert nodes["position"][:, :2] == pytest.approx(np.array([[0.2, 0.2], [0.7, 0.2], [1.2, 0.2], [1.2, 0.7]]))
    per_length = DENSITY * (THICKNESS if dim == 2 else np.pi / 4 * THICKNESS**2)
    assert nodes["mass"] - [0, 0, 0, 2] == pytest.approx(per_length * np.array([0.2, 0.4, 0.4, 0.2]))
    assert nodes["strain"] == pytest.approx([0.25] * 4)
    assert cell_ids(group(run, "line")) == {(0, 1), (1, 2), (2, 3)}
    assert run.final["springs.elastic_energy"] == pytest.approx(300 * 0.1**2 + 1.5 * (0.2**2 + (0.8 - 0.5**0.5) ** 2))


@pytest.mark.quick
def test_a_closed_mesh_is_placed_and_has_a_spring_on_and_across_each_edge(slurry):
    faces = [face if sum(face) % 2 else face[::-1] for face in itertools.product([0, 3], [1, 4], [2, 5])]
    slurry.write(obj([*OCTAHEDRON, [9, 9, 9]], [*faces, faces[0]]), "mesh.obj")  # with a stray vertex and a copy
    mesh = {"file": "mesh.obj", "scale": [0.5, 0.3, 0.3], "rotation": [0, 0, 90], "offset": [1, 1, 1]}
    shift, tip = np.array([0, 0.1, 0]), np.array([1, 1.5, 1])
    pins = {"pinned": {"sphere": {"center": tip.tolist(), "radius": 0.01}}, "pin_motion": {"position": shift.tolist()}}
    skin = {"mesh": mesh | {"thickness": THICKNESS}, "stiffness": {"stretch": 200, "bend": 7}} | pins
    run = slurry.run(springs(skin=skin), ranks=2)
    drawn, nodes = 1 + OCTAHEDRON * [0.3, 0.5, 0.3], group(run, "skin")
    assert (len(nodes["id"]), len(cell_ids(nodes))) == (6, 8)
    assert np.ptp(nodes["position"], axis=0) == pytest.approx([0.6, 1.1, 0.6])
    assert run.final["skin.mass"] == pytest.approx(DENSITY * THICKNESS * 4 * np.linalg.norm([0.15, 0.15, 0.09]))
    edges, across = drawn[[0, 2, 3, 5]] - tip, drawn[[4] * 4] - tip
    expected = energy_of_shift(edges, 200, shift) + energy_of_shift(across, 7, shift)
    assert run.final["springs.elastic_energy"] == pytest.approx(expected)


@pytest.mark.parametrize("dim", [2, 3])
def test_a_mesh_of_quads_moves_as_the_sheet_does(slurry, dim):
    vertices = [[i, j, 0] for j in range(4) for i in range(6)]
    slurry.write(obj(vertices, [[n, n + 1, n + 7, n + 6] for n in range(18) if n % 6 < 5]), "mesh.obj")
    corner = [0.5, 1, 1][:dim]
    keys = {"stiffness": STIFFNESS | {"bend": 0}, "damping": 0.01, "self_collision": False}
    keys["pinned"] = {"sphere": {"center": corner, "radius": 0.01}}
    forms = [
        {"sheet": SHEET | {"corner": corner, "edges": [edge[:dim] for edge in SHEET["edges"]]}},
        {"mesh": {"file": "mesh.obj", "scale": 0.2, "offset": corner, "thickness": THICKNESS}},
    ]
    sheet, quads = (slurry.run(springs([2] * dim, 20, flag=keys | form)) for form in forms)
    for monitor in "flag.mass", "flag.kinetic_energy", "springs.elastic_energy", "springs.pin_force_y":
        assert quads.final[monitor] == pytest.approx(sheet.final[monitor], rel=1e-6)


def towed(steps):
    """A flag that is towed through a periodic face, beside a rope whose ends are swung apart."""
    swing = {"rotation": {"center": [1, 1.5, 1.5], "axis": [0, 0, 1], "angle": "100*t"}}
    ends = {"near": {"shape": {"sphere": {"center": [0.6, 1.5, 1.5], "radius": 0.01}}, "motion": swing}}
    ends["far"] = {"shape": {"sphere": {"center": [1.2, 1.5, 1.5], "radius": 0.01}}}
    case = flag(steps, pin_motion={"position": ["-4*t^2", 0, 0]}, damping=0.01)
    line = rope([0.6, 1.5, 1.5], [1.2, 1.5, 1.5], nodes=9, thickness=0.01) | {"pins": ends, "damping": 0.01}
    case["particles"] |= springs(line=line)["particles"]
    case["domain"]["periodic"] = ["x"]
    case["output"]["streams"] = {"part": {"sets": ["flag"], "box": {"min": [0, 0, 0], "max": [2, 0.55, 2]}}}
    return case


@pytest.fixture(scope="module")
def tow(module_slurry):
    return module_slurry.run(towed(50), "output.snapshots.every_steps=10", ranks=2)


def swung(degrees):
    return [1 - 0.4 * np.cos(np.radians(degrees)), 1.5 - 0.4 * np.sin(np.radians(degrees)), 1.5]


def test_pins_are_at_their_prescribed_places(tow):
    for sheet, line in zip(tow.frames("flag"), tow.frames("line"), strict=True):
        assert sheet["position"][0] == pytest.approx([(0.5 - 4 * sheet.time**2) % 2, 0.5, 1], abs=1e-13)
        assert line["position"][0] == pytest.approx(swung(100 * line.time), abs=1e-13)
        assert line["position"][-1].tolist() == [1.2, 1.5, 1.5]


def test_cells_end_at_a_periodic_face_and_at_a_streams_box(tow):
    whole, last = cell_ids(Snapshot.read(min(tow.folder.glob("snapshots/*.h5")), "flag")), tow.particles("flag")
    unbroken = {cell for cell in whole if np.ptp(last["position"][list(cell), 0]) < 1}
    assert cell_ids(group(tow, "flag")) == unbroken < whole
    boxed = {cell for cell in unbroken if last["position"][list(cell), 1].max() <= 0.55}
    assert set() < cell_ids(group(tow, "flag", "streams/part/*.h5")) == boxed < unbroken


def test_paraview_sees_surfaces_and_lines(slurry, pvpython, tow):
    names, dump = ["flag", "line", "part"], slurry.folder / "seen.json"
    script = Path(__file__).with_name("paraview_points.py")
    done = execute([pvpython, script, dump, *(tow.folder / f"{name}.xdmf" for name in names)], slurry.folder)
    assert done.returncode == 0, done.stderr
    assert "ERR" not in done.stderr  # at the start the stream has nodes but no whole triangle
    stored = [group(tow, "flag"), group(tow, "line"), group(tow, "flag", "streams/part/*.h5")]
    for readers, expected in zip(json.loads(dump.read_text()), stored, strict=True):
        assert readers, "this ParaView has no XDMF reader"
        for (reader, frames), column in itertools.product(readers.items(), ["position", "velocity", "strain"]):
            seen = np.ravel(frames[-1]["columns"][column])
            assert np.array_equal(seen, expected[column][expected["cells"]].ravel()), (reader, column)


@pytest.mark.parametrize("ranks", [2, 3])
def test_a_restart_gives_the_same_bits_on_the_same_ranks_whatever_the_output(slurry, tow, ranks):
    slurry.run(towed(30), output="out", ranks=2)
    run = slurry.resume(towed(50), ranks=ranks)
    for name in "flag", "line":
        assert_same_particles(run.particles(name), tow.particles(name), 0 if ranks == 2 else 1e-7)
    assert ranks != 2 or texts(run)["history.csv"] == texts(tow)["history.csv"]


@pytest.mark.parametrize("source", ["", "snapshots/000005.h5"], ids=["checkpoint", "snapshot"])
def test_a_new_run_takes_the_nodes_and_holds_its_pins_from_where_they_are(slurry, tow, source):
    run = slurry.run(towed(5), f"initial.from={tow.folder / source}", f"{FLAG}.stiffness.stretch=400", ranks=3)
    for name in "flag", "line":
        first, earlier = run.frames(name)[0], tow.particles(name)
        for column in "position", "mass", "strain":
            assert largest(first[column] - earlier[column]) < 1e-12
        assert np.array_equal(first["velocity"][1:], earlier["velocity"][1:])
    assert run.history["springs.elastic_energy"][0] > 1.1 * tow.final["springs.elastic_energy"]
    assert run.particles("flag")["position"][0] == pytest.approx([1.5 - 4 * 0.05**2, 0.5, 1], abs=1e-13)
    assert run.particles("line")["position"][0] == pytest.approx(swung(55), abs=1e-13)


@pytest.mark.parametrize("open_face", [[], ["domain.boundaries.z_min.type=outflow"]], ids=["closed", "open"])
def test_a_new_run_refuses_the_nodes_of_another_sheet(slurry, tow, open_face):
    message = slurry.refuse(towed(1), f"initial.from={tow.folder}", f"{FLAG}.sheet.nodes=[11, 7]", *open_face)
    assert "initial.from" in message
    assert "Springs follow from the ids" in message


def test_nodes_leave_with_their_springs_and_cells_and_stay_away(slurry):
    upright = SHEET | {"corner": [0.5, 1, 0.1], "edges": [[1, 0, 0], [0, 0, 0.6]]}
    case = springs(steps=20, flag={"sheet": upright, "stiffness": STIFFNESS})
    case["domain"]["boundaries"] = {"z_min": {"type": "outflow"}}
    first = slurry.run(case, ranks=2)
    second = slurry.run(case, "time.steps=2", f"initial.from={first.folder}/snapshots/000001.h5", ranks=3)
    for run in first, second:
        nodes = group(run, "flag")
        assert sorted(nodes["id"]) == list(range(6, 24))
        assert np.linalg.norm(area_vectors(nodes).sum(0)) == pytest.approx(0.4)
        assert run.final["springs.rms_strain"] < 1e-9
    assert first.final["flag.left"] == 6


def test_pins_and_restarts_hold_in_single_precision(slurry_single):
    unbroken = slurry_single.run(towed(50), ranks=2)
    assert unbroken.particles("flag")["position"][0] == pytest.approx([1.5, 0.5, 1], abs=5e-7)
    assert unbroken.particles("line")["position"][0] == pytest.approx(swung(50), abs=5e-7)
    slurry_single.run(towed(30), output="out", ranks=2)
    assert_same_particles(slurry_single.resume(towed(50), ranks=2).particles("flag"), unbroken.particles("flag"))
