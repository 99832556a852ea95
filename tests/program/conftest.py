import os

import pytest

pytest.register_assert_rewrite("harness")

from harness import ROOT, Slurry, find_program  # noqa: E402

# Variables rather than flags, so that any launcher works. Open MPI 4 reads OMPI_MCA_rmaps, and 5 reads PRTE_MCA_rmaps.
OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
}


def pytest_configure():
    for name, value in OPEN_MPI_SETTINGS.items():
        os.environ.setdefault(name, value)


@pytest.fixture(scope="session")
def program():
    return find_program("SLURRY_PROGRAM", ROOT / "build/bin/slurry")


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
