import os
from pathlib import Path

# Variables rather than flags, so that any launcher works. Open MPI 4 reads OMPI_MCA_rmaps, and 5 reads PRTE_MCA_rmaps.
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "SLURRY_PROGRAM": str(Path(__file__).parents[1] / "build/bin/slurry"),
}


def pytest_configure():
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
