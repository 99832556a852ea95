"""Rigid bodies on fixed, moving and sliding obstacles."""

import numpy as np
import pytest

from harness import largest
from slurry_lab.validate.rigid import GRAVITY, WOOD, at, balls, boxes, rigid_case


def scene(shape, body, end, dim=3, friction=0.6, frames=1, **obstacle):
    case = rigid_case([16] * dim, {"body": body}, end, {"wood": WOOD | {"friction": friction}})
    case["output"]["snapshots"] = {"every": end / frames, "precision": "double"}
    return case | {"obstacles": {"ground": {"shape": shape} | obstacle}}


def block(low, high):
    return {"box": {"min": low, "max": high}}


def terrain(slurry, heights, spacing=0.5):
    """Centred on the origin."""
    rows, columns = heights.shape
    header = f"ncols {columns}\nnrows {rows}\nxllcorner {-columns * spacing / 2}\nyllcorner {-rows * spacing / 2}\n"
    np.savetxt(slurry.folder / "map.asc", heights, header=f"{header}cellsize {spacing}", comments="")
    return {"heightfield": "map.asc"}


SUPPORTS = {
    "ball": {"sphere": {"center": [0, 0, 1.95], "radius": 0.05}},
    "tip": {"cone": {"base": [0, 0, 0], "tip": [0, 0, 2], "radius": 1}},
    "blade": block([-1e-4, -3, 0], [1e-4, 3, 2]),
    "plate": block([-4, -4, 1.9999], [4, 4, 2]),
    "piers": {"union": [block([-1.5, -3, 0], [-1.4, 3, 2]), block([1.4, -3, 0], [1.5, 3, 2])]},
    "tube": {"difference": [{"cylinder": {"radius": 1.5, "length": 4}}, {"cylinder": {"radius": 1.4}}]},
    "waves": {"expression": "z - 1.8 + 0.2*cos(3*x)"},
}


@pytest.mark.parametrize("support", SUPPORTS)
def test_plank_rests_with_its_weight_on_its_support(slurry, support):
    results = slurry.run(scene(SUPPORTS[support], boxes([4, 1, 0.2], [0, 0, 2.11]), 0.6))
    assert largest(results.particles("body")["position"] - [0, 0, 2.1]) < 1e-3
    assert results.final["ground.force_z"] == pytest.approx(-0.8 * WOOD["density"] * GRAVITY, rel=0.005)


def test_rod_lies_across_two_ridges(slurry):
    heights = np.ones((9, 9))
    heights[:, [2, 6]] = 2
    rod = {"shape": {"cylinder": {"radius": 0.1, "length": 3, "axis": [1, 0.3, 0]}}} | at([0, 0.1, 2.11])
    results = slurry.run(scene(terrain(slurry, heights), rod, 1))
    assert largest(results.particles("body")["position"] - [0, 0.1, 2.1]) < 1e-3


@pytest.mark.parametrize("dim", [2, 3], ids=["2d", "3d"])
@pytest.mark.parametrize("floor", ["triangles", "tiles"])
@pytest.mark.parametrize("kind", ["sliding_box", "rolling_ball", "roller"])
def test_body_crosses_inner_edges_undisturbed(slurry, dim, floor, kind):
    def vector(x, y, up):
        return [x, y, up] if dim == 3 else [x, up]

    tiles = {"union": [block(vector(x, -8, 0), vector(x + 1, 8, 1)) for x in range(-8, 8)]}
    shape = tiles if floor == "tiles" else terrain(slurry, np.ones((32 if dim == 3 else 1, 32)))
    start, velocity = vector(-5, 0.1, 1.3), vector(5, 1, 0)
    ball = balls(0.3, start) | {"spin": [-1 / 0.3, 5 / 0.3, 0] if dim == 3 else -5 / 0.3}
    body, friction = (boxes([0.6] * dim, start), 0) if kind == "sliding_box" else (ball, 0.6)
    if kind == "roller":
        body["shape"] = {"cylinder": {"radius": 0.3} | ({"axis": [-1, 5, 0], "length": 1} if dim == 3 else {})}
    results = slurry.run(scene(shape, body | {"velocity": velocity}, 2, dim, friction, frames=10))
    assert max(largest(frame["velocity"][0, :dim] - velocity) for frame in results.frames("body")[1:]) < 0.01


@pytest.mark.parametrize("wall", ["endless", "thin"])
def test_ball_rolls_in_a_drum_with_a_pendulums_period(slurry, wall):
    drum = {"center": [0, 0, 4], "axis": [0, 1, 0], "radius": 2.3}
    thin = {"difference": [{"cylinder": drum | {"radius": 2.31, "length": 3}}, {"cylinder": drum}]}
    angle, period = 0.1, 2 * np.pi * (1.4 * 2 / GRAVITY) ** 0.5
    ball = balls(0.3, [2 * np.sin(angle), 0, 4 - 2 * np.cos(angle) + 1e-9])
    results = slurry.run(scene(thin if wall == "thin" else {"outside": {"cylinder": drum}}, ball, period, frames=8))
    swing = np.array([frame["position"][0, 0] for frame in results.frames("body")]) / (2 * np.sin(angle))
    assert largest(swing - np.cos(np.linspace(0, 2 * np.pi, 9))) < 0.03


@pytest.mark.parametrize("radius, passes", [(0.3, True), (0.8, False)])
def test_hopper_lets_only_a_small_ball_through(slurry, radius, passes):
    cavity = {"cone": {"base": [0, 0, 6.5], "tip": [0, 0, 2.5], "radius": 4}}
    hopper = {"difference": [{"cylinder": {"center": [0, 0, 4.5], "radius": 4, "length": 3}}, cavity]}
    height = slurry.run(scene(hopper, balls(radius, [1, 0, 5]), 4)).particles("body")["position"][0, 2]
    assert height == pytest.approx(radius if passes else 2.5 + radius * np.sqrt(2), abs=0.003)


@pytest.mark.parametrize("body", [balls(0.02, [0, 0, 5]), boxes([0.04] * 3, [0, 0, 5])], ids=["ball", "box"])
@pytest.mark.parametrize("cut", [False, True], ids=["whole", "cut"])
def test_fast_body_does_not_pass_a_thin_plate(slurry, body, cut):
    plate = block([-7, -7, 3.9999], [7, 7, 4])
    shape = {"intersection": [plate, {"halfspace": {"point": [0, 0.01, 0], "normal": [0, 1, 0]}}]} if cut else plate
    results = slurry.run(scene(shape, body | {"velocity": [0, 0, -300]}, 0.004))
    last = results.particles("body")
    assert last["position"][0, 2] > 4 or last["position"][0, 1] > 0.02
    assert results.history["rigid.penetration"].max() < 0.001


@pytest.mark.quick
def test_conveyor_brings_a_box_up_to_its_speed_through_a_periodic_face(slurry):
    case = scene(block([-9, -2, 0], [9, 2, 1]), boxes([1] * 3, [7, 0, 1.5]), 1, velocity=[2, 0, 0])
    case["domain"]["periodic"] = ["x"]
    last = slurry.run(case).particles("body")
    assert largest(last["velocity"] - [2, 0, 0]) < 1e-3
    assert last["position"][0, 0] + 16 == pytest.approx(9 - 2 / (0.6 * GRAVITY), abs=0.01)


def test_accelerating_platform_carries_a_box(slurry):
    motion = {"position": ["t^2", 0, "1.5*t^2"]}
    results = slurry.run(scene(block([-1, -1, 0], [1, 1, 1]), boxes([1] * 3, [0, 0, 1.5]), 1, motion=motion))
    assert largest(results.particles("body")["position"] - [1, 0, 3]) < 0.005
    # The last step is cut short.
    load = [results.history[f"ground.force_{axis}"][-2] / WOOD["density"] for axis in "xz"]
    assert load == pytest.approx([-2, -GRAVITY - 3], rel=0.005)


def test_thin_paddle_sweeps_bodies_before_it(slurry):
    cubes = boxes([0.3] * 3, [[x, 1, 0.15] for x in (1, 2, 3)])
    paddle = block([-7.5, -1e-4, 0], [7.5, 1e-4, 1])
    results = slurry.run(scene(paddle, cubes, 1, frames=20, motion={"rotation": "90*t"}))
    for angle, frame in zip(np.linspace(0, np.pi / 2, 21), results.frames("body"), strict=True):
        assert np.all(frame["position"] @ [-np.sin(angle), np.cos(angle), 0] > 0.148)
