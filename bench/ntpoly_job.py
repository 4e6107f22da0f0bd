"""NTPoly's density matrix, in its own Python: ntpoly_job.py FOLDER OCCUPIED ERROR [SETTINGS].

Without settings, it finds its fastest settings that stay within the error. Rank 0 prints JSON.
"""

import itertools
import json
import sys
from typing import Any

import NTPolySwig
import numpy as np
from mpi4py import MPI
from scipy import io

METHODS = ("TRS2", "TRS4", "PM", "HPCP")


def attempt(
    folder: str, occupied: int, method: str, threshold: float, stop: float
) -> dict[str, Any]:
    h, s = (NTPolySwig.Matrix_ps(f"{folder}/{name}.mtx") for name in "hs")
    z, p = (NTPolySwig.Matrix_ps(h.GetActualDimension()) for _ in range(2))
    parameters = NTPolySwig.SolverParameters()
    parameters.SetThreshold(threshold)
    parameters.SetConvergeDiff(stop)
    MPI.COMM_WORLD.Barrier()
    start = MPI.Wtime()
    NTPolySwig.SquareRootSolvers.InverseSquareRoot(s, z, parameters)
    getattr(NTPolySwig.DensityMatrixSolvers, method)(h, z, occupied, p, parameters)
    seconds = MPI.COMM_WORLD.allreduce(MPI.Wtime() - start, MPI.MAX)
    p.WriteToMatrixMarket(f"{folder}/found.mtx")
    MPI.COMM_WORLD.Barrier()
    error = np.linalg.norm(io.mmread(f"{folder}/found.mtx").toarray() - np.load(f"{folder}/p.npy"))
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
    NTPolySwig.ConstructGlobalProcessGrid(1)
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
