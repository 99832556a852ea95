import os
from pathlib import Path

TESTS = Path(__file__).parent


def pytest_configure():
    os.environ.setdefault("SLURRY_PROGRAM", str(TESTS.parent / "build/bin/slurry"))
    for line in (TESTS / "mpi.env").read_text().splitlines():
        if line[:1].isupper():
            os.environ.setdefault(*line.split("=", 1))
