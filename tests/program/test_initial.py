"""initial.from starts a new run from the state of an old one."""

import os
import shutil

import numpy as np
import pytest

from cases import driven, lopsided, periodic_box
from harness import assert_same_bits, assert_same_flow, contents, largest, orders
from restarts import assert_same_output, copy_of, rewound

quick = pytest.mark.quick


def started_from(source, case, **time):
    fluid = {key: value for key, value in case["fluid"].items() if key != "velocity"}
    return case | {"initial": {"from": str(source)}, "fluid": fluid, "time": time or case["time"]}


@pytest.fixture(scope="module")
def original(module_slurry):
    return module_slurry.run(lopsided(steps=4), "checkpoint.every_minutes=1e-9", ranks=2)


@pytest.fixture
def old(slurry, original):
    return copy_of(original, slurry.folder / "old")


def first_velocity(slurry, source, **options):
    return slurry.run(started_from(source, lopsided(), steps=0), **options).last["velocity"]


@pytest.mark.parametrize("source, ranks", [("old", 1), pytest.param("old/checkpoints/000000004.h5", 3, marks=quick)])
def test_same_grid_carries_on_from_time_zero(slurry, old, source, ranks):
    before = contents(old.folder)
    run = slurry.run(started_from(source, lopsided(steps=3)), ranks=ranks)
    first = run.snapshots[0]
    assert (first.step, first.time, run.last.step) == (0, 0, 3)
    assert largest(first["velocity"] - old.last["velocity"]) < 1e-13
    assert_same_flow(run.last, slurry.run(lopsided(steps=7)).last, 1e-11)
    assert contents(old.folder) == before


def test_folder_gives_its_newest_whole_checkpoint(slurry, old):
    os.truncate(old.checkpoints[4], 1000)
    before = contents(old.folder)
    assert largest(first_velocity(slurry, "old") - slurry.run(lopsided(steps=3)).last["velocity"]) < 1e-13
    assert contents(old.folder) == before


@quick
def test_folder_without_checkpoints_gives_its_last_snapshot(slurry, old):
    shutil.rmtree(old.folder / "checkpoints")
    earliest, latest = (first_velocity(slurry, f"old/snapshots/00000{number}.h5") for number in (0, 1))
    assert np.array_equal(first_velocity(slurry, "old"), latest)
    assert not np.array_equal(earliest, latest)


def vortices(cells, periodic):
    """Free of divergence and of flow through the walls, which slip."""
    velocity = ["sin(x)*cos(2*y)", "-0.5*cos(x)*sin(2*y)"]
    if periodic:
        velocity = ["sin(x + 1)*cos(2*y + 2)", "-0.5*cos(x + 1)*sin(2*y + 2)"]
    case = periodic_box(cells, viscosity=0.01, time={"steps": 0}, velocity=velocity)
    if not periodic:
        slip = {face: {"type": "slip"} for face in ("x_min", "x_max", "y_min", "y_max")}
        case["domain"] |= {"periodic": [], "boundaries": slip}
    return case


@pytest.mark.parametrize(
    "source, periodic, ratio", [("", True, 1.5), ("", False, 1.5), ("snapshots/000000.h5", True, 0.75)], ids=str
)
def test_other_resolution_is_second_order_and_free_of_divergence(slurry, source, periodic, ratio):
    def error(n):
        old = slurry.run(vortices([n, 2 * n], periodic))
        case = vortices([int(ratio * n), int(ratio * 2 * n)], periodic)
        new = slurry.run(started_from(old.folder / source, case))
        assert new.history["fluid.max_divergence"][0] < 1e-12
        return largest(new.last["velocity"] - slurry.run(case).last["velocity"])

    assert orders([error(32), error(64)]).min() >= 1.9


@quick
def test_other_resolution_does_not_depend_on_the_ranks(slurry, old):
    case = started_from("old", lopsided((20, 7, 9)))
    assert_same_flow(slurry.run(case, ranks=4).last, slurry.run(case).last, 1e-11)


def test_2d_flow_fills_a_3d_box(slurry):
    flat = slurry.run(lopsided((13, 11)))
    deep = slurry.run(started_from(flat.folder, lopsided((13, 11, 5), "z"), steps=0), ranks=2)
    assert largest(deep.last["velocity"] - flat.last["velocity"]) < 1e-13


@pytest.mark.parametrize("setting", ["domain.size=[1.3, 1, 1.1]", "domain.origin=[-0.1, 0, 0]"])
def test_domain_that_the_source_does_not_cover_is_refused(slurry, old, setting):
    assert "initial.from" in slurry.refuse(started_from("old", lopsided()), setting)


@pytest.mark.parametrize("source", ["absent", "old/probes", "old/history.csv", pytest.param("cut.h5", marks=quick)])
def test_source_without_a_state_is_refused(slurry, old, source):
    (old.folder / "probes").mkdir()
    (slurry.folder / "cut.h5").write_bytes(old.checkpoints[4].read_bytes()[:-1])
    message = slurry.refuse(started_from(source, lopsided()))
    assert "initial.from" in message and source in message and "HDF5-DIAG" not in message


@pytest.mark.parametrize("source", ["old", "link/snapshots/000001.h5"])
def test_overwrite_never_removes_the_source(slurry, old, source):
    (slurry.folder / "link").symlink_to("old")
    assert "initial.from" in slurry.refuse(started_from(source, lopsided()), output="old", extra=["--overwrite"])


def test_path_is_relative_to_the_case_and_the_filled_in_case_runs_as_it_is(slurry, old):
    (slurry.folder / "cases").mkdir()
    first = slurry.run(slurry.write(started_from("../old", lopsided()), "cases/next.yaml"), output="deep/down/here")
    assert_same_bits(slurry.run(first.folder / "case.yaml").last, first.last)


def test_resume_needs_the_source_no_more(slurry, old):
    case = started_from("old", driven())
    unbroken = slurry.run(case)
    shutil.rmtree(old.folder)
    rewound(unbroken, 3, slurry.folder / "out")
    run = slurry.resume(case)
    assert run.report["first_step"] == 3
    assert_same_output(run, unbroken)
