"""The notebook API returns each value at its place and time."""

import json
import shutil

import h5py
import numpy as np
import pytest

from slurry_lab import LabError, open_run
from slurry_lab.launch import call_slurry

SHEAR = {  # each component varies only across its own axis, so the projection keeps it
    "domain": {"size": [2, 3, 5], "cells": [7, 5, 4], "origin": [-1, 10, 100], "periodic": ["x", "y", "z"]},
    "fluid": {"kinematic_viscosity": 0.1, "velocity": ["y + 0.1*z", "3*x", "x*y"]},
    "time": {"steps": 4, "dt": 0.001},
    "output": {
        "snapshots": {"every_steps": 2, "precision": "double"},
        "history": {"every_steps": 1},
        "probes": {"pair": {"points": [[0, 11, 102], [0.25, 12, 103]]}},
    },
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reading")
    (folder / "shear.yaml").write_text(json.dumps(SHEAR))
    call_slurry("run", folder / "shear.yaml", "-o", folder / "a run")
    return open_run(folder / "a run")


def test_history_has_a_row_per_step(run):
    assert run.report["status"] == "finished"
    assert run.history["step"].tolist() == [0, 1, 2, 3, 4]
    assert run.history["time"] == pytest.approx(0.001 * np.arange(5))


def test_snapshot_fields_are_indexed_z_y_x(run):
    assert [snapshot.step for snapshot in run.snapshots] == [0, 2, 4]
    assert [snapshot.time for snapshot in run.snapshots] == pytest.approx([0, 0.002, 0.004])
    first = run.snapshots[0]
    assert sorted(first.fields()) == ["pressure", "velocity"]
    z, y, x = np.meshgrid(*reversed(first.centres), indexing="ij")
    assert first["velocity"] == pytest.approx(np.stack([y + 0.1 * z, 3 * x, x * y], -1), abs=1e-4)
    assert np.array_equal(first["fluid/pressure"], first["pressure"])


def test_probes_are_indexed_by_time_and_point(run):
    pair = run.probes["pair"]
    assert pair["time"].shape == (5, 2)
    assert pair["time"][:, 1] == pytest.approx(run.history["time"])
    assert pair["velocity_y"][0] == pytest.approx([0, 0.75], abs=1e-4)


def test_rows_that_are_still_being_written_are_left_out(run, tmp_path):
    folder = shutil.copytree(run.folder, tmp_path / "copy")
    for path in (folder / "history.csv", folder / "probes/pair.csv"):
        path.write_text(path.read_text().rpartition(",")[0])
    assert open_run(folder).history["step"].tolist() == [0, 1, 2, 3]
    assert np.array_equal(open_run(folder).probes["pair"]["pressure"], run.probes["pair"]["pressure"][:4])


def test_a_folder_that_is_no_run_is_refused(tmp_path):
    with pytest.raises(LabError, match="no run.json"):
        open_run(tmp_path)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text("{}")
    (tmp_path / "snapshots").mkdir()
    with h5py.File(tmp_path / "snapshots/000000.h5", "w") as file:
        file.attrs.update(time=0, step=0, format_version=999)
    with pytest.raises(LabError, match="newer Slurry"):
        len(open_run(tmp_path).snapshots)
