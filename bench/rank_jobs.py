"""What every rank runs for ranks.py: rank_jobs JOB [ARGUMENT...]. Rank 0 prints JSON."""

import json
import resource
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from mpi4py import MPI

import numkiln as nk
from numkiln import mpi
from numkiln._ranks import ranks_of

from .machine import Numbers
from .radar_cases import Collection, Flight, checked_decibels, exact_pixels

WORLD = MPI.COMM_WORLD
HALF_WIDTH = 384
BAND_LENGTH = 32


def own(count: int) -> slice:
    return slice(count * WORLD.rank // WORLD.size, count * (WORLD.rank + 1) // WORLD.size)


def seconds_of(work: Callable[[], object], runs: int = 3) -> float:
    """Of the slowest rank."""
    times = []
    for _ in range(runs):
        WORLD.Barrier()
        start = MPI.Wtime()
        work()
        times.append(WORLD.allreduce(MPI.Wtime() - start, MPI.MAX))
    return float(statistics.median(times))


def band(order: int) -> mpi.TileMatrix:
    """exp(-|i - j| / 32) in float64. It is made in runs, whose entries take little memory."""
    offsets = np.arange(-HALF_WIDTH, HALF_WIDTH + 1)

    def run_of(rows: Numbers) -> mpi.TileMatrix:
        columns = rows[:, None] + offsets
        place = np.nonzero((columns >= 0) & (columns < order))
        values = np.exp(-abs(offsets) / BAND_LENGTH)[place[1]]
        return mpi.TileMatrix(
            WORLD, nk.Triplets((order, order), rows[place[0]], columns[place], values)
        )

    first, *others = np.array_split(np.arange(order)[own(order)], 8)
    return sum(map(run_of, others), run_of(first))


def square(a: mpi.TileMatrix) -> Callable[[], nk.SpammResult]:
    def work() -> nk.SpammResult:
        return mpi.spamm(a, a, tolerance=1e-6 * a.shape[0] ** 0.5)

    c, report = work()
    if not abs(c.trace() - a.norm() ** 2) <= (report.error_bound + 1e-9) * a.shape[0] ** 0.5:
        raise AssertionError("the trace of the square is wrong")
    return work


def search(count: int, dimension: int, queries: int | None) -> Callable[[], object]:
    random = np.random.default_rng(0)
    points = random.random((count, dimension), np.float32)
    asked = points if queries is None else random.random((queries, dimension), np.float32)
    shares = points[own(count)], None if queries is None else asked[own(queries)]
    found = mpi.knn(WORLD, *shares, 8).distances[0]
    distances = np.sort(np.linalg.norm(points - asked[own(len(asked))][0], axis=1))
    np.testing.assert_allclose(found, distances[queries is None :][:8], rtol=1e-5)
    return lambda: mpi.knn(WORLD, *shares, 8)


def image(split: Any) -> Callable[[], object]:
    whole = Flight(pulses=2048).collection()
    pulses = own(2048)
    share = Collection(whole[0][pulses], whole[1], whole[2][pulses], whole[3][pulses])
    x = 0.1 * (np.arange(1024) - 512)
    y = x[own(len(x))] if split == "pixels" else x

    def work() -> Any:
        return mpi.backproject(WORLD, *share, nk.Grid(x, y), split=split)

    exact = exact_pixels(np, whole, np.array([[x[at], y[at], 0] for at in (0, 70)]))
    checked_decibels("numkiln", work().diagonal()[[0, 70]], exact, whole, 54)
    return work


def unshared_images() -> Callable[[], object]:
    """Ranks that exchange nothing show what the machine allows."""
    collection = Flight(pulses=128).collection()
    x = 0.1 * (np.arange(1024) - 512)
    return lambda: [nk.backproject(*collection, nk.Grid(x, x)) for _ in range(8)[own(8)]]


def fixed_work() -> dict[str, float]:
    works: dict[str, Callable[[], Callable[[], object]]] = {
        "spamm, banded, order 32,768": lambda: square(band(32_768)),
        "knn, 4,000,000 points in 3-D, for each other": lambda: search(4_000_000, 3, None),
        "knn, 4,000,000 points and queries in 3-D": lambda: search(4_000_000, 3, 4_000_000),
        "knn, 200,000 points, 4,000 queries in 64-D": lambda: search(200_000, 64, 4000),
        "knn, 1,000,000 points, 2,000 queries in 64-D": lambda: search(1_000_000, 64, 2000),
        "backproject, by pulses": lambda: image("pulses"),
        "backproject, by pixels": lambda: image("pixels"),
        "for comparison: 8 separate images": unshared_images,
    }
    return {name: seconds_of(make()) for name, make in works.items()}


def peak_bytes() -> int:
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def growing_work(rows: str) -> dict[str, float]:
    work = square(band(int(rows) * WORLD.size))
    ranks = ranks_of("bench", WORLD)
    before = ranks.traffic()
    kept = work().report.kept
    sent, exchanges = (now - then for now, then in zip(ranks.traffic(), before, strict=True))
    return {
        "seconds": seconds_of(work),
        "kept": kept / WORLD.size,
        "sent": WORLD.allreduce(sent, MPI.MAX),
        "exchanges": WORLD.allreduce(exchanges, MPI.MAX),
        "memory": WORLD.allreduce(peak_bytes(), MPI.MAX),
    }


def density(folder: str, occupied: str, allowed: str) -> dict[str, float]:
    """From h.mtx and s.mtx, at the loosest tolerance that comes near enough to p.npy."""

    def read(name: str) -> mpi.TileMatrix:
        entries = nk.read(Path(folder, name))
        part = own(len(entries.values))
        arrays = entries.rows[part], entries.columns[part], entries.values[part]
        return mpi.TileMatrix(WORLD, nk.Triplets(entries.shape, *arrays))

    def purify(tolerance: float) -> Any:
        return mpi.density_matrix(h, s, occupied=int(occupied), tolerance=tolerance).p

    def error_at(tolerance: float) -> float:
        return float(np.linalg.norm(WORLD.allreduce(purify(tolerance).own.to_dense()) - exact))

    h, s, exact = read("h.mtx"), read("s.mtx"), np.load(Path(folder, "p.npy"))
    tolerances = (float(allowed) * 10 ** (step / 2) for step in range(5, -1, -1))
    loosest = next(tolerance for tolerance in tolerances if error_at(tolerance) <= float(allowed))
    return {"seconds": seconds_of(lambda: purify(loosest), 5), "error": error_at(loosest)}


if __name__ == "__main__":
    jobs: list[Callable[..., dict[str, float]]] = [fixed_work, growing_work, density]
    result = next(job for job in jobs if job.__name__ == sys.argv[1])(*sys.argv[2:])
    if WORLD.rank == 0:
        print(json.dumps(result))
