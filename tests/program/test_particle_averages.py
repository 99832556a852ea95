"""The mean concentration and velocity of particles on the grid."""

import numpy as np
import pytest

from cases import AXES, driven
from harness import Snapshot, largest, read_csv
from restarts import assert_same_output, rewound

START = 0.003
FLUID_FILE = "averages/fluid.h5"


def dusty(over, cells=(13, 11, 7)):
    """One set follows the fluid's ranks, and the other is balanced on its own."""
    dim = len(cells)
    case = driven(cells)
    case["domain"]["stretch"] = {"y": {"tanh": 1}}
    case["particles"] = {
        "dye": {"kind": "tracer", "place": {"count": 700}},
        "drift": {
            "kind": "tracer",
            "velocity": ["3*y", "t - x", "x"][:dim],
            "emit": {"shape": corner(dim), "rate": 4000},
        },
    }
    case["output"] = {
        "snapshots": {"every_steps": 1, "precision": "double"},
        "history": {"every_steps": 1},
        "averages": {"start": START, "over": list(over), "every_steps": 1},
    }
    return case


def corner(dim):
    return {"box": {"min": [0.1] * dim, "max": [0.8] * dim}}


def assert_means_of_the_snapshots(run, found, name, over, dim):
    edges = [found[axis] for axis in AXES[:dim]]
    assert [len(edge) == 2 for edge in edges] == [axis in over for axis in AXES[:dim]]
    frames = run.frames(name)
    spans = np.diff(np.maximum([frame.time for frame in frames], START))

    def mean_per_volume(amounts):
        sums = [np.histogramdd(frame["position"][:, :dim], edges, weights=amounts(frame))[0].T for frame in frames[1:]]
        return np.average(sums, axis=0, weights=spans) / np.prod(np.meshgrid(*map(np.diff, edges), indexing="ij"), 0).T

    concentration = mean_per_volume(lambda frame: np.ones(len(frame)))
    assert largest(found[f"{name}.concentration"] - concentration) < 1e-12 * largest(concentration)
    for axis in range(3):
        flux = mean_per_volume(lambda frame, axis=axis: frame["velocity"][:, axis])
        velocity = flux / np.where(concentration > 0, concentration, 1)
        assert largest(found[f"{name}.velocity"][..., axis] - velocity) < 1e-12
    if "diameter" in frames[0].arrays:
        fraction = mean_per_volume(lambda frame: np.pi / 6 * frame["diameter"] ** 3)
        assert largest(found[f"{name}.volume_fraction"] - fraction) < 1e-12 * largest(fraction)


@pytest.mark.parametrize(
    ("cells", "over", "ranks"),
    [
        pytest.param((9, 8, 7), "", 3, marks=pytest.mark.quick),
        ((13, 11, 7), "xz", 4),
        ((13, 11), "xy", 2),
        ((13, 11), "x", 1),
    ],
)
def test_means_are_those_of_the_steps_weighted_by_their_length(slurry, cells, over, ranks):
    run = slurry.run(dusty(over, cells), ranks=ranks)
    for name in ("dye", "drift"):
        assert_means_of_the_snapshots(run, Snapshot.read(run.folder / FLUID_FILE), name, over, len(cells))
        assert f"{name}.concentration" in (run.folder / "averages/fluid.xdmf").read_text()
    if over:
        assert {"dye.concentration", "drift.velocity_x"} <= read_csv(run.folder / "averages/profile.csv").keys()


def falling_grains():
    def grains(diameter, height):
        layer = {"box": {"min": [0.1, 0.1, height], "max": [0.9, 0.9, height + 0.3]}}
        return {"kind": "grain", "material": "sand", "diameter": diameter, "place": {"spacing": 0.1, "shape": layer}}

    return {
        "domain": {"size": [1, 1, 1], "origin": [0, 0, -0.02], "cells": [3, 2, 7]},
        "gravity": [30, 0, -100],
        "materials": {
            "sand": {"density": 1, "youngs_modulus": 1e3, "poisson_ratio": 0.3, "friction": 0.5, "restitution": 0.5}
        },
        "particles": {"fine": grains(0.05, 0.1), "coarse": grains(0.08, 0.5)},
        "time": {"steps": 40},
        "output": {
            "snapshots": {"every_steps": 1, "precision": "double"},
            "averages": {"start": START, "every_steps": 1},
        },
    }


@pytest.mark.parametrize("ranks", [1, 3])
def test_grains_are_averaged_set_by_set_without_a_fluid(slurry, ranks):
    run = slurry.run(falling_grains(), ranks=ranks)
    found = Snapshot.read(run.folder / "averages/particles.h5", "particles")
    for name in ("fine", "coarse"):
        assert_means_of_the_snapshots(run, found, name, "", 3)


def test_averages_without_a_fluid_need_cells(slurry):
    assert "needs domain.cells" in slurry.refuse(falling_grains(), "domain.cells=null")


@pytest.mark.parametrize("over", ["", "xz"])
def test_means_go_on_after_a_restart_on_any_ranks(slurry, over):
    case = dusty(over)
    unbroken = slurry.run(case, ranks=2)
    expected = Snapshot.read(unbroken.folder / FLUID_FILE)
    same = slurry.resume(case, output=rewound(unbroken, 4, slurry.folder / "same").folder, ranks=2)
    assert_same_output(same, unbroken)
    np.testing.assert_equal(vars(Snapshot.read(same.folder / FLUID_FILE)), vars(expected))
    other = slurry.resume(case, output=rewound(unbroken, 4, slurry.folder / "other").folder, ranks=3)
    for name, values in Snapshot.read(other.folder / FLUID_FILE).arrays.items():
        assert largest(values - expected[name]) <= 1e-9 * largest(expected[name]), name
