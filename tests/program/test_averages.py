"""Running means and Reynolds stresses."""

from itertools import combinations_with_replacement

import h5py
import numpy as np
import pytest

from cases import AXES, driven, periodic_box
from harness import BAD_INPUT, Snapshot, assert_same_bits, largest, read_csv
from restarts import assert_same_output, copy_of, rewound

START = 0.003


def averaged(over, cells=(13, 11, 7), every_steps=1, **time):
    case = driven(cells, **time)
    case["output"]["snapshots"] = {"every_steps": 1, "precision": "double"}
    case["output"]["averages"] = {"start": START, "over": list(over), "every_steps": every_steps}
    return case


def averages(run):
    return Snapshot.read(run.folder / "averages/fluid.h5")


def faces(run, axis):
    """One component of the velocity on the low and on the high face of each cell, at each step after the first."""
    series = []
    for path in run.checkpoints.values():
        with h5py.File(path) as file:
            if file.attrs["step"] > 0:
                series.append(file[f"fluid/velocity_{AXES[axis]}"][...])
    return np.delete(series, -1, 3 - axis), np.delete(series, 0, 3 - axis)


def averaging(run, over):
    """The mean of values [step, z, y, x] over the time since START, and along some axes."""
    weights = np.diff(np.maximum(run.history["time"], START))[:, None, None, None]
    for axis in over:
        weights = weights * np.diff(run.last[axis]).reshape([-1] + [1] * AXES.index(axis))
    along = (0, *(3 - AXES.index(axis) for axis in over))
    return lambda values: (weights * values).sum(along, keepdims=True)[0] / weights.sum()


def expected_statistics(run, over, dim):
    mean = averaging(run, over)
    velocity = [faces(run, axis) for axis in range(dim)]
    centred = [(low + high) / 2 for low, high in velocity]
    pressure = np.array([snapshot["pressure"] for snapshot in run.snapshots[1:]])
    expected = {
        "velocity": np.stack([*map(mean, centred), 0 * mean(pressure)][:3], -1),
        "pressure": mean(pressure),
        "pressure.variance": mean((pressure - mean(pressure)) ** 2),
    }
    for a, b in combinations_with_replacement(range(dim), 2):
        if a != b:
            stress = mean((centred[a] - mean(centred[a])) * (centred[b] - mean(centred[b])))
        else:
            stress = sum(mean((face - mean(centred[a] if AXES[a] in over else face)) ** 2) for face in velocity[a]) / 2
        expected[f"stress.{AXES[a]}{AXES[b]}"] = stress
    return expected


@pytest.mark.parametrize(
    "cells, over, ranks",
    [((17, 15, 9), "", 1), ((13, 11, 7), "xz", 3), ((6, 5, 4), "y", 8), ((13, 11), "xy", 2), ((13, 11), "y", 3)],
)
def test_statistics_are_those_of_the_steps_weighted_by_their_length(slurry, cells, over, ranks):
    run = slurry.run(averaged(over, cells), ranks=ranks)
    found = averages(run)
    assert found.time == run.report["time"]
    for name, expected in expected_statistics(run, over, len(cells)).items():
        assert found[name].shape == expected.shape
        assert largest(found[name] - expected) < 1e-12 * largest(expected) + 1e-14, name
    assert (run.folder / "averages/profile.csv").exists() == (len(cells) - len(over) <= 1)


def test_profile_holds_the_same_numbers_by_coordinate(slurry):
    run = slurry.run(averaged("xy"), ranks=2)
    profile, found = read_csv(run.folder / "averages/profile.csv"), averages(run)
    assert profile.pop("z") == pytest.approx(found.centres[2].ravel())
    assert profile.pop("width") == pytest.approx(np.diff(found["z"]))
    assert np.array_equal([profile.pop(f"velocity_{axis}") for axis in AXES], found["velocity"][:, 0, 0].T)
    assert len(profile) == 8
    for name, values in profile.items():
        assert np.array_equal(values, found[name].ravel()), name


def test_scalars_on_a_stretched_grid_have_variances_and_fluxes_weighted_by_width(slurry):
    case = averaged("xy", (13, 11))
    case["domain"]["stretch"] = {"x": {"sinh": 1.5}, "y": {"tanh": 1}}
    case["fluid"]["scalars"] = {"dye": {"diffusivity": 0.01, "initial": "x*y"}}
    run = slurry.run(case, ranks=2)
    mean, profile = averaging(run, "xy"), read_csv(run.folder / "averages/profile.csv")
    dye, velocity = (np.array([snapshot[name] for snapshot in run.snapshots[1:]]) for name in ("dye", "velocity"))
    assert profile["dye"] == pytest.approx(mean(dye).item(), rel=1e-12)
    assert profile["dye.variance"] == pytest.approx(mean((dye - mean(dye)) ** 2).item(), rel=1e-10)
    assert profile["dye.flux_y"] == pytest.approx(mean((dye - mean(dye)) * velocity[..., 1]).item(), rel=1e-10)


def test_large_mean_costs_the_stress_no_digits(slurry):
    case = periodic_box([4, 16], viscosity=0, time={"steps": 3}, velocity=["1e8 + 0.01*sin(y)", 0])
    run = slurry.run(case, "output.averages={over: [x, y], every_steps: 1}")
    assert averages(run)["stress.xx"].item() == pytest.approx(0.01**2 / 2, rel=1e-5)


@pytest.fixture(scope="module", params=["", "xz"])
def unbroken(request, module_slurry):
    case = averaged(request.param, every_steps=3)
    case["fluid"] |= {"turbulence": {"model": "wale"}, "scalars": {"dye": {"diffusivity": 0, "initial": "x"}}}
    return case, module_slurry.run(case, ranks=2)


def assert_same_averages(run, expected):
    np.testing.assert_equal(vars(averages(run)), vars(averages(expected)))


def test_averages_reach_the_end_and_leave_the_flow_alone(slurry, unbroken):
    case, run = unbroken
    assert averages(run).step == 8
    assert averages(run)["eddy_viscosity"].min() > 0
    assert_same_bits(slurry.run(case, "output.averages=null", ranks=2).last, run.last)


def test_resumed_and_extended_runs_have_the_same_bits(slurry, unbroken):
    case, run = unbroken
    rewound(run, 4, slurry.folder / "out")
    resumed = slurry.resume(case, ranks=2)
    assert_same_output(resumed, run)
    assert_same_averages(resumed, run)

    fixed = {**case, "time": {"dt": 0.01, "steps": 8}}
    slurry.resume(fixed, "time.steps=4", output="extended")
    assert_same_averages(slurry.resume(fixed, output="extended"), slurry.run(fixed))


def test_other_rank_count_goes_on_with_the_samples(slurry, unbroken):
    case, run = unbroken
    rewound(run, 7, slurry.folder / "out")
    assert averages(slurry.resume(case, ranks=3))["stress.xy"] == pytest.approx(averages(run)["stress.xy"], abs=1e-13)


def test_kill_after_the_last_checkpoint_loses_no_sample(slurry, unbroken):
    case, run = unbroken
    copy = copy_of(run, slurry.folder / "out")
    (copy.folder / "averages/fluid.h5").unlink()
    (copy.folder / "run.json").write_text((run.folder / "run.json").read_text().replace('"finished"', '"running"'))
    assert_same_averages(slurry.resume(case, ranks=2), run)


def test_samples_are_dropped_only_on_request_and_overwrite_removes_the_files(slurry, unbroken):
    case, run = unbroken
    copy_of(run, slurry.folder / "out")
    changes = ["time.steps=12", "output.averages.over=[x]"]
    assert "output.averages.over" in slurry.resume(case, *changes, status=BAD_INPUT).stderr

    anew = slurry.resume(case, *changes, f"output.averages.start={run.report['time']!r}")
    assert "begin anew" in anew.stdout
    assert averages(anew)["pressure"].shape == (7, 11, 1)
    assert not (anew.folder / "averages/profile.csv").exists()

    slurry.run(case, "output.averages=null", output="out", extra=["--overwrite"])
    assert not list(anew.folder.glob("averages/*"))
