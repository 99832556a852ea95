import pytest

pytest.register_assert_rewrite("harness")

from harness import ROOT, Slurry, find_program  # noqa: E402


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
