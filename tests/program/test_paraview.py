"""ParaView's own readers put each value where and when it belongs."""

import json
from pathlib import Path

import numpy as np
import pytest

from cases import box
from harness import execute, largest

SIZE, CELLS, ORIGIN = [2, 3, 5], [7, 5, 3], [-1, 10, 100]
FIELDS = ["velocity", "pressure", "vorticity", "q_criterion"]


def sheared_case(dim):
    """Each component varies across its own axis only, so the projection keeps it."""
    velocity = ["y + 0.1*z", "3*x - 0.2*z", "x*y"] if dim == 3 else ["y", "3*x"]
    time = {"steps": 4, "dt": 0.001}
    return box(SIZE[:dim], CELLS[:dim], "xyz"[:dim], origin=ORIGIN[:dim], viscosity=0.1, time=time, velocity=velocity)


def sheared_velocity(x, y, z):
    return np.stack([y + 0.1 * z, 3 * x - 0.2 * z, x * y * (z != 0)], -1)


@pytest.fixture(scope="module", params=[(2, "single"), (3, "double")], ids=["2d_single", "3d_double"])
def viewed(request, module_slurry, pvpython):
    dim, precision = request.param
    snapshots = f"{{every_steps: 2, precision: {precision}, fields: {FIELDS}}}"
    run = module_slurry.run(sheared_case(dim), f"output.snapshots={snapshots}", ranks=2)
    run.folder = run.folder.rename(run.folder.with_name(f"moved {dim}d"))  # results must survive being copied home
    dump = module_slurry.folder / f"seen{dim}.json"
    script = Path(__file__).with_name("paraview_dump.py")
    done = execute([pvpython, script, run.folder / "fluid.xdmf", dump], module_slurry.folder)
    assert done.returncode == 0, done.stderr
    return dim, run, json.loads(dump.read_text())


@pytest.mark.parametrize("reader", ["XDMFReader", "Xdmf3ReaderS", "Xdmf3ReaderT"])
def test_reader_returns_an_asymmetric_field_at_the_right_coordinates_and_times(viewed, reader):
    dim, run, seen = viewed
    assert seen, "this ParaView has no XDMF reader"
    if reader not in seen:
        pytest.skip(f"this ParaView has no {reader}")
    frames = seen[reader]
    assert [frame["time"] for frame in frames] == pytest.approx([0, 0.002, 0.004])

    bounds = np.reshape(frames[0]["bounds"], (-1, 3, 2))
    assert len(bounds) == np.prod(CELLS[:dim])
    assert frames[0]["surface_cells"] >= CELLS[0] * CELLS[1]  # what is drawn covers the box
    assert bounds.min(axis=(0, 2)) == pytest.approx([*ORIGIN[:dim], 0][:3])
    assert bounds.max(axis=(0, 2)) == pytest.approx([*np.add(ORIGIN, SIZE)[:dim], 0][:3])
    assert set(frames[0]["fields"]) == set(FIELDS)
    assert largest(frames[0]["fields"]["velocity"] - sheared_velocity(*bounds.mean(axis=2).T)) < 1e-5

    for frame, snapshot in zip(frames, run.snapshots, strict=True):
        for name in FIELDS:
            assert np.array_equal(np.ravel(frame["fields"][name]), snapshot[name].ravel()), name
