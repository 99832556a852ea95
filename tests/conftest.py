import os
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("private_slurm")

from private_slurm import SCRIPT, Cluster  # noqa: E402

TESTS = Path(__file__).parent


def pytest_configure():
    os.environ.setdefault("SLURRY_PROGRAM", str(TESTS.parent / "build/bin/slurry"))
    for line in (TESTS / "mpi.env").read_text().splitlines():
        if line[:1].isupper():
            os.environ.setdefault(*line.split("=", 1))


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A real Slurm, which all tests share."""
    check = subprocess.run([SCRIPT, "check"], capture_output=True, text=True)
    if check.returncode:
        pytest.skip(check.stderr.strip())
    folder = tmp_path_factory.mktemp("slurm")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("SBATCH_", "SQUEUE_", "SCANCEL_", "SINFO_", "SRUN_")):  # meant for the user's own site
                patch.delenv(name)
        try:
            subprocess.run([SCRIPT, "start", folder], check=True)
            yield Cluster(folder)
        finally:
            subprocess.run([SCRIPT, "stop", folder], check=True)
