"""Real MPI jobs, from Python and C++."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.fixture
def job(mpirun, device):
    if find_spec("mpi4py") is None:
        pytest.skip("mpi4py is not installed")

    def run(ranks, *check):
        # Through mpi4py, a failed assertion ends every rank.
        script = ("-m", "mpi4py", Path(__file__).with_name("job.py"))
        printed = mpirun(ranks, sys.executable, *script, device.partition(":")[0], *check).stdout
        assert printed.split() == ["passed", "on", str(ranks)]

    return run


@pytest.mark.parametrize("ranks", [1, 2, 3])
@pytest.mark.parametrize("check", ["neighbors", "matrices", "radar", "failures"])
def test_ranks_give_what_one_device_does(job, ranks, check):
    job(ranks, check)


def test_a_signal_handler_that_raises_reaches_every_rank(job):
    job(2, "signals")


def test_a_part_of_the_ranks_works_alone(job):
    job(3, "groups")


def test_the_density_of_a_molecule_is_its_reference(job, molecules):
    occupied = json.loads((molecules / "water100.json").read_text())["occupied"]
    job(3, "molecule", molecules / "water100", occupied)


@pytest.mark.parametrize(("ranks", "printed"), [(1, "1 598"), (2, "199 1198"), (3, "399 1798")])
def test_the_cpp_example(mpirun, build, ranks, printed):
    program = build / "examples/example_cluster"
    if not program.exists():
        pytest.skip("the build has no MPI")
    assert mpirun(ranks, program).stdout.strip() == printed


def test_the_example_of_the_manual(mpirun, checkout):
    if find_spec("mpi4py") is None:
        pytest.skip("mpi4py is not installed")
    page = (checkout / "docs/mpi.md").read_text()
    code = page.partition("```python\n")[2].partition("```")[0]
    assert "assert " in code
    mpirun(3, sys.executable, "-m", "mpi4py", "-c", code)


def test_neither_the_library_nor_the_command_links_mpi(build):
    for file in (build / "numkiln", build / "src/libnumkiln.so"):
        assert "libmpi" not in subprocess.check_output(["ldd", file], text=True)
