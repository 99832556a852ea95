"""Files and folders under the names that people give them."""

import os
import shutil

import pytest

from harness import BAD_INPUT, assert_same_bits, assert_same_particles, indexed_snapshots

CASE = """\
# Écoulement à 20 °C, vitesse\u00a0: 1 m/s
tables: {{tide: "{0}.csv"}}
domain: {{size: [1, 1], cells: [8, 8], boundaries: {{y_max: {{velocity: [tide(t), 0]}}}}}}
obstacles: {{bed: {{shape: {{heightfield: "{0}.asc"}}}}}}
fluid: {{kinematic_viscosity: 0.1}}
particles: {{dust: {{kind: tracer, place: {{file: "{0}.txt"}}}}}}
time: {{steps: 4, dt: 0.01}}
output: {{snapshots: {{precision: double, every_steps: 2}}}}
"""
CLEAN = {
    "csv": b"0,1\n0.5,2.5\n",
    "asc": b"ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 0.5\n0.15 0.25\n",
    "txt": b"x,y\n0.5,0.75\n",
}
SAVED = {
    "csv": "Marée à Brest\r\n\r\ndurée;hauteur\r\n0;1\r\n0,5;2,5\r\n".encode("latin-1"),
    "asc": "\ufeffNCOLS 2\r\nNROWS 1\r\nXLLCORNER 0\r\nYLLCORNER 0\r\nCELLSIZE 0,5\r\n\r\n0,15 0,25\r\n".encode(),
    "txt": "Poussière 🌫\r\nX\tY\r\n0,5\t0,75\r\n".encode("utf-16"),
}
LATIN_1 = os.fsdecode(b"donn\xe9es")


def write(folder, name, files):
    folder.mkdir(parents=True)
    for ending, contents in files.items():
        (folder / f"{name}.{ending}").write_bytes(contents)
    (folder / f"{name}.yaml").write_bytes(CASE.format(name).encode())
    return folder / f"{name}.yaml"


@pytest.fixture(scope="module")
def clean(module_slurry):
    return module_slurry.run(write(module_slurry.folder / "clean", "clean", CLEAN))


@pytest.mark.quick
@pytest.mark.parametrize("folder", ["Mes données & essais/流体 (2) 100%s at 12:30", LATIN_1], ids=["utf_8", "latin_1"])
def test_run_resumes_and_repeats_from_its_own_folder_whatever_the_names(slurry, clean, folder):
    case, output = write(slurry.folder / folder / "in", "marée #1: l'été", SAVED), f"{folder}/out"
    first = slurry.resume(case, "time.steps=2", output=output)
    assert "inputs/marée #1: l" in (first.folder / "case.yaml").read_text(encoding="utf-8")
    shutil.rmtree(case.parent)
    resumed = slurry.resume(first.folder / "case.yaml", "time.steps=4", output=output)
    assert resumed.report["first_step"] == 2
    assert_same_bits(indexed_snapshots(resumed.folder)[-1], clean.last)
    assert_same_particles(resumed.particles("dust"), clean.particles("dust"))


def test_path_that_the_filled_in_case_could_not_hold_is_refused(slurry, clean):
    case = write(slurry.folder / LATIN_1, "clean", CLEAN)
    shutil.copytree(clean.folder, case.parent / "earlier")
    assert "not UTF-8; rename it" in slurry.refuse(case, "initial.from=earlier")


def test_backslash_between_folders_is_named_as_the_cause(slurry):
    case = write(slurry.folder / "in", "clean", CLEAN)
    assert "write / between folders" in slurry.check(case, r"tables.tide=..\in\clean.csv", status=BAD_INPUT).stderr


def test_terrain_in_utf_16_is_refused_with_the_remedy(slurry):
    case = write(slurry.folder / "in", "clean", CLEAN | {"asc": CLEAN["asc"].decode().encode("utf-16")})
    assert "clean.asc: it is not plain text; save it" in slurry.check(case, status=BAD_INPUT).stderr
