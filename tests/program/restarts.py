"""Winds a run back to a checkpoint, and compares a resumed run with an unbroken one."""

import shutil

import h5py
import numpy as np

from harness import Results, assert_same_bits


def copy_of(run, folder):
    return Results(shutil.copytree(run.folder, folder))


def rewound(run, step, folder):
    """A copy without the checkpoints after `step`. Its other output runs on past that, as after a kill."""
    copy = copy_of(run, folder)
    for later, path in copy.checkpoints.items():
        if later > step:
            path.unlink()
    return copy


def final_state(run):
    """The fluid's datasets in the newest checkpoint."""
    with h5py.File(max(run.checkpoints.values())) as file:
        return {name: dataset[...] for name, dataset in file["fluid"].items()}


def texts(run):
    """The history, the probes and the index."""
    paths = [*run.folder.rglob("*.csv"), *run.folder.glob("*.xdmf")]
    return {str(path.relative_to(run.folder)): path.read_text() for path in paths}


def assert_same_output(run, unbroken):
    assert run.report["status"] == "finished"
    assert texts(run) == texts(unbroken)
    for snapshot, expected in zip(run.snapshots, unbroken.snapshots, strict=True):
        assert_same_bits(snapshot, expected)
    np.testing.assert_equal(final_state(run), final_state(unbroken))
    assert not list(run.folder.rglob("*.partial"))
