"""The measures of rigid bodies on poses whose answers are known."""

import numpy as np
import pytest

from slurry_lab.poses import Poses, Solid, axes_of, near_pairs

CUBE, BALL, PILL = Solid((0.5, 0.5, 0.5)), Solid((0, 0, 0), 0.5), Solid((0, 0, 1), 0.25)
FAR = [-99] * 3, [99] * 3


def body(solid, position, axis=(0, 0, 1), degrees=0, spin=(0, 0, 0)):
    half = np.radians(degrees) / 2
    turn = [np.cos(half), *np.sin(half) * np.array(axis)]
    columns = {"position": position, "orientation": turn, "velocity": (0, 0, 0), "spin": spin}
    return solid, {name: np.array([values]) for name, values in columns.items()}


def test_a_quarter_turn_about_z_takes_x_to_y():
    assert axes_of(body(CUBE, (0, 0, 0), degrees=90)[1]["orientation"])[0, 0] == pytest.approx([0, 1, 0])


@pytest.mark.parametrize(
    "first, second, depths",
    [
        (body(CUBE, (0, 0, 0)), body(CUBE, (0.2, 0.1, 0.9), degrees=30), [0.1]),
        (body(CUBE, (0, 0, 0), (1, 0, 0), 45), body(CUBE, (0, 0, 1.4), (0, 1, 0), 45), [2**0.5 - 1.4]),
        (body(CUBE, (0, 0, 0), (1, 0, 0), 45), body(CUBE, (0, 0, 1.42), (0, 1, 0), 45), []),
        (body(CUBE, (0, 0, 0)), body(BALL, (0.7, 0.7, 0.8)), [0.5 - 0.17**0.5]),
        (body(CUBE, (0, 0, 0)), body(BALL, (0.8, 0.8, 0.8)), []),
        (body(PILL, (0, 0, 0)), body(PILL, (0.4, 0.3, 0.2), (1, 0, 0), 60), [0.1]),
        (body(PILL, (0, 0, 0)), body(BALL, (0.3, 0, 1.4)), [0.25]),
    ],
    ids=["faces", "edges", "edges_apart", "corner", "corner_apart", "crossed_capsules", "cap"],
)
def test_penetration_is_the_least_move_that_parts_two_bodies(first, second, depths):
    assert Poses([first, second]).penetrations(*FAR).tolist() == pytest.approx(depths)


@pytest.mark.parametrize("depth", [1e-3, -1e-3], ids=["overlapping", "apart"])
@pytest.mark.parametrize("slope", [0.02, 0.05, 0.1])
@pytest.mark.parametrize(
    "below, top",
    [(body(CUBE, (0, 0, 0), (1, 0, 0), 45), 0.5**0.5), (body(PILL, (0, 0, 0), (0, 1, 0), 90), PILL.radius)],
    ids=["edge", "capsule"],
)
def test_a_capsule_that_lies_almost_along_a_ridge_meets_it_with_its_end(below, top, slope, depth):
    """It is askew and rolled as well, or one of its own axes would happen to give the normal."""
    end, along = np.array([-0.4, 0, top + PILL.radius - depth]), np.array([(1 - 2 * slope**2) ** 0.5, slope, slope])
    solid, columns = body(PILL, end + along)
    halfway = (along + np.array([0, 0, 1])) / np.sqrt(2 + 2 * slope)
    columns["orientation"] = np.array([[halfway[2], *(np.cross([0, 0, 1], halfway) + 0.7 * halfway)]])
    assert Poses([below, (solid, columns)]).penetrations(*FAR).tolist() == pytest.approx([depth] if depth > 0 else [])


def test_a_tilted_cube_reaches_into_the_floor_with_its_edge():
    cube = Poses([body(CUBE, (0, 0, 0.7), (1, 0, 0), 45)])
    assert cube.penetrations([-9, -9, 0], FAR[1]).tolist() == pytest.approx([0.5**0.5 - 0.7])


def test_the_sweep_finds_all_near_pairs():
    points = np.random.default_rng(0).uniform(0, 5, (200, 3))
    near = np.triu(np.linalg.norm(points[:, None] - points, axis=2) < 1, 1)
    assert sorted(np.sort(np.transpose(near_pairs(points, 1))).tolist()) == np.argwhere(near).tolist()


def test_a_capsule_has_the_mass_and_energy_of_the_points_in_it():
    cell = 0.0125
    points = cell * (np.indices((40, 40, 200)).reshape(3, -1).T - [19.5, 19.5, 99.5])
    points = points[np.linalg.norm(points - np.clip(points, [0, 0, -1], [0, 0, 1]), axis=1) < 0.25]
    pill = Poses([body(PILL, (0, 0, 0), (0, 1, 0), 90, spin=(5, 0, -1))])  # about its own axes, (1, 0, 5)
    assert pill.mass[0] == pytest.approx(len(points) * cell**3, rel=0.01)
    assert pill.kinetic_energy == pytest.approx(np.sum(np.cross([1, 0, 5], points) ** 2) * cell**3 / 2, rel=0.01)
