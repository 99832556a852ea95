"""Point and line probes."""

from itertools import product

import numpy as np
import pytest

from cases import box, lopsided
from harness import largest

pytestmark = pytest.mark.quick


def vectors(probe, prefix=""):
    return np.stack([probe[prefix + axis] for axis in "xyz"], -1)


def with_probes(case, **probes):
    case["output"]["probes"] = probes
    return case


def test_probe_at_cell_centres_agrees_with_the_snapshot(slurry):
    cells, size = (5, 4, 3), (1.3, 0.9, 1.1)
    centres = [[(i + 0.5) * length / n for i in range(n)] for n, length in zip(cells, size, strict=True)]
    points = [[x, y, z] for z, y, x in product(*reversed(centres))]
    run = slurry.run(with_probes(lopsided(cells, "x"), all={"points": points}), "fluid.density=3", ranks=4)
    probe, final = run.probe("all"), slice(-len(points), None)
    assert list(probe) == ["time", "x", "y", "z", "velocity_x", "velocity_y", "velocity_z", "pressure"]
    assert vectors(probe)[final].tolist() == points
    assert largest(vectors(probe, "velocity_")[final] - run.last["velocity"].reshape(-1, 3)) < 1e-13
    assert largest(probe["pressure"][final] - run.last["pressure"].ravel()) < 1e-12


def test_line_returns_a_linear_shear_exactly_from_wall_to_wall(slurry):
    walls = {"y_min": {"velocity": [2, 0, -4]}, "y_max": {"velocity": [3, 0, -6]}}
    flow = {"viscosity": 0.1, "time": {"steps": 2}, "velocity": ["y", 0, "-2*y"]}
    case = box([2, 1, 3], [3, 7, 5], "xz", walls, origin=[-1, 2, 5], **flow)
    start, end = [-1, 2, 8], [1, 3, 5]
    probe = slurry.run(with_probes(case, cut={"from": start, "to": end, "count": 23}), ranks=3).probe("cut")
    assert largest(vectors(probe)[-23:] - np.linspace(start, end, 23)) < 1e-14
    assert largest(vectors(probe, "velocity_") - np.outer(probe["y"], [1, 0, -2])) < 1e-13


def test_probe_on_a_wall_returns_the_velocity_of_the_wall(slurry):
    probes = {"lid": {"points": [[0.4, 0.9, 0.3]]}, "fixed": {"points": [[0, 0.4, 0.3], [0.5, 0, 1], [0.7, 0.5, 1.1]]}}
    run = slurry.run(with_probes(lopsided(), **probes), "domain.boundaries.y_max.velocity=[1 + 9*t, 0, 0.5]", ranks=2)
    lid = run.probe("lid")
    assert largest(vectors(lid, "velocity_") - [[1 + 9 * time, 0, 0.5] for time in lid["time"]]) < 1e-13
    assert largest(vectors(run.probe("fixed"), "velocity_")) < 1e-13


def test_probe_in_a_corner_of_fixed_walls_returns_rest(slurry):
    corners = [list(corner) for corner in product([0, 1.3], [0, 0.9], [0, 1.1])]
    run = slurry.run(with_probes(lopsided(), corners={"points": corners}), "domain.boundaries=null")
    assert largest(vectors(run.probe("corners"), "velocity_")) < 1e-13
    assert np.isfinite(run.probe("corners")["pressure"]).all()


@pytest.mark.parametrize("periodic", ["", "xyz"], ids=["closed", "periodic"])
def test_probes_on_cuts_edges_and_corners_do_not_depend_on_the_ranks(slurry, periodic):
    stations = [[0, float(np.nextafter(length / 2, 0)), length / 2, length] for length in (1.3, 0.9, 1.1)]
    case = with_probes(lopsided((4, 2, 2), periodic), grid={"points": [list(point) for point in product(*stations)]})
    serial, parallel = (slurry.run(case, ranks=ranks).probe("grid") for ranks in (1, 8))
    for column, values in serial.items():
        assert largest(parallel[column] - values) < 1e-11, column


def test_points_follow_the_history_and_lines_the_snapshots(slurry):
    line = {"from": [0, 0], "to": [1, 0.5]}
    case = with_probes(lopsided((5, 4), steps=6), point={"points": [[1, 0.5]]}, line=line, own={**line, "every": 0.02})
    run = slurry.run(case, "output.history.every_steps=2", "output.snapshots.every_steps=3")
    for name, steps, count in [("point", [0, 2, 4, 6], 1), ("line", [0, 3, 6], 101), ("own", [0, 4, 6], 101)]:
        assert run.probe(name)["time"] == pytest.approx(0.005 * np.repeat(steps, count))
    assert not np.any(run.probe("line")["z"]) and not np.any(run.probe("line")["velocity_z"])
