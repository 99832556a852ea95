"""What scripts/package makes: the archive, the .deb and the wheel."""

import json
import platform
import re
import sys
from pathlib import Path

import pytest

from installation import MPIEXEC, ROOT, call, lab_files, need, pip_install, read_rows, run_cavity, run_study, versions

DIST = ROOT / "build-package/dist"
LEVELS = {128: "lib", 256: "lib/glibc-hwcaps/x86-64-v3", 512: "lib/glibc-hwcaps/x86-64-v4"}
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has several vector widths")


def package(pattern):
    return next(DIST.glob(pattern), None) or pytest.fail(f"there is no {pattern}: run scripts/package", pytrace=False)


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("an archive")
    call("tar", "-xf", package("*.tar.gz"), "--strip-components=1", folder=folder)
    return folder


def test_archive_and_wheel_run_the_cavity_and_a_study(unpacked, tmp_path):
    assert Path(versions(unpacked / "bin/slurry")["library"]).is_relative_to(unpacked)
    assert run_cavity(unpacked / "bin/slurry", tmp_path, [*MPIEXEC, "-n", 2])["ranks"] == 2
    run_study([pip_install(package("*.whl"), tmp_path / "venv")], unpacked, tmp_path)


@on_x86
@pytest.mark.parametrize("processor, bits", [("Nehalem", 128), ("Haswell", 256)])
def test_older_processor_gets_a_narrower_library(unpacked, tmp_path, processor, bits):
    need("qemu-x86_64")
    program, emulator = unpacked / "bin/slurry", ["qemu-x86_64", "-cpu", processor]
    shown = versions(*emulator, program)
    assert (shown["vector_bits"], Path(shown["library"]).parent) == (str(bits), unpacked / LEVELS[bits])
    assert run_cavity(program, tmp_path, emulator)["versions"]["vector_bits"] == bits


def without(feature):
    return {"GLIBC_TUNABLES": f"glibc.cpu.hwcaps=-{feature}"}


@pytest.fixture(scope="module")
def program_with_choice(unpacked):
    program = unpacked / "bin/slurry"
    if versions(program)["vector_bits"] == versions(program, **without("AVX2"))["vector_bits"]:
        pytest.skip("only one of the libraries can run here")
    return program


SMALL = {
    "cylinder": ["domain.cells=[220,41]"],
    "hopper": [],
    "sand_collapse": ["domain.cells=[60,12]"],
    "dam_break": ["domain.cells=[40,13,13]"],
    "stack": [],
    "arm": [],
    "cloth": [],
    "splash": [],
}


@pytest.mark.parametrize("example", SMALL)
def test_every_width_gives_the_same_energies(program_with_choice, tmp_path, example):
    call(program_with_choice, "init", example, folder=tmp_path)
    settings = [f"--set={setting}" for setting in ("time.steps=5", "output={snapshots: none}", *SMALL[example])]
    energies = []
    for variables in ({}, without("AVX512F"), without("AVX2")):
        call(program_with_choice, "run", f"{example}.yaml", *settings, "--overwrite", folder=tmp_path, **variables)
        last = read_rows(tmp_path / "out" / example / "history.csv")[-1]
        energies.append({name: float(value) for name, value in last.items() if name.endswith("kinetic_energy")})
    assert max(energies[0].values()) > 0
    assert energies[1:] == [pytest.approx(energies[0], rel=1e-4)] * 2


def test_a_narrower_library_resumes_the_checkpoint_of_a_wider(program_with_choice, tmp_path):
    call(program_with_choice, "init", "hopper", folder=tmp_path)
    run = [program_with_choice, "run", "hopper.yaml", "--resume"]
    call(*run, "--set=time.steps=5", folder=tmp_path)
    call(*run, "--set=time.steps=10", folder=tmp_path, **without("AVX2"))
    report = json.loads((tmp_path / "out/hopper/run.json").read_text())
    assert (report["first_step"], report["steps"], report["versions"]["vector_bits"]) == (5, 10, 128)


def test_ranks_of_different_widths_are_refused(program_with_choice, tmp_path):
    call(program_with_choice, "init", "cavity", folder=tmp_path)
    run = [program_with_choice, "run", "cavity.yaml"]
    narrow = ["env", *map("=".join, without("AVX2").items())]
    printed = call(*MPIEXEC, "-n", 1, *run, ":", "-n", 1, *narrow, *run, folder=tmp_path, status=2)
    assert "vectors of 128 and of" in printed
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def deb(unpacked):
    need("dpkg-shlibdeps")
    need("file")
    if re.search(r"=> (?!(/usr)?/lib)", call("ldd", unpacked / "lib/libslurry.so")):
        pytest.skip("there is no .deb, since not all of the libraries come from this system's packages")
    return package("*.deb")


def test_deb_depends_on_its_libraries_and_the_launcher(deb):
    depends = call("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ("petsc", "hdf5", "fftw3", "yaml", "jansson", "muparser"))
    assert re.search(r"(^|, )(openmpi-bin|mpich)\b", depends)
    recommends = call("dpkg-deb", "--field", deb, "Recommends")
    for name in re.findall(r'"(\w+)>=', (ROOT / "analysis/pyproject.toml").read_text().split("[project]")[1]):
        assert f"python3-{name.lower().replace('pyyaml', 'yaml')}" in recommends


def test_deb_runs_the_cavity_and_a_study_with_its_own_lab(deb, tmp_path):
    """Unpacked, not installed: a test leaves the system as it is."""
    call("dpkg-deb", "--extract", deb, tmp_path / "root")
    prefix = tmp_path / "root/usr"
    modules = prefix / "lib/python3/dist-packages"
    assert lab_files(modules) == lab_files(ROOT / "analysis")
    run_cavity(prefix / "bin/slurry", tmp_path)
    run_study([sys.executable, prefix / "bin/slurry-lab"], prefix, tmp_path, PYTHONPATH=modules)
