"""Snapshots, history, the report and the filled-in case."""

import h5py
import numpy as np
import pytest
import yaml

from cases import lopsided
from harness import CONFIGS, assert_same_bits, indexed_snapshots

pytestmark = pytest.mark.quick

EVERYTHING = """output={
    snapshots: {every_steps: 1, precision: double, fields: [velocity, pressure, vorticity, q_criterion]},
    history: {every: 0.03},
    probes: {spot: {points: [[0.3, 0.4, 0.5]], every_steps: 1}, line: {from: [0, 0, 0], to: [1.3, 0.9, 1.1]}}}"""


@pytest.mark.parametrize("solver", ["fft", "pcg_multigrid", "pcg_ic", "sor"])
def test_output_settings_never_change_the_trajectory(slurry, solver):
    def run(*settings):
        return slurry.run(lopsided(), f"pressure.solver={solver}", "time={end: 0.1}", *settings, ranks=2)

    sparse, dense, blind = run("output.history=none"), run(EVERYTHING), run("output.snapshots=none")
    assert len(sparse.snapshots) == 2 < len(dense.snapshots)
    assert_same_bits(dense.last, sparse.last)
    for column in ("step", "dt", "fluid.kinetic_energy", "fluid.max_divergence", "pressure.iterations"):
        assert blind.history[column][-1] == dense.history[column][-1]


@pytest.mark.parametrize("cells", [(5, 4), (5, 4, 3)], ids=["2d", "3d"])
def test_snapshot_has_the_documented_layout(slurry, cells):
    nx, ny, nz = (*cells, 1)[:3]
    origin = [-1, 1e9, 3][: len(cells)]
    run = slurry.run(lopsided(cells), f"domain.origin={origin}", "fluid.velocity=null", "output=null")
    assert run.last["velocity"].shape == (nz, ny, nx, 3) and run.last["pressure"].shape == (nz, ny, nx)
    assert run.last["velocity"].dtype == run.last["pressure"].dtype == np.float32
    assert np.any(run.last["velocity"][..., 2]) == (len(cells) == 3)
    for axis, start, length, count in zip("xyz", origin, [1.3, 0.9, 1.1], cells, strict=False):
        assert run.last[axis] - start == pytest.approx(np.linspace(0, length, count + 1), abs=1e-6)
    with h5py.File(run.folder / "snapshots/000000.h5") as file:
        assert dict(file.attrs) == {"time": 0, "step": 0, "format_version": 1}


def test_snapshot_holds_only_the_chosen_fields(slurry):
    run = slurry.run(lopsided(), "output.snapshots.fields=[q_criterion, pressure]")
    assert set(run.last.arrays) == {"x", "y", "z", "pressure", "q_criterion"}


@pytest.mark.parametrize(
    "schedule, steps",
    [
        ("{every_steps: 4}", [0, 4, 8, 11]),
        ("{every: 0.025}", [0, 3, 5, 8, 10, 11]),
        ("{every: 0.03}", [0, 3, 6, 9, 11]),
        ("{every: 0.001}", list(range(12))),
        ("{every: 7}", [0, 11]),
    ],
)
def test_output_comes_at_the_first_step_at_or_after_its_time(slurry, schedule, steps):
    settings = ["time={dt: 0.01, end: 0.105}", f"output={{snapshots: {schedule}, history: {schedule}}}"]
    run = slurry.run(lopsided((5, 4)), *settings)
    times = pytest.approx([min(0.01 * step, 0.105) for step in steps], abs=1e-15)
    assert list(run.history["step"]) == [snapshot.step for snapshot in run.snapshots] == steps
    assert list(run.history["time"]) == [snapshot.time for snapshot in run.snapshots] == times
    assert [snapshot.time for snapshot in indexed_snapshots(run.folder)] == times


def test_history_comes_every_ten_steps_by_default(slurry):
    history = slurry.run(lopsided((5, 4), steps=25), "output=null").history
    assert list(history)[:3] == ["step", "time", "dt"]
    assert {"fluid.kinetic_energy", "fluid.max_divergence", "pressure.iterations"} <= set(history)
    assert list(history["step"]) == [0, 10, 20, 25]


def test_output_can_be_turned_off(slurry):
    run = slurry.run(lopsided(), "output={snapshots: none, history: none}", "checkpoint=none")
    assert {path.name for path in run.folder.iterdir()} == {".lock", "case.yaml", "run.json"}


def test_report_describes_the_run(slurry):
    report = slurry.run(lopsided(steps=4), ranks=2).report
    facts = {"status": "finished", "steps": 4, "time": 0.02, "ranks": 2, "precision": "double", "cells": 13 * 11 * 7}
    assert {key: report[key] for key in facts} == facts
    assert {"particles", "seconds_per_step", "phases", "imbalance", "machine"} <= set(report)
    assert {"momentum", "pressure", "communication", "output"} <= set(report["phases"])
    assert {"slurry", "mpi", "petsc", "hdf5", "fftw"} <= set(report["versions"])
    assert report["peak_memory_bytes"] > 0
    assert report["command"][1:3] == ["run", "input.yaml"]


@pytest.mark.parametrize(
    "example, settings",
    [
        ("cavity", ["domain.cells=[9,7]", "constants.Re=1000/3", "pressure.solver=sor"]),
        ("taylor_green", ["constants.N=6", 'fluid.body_force=["t > 0.1 ? max(0, sin(y)) : 0", 0, 1/3]']),
    ],
    ids=["cavity", "taylor_green"],
)
def test_filled_in_case_runs_as_it_is_to_the_same_bits(slurry, example, settings):
    first = slurry.run(CONFIGS / f"{example}.yaml", "time.end=1", "output.snapshots.precision=double", *settings)
    second = slurry.run(first.folder / "case.yaml")
    assert_same_bits(second.last, first.last)
    filled = (first.folder / "case.yaml").read_text()
    assert (second.folder / "case.yaml").read_text() == filled
    assert yaml.safe_load(filled)["fluid"]["density"] == 1
