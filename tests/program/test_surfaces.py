"""The surfaces of obstacles, as files and in ParaView."""

import json
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pytest

from cases import box
from harness import execute, largest
from restarts import assert_same_output, rewound

RADIUS, SPEED, END = 0.25, 2, 0.04


def scene(dim):
    """A ball that moves past a block whose faces lie on those of the cells, and a rock outside the domain."""
    case = box([2, 1, 1][:dim], [32, 16, 16][:dim], "x", viscosity=0.01, time={"dt": END / 4, "steps": 4})
    case["domain"]["stretch"] = {"y": {"tanh": 0.5}}
    case["obstacles"] = {
        "ball": {
            "shape": {"sphere": {"center": [0.5] * dim, "radius": RADIUS}},
            "motion": {"position": [f"{SPEED}*t", 0, 0][:dim]},
        },
        "block": {"shape": {"box": {"min": [1.25, -1, 0.25][:dim], "max": [1.75, 0.5, 0.5][:dim]}}},
        "rock": {
            "shape": {"sphere": {"center": [1, 5, 0][:dim], "radius": 0.3}},
            "motion": {"position": [0, "-t", 0][:dim]},
        },
    }
    case["output"] = {
        "snapshots": "none",
        "streams": {"cut": {"every_steps": 2, "slice": {"x": 1}, "stride": [1, 3, 2][:dim]}},
        "averages": {"over": ["x"]},
    }
    case["checkpoint"] = {"every_minutes": 1e-9, "keep": 9}
    return case


@pytest.fixture(scope="module", params=[2, 3])
def shown(request, module_slurry):
    return request.param, module_slurry.run(scene(request.param), ranks=2)


def surfaces(run, name):
    """The corners [cell, corner, axis] in each file."""
    found = []
    for path in sorted(run.folder.glob(f"obstacles/{name}/*")):
        with h5py.File(path) as file:
            found.append(file[name]["position"][...][file[name]["cells"][...]])
    return found


def areas(corners):
    """Vectors along the outward normals."""
    sides = corners[:, 1:] - corners[:, :1]
    return np.cross(sides[:, 0], sides[:, 1] / 2 if sides.shape[1] == 2 else [0, 0, 1])


def test_moving_ball_is_closed_faces_outwards_and_lies_on_its_sphere(shown):
    dim, run = shown
    for corners, time in zip(surfaces(run, "ball"), [0, END / 2, END], strict=True):
        arms = corners - [0.5 + SPEED * time, 0.5, 0.5 * (dim == 3)]
        assert largest(np.linalg.norm(arms, axis=-1) - RADIUS) < 1e-5
        volume = np.sum(arms[:, 0] * areas(corners)) / dim
        assert 0.95 < volume / (np.pi * RADIUS**dim * (4 / 3 if dim == 3 else 1)) < 1
        rims = Counter(frozenset(map(tuple, np.delete(cell, i, 0))) for cell in corners for i in range(dim))
        assert set(rims.values()) == {2}


def test_fixed_block_is_stored_once_with_its_corners_and_no_floor(shown):
    dim, run = shown
    (corners,) = surfaces(run, "block")
    expected = 3 * 0.5 if dim == 2 else 3 * 0.5 * 0.25 + 2 * 0.5 * 0.5
    assert np.linalg.norm(areas(corners), axis=-1).sum() == pytest.approx(expected)


def test_surfaces_survive_a_resume_and_go_with_overwrite(slurry, shown):
    dim, run = shown
    rewound(run, 1, slurry.folder / "out")
    resumed = slurry.resume(scene(dim), ranks=2)
    assert_same_output(resumed, run)
    for name in ("ball", "block"):
        np.testing.assert_equal(surfaces(resumed, name), surfaces(run, name))
    slurry.run(scene(dim), "obstacles=null", "time.steps=0", output="out", extra=["--overwrite"])
    assert not [*resumed.folder.glob("obstacles/*/*"), *resumed.folder.glob("b*.xdmf")]


def test_paraview_opens_surfaces_streams_and_averages(slurry, shown, pvpython):
    dim, run = shown
    indexes = [run.folder / f"{name}.xdmf" for name in ("ball", "block", "rock", "cut", "averages/fluid")]
    script = Path(__file__).with_name("paraview_surfaces.py")
    done = execute([pvpython, script, "seen.json", END, *indexes], slurry.folder)
    assert done.returncode == 0 and "ERR" not in done.stderr, done.stderr
    for ball, block, rock, cut, averages in zip(*json.loads((slurry.folder / "seen.json").read_text()), strict=True):
        assert ball["cells"] == len(surfaces(run, "ball")[-1])
        assert ball["bounds"][:2] == pytest.approx(0.5 + SPEED * END + np.array([-RADIUS, RADIUS]), abs=0.01)
        assert block["bounds"][:4] == pytest.approx([1.25, 1.75, 0, 0.5])
        assert not any(rock["bounds"])
        assert cut["cells"] == (6 if dim == 2 else 6 * 8)
        assert cut["bounds"][:4] == pytest.approx([1, 1 + 1 / 16, 0, 1])
        assert averages["cells"] == 16 ** (dim - 1)
        assert {"velocity", "stress.xy", "solid"} <= set(averages["fields"])
