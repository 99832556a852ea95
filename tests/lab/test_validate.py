"""Benchmarks pass on right answers and miss on wrong ones."""

import subprocess
import sys

import numpy as np
import pytest

from slurry_lab import LabError, Run, water
from slurry_lab.validate.beds import solid_fraction
from slurry_lab.validate.benchmark import Check, Curve, find_benchmarks
from slurry_lab.validate.benchmarks import hopper, sphere, splash, taylor_green
from slurry_lab.validate.reference import read_reference
from slurry_lab.validate.series import frequency, time_mean
from slurry_lab.wakes import peak


def validate(folder, *words):
    command = [sys.executable, "-m", "slurry_lab", "validate", "--ranks", "1", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("name", find_benchmarks())
def test_quick_form_passes_and_says_what_it_is(tmp_path, name):
    done = validate(tmp_path, name, "--quick", "-o", "it's here")
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"{name} (quick form)" in done.stdout and "pass" in done.stdout and "MISS" not in done.stdout
    assert (tmp_path / "it's here" / f"{name}-quick" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert not list(tmp_path.rglob("checkpoints/*.h5"))


def test_resume_keeps_a_finished_run(tmp_path):
    first = validate(tmp_path, "cavity", "--quick", "--resume")
    [checkpoint] = tmp_path.rglob("checkpoints/*.h5")
    written = checkpoint.stat().st_mtime_ns
    again = validate(tmp_path, "cavity", "--quick", "--resume")
    assert again.returncode == 0 and again.stdout == first.stdout and "-0.52644" in again.stdout
    assert checkpoint.stat().st_mtime_ns == written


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
    [check] = taylor_green.judge(Run(tmp_path, {}), 0.05, None).checks
    assert check.measured == pytest.approx(factor * 0.01286, rel=1e-3)
    assert check.passed == passes


@pytest.mark.parametrize("end, value", [(1, np.nan), (0.5, 0)], ids=["not_a_number", "too_short"])
def test_a_curve_without_an_answer_is_a_miss(end, value):
    computed, published = (np.array([0, end]), np.array([0, value])), (np.array([0, 0.75]), np.zeros(2))
    assert not Curve("x", "u", computed, published).worst_point(1).passed


def test_a_scale_for_each_point_finds_the_worst_share():
    places, published = np.array([1.0, 2.0]), np.array([1.0, 20.0])
    check = Curve("x", "u", (places, np.array([1.1, 20.4])), (places, published)).worst_point(0.03, published)
    assert check.error == pytest.approx(0.1) and not check.passed


@pytest.mark.parametrize("order, passes", [(2.6, True), (1.81, True), (1.79, False), (np.nan, False)])
def test_an_order_may_be_higher_but_not_lower(order, passes):
    assert Check("order", order, 2, 0.2, more_is_better=True).passed == passes


def test_peak_frequency_and_mean_of_a_wave_in_few_uneven_steps():
    time = np.linspace(0, 1, 70) ** 1.3
    wave = 2 + np.sin(6 * np.pi * time)
    assert peak(time[40:], wave[40:]) == pytest.approx(3, abs=5e-4)
    assert frequency(time, wave) == pytest.approx(3, rel=1e-3)
    assert time_mean(time, wave) == pytest.approx(2, abs=2e-3)
    assert np.isnan(frequency(time, time))


def test_the_sphere_of_triangles_is_closed_and_faces_outwards():
    assert np.linalg.det(sphere.unit_sphere()).sum() / 6 == pytest.approx(4 * np.pi / 3, rel=2e-3)


def test_solid_fraction_counts_the_parts_of_spheres_that_a_slab_cuts():
    grains = {"position": np.indices((3, 3, 6)).reshape(3, -1).T + 0.5, "diameter": np.ones(54)}
    assert solid_fraction(grains, 1.3, 4.3, 9) == pytest.approx(np.pi / 6)
    assert solid_fraction(grains, 0, 0.25, 9) == pytest.approx(np.pi * 0.25 * (1.5 - 0.25) / 3)


def test_beverloo_finds_the_constants_of_flows_that_follow_it():
    outlets = np.array([8.0, 10, 12])
    flows = 0.58 * 1450 * np.sqrt(9.81) * ((outlets - 1.5) * 0.002) ** 2.5
    coefficient, k, fitted = hopper.beverloo(outlets, flows, 1450, 0.002)
    assert (coefficient, k, *fitted) == pytest.approx((0.58, 1.5, *flows))


@pytest.mark.parametrize("crowding", [1, 0.95])
def test_the_volume_of_water_follows_its_level_and_not_its_count(crowding):
    rng = np.random.default_rng(0)
    position = rng.uniform(water.TANK_LOW, (3.22, 0.5, 0.25), (200_000, 3))
    position = position[~np.all((position > water.BLOCK_LOW) & (position < water.BLOCK_HIGH), axis=1)]
    position[:, 2] *= crowding
    position[:20, 2] = 0.9  # spray
    volume = 3.22 * 0.25 - 0.161 * 0.403 * 0.161
    assert water.volume_in_tank(position, 0.1) == pytest.approx(crowding * volume, rel=5e-3)


def test_a_reference_with_several_series_gives_only_the_one_asked_for(tmp_path):
    (tmp_path / "fronts.csv").write_text("series,T\nfirst,1\nsecond,2\nfirst,3")
    assert read_reference(tmp_path / "fronts.csv", ["T"], "first")["T"].tolist() == [1, 3]
    with pytest.raises(LabError, match="series third"):
        read_reference(tmp_path / "fronts.csv", ["T"], "third")


def test_the_paddle_turns_anticlockwise():
    box, rotation = {"min": [0, -1, 0], "max": [4, 1, 9]}, {"center": [1, 0, 0], "angle": "90*t"}
    paddle, places = {"shape": {"box": box}, "motion": {"rotation": rotation}}, np.array([[1, 2.5, 4], [1, -2.5, 4]])
    assert splash.depth_in_paddle(places, paddle, 1) == pytest.approx([0.5, -1.5])
