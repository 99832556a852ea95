"""Benchmarks pass on right answers and miss on wrong ones."""

import subprocess
import sys

import numpy as np
import pytest

from slurry_lab import Run
from slurry_lab.validate.benchmark import Curve, find_benchmarks


def validate(folder, *words):
    command = [sys.executable, "-m", "slurry_lab", "validate", "--ranks", "1", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_quick_forms_pass_and_say_what_they_are(tmp_path):
    done = validate(tmp_path, "--quick", "-o", "it's here")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "0.01286" in done.stdout and "-0.52644" in done.stdout and "MISS" not in done.stdout
    for name in find_benchmarks():
        folder = tmp_path / "it's here" / f"{name}-quick"
        assert f"{name} (quick form)" in done.stdout
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert not list(folder.rglob("*.h5"))


def test_one_wrong_point_of_a_reference_curve_is_a_miss(tmp_path):
    rows = ["# the walls, and a wrong centre", "y,u,x,v", "0,0,0,0", "0.5,0.25,0.5,0.0258", "1,1,1,0"]
    (tmp_path / "botella1998_re1000.csv").write_text("\n".join(rows))
    done = validate(tmp_path, "cavity", "--quick", "--reference", ".")
    assert done.returncode == 1
    u, v = (line for line in done.stdout.splitlines() if "worst of 3" in line)
    assert "y = 0.5" in u and u.endswith("MISS") and v.endswith("pass")


@pytest.mark.parametrize(
    "text, complaint", [(None, "there is no"), ("y,u\n0,0", "columns y, u, x, v"), ("y,u,x,v\n0,0,0", "a number")]
)
def test_a_wrong_reference_is_refused_before_any_run(tmp_path, text, complaint):
    if text:
        (tmp_path / "botella1998_re1000.csv").write_text(text)
    done = validate(tmp_path, "cavity", "--reference", ".")
    assert done.returncode == 2 and complaint in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("factor, passes", [(1.04, True), (0.96, True), (1.06, False), (0.94, False)])
def test_peak_dissipation_must_be_within_five_percent(tmp_path, factor, passes):
    time = 10 * np.linspace(0, 1, 400) ** 0.9  # uneven steps
    energy = 0.1 - factor * 0.01286 * np.tanh(time - 9)
    table = np.column_stack([time, energy])
    np.savetxt(tmp_path / "history.csv", table, delimiter=",", header="time,fluid.kinetic_energy", comments="")
    benchmark = find_benchmarks()["taylor_green"]
    [check] = benchmark.judge(Run(tmp_path, {}), benchmark.full, None).checks
    assert check.measured == pytest.approx(factor * 0.01286, rel=1e-3)
    assert check.passed == passes


@pytest.mark.parametrize("end, value", [(1, np.nan), (0.5, 0)], ids=["not_a_number", "too_short"])
def test_a_curve_without_an_answer_is_a_miss(end, value):
    computed, published = (np.array([0, end]), np.array([0, value])), (np.array([0, 0.75]), np.zeros(2))
    assert not Curve("x", "u", computed, published).worst_point(1).passed
