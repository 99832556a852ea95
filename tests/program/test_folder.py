"""What a run may replace in its output folder."""

from pathlib import Path

import pytest

from cases import lopsided
from harness import contents

pytestmark = pytest.mark.quick

PROBE = "output.probes={old: {points: [[0, 0, 0]]}}"


def test_folder_defaults_to_out_and_the_name_of_the_case(slurry):
    slurry.call("run", slurry.write(lopsided(), "my case.v2.yaml"))
    assert (slurry.folder / "out/my case.v2/run.json").is_file()


def test_earlier_results_are_kept_without_overwrite(slurry):
    slurry.run(lopsided(), output="deep/down")
    assert "--overwrite" in slurry.refuse(lopsided(), output="deep/down", ranks=2)


def test_wrong_case_removes_nothing_even_with_overwrite(slurry):
    slurry.run(lopsided(), output="out")
    assert "not finite" in slurry.refuse(
        lopsided(), "fluid.velocity=[1/x, 1/0, 0]", output="out", extra=["--overwrite"]
    )


def test_overwrite_removes_stale_results_and_keeps_the_files_of_the_user(slurry):
    folder = slurry.run(lopsided(), PROBE, "output.snapshots.every_steps=1", output="out").folder
    own = [folder / name for name in ("notes.txt", "snapshots/best.h5", "probes/measured.csv", "mine.xdmf")]
    for path in own:
        path.write_text("mine")
    slurry.run(lopsided(), output="out", extra=["--overwrite"])
    assert [path.read_text() for path in own] == ["mine"] * len(own)
    assert sorted(path.name for path in folder.glob("snapshots/0*")) == ["000000.h5", "000001.h5"]
    assert not (folder / "probes/old.csv").exists()


def test_input_in_the_folder_is_never_overwritten(slurry):
    path = slurry.write(lopsided(), "case.yaml")
    original = (slurry.folder / path).read_bytes()
    for _ in range(2):
        slurry.run(path, "time.steps=1", output=".", extra=["--overwrite"])
    assert (slurry.folder / path).read_bytes() == original


def test_filled_in_case_survives_being_rerun_into_its_own_folder(slurry):
    filled = slurry.run(lopsided(), output="out").folder / "case.yaml"
    original = filled.read_bytes()
    assert slurry.run(filled, "time.steps=1", output="out", extra=["--overwrite"]).report["steps"] == 1
    assert filled.read_bytes() == original


def test_input_named_like_a_result_is_refused(slurry):
    path = slurry.write(lopsided(), "history.csv")
    assert "its own case" in slurry.refuse(path, output=".", extra=["--overwrite"])


def test_check_writes_nothing(slurry):
    slurry.check(lopsided())
    assert [path.relative_to(slurry.folder) for path in contents(slurry.folder)] == [Path("input.yaml")]


def test_overwrite_keeps_a_history_that_no_run_wrote(slurry):
    (slurry.folder / "out").mkdir()
    (slurry.folder / "out/history.csv").write_text("mine")
    slurry.run(lopsided(), "output.history=none", output="out", extra=["--overwrite"])
    assert (slurry.folder / "out/history.csv").read_text() == "mine"


def test_long_folder_name_works(slurry):
    assert slurry.run(lopsided(), output="long" * 60).report["status"] == "finished"


def test_default_in_a_filled_case_gives_way_to_an_override(slurry):
    filled = slurry.run(lopsided(), "time={steps: 2}", "output={}").folder / "case.yaml"
    assert list(slurry.run(filled, "time.dt=0.001", "output.history.every=0.001").history["dt"][1:]) == [0.001, 0.001]
