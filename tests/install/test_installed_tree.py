"""`cmake --install` of both precisions into one prefix, which is then moved."""

import os
import re
import shutil

import pytest

from installation import MPIEXEC, ROOT, call, need, pip_install, run_cavity, run_study, versions


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    for build in ("build", "build-single"):
        call("cmake", "--install", ROOT / build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def library_folder(prefix):
    (library,) = prefix.glob("lib*/libslurry.so")
    return library.parent


@pytest.mark.parametrize("name, precision", [("slurry", "double"), ("slurry-single", "single")])
def test_each_precision_solves_the_cavity_with_its_own_library(prefix, tmp_path, name, precision):
    program = prefix / "bin" / name
    assert versions(program)["library"].startswith(f"{library_folder(prefix)}/lib{name}.so.")
    report = run_cavity(program, tmp_path, [*MPIEXEC, "-n", 2])
    assert (report["precision"], report["ranks"]) == (precision, 2)


def test_library_exports_its_header_and_the_benchmarks_alone(prefix):
    header = re.sub("//.*", "", (prefix / "include/slurry.h").read_text())
    declared = set(re.findall(r"\b(slurry_\w+)\(", re.sub("typedef[^;{]*;", "", header)))
    symbols = call("nm", "--dynamic", "--defined-only", library_folder(prefix) / "libslurry.so")
    assert {line.split()[-1] for line in symbols.splitlines()} == declared | {"slurry_bench"}


def test_examples_scripts_and_manual_are_installed(prefix):
    for folder, parent in {"configs": "share/slurry", "jobs": "share/slurry", "docs": "share/doc/slurry"}.items():
        assert set(os.listdir(prefix / parent / folder)) == set(os.listdir(ROOT / folder))
    assert os.access(prefix / "share/slurry/jobs/submit", os.X_OK)


@pytest.fixture
def examples(prefix, tmp_path):
    return shutil.copytree(prefix / "share/slurry/examples", tmp_path / "examples")


def run_examples(folder):
    assert "kinetic energy" in call(*MPIEXEC, "-n", 2, folder / "stir", folder=folder)
    assert (folder / "out/stir/fluid.xdmf").is_file()
    wet, drying = map(float, re.findall(r"([\d.]+) mm", call(folder / "drying", folder=folder)))
    assert 0 < drying < wet


def search_path(prefix):
    return f"-DCMAKE_PREFIX_PATH={prefix}"


def test_examples_build_through_find_package(prefix, examples):
    call("cmake", "-B", "build", search_path(prefix), folder=examples)
    call("cmake", "--build", "build", folder=examples)
    run_examples(examples / "build")


def test_examples_build_through_pkg_config(prefix, examples, tmp_path):
    if call("pkg-config", "--version").startswith("0."):  # unlike pkgconf, it splits its own folder at a space
        (tmp_path / "link").symlink_to(prefix)
        prefix = tmp_path / "link"
    call("make", folder=examples, PKG_CONFIG_PATH=library_folder(prefix) / "pkgconfig")
    run_examples(examples)


def test_find_package_gives_single_precision_by_name_and_refuses_what_is_absent(prefix, tmp_path):
    (tmp_path / "main.c").write_text("#include <slurry.h>\nint main(void) { slurry_print_version(stdout); }\n")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(user C)\nfind_package(slurry REQUIRED COMPONENTS ${PRECISION})\n"
        "add_executable(user main.c)\ntarget_link_libraries(user slurry::single)\n"
    )
    configure = ["cmake", "-B", "build", search_path(prefix)]
    assert "no half precision" in call(*configure, "-DPRECISION=half", folder=tmp_path, status=1)
    call(*configure, "-DPRECISION=single", folder=tmp_path)
    call("cmake", "--build", "build", folder=tmp_path)
    assert versions(tmp_path / "build/user")["precision"] == "single"


def test_lab_from_a_git_url_runs_a_study(prefix, tmp_path):
    need("git")
    clone = tmp_path / "clone"  # of the working tree, whatever has been committed
    for folder in ("analysis", "packaging", "src"):
        shutil.copytree(ROOT / folder, clone / folder, ignore=shutil.ignore_patterns("build", "*.egg-info", "*.pyc"))
    shutil.copy(ROOT / "pyproject.toml", clone)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "--message=All"]):
        call(*git, *words, folder=clone)
    lab = pip_install(f"git+{clone.as_uri()}", tmp_path / "venv")
    shutil.rmtree(clone)
    assert versions(lab) == {"slurry-lab": versions(prefix / "bin/slurry")["slurry"]}
    run_study([lab], prefix, tmp_path)
