import os
import shutil
import subprocess
from pathlib import Path

import pytest

import numkiln as nk

# Ranks may outnumber the cores, and the tests may run as root in a container.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


@pytest.fixture
def mpirun(checkout, tmp_path, monkeypatch):
    """Runs a job in an empty folder. One that hangs fails."""
    launcher = shutil.which("mpirun") or pytest.skip("there is no mpirun")
    monkeypatch.chdir(tmp_path)
    for folder in (checkout, Path(nk.__file__).parents[1]):
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)

    def run(ranks, *command, status=0):
        result = subprocess.run(
            [launcher, "-n", str(ranks), *map(str, command)],
            env=os.environ | OPEN_MPI,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run
