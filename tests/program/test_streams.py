"""Streams, and what they share with the main snapshots."""

from xml.etree import ElementTree

import h5py
import numpy as np
import pytest

from cases import driven, lopsided, periodic_box
from harness import Snapshot, assert_same_bits
from restarts import assert_same_output, rewound

FIELDS = ["velocity", "pressure", "q_criterion"]
# In a box of 13 x 11 x 7 cells, the first of which is 0.1 long. Each has the cells [z, y, x] that it keeps.
REGIONS = {
    "plane": ({"slice": {"z": 1.1}}, np.s_[6:7, :, :]),
    "line": ({"slice": {"x": 0.3, "y": 0}}, np.s_[:, 0:1, 3:4]),
    "window": ({"box": {"min": [0.3, -5, 0.2], "max": [0.7, 0.3, 0.9]}}, np.s_[1:6, 0:4, 3:7]),
    "sparse": ({"stride": [3, 2, 4]}, np.s_[::4, ::2, ::3]),
    "all_three": (
        {"slice": {"y": 0.5}, "box": {"min": [0.15, 0, 0.2], "max": [2, 1, 1]}, "stride": [5, 2, 2]},
        np.s_[1::2, 6:7, 1::5],
    ),
}


def stream(run, name):
    items = ElementTree.parse(run.folder / f"{name}.xdmf").iterfind(".//Geometry/DataItem[1]")
    files = [run.folder / item.text.split(":")[0] for item in items]
    assert files == sorted(run.folder.glob(f"streams/{name}/*"))
    return [Snapshot.read(file) for file in files]


@pytest.mark.parametrize("ranks", [1, 3, 8])
def test_stream_holds_its_part_of_the_whole_fields(slurry, ranks):
    case = lopsided()
    common = {"fields": FIELDS, "precision": "double"}
    case["output"] = {"snapshots": common, "streams": {name: {**common, **keys} for name, (keys, _) in REGIONS.items()}}
    run = slurry.run(case, ranks=ranks)
    whole = run.last
    for name, (keys, cells) in REGIONS.items():
        part = stream(run, name)[-1]
        for field in FIELDS:
            assert np.array_equal(part[field], whole[field][cells]), name
        for axis, centres, kept in zip("xyz", whole.centres, reversed(cells), strict=True):
            assert np.all((part[axis][:-1] < np.unique(centres)[kept]) & (np.unique(centres)[kept] < part[axis][1:]))
            if "stride" not in keys:
                assert set(part[axis]) <= set(whole[axis])
    with h5py.File(max(run.folder.glob("streams/sparse/*"))) as file:
        assert file["centres/x"][...] == pytest.approx([0.05, 0.35, 0.65, 0.95, 1.25])


def test_streams_keep_their_own_schedule_through_a_resume_and_go_with_overwrite(slurry):
    case = driven((13, 11))
    case["output"]["streams"] = {"cut": {"every_steps": 3, "slice": {"x": 1}, "fields": ["vorticity"]}}
    unbroken = slurry.run(case, ranks=2)
    assert [(part.step, *sorted(part.arrays)) for part in stream(unbroken, "cut")] == [
        (step, "vorticity", "x", "y", "z") for step in (0, 3, 6, 8)
    ]
    assert_same_bits(slurry.run(case, "output.streams=null", ranks=2).last, unbroken.last)

    copy = rewound(unbroken, 3, slurry.folder / "out")
    (copy.folder / "streams/cut/000000007.h5.partial").touch()
    (copy.folder / "streams/cut/000000005.h5").touch()
    resumed = slurry.resume(case, ranks=2)
    assert_same_output(resumed, unbroken)
    np.testing.assert_equal([*map(vars, stream(resumed, "cut"))], [*map(vars, stream(unbroken, "cut"))])

    slurry.run(case, "output.streams=null", output="out", extra=["--overwrite"])
    assert not [*resumed.folder.glob("streams/cut/*"), *resumed.folder.glob("cut.*")]


@pytest.mark.parametrize(
    "setting, complaint",
    [
        ("snapshots.fields=[presure]", "did you mean 'pressure'"),
        ("streams.a.fields=[solid]", "output.streams.a.fields"),
        ("streams.fluid={}", "another name"),
        ("streams.a.slice={}", "where it lies"),
        ("streams.a.slice.z=0", "no z axis"),
        ("streams.a.slice.x=2", "outside the domain"),
        ("streams.a.box={min: [2, 0], max: [3, 1]}", "outside the domain"),
        ("streams.a.box={min: [1, 0], max: [0, 1]}", "min is above max"),
        ("streams.a={slice: {x: 1}, box: {min: [0, 0], max: [0.5, 1]}}", "outside the box"),
        ("averages.over=[z]", "no z axis"),
    ],
)
def test_wrong_output_is_refused(slurry, setting, complaint):
    assert complaint in slurry.refuse(lopsided((13, 11)), f"output.{setting}")


def test_value_too_large_for_single_precision_is_stored_in_double(slurry):
    case = periodic_box([4, 8], viscosity=0, time={"steps": 0}, velocity=["y > 4 ? 1e40 : 1", 0])
    run = slurry.run(case, "output.snapshots.precision=single", ranks=2)
    assert run.last["velocity"].max() == pytest.approx(1e40)
    assert 'Precision="4"' not in (run.folder / "fluid.xdmf").read_text()


def test_history_with_fewer_columns_goes_on_with_its_own(slurry):
    case = driven((13, 11))
    unbroken = slurry.run(case)
    history = rewound(unbroken, 3, slurry.folder / "out").folder / "history.csv"
    rows = [line.split(",") for line in history.read_text().splitlines()]
    narrow = "".join(",".join(row[:3] + row[4:]) + "\n" for row in rows)
    history.write_text(narrow)
    assert "its own" in slurry.resume(case).stdout
    assert history.read_text() == narrow
