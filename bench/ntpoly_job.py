"""NTPoly's density matrix, in its own Python: ntpoly_job.py FOLDER OCCUPIED ERROR [SETTINGS].

Without settings, it finds its fastest settings that stay within the error. Rank 0 prints JSON.
"""

import ctypes
import itertools
import json
import sys
from ctypes import byref, c_double, c_int
from typing import Any

import numpy as np
from mpi4py import MPI
from scipy import io

METHODS = ("TRS2", "TRS4", "PM", "HPCP")
LIBRARY = ctypes.CDLL(f"{sys.prefix}/lib/libNTPolyWrapper.so")
Handle = c_int * 12


def call(function: str, *arguments: Any) -> None:
    """Its C interface takes every number by address, and a text with its length."""
    passed: list[Any] = []
    for value in arguments:
        if isinstance(value, str):
            passed += [value.encode(), byref(c_int(len(value.encode())))]
        elif isinstance(value, int | float):
            passed.append(byref(c_int(value) if isinstance(value, int) else c_double(value)))
        else:
            passed.append(value)
    LIBRARY[f"{function}_wrp"](*passed)


def attempt(
    folder: str, occupied: int, method: str, threshold: float, stop: float
) -> dict[str, Any]:
    exact = np.load(f"{folder}/p.npy")
    h, s, z, p, parameters = (Handle() for _ in range(5))
    for given, found, name in ((h, p, "h"), (s, z, "s")):
        call("ConstructMatrixFromMatrixMarket_ps", given, f"{folder}/{name}.mtx")
        call("ConstructEmptyMatrix_ps", found, len(exact))
    call("ConstructSolverParameters", parameters)
    call("SetParametersThreshold", parameters, threshold)
    call("SetParametersConvergeDiff", parameters, stop)
    MPI.COMM_WORLD.Barrier()
    start = MPI.Wtime()
    call("InverseSquareRoot", s, z, parameters)
    # The zeros receive the energy and the chemical potential.
    call(method, h, z, float(occupied), p, 0.0, 0.0, parameters)
    seconds = MPI.COMM_WORLD.allreduce(MPI.Wtime() - start, MPI.MAX)
    call("WriteMatrixToMatrixMarket_ps", p, f"{folder}/found.mtx")
    for matrix in (h, s, z, p):
        call("DestructMatrix_ps", matrix)
    MPI.COMM_WORLD.Barrier()
    error = np.linalg.norm(io.mmread(f"{folder}/found.mtx", spmatrix=False).toarray() - exact)
    return {"seconds": seconds, "error": float(error), "settings": [method, threshold, stop]}


def search(folder: str, occupied: int, allowed: float) -> Any:
    passing: list[dict[str, Any]] = []
    # The iterations converge quadratically, so they may stop long before they stall.
    for method, power in itertools.product(METHODS, (0.5, 0.75)):
        thresholds = (allowed / 10 ** (step / 2) for step in range(4, 16))
        attempts = (attempt(folder, occupied, method, small, small**power) for small in thresholds)
        passing += itertools.islice((found for found in attempts if found["error"] <= allowed), 1)
    return min(passing, key=lambda found: found["seconds"])["settings"]


def main(folder: str, occupied: str, allowed: str, *given: str) -> None:
    call("ConstructGlobalProcessGrid_onlyslice", MPI.COMM_WORLD.py2f(), 1)
    settings = (
        (given[0], *map(float, given[1:]))
        if given
        else search(folder, int(occupied), float(allowed))
    )
    attempts = [attempt(folder, int(occupied), *settings) for _ in range(3)]
    if MPI.COMM_WORLD.rank == 0:
        print(json.dumps(sorted(attempts, key=lambda found: found["seconds"])[1]))


if __name__ == "__main__":
    main(*sys.argv[1:])
