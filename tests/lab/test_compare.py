"""The method on known times, and the command against a stand-in for CaNS."""

import json
import math
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from slurry_lab import LabError, open_run
from slurry_lab.compare.box3d import scenes
from slurry_lab.compare.box3d.runs import build_driver
from slurry_lab.compare.bullet import runs as bullet_runs
from slurry_lab.compare.bullet.cloth import STRETCH, Cloth
from slurry_lab.compare.cans.flows import layouts
from slurry_lab.compare.contest import Contest, FailedRun, Options, Sample
from slurry_lab.compare.lammps.beds import Bed
from slurry_lab.compare.lammps.laws import HERTZ, HOOKE
from slurry_lab.compare.lammps.runs import find_lammps
from slurry_lab.compare.lammps.tiles import Workshop
from slurry_lab.compare.method import compare
from slurry_lab.compare.openfoam import dam
from slurry_lab.compare.openfoam.flows import CYLINDER, SPHERE
from slurry_lab.compare.openfoam.runs import find_openfoam
from slurry_lab.compare.peers import box3d, bullet, interfoam, lammps, openfoam, splishsplash, taichi
from slurry_lab.compare.splishsplash.dam import COMPRESSION, Dam, densities, spline
from slurry_lab.compare.taichi.blocks import Block
from slurry_lab.errors import NUMERICAL_FAILURE
from slurry_lab.launch import call_slurry_json

# Takes its answer from Slurry, on a case that it builds from input.nml alone, and claims one second per step.
STAND_IN = """
import json, math, os, re
import numpy as np
from slurry_lab import open_run
from slurry_lab.errors import NUMERICAL_FAILURE
from slurry_lab.launch import call_slurry

text = open("input.nml").read()
def entry(name):
    return re.search(rf"\\b{re.escape(name)} = (\\S+?),?\\s", text)[1]
cells = json.loads("[" + re.search(r"ng\\(1:3\\) = (.*)", text)[1] + "]")
domain = {"size": [float(entry("l(1:3)").removeprefix("3*"))] * 3, "cells": cells}
fluid = {"kinematic_viscosity": 1 / float(entry("visci"))}
if entry("inivel") == "'tgv'":
    domain["periodic"], fluid["velocity"] = list("xyz"), ["sin(x)*cos(y)*cos(z)", "-cos(x)*sin(y)*cos(z)", 0]
else:
    domain["boundaries"] = {"z_max": {"velocity": [1, 0, 0]}}
time = {"steps": int(entry("nstep")), "dt": float(entry("dt_f"))}
with open("case.yaml", "w") as file:
    json.dump({"domain": domain, "fluid": fluid, "time": time}, file)
run = "../answer " + entry("inivel")  # in the comparison's scratch folder, so that each case runs once
if not os.path.exists(run):
    call_slurry("run", "case.yaml", "-o", run)
energy = open_run(run).history["fluid.kinetic_energy"][-1] * float(os.environ["ENERGY_FACTOR"])
for component in "uvw":
    np.full(math.prod(cells), math.sqrt(2 * energy / 3)).tofile(f"data/fld_{component}.bin")
for step in range(time["steps"]):
    print(" Average, minimum & maximum elapsed time: \\n  ", 1.0 if step else 50.0, 0.5, 2.0)
"""


def lab_compare(folder, *words, **variables):
    command = [sys.executable, "-m", "slurry_lab", "compare", "--ranks", "1", *words]
    environment = os.environ | {"CANS_PROGRAM": "", "BOX3D_PROGRAM": ""} | variables
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def executable(path, source):
    path.write_text(f"#!{sys.executable}\n{source}")
    path.chmod(0o755)
    return str(path)


def scripted(log, name, seconds, result=1.0):
    def measure():
        log.append(name)
        if not seconds:
            raise FailedRun("does not apply")
        return Sample(seconds.pop(0), result)

    return measure


def contest(ours, **theirs):
    return Contest("case", "step", "energy", ours, theirs, math.isclose)


def test_ratio_of_medians_against_the_best_setting_run_in_turn():
    log = []
    settings = {"broken": [], "slow": [90], "lucky": [5, 20, 21, 22], "best": [7, 8, 12, 10]}
    theirs = {name: scripted(log, name, seconds) for name, seconds in settings.items()}
    result = compare(contest(scripted(log, "ours", [2, 1, 4]), **theirs), 3, print)
    assert log == [*settings, *["ours", "lucky", "best"] * 3]
    assert (result.peer_setting, result.ratio, result.ratio_min, result.ratio_max) == ("best", 5, 2, 12)


@pytest.mark.parametrize("result", [1.001, math.nan])
def test_different_results_give_no_ratio(result):
    with pytest.raises(LabError, match="did not compute the same thing"):
        compare(contest(scripted([], "ours", [1]), only=scripted([], "only", [1], result)), 3, print)


@pytest.mark.parametrize("ranks", [1, 2, 7, 12])
def test_every_layout_of_cans_uses_all_ranks(ranks):
    tried = layouts(ranks)
    assert len({str(layout) for layout in tried}) == len(tried)
    assert {math.prod(layout.dims) for layout in tried} == {ranks}


def test_cans_gives_a_ratio_for_each_case_and_leaves_nothing_behind(tmp_path):
    program = executable(tmp_path / "my cans", STAND_IN)
    done = lab_compare(tmp_path, "cans", "--json", "--cells", "8,6,4", CANS_PROGRAM=program, ENERGY_FACTOR="1")
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    assert [result["case"] for result in results] == ["vortex 8x6x4", "cavity 8x6x4"]
    for result in results:
        assert result["peer_seconds"] == [1, 1, 1]
        assert result["ratio"] == pytest.approx(1 / sorted(result["slurry_seconds"])[1])
    assert os.listdir(tmp_path) == ["my cans"]


@pytest.mark.parametrize(
    "source, complaint",
    [(STAND_IN, "did not compute the same thing"), ("exit('no input')", "no input")],
    ids=["other_energy", "failure"],
)
def test_a_wrong_cans_fails_the_comparison(tmp_path, source, complaint):
    program = executable(tmp_path / "cans", source)
    done = lab_compare(tmp_path, "cans", "--json", "--program", program, "--cells", "8,6,4", ENERGY_FACTOR="1.000001")
    assert done.returncode == 1 and complaint in done.stderr and not done.stdout


def test_hypre_is_compared_on_each_problem(tmp_path):
    try:
        call_slurry_json("bench", "poisson", "--cells", "8,8", "--solvers", "pfmg,boomeramg")
    except LabError as error:
        pytest.skip(f"no hypre: {error}")
    done = lab_compare(tmp_path, "hypre", "--cells", "24,20")
    assert done.returncode == 0, done.stderr
    box, obstacles, surface = done.stdout.splitlines()[1:4]
    assert box.startswith("box 24x20") and box.endswith("pfmg") and "set-up" not in box
    assert "set-up and solve" in obstacles and "set-up and solve" in surface


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["cans"], "CANS_PROGRAM"),
        (["cans", "--program", "absent"], "cannot find"),
        (["cans", "--program", sys.executable, "--cells", "8,8"], "three-dimensional"),
        (["lammps", "--program", "absent"], "cannot find LAMMPS"),
        (["lammps", "--cells", "8,8"], "from --grains"),
        (["lammps", "--grains", "0"], "at least 1"),
        (["taichi", "--program", "absent"], "cannot find Taichi"),
        (["taichi", "--grains", "2000"], "from --particles"),
        (["splishsplash", "--program", "absent"], "cannot find SPlisHSPlasH"),
        (["splishsplash", "--cells", "8,8,8"], "from --particles"),
        (["box3d"], "give --program"),
        (["box3d", "--program", "absent"], "cannot find Box3D's library"),
        (["box3d", "--program", sys.executable], "cannot find Box3D's include"),
        (["box3d", "--cells", "8,8"], "from --bodies"),
        (["interfoam", "--cells", "8,8"], "three-dimensional"),
        (["hypre", "--grains", "2000"], "from --cells"),
        (["hypre", "--repeats", "2"], "at least 3"),
        (["hypre", "--cells", "8,0"], "expected NX,NY"),
    ],
)
def test_wrong_arguments_are_refused(tmp_path, words, complaint):
    done = lab_compare(tmp_path, *words)
    assert done.returncode == 2 and complaint in done.stderr


@pytest.mark.parametrize("flow, cells", [(CYLINDER, 16000), (SPHERE, 57600)], ids=["cylinder", "sphere"])
def test_openfoam_gets_nearly_as_many_cells_and_no_more(flow, cells):
    assert 0.9 * cells < flow.mesh.count(flow.mesh.fineness(cells)) <= cells


def test_a_missing_openfoam_is_named(tmp_path):
    done = lab_compare(tmp_path, "openfoam", PATH=str(tmp_path))
    assert done.returncode == 2 and "cannot find OpenFOAM" in done.stderr


@pytest.mark.skipif(not shutil.which("pimpleFoam"), reason="OpenFOAM is not installed")
def test_openfoam_finds_the_drag_of_a_sphere_or_is_ruled_out(tmp_path):
    find_openfoam()
    options = Options(1, [], None, tmp_path)
    assert openfoam.run_openfoam(SPHERE, 6, SPHERE.settings[0], options).result == pytest.approx(1.1, abs=0.02)
    with pytest.raises(FailedRun, match="its drag is off by"):
        openfoam.run_openfoam(replace(SPHERE, viscosity=0.02), 4, SPHERE.settings[0], options)


def test_our_side_against_openfoam_finds_a_step_and_gives_its_error(tmp_path):
    options = Options(1, [], None, tmp_path)
    step = openfoam.best_step(SPHERE, (28, 24, 24), options)
    sample = openfoam.run_slurry(SPHERE, (28, 24, 24), step, options)
    assert step == SPHERE.steps[0]
    assert 1.09 < sample.result < 1.16 and sample.errors == {"drag": pytest.approx(sample.result / 1.09 - 1)}


needs_lammps = pytest.mark.skipif(not shutil.which("lmp"), reason="LAMMPS is not installed")


@needs_lammps
@pytest.mark.parametrize("law", [HOOKE, HERTZ], ids=["hooke", "hertz"])
@pytest.mark.parametrize("fixed", [0, 1], ids=["floor", "fixed_grain"])
def test_lammps_and_slurry_get_the_same_contact_law(tmp_path, law, fixed):
    """Two spinning grains strike each other at a slant, and a third strikes what the bed lies on."""
    free = [
        [2, 2, 5, 1, 0.3, 0, 0, 1, 2],
        [3.01, 2.1, 5, -1, 0, 0, 0, 0, 0],
        [7, 7, 0.52 + 2 * fixed, 0.2, 0, -1, 0, 0, 0],
    ]
    bed = Bed((10, 10), 0, np.array(free), np.array([[7.1, 7, 1.51, *[0] * 6]])[:fixed])
    contest = lammps.bed_contest("flowing", bed, law, find_lammps(None), Options(1, [], None, tmp_path))
    ours, theirs = contest.ours().result, next(iter(contest.theirs.values()))().result
    assert theirs < 1.45 and ours == pytest.approx(theirs, rel=0.01)  # it was 1.815


def test_a_tiled_bed_has_whole_copies_side_by_side():
    rows = np.random.default_rng(0).uniform(0, 10, (5, 9))
    bed = Bed((10, 10), 0, rows[:4], rows[4:]).tiled(31)
    assert (bed.count, bed.sides, len(bed.fixed)) == (30, (20, 30), 6)
    assert len(np.unique(bed.free[:, :2], axis=0)) == 24 and np.all(bed.free[:, :2] < bed.sides)
    assert np.array_equal(bed.free[:, 2:], np.tile(rows[:4, 2:], (6, 1)))


@needs_lammps
def test_a_flowing_bed_keeps_pace_with_lammps(tmp_path):
    program = find_lammps(None)
    bed = Workshop(program, tmp_path).flowing(HOOKE)
    result = compare(lammps.bed_contest("flowing", bed, HOOKE, program, Options(1, [], None, tmp_path)), 1, print)
    assert result.case == "flowing hooke 2000" and 5 < result.peer_result / bed.count < 20


@pytest.mark.parametrize("law, energy", [("elastic", 2.842366), ("sand", 2.554506)])
def test_our_side_against_taichi_ends_with_its_energy_and_needs_single_precision(tmp_path, law, energy):
    """The energies are those that mls_mpm.py gives under Taichi 1.7.4."""
    with pytest.raises(LabError, match="scripts/build single"):
        taichi.run_slurry(Block(law, 10, 100), Options(1, [], None, tmp_path))
    assert open_run(tmp_path / "slurry").history["block.kinetic_energy"][-1] == pytest.approx(energy, rel=1e-3)


@pytest.mark.parametrize("cells", [(80, 25, 25), (161, 50, 50)])
def test_interfoam_gets_as_many_cells_along_each_axis(cells):
    assert tuple(sum(span.cells(1) for span in spans) for spans in dam.lattice(cells).axes) == cells


def test_flows_differ_if_one_gauge_does():
    level, count = np.zeros(2 * len(interfoam.TIMES)), len(interfoam.TIMES)
    assert interfoam.same_flow(level, level + 0.039)
    assert not interfoam.same_flow(level, level + np.repeat([0, 0.041], count))
    assert not interfoam.same_flow(level, level + np.repeat([0.041, 0], count))


@pytest.mark.skipif(not shutil.which("interFoam"), reason="OpenFOAM is not installed")
def test_interfoam_follows_the_fall_of_the_reservoir(tmp_path):
    find_openfoam(dam.TOOLS)
    seconds, _, heights = dam.solve(tmp_path, (32, 10, 10), "PCG", 0.6, 1)
    assert seconds > 0 and heights[0] == pytest.approx([0, 0.55], abs=1e-3)
    assert heights[-1] == pytest.approx([0.12, 0.395], abs=0.03)


def test_the_scenes_for_box3d_start_without_overlap():
    pyramid, *heaps = scenes.scenes(5050)
    assert [len(scene.position) for scene in (pyramid, *heaps)] == [5050, 5120, 5120]
    assert pyramid.position[-1].tolist() == [0, 0, 99.5]
    for scene in scenes.scenes(500):
        assert not len(scene.poses(scene.start).penetrations(*scene.corners))


def test_slurry_gets_the_fewest_substeps_at_which_no_error_is_larger():
    def ours(substeps):
        if substeps == 1:
            raise LabError("diverged", NUMERICAL_FAILURE)
        return Sample(1, 1, {"drift": 1 / substeps, "depth": math.nan if substeps == 4 else 0.1})

    assert box3d.fewest_substeps(ours, {"drift": 0.5, "depth": 0.1}) == 2
    assert box3d.fewest_substeps(ours, {"drift": 0.3, "depth": 0.1}) == 5
    assert box3d.fewest_substeps(ours, {"drift": 0.5, "depth": 0.09}) is None


def test_our_side_against_box3d_ends_at_its_height_and_needs_single_precision(tmp_path):
    """A heap's height scatters by 1% with the least nudge, so these are means: Box3D 0.1.0's is of 30 starts."""
    heap, heights = scenes.heap("mixed heap", scenes.MIXED, 320), []
    for index, nudge in enumerate(np.random.default_rng(0).normal(0, 1e-4, (3, *heap.position.shape))):
        folder = tmp_path / str(index)
        folder.mkdir()
        with pytest.raises(LabError, match="scripts/build single"):
            box3d.run_slurry(replace(heap, position=heap.position + nudge), Options(1, [], None, folder), 4)
        last = open_run(folder / "slurry").snapshots[-1]
        heights.append(heap.poses({name: last.particles(name) for name in heap.solids}).height)
    assert np.mean(heights) == pytest.approx(2.956, rel=box3d.AGREEMENT)


@pytest.mark.skipif(not os.environ.get("BOX3D_PROGRAM"), reason="BOX3D_PROGRAM names no build of Box3D")
def test_box3d_holds_a_small_pyramid_and_settles_a_heap(tmp_path):
    driver, options = build_driver(None, tmp_path), Options(1, [], None, tmp_path)
    pyramid, _, heap = (box3d.run_box3d(driver, scene, options).errors for scene in scenes.scenes(55))
    assert 0 < pyramid["largest drift"] < 0.02
    assert 0 < heap["deepest penetration"] < 0.05 and heap["kinetic energy left"] < 1e-3


@pytest.mark.parametrize("guess", [1, 36, 37, 5000])
def test_the_search_for_substeps_finds_the_fewest_from_any_guess(guess):
    def run(substeps):
        if substeps < 5:
            raise FailedRun("it burst")
        return Sample(1, 1, {STRETCH: math.nan if substeps < 10 else 0.5 / substeps**1.5})

    assert bullet.fewest_substeps(run, 0.5 / 36.5**1.5, guess) == 37
    assert bullet.fewest_substeps(run, 1e-9, guess) is None


def test_the_strain_of_a_cloth_counts_stretch_and_compression_but_no_rigid_motion():
    cloth = Cloth(5, 4)
    frames = np.array([1.03 * cloth.position, 0.97 * cloth.position, cloth.position[:, ::-1] + 1])
    assert cloth.sample(1, frames).errors[STRETCH] == pytest.approx(0.02)
    assert not bullet.same_motion([0, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0.04, 0.04])


def test_a_short_cloth_makes_the_swing_of_a_long_one():
    short, full = Cloth(57, 43), Cloth(100, 100)
    assert short.length / short.gravity == pytest.approx(full.length / full.gravity)


def test_our_side_against_bullet_has_the_same_nodes_and_links_and_needs_single_precision(tmp_path):
    cloth = Cloth(9, 6)
    with pytest.raises(LabError, match="scripts/build single"):
        bullet.run_slurry(cloth, Options(1, [], None, tmp_path), 2)
    run = open_run(tmp_path / "slurry")
    first, last = (run.snapshots[index].particles("sheet") for index in (0, -1))
    assert first["position"] == pytest.approx(cloth.position) and first["mass"] == pytest.approx(cloth.mass)
    strains = cloth.lengths(last["position"]) / cloth.lengths(cloth.position) - 1
    assert run.history["springs.rms_strain"][-1] == pytest.approx(np.sqrt(np.mean(strains**2)), rel=1e-4)


@pytest.mark.skipif(not bullet_runs.bullet_flags(), reason="Bullet is not installed")
def test_a_cloth_swings_in_bullet_as_in_slurry(tmp_path):
    cloth, driver = Cloth(20, 30), bullet_runs.build_driver(tmp_path)
    theirs = bullet_runs.run_driver(driver, cloth, bullet_runs.Sweeps(2, True), 30)
    with pytest.raises(LabError, match="scripts/build single"):
        bullet.run_slurry(cloth, Options(1, [], None, tmp_path), 42)
    frames = [snapshot.particles("sheet")["position"] for snapshot in open_run(tmp_path / "slurry").snapshots[1:]]
    ours = cloth.sample(1, np.array(frames))
    assert bullet.same_motion(ours.result, theirs.result) and min(theirs.result) < -0.45
    assert 0 < theirs.errors[STRETCH] < 0.002 and 0 < ours.errors[STRETCH] < 0.002


def test_densities_by_cells_are_those_of_all_pairs():
    points = np.random.default_rng(0).uniform(-3, (9, 5, 4), (600, 3))
    sums = spline(np.linalg.norm(points[:200, None] - points, axis=2)).sum(axis=1)
    assert densities(points[:200], points) == pytest.approx(2 * sums / np.pi * 1.00003, rel=1e-4)


@pytest.mark.parametrize("scale, compression", [(1.01, 0), (1, 0), (0.997, 0.009)])
def test_a_lattice_is_as_compressed_as_its_volume_says(scale, compression):
    position = (np.indices((32, 16, 24)).reshape(3, -1).T + 0.5) * scale / 16  # it fills the height and the width
    position = np.concatenate([position, position + np.array([2 * scale, 0, 0])])
    assert Dam(16).compression(position) == pytest.approx(compression, rel=0.05, abs=1e-9)


@pytest.mark.parametrize("share", [0.3, 0.45, 0.65])
def test_our_compression_ends_no_larger_than_the_peers(share):
    def run(tolerance):
        return Sample(1, 1, {COMPRESSION: share * tolerance})

    assert 0.6 * 0.005 < share * splishsplash.matching_tolerance(run, 0.005) <= 0.005


def test_our_side_against_splishsplash_ends_with_its_flow_and_needs_single_precision(tmp_path):
    """The figures are those that pbf.py gives under SPlisHSPlasH 3.0.0."""
    dam, theirs = Dam(20), [1.985, 1.694, 3.114]
    with pytest.raises(LabError, match="scripts/build single"):
        splishsplash.run_slurry(dam, Options(1, [], None, tmp_path), 0.01)
    ours = dam.sample_of(open_run(tmp_path / "slurry"))
    assert splishsplash.same_flow(ours.result, theirs) and 0.002 < ours.errors[COMPRESSION] < 0.01
    assert not splishsplash.same_flow(np.multiply(theirs, [1.04, 1, 1]), theirs)
