"""Sets of particles in snapshots, streams, the history and run.json."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest

from cases import ball, box, drift, jostling
from harness import NUMERICAL_FAILURE, Particles, assert_same_particles, execute, largest

quick = pytest.mark.quick
POINTS = [[0.25, 2], [1.75, 0.5], [1, 1]]


def streamed(run, stream):
    return sorted(run.folder.glob(f"streams/{stream}/*.h5"))


def groups(path):
    with h5py.File(path) as file:
        return {name: set(group) for name, group in file.items()}


def dyed(points, **streams):
    """Tracers called dye in a fluid that moves along x."""
    case = box([2, 3], [8, 12], "xy", viscosity=0.1, time={"steps": 2, "dt": 0.05}, velocity=[1, 0])
    case["output"]["streams"] = streams
    return case | {"particles": {"dye": {"kind": "tracer", "place": {"points": points}}}}


@quick
def test_snapshot_holds_each_particle_where_it_is_until_it_leaves(slurry):
    run = slurry.run(drift(POINTS, steps=4, dt=0.1))
    first, last = run.frames("dust")
    assert {name: (array.dtype, array.shape) for name, array in first.arrays.items()} == {
        "id": (np.int64, (3,)),
        "position": (np.float32, (3, 3)),
        "velocity": (np.float32, (3, 3)),
    }
    assert first["position"].tolist() == [[*point, 0] for point in POINTS]
    assert last["id"].tolist() == [0, 2]
    assert largest(last["position"] - [[0.65, 2.2, 0], [1.4, 1.2, 0]]) < 1e-6
    assert last["velocity"].tolist() == [[1, 0.5, 0]] * 2
    assert [run.report[key] for key in ("cells", "particles", "particle_steps", "imbalance")] == [0, 2, 11, 1]
    assert "ns per particle" in run.stdout and "dust.xdmf" in run.stdout and "fluid" not in run.stdout


@pytest.fixture(scope="module")
def alone(module_slurry):
    return module_slurry.run(jostling())


@pytest.mark.parametrize("ranks", [2, pytest.param(3, marks=quick), 4, 8])
def test_sets_do_not_depend_on_the_ranks(slurry, alone, ranks):
    run = slurry.run(jostling(), ranks=ranks)
    for name in ("low", "high", "dust"):
        assert_same_particles(run.particles(name), alone.particles(name), 1e-9)
        assert [len(frame) for frame in run.frames(name)] == run.history[f"{name}.count"][::4].tolist()
    assert run.final["low.left"] > 0
    assert run.report["particles"] == sum(run.final[f"{name}.count"] for name in ("low", "high", "dust"))


@quick
def test_ranks_without_particles_take_part_and_count_as_imbalance(slurry):
    run = slurry.run(dyed([[1.5, 2.9], [1.6, 2.8]]), ranks=3)
    assert largest(run.particles("dye")["position"] - [[1.6, 2.9, 0], [1.7, 2.8, 0]]) < 1e-12
    assert run.report["imbalance"] == 3


@pytest.mark.parametrize("ranks", [1, 3])
def test_set_without_particles_has_empty_datasets_and_resumes(slurry, ranks):
    case = drift([[1.95, 1]])
    slurry.resume(case, ranks=ranks)
    run = slurry.resume(case, "time.steps=4", ranks=ranks)
    assert [frame["position"].shape for frame in run.frames("dust")] == [(1, 3), (0, 3), (0, 3)]
    assert (run.final["dust.left"], run.report["particles"], run.report["imbalance"]) == (1, 0, 1)
    assert (run.folder / "dust.xdmf").read_text().count("<Time ") == 3


def test_set_larger_than_a_piece_is_written_and_restored_whole(slurry):
    case = drift([], steps=0, dt=0.001) | {"output": {"snapshots": {"precision": "double"}}}
    case["particles"]["dust"]["place"] = {"spacing": 0.004}
    slurry.resume(case, ranks=2)
    first, last = slurry.resume(case, "time.steps=1").frames("dust")
    assert np.array_equal(last["id"], np.arange(500 * 750))
    assert len(np.unique(first["position"] @ [1, 1000, 0])) == len(last)
    assert largest(last["position"] - first["position"] - [0.001, 0.0005, 0]) < 1e-14


def test_far_origin_keeps_positions_in_double(slurry):
    dust = slurry.run(drift([[5e6 + 0.123456, 1]], origin=[5e6, 0], steps=0)).particles("dust")
    assert dust["position"][0, 0] == pytest.approx(5e6 + 0.123456, abs=1e-8)
    assert dust["velocity"].dtype == np.float32


def test_value_too_large_for_single_makes_the_snapshot_double(slurry):
    assert slurry.run(drift(POINTS, [1e60, 0], steps=0)).particles("dust")["velocity"][0, 0] == 1e60


def test_failure_snapshot_shows_the_particles(slurry):
    run = slurry.run(drift(POINTS, [0.1, "sqrt(0.22 - t)"], steps=9, dt=0.1), status=NUMERICAL_FAILURE, ranks=2)
    assert "snapshots/000001.h5 shows it" in run.stderr
    assert (run.particles("dust").step, len(run.particles("dust"))) == (3, 3)


def test_history_adds_up_what_several_models_put_on_a_wall(slurry):
    def thrown(mass, y):
        return {"kind": "point", "mass": mass, "velocity": [1, 0], "place": {"points": [[0.95, y]]}}

    sets = {"light": thrown(1, 0.2), "heavy": thrown(10, 0.7)}
    run = slurry.run({"domain": {"size": [1, 1]}, "particles": sets, "time": {"steps": 1, "dt": 0.1}})
    assert (run.folder / "history.csv").read_text().count("x_max.force_x") == 1
    assert run.final["x_max.force_x"] == pytest.approx(2 * 11 / 0.1)


@quick
def test_streams_keep_their_sets_and_their_region(slurry):
    window = {"min": [0.9, 0.6], "max": [2, 3]}
    streams = {"all": {"box": window}, "only": {"sets": ["dye"], "slice": {"y": 0.6}}, "bare": {"sets": ["fluid"]}}
    run = slurry.run(dyed(POINTS, **streams), ranks=2)
    assert {name: set(groups(streamed(run, name)[0])) for name in streams} == {
        "all": {"fluid", "dye"},
        "only": {"dye"},
        "bare": {"fluid"},
    }
    assert [Particles.read(streamed(run, name)[-1], "dye")["id"].tolist() for name in ("all", "only")] == [[2], [1]]
    indexes = {"fluid", "dye", "all", "all.dye", "only", "bare"}
    assert {path.stem for path in run.folder.glob("*.xdmf")} == indexes


def test_fields_name_columns_and_leave_the_other_groups_whole(slurry):
    always = {"id", "position", "velocity", "cells"}
    run = slurry.run(jostling(2, steps=0), "output.snapshots.fields=[diameter]")
    assert groups(run.folder / "snapshots/000000.h5") == {
        "low": always | {"diameter"},
        "high": always | {"diameter"},
        "dust": always,
    }

    case = dyed(POINTS, flow={"fields": ["vorticity"]}, ages={"fields": ["birth_time"]})
    run = slurry.run(case, "particles.dye.lifetime=9", "particles.dye.record=[pressure]")
    assert groups(streamed(run, "flow")[0]) == {
        "fluid": {*"xyz", "vorticity"},
        "dye": always | {"birth_time", "pressure"},
    }
    assert groups(streamed(run, "ages")[0]) == {
        "fluid": {*"xyz", "velocity", "pressure"},
        "dye": always | {"birth_time"},
    }


def test_overwrite_removes_the_files_of_sets_that_are_gone(slurry):
    slurry.run(dyed(POINTS, part={"every_steps": 1}), output="out")
    run = slurry.run(drift(POINTS), output="out", extra=["--overwrite"])
    assert [path.name for path in run.folder.glob("*.xdmf")] == ["dust.xdmf"]
    assert not streamed(run, "part")


def test_obstacle_is_drawn_without_cells(slurry):
    run = slurry.run(drift(POINTS) | {"obstacles": {"post": ball([0.5, 0.6], 0.3)}}, ranks=3)
    with h5py.File(run.folder / "obstacles/post/000000000.h5") as file:
        ends = file["post/position"][...][file["post/cells"][...]]
    assert largest(np.linalg.norm(ends - [0.5, 0.6, 0], axis=-1) - 0.3) < 1e-5
    assert np.linalg.norm(ends[:, 1] - ends[:, 0], axis=-1).sum() == pytest.approx(0.6 * np.pi, rel=1e-4)


def test_paraview_draws_each_particle_with_its_columns_also_after_a_step_without_any(slurry, pvpython):
    case = jostling(steps=40)
    case["output"]["snapshots"]["precision"] = "single"
    run = slurry.run(case, ranks=3)
    assert len(run.frames("dust")[0]) == 0
    names, dump = ["high", "dust"], slurry.folder / "seen.json"
    script = Path(__file__).with_name("paraview_points.py")
    done = execute([pvpython, script, dump, *(run.folder / f"{name}.xdmf" for name in names)], slurry.folder)
    assert done.returncode == 0 and "ERR" not in done.stderr, done.stderr
    for name, readers in zip(names, json.loads(dump.read_text()), strict=True):
        assert readers, "this ParaView has no XDMF reader"
        for frames in readers.values():
            for seen, frame in zip(frames, 2 * run.frames(name), strict=True):
                assert seen["time"] == pytest.approx(frame.time)
                order = np.argsort(np.ravel(seen["columns"].get("id", [])))
                for column, values in frame.arrays.items():
                    drawn = np.reshape(seen["columns"].get(column, []), values.shape)
                    assert np.array_equal(drawn[order], values), (name, column)
