import os
import shutil

import pytest

pytest.register_assert_rewrite("harness", "restarts", "background", "draws")

from harness import ROOT, Slurry, execute, find_program  # noqa: E402


@pytest.fixture(scope="module", autouse=True)
def prompt_launcher():
    """Open MPI otherwise waits a second or two after each run whose exit status is not 0."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMPI_MCA_odls_base_sigkill_timeout", "0")
        patch.setenv("PRTE_MCA_odls_base_sigkill_timeout", "0")
        yield


@pytest.fixture(scope="session")
def program():
    return find_program("SLURRY_PROGRAM", ROOT / "build/bin/slurry")


@pytest.fixture(scope="session")
def pvpython():
    found = shutil.which(os.environ.get("PVPYTHON") or "pvpython")
    if not found:
        pytest.skip("ParaView's pvpython is not installed; PVPYTHON may name it")
    started = execute([found, "--version"], ROOT)
    if started.returncode == 127:  # from the loader: conda-forge's ParaView 5.11 needs the system's libGL
        pytest.skip(started.stderr.strip())
    return found


@pytest.fixture
def slurry(program, tmp_path):
    """The program, working in an empty folder."""
    return Slurry(program, tmp_path)


@pytest.fixture(scope="module")
def module_slurry(program, tmp_path_factory):
    """The program, for runs that several tests of a file share."""
    return Slurry(program, tmp_path_factory.mktemp("module"))


@pytest.fixture
def slurry_single(tmp_path_factory):
    program = find_program("SLURRY_PROGRAM_SINGLE", ROOT / "build-single/bin/slurry")
    return Slurry(program, tmp_path_factory.mktemp("single"))
