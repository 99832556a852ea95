"""Damaged checkpoints, a full disk and a read-only folder get a clear message and lose nothing."""

import os
import re
import shutil

import h5py
import pytest

from cases import driven, lopsided
from harness import RESOURCE_FAILURE, Results, execute, with_private_mount, with_small_disk
from restarts import assert_same_output, rewound

CASE = driven(dt=0.01, steps=8) | {"pressure": {"solver": "pcg_multigrid"}}
RESUME = {"output": "out", "extra": ["--resume"]}


@pytest.fixture(scope="module")
def unbroken(module_slurry):
    return module_slurry.run(CASE, ranks=2)


@pytest.fixture
def halfway(slurry, unbroken):
    return rewound(unbroken, 4, slurry.folder / "out")


def flip(path, offset, bit=0):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1 << bit
    path.write_bytes(data)


def truncate(path):
    os.truncate(path, path.stat().st_size - 1)


def empty(path):
    os.truncate(path, 0)


def flip_last_value(path):
    """Its lowest bit, which only the last rank reads."""
    with h5py.File(path) as file:
        dataset = file["fluid/velocity_z"].id
        offset = dataset.get_offset() + dataset.get_storage_size() - 8
    flip(path, offset)


def flip_time(path):
    with h5py.File(path) as file:
        time = file.attrs["time"].tobytes()
    flip(path, path.read_bytes().index(time))


def swap_planes(path):
    """A plain sum of the values would miss this."""
    with h5py.File(path, "r+") as file:
        dataset = file["fluid/velocity_x"]
        dataset[...] = dataset[...][::-1]


@pytest.mark.quick
@pytest.mark.parametrize("damage", [truncate, empty, flip_last_value, flip_time, swap_planes])
def test_damaged_checkpoint_is_named_set_aside_and_passed_over(slurry, unbroken, halfway, damage):
    path = halfway.checkpoints[4]
    damage(path)
    damaged = path.read_bytes()
    run = slurry.resume(CASE, ranks=2)
    assert path.name in run.stdout and "damaged" in run.stdout and "HDF5-DIAG" not in run.stderr
    assert path.with_suffix(".h5.damaged").read_bytes() == damaged
    assert run.report["first_step"] == 3
    assert_same_output(run, unbroken)


def test_flipped_bit_is_noticed_in_every_byte(slurry):
    """One run passes over them all, as each damaged copy poses as a later checkpoint."""
    case = lopsided((4, 3), steps=0)
    whole = slurry.resume(case).checkpoints[0]
    size = whole.stat().st_size
    for offset in range(size):
        flip(shutil.copy(whole, whole.with_stem(f"{offset + 1:09}")), offset, bit=offset % 8)
    run = slurry.resume(case, "time.steps=1")
    assert run.report["first_step"] == 0
    assert len(list(run.folder.glob("checkpoints/*.damaged"))) == size


@pytest.mark.quick
def test_run_stops_and_touches_nothing_if_all_checkpoints_are_damaged(slurry, halfway):
    for step, path in halfway.checkpoints.items():
        (truncate if step % 2 else flip_last_value)(path)
    message = slurry.refuse(CASE, status=RESOURCE_FAILURE, ranks=2, **RESUME)
    assert "damaged" in message and "000000004.h5" in message


def test_checkpoint_of_a_newer_format_is_refused_rather_than_passed_over(slurry, halfway):
    with h5py.File(halfway.checkpoints[4], "r+") as file:
        file.attrs.modify("format_version", 2)
    message = slurry.refuse(CASE, **RESUME)
    assert "000000004.h5" in message and "format version 2" in message


def test_refused_change_leaves_a_damaged_checkpoint_in_place(slurry, halfway):
    truncate(halfway.checkpoints[4])
    assert "fluid.density" in slurry.refuse(CASE, "fluid.density=2", **RESUME)


def test_rows_and_index_cut_short_past_the_checkpoint_are_mended(slurry, unbroken, halfway):
    for name in ("history.csv", "probes/spots.csv", "fluid.xdmf"):
        os.truncate(halfway.folder / name, (halfway.folder / name).stat().st_size - 60)
    assert_same_output(slurry.resume(CASE, ranks=2), unbroken)


def test_checkpoint_that_lacks_a_field_is_not_resumed_from(slurry, halfway):
    with h5py.File(halfway.checkpoints[4], "r+") as file:
        del file["fluid/velocity_x"]
    assert "000000004.h5" in slurry.refuse(CASE, status=RESOURCE_FAILURE, **RESUME)


def test_history_that_a_spreadsheet_rewrote_is_refused(slurry, halfway):
    path = halfway.folder / "history.csv"
    path.write_text(path.read_text().replace(",", ";"))
    assert "history.csv" in slurry.refuse(CASE, **RESUME)


def test_missing_history_is_named_and_begun_again(slurry, halfway):
    (halfway.folder / "history.csv").unlink()
    run = slurry.resume(CASE)
    assert "history.csv" in run.stdout
    assert list(run.history["step"]) == [5, 6, 7, 8]


def test_write_that_fails_in_reserved_space_ends_the_run_cleanly(slurry, halfway):
    """As on a file system that copies on write, or counts its quota late."""
    strace = ["strace", "-o", os.devnull]
    if not shutil.which("strace") or execute([*strace, "true"], slurry.folder).returncode != 0:
        pytest.skip("strace is not installed, or may not trace here")
    wrapper = [*strace, "-P", halfway.folder / "checkpoints/000000005.h5.partial", "--inject=pwrite64:error=ENOSPC"]
    run = slurry.resume(CASE, wrapper=wrapper, status=RESOURCE_FAILURE)
    assert "cannot write out/checkpoints/000000005.h5" in run.stderr
    assert (run.report["status"], max(run.checkpoints)) == ("failed", 4)


def fill_disk(slurry, size, *settings, ranks):
    wrapper = with_small_disk(slurry.folder, size)
    run = slurry.resume(CASE, *settings, output="disk", wrapper=wrapper, ranks=ranks, status=RESOURCE_FAILURE)
    assert run.stderr.count("No space left") == 1
    return run.stderr, Results(slurry.folder / "kept")


def test_run_that_filled_its_disk_resumes_where_there_is_room(slurry, unbroken):
    needed = sum(path.stat().st_size for path in unbroken.folder.rglob("*"))
    _, kept = fill_disk(slurry, needed * 2 // 3, ranks=2)
    newest = max(kept.checkpoints)
    run = slurry.resume(CASE, output="kept", ranks=2)
    assert run.report["first_step"] == newest > 0
    assert_same_output(run, unbroken)


def test_only_checkpoint_outlives_a_successor_that_does_not_fit(slurry):
    settings = ["domain.cells=[32, 32, 32]", "pressure=null", "output={snapshots: none}", "checkpoint.keep=1"]
    settings.append("time={dt: 0.001, steps: 2}")
    whole = slurry.run(CASE, *settings)
    message, kept = fill_disk(slurry, whole.checkpoints[2].stat().st_size * 3 // 2, *settings, ranks=1)
    assert "checkpoints/" in message
    (step,) = kept.checkpoints
    run = slurry.resume(CASE, *settings, output="kept")
    assert run.report["first_step"] == step
    assert_same_output(run, whole)


@pytest.mark.parametrize("folder", ["out", "out/checkpoints"])
def test_read_only_folder_is_named_and_loses_nothing(slurry, unbroken, halfway, folder):
    wrapper = with_private_mount(slurry.folder, f"mount --bind -o ro {folder} {folder}")  # chmod does not bind root
    message = slurry.resume(CASE, wrapper=wrapper, ranks=2, status=RESOURCE_FAILURE).stderr
    assert len(re.findall(rf" {folder}\S*: Read-only file system", message)) == 1
    run = slurry.resume(CASE, ranks=2)
    assert run.report["first_step"] == 4
    assert_same_output(run, unbroken)
