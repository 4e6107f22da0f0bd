"""What test_jobs.py runs on every rank: job.py DEVICE CHECK [ARGUMENT...]."""

import signal
import sys
import time

import numpy as np
import pytest
from mpi4py import MPI
from numpy.linalg import norm
from numpy.testing import assert_array_equal
from scipy import linalg, sparse

import numkiln as nk
from bench.jobs import arc
from numkiln import mpi

WORLD = MPI.COMM_WORLD
DEVICE = sys.argv[1]
IS_LAST = WORLD.rank == WORLD.size - 1


def own(whole):
    """The shares are unequal, and of three the second is empty."""
    cuts = {1: (0, 1), 2: (0, 0.2, 1), 3: (0, 0.7, 0.7, 1)}[WORLD.size]
    return whole[int(cuts[WORLD.rank] * len(whole)) : int(cuts[WORLD.rank + 1] * len(whole))]


def share(matrix):
    entries = sparse.coo_array(matrix)
    given = nk.Triplets(entries.shape, own(entries.row), own(entries.col), own(entries.data))
    return mpi.TileMatrix(WORLD, given, device=DEVICE)


def gather(matrix):
    rows = matrix.own.to_dense()[matrix.rows.start : matrix.rows.stop]
    return np.concatenate(WORLD.allgather(rows))


def decaying(order, random):
    distances = abs(np.subtract.outer(range(order), range(order)))
    matrix = random.uniform(-1, 1, (order, order)) * np.exp(-distances / 4)
    return matrix + matrix.T


def neighbors():
    random = np.random.default_rng(1)
    points = random.integers(0, 12, (3001, 3)).astype("f4")
    queries = random.uniform(-1, 13, (499, 3)).astype("f4")
    for method in ("scan", "tree"):
        for asked, box in ((queries, None), (None, 12)):
            expected = nk.knn(points, asked, 7, box=box)
            mine = None if asked is None else own(asked)
            found = mpi.knn(WORLD, own(points), mine, 7, box=box, method=method, device=DEVICE)
            assert_array_equal(found.indices, own(expected.indices), strict=True)
            assert_array_equal(found.distances, own(expected.distances), strict=True)

    # With even shares, a scan starts at home and takes its bounds along.
    def even(whole):
        return np.array_split(whole, WORLD.size)[WORLD.rank]

    found = mpi.knn(WORLD, even(points), even(queries), 7, method="scan", device=DEVICE)
    assert_array_equal(found.indices, even(nk.knn(points, queries, 7).indices), strict=True)


def matrices():
    random = np.random.default_rng(2)
    # With order 200, one of three ranks has no rows.
    for order in (200, 520):
        h = decaying(order, random) / 20 + np.diag(np.resize([-1.0, 1.0], order))
        s = decaying(order, random) / 20 + np.eye(order)
        shared_h, shared_s = share(h), share(s)
        assert str(shared_h.device).startswith(DEVICE)
        c, report = mpi.spamm(shared_h, shared_s, tolerance=1e-5)
        assert 0 < norm(gather(c) - h @ s) <= report.error_bound + 1e-12 <= 1.01e-5
        assert report.kept == nk.spamm(h, s, threshold=report.threshold, dry_run=True).report.kept
        assert mpi.spamm(shared_h, shared_s, tolerance=1e-5, dry_run=True) == (None, report)
        assert norm(gather(-c.T + 2 * c - c) - (gather(c) - gather(c).T)) < 1e-12
        assert (c.trace(), c.norm()) == pytest.approx((gather(c).trace(), norm(gather(c))))

        z = mpi.inverse_sqrt(shared_s, tolerance=1e-7).z
        assert norm(gather(z) - linalg.inv(linalg.sqrtm(s))) <= 1e-7
        states = linalg.eigh(h, s)[1][:, : order // 2]
        p, _ = mpi.density_matrix(
            shared_h, shared_s, occupied=order // 2, tolerance=1e-6, inverse_sqrt=z
        )
        assert norm(gather(p) - states @ states.T) <= 1e-6


def radar():
    random = np.random.default_rng(3)
    frequencies, positions, ranges = arc(61, 48)
    samples = random.normal(size=(61, 96)).astype("f4").view("c8")
    x, y = np.linspace(-5, 5, 33), np.linspace(-4, 4, 29)
    exact = nk.backproject(
        samples, frequencies, positions, ranges, nk.Grid(x, y), window="hann", accuracy_db=100
    )
    pulses = own(samples), frequencies, own(positions), own(ranges)
    image = mpi.backproject(WORLD, *pulses, nk.Grid(x, y), window="hann", device=DEVICE)
    assert norm(image - exact) <= 1e-3 * norm(exact)
    rows = mpi.backproject(
        WORLD, *pulses, nk.Grid(x, own(y)), split="pixels", window="hann", device=DEVICE
    )
    assert norm(np.concatenate(WORLD.allgather(rows)) - exact) <= 1e-3 * norm(exact)

    def resident(*arrays):
        return [nk.asarray(array, device=DEVICE) for array in arrays]

    for split, lines in (("pulses", y), ("pixels", own(y))):
        grid = nk.Grid(*resident(x, lines))
        found = mpi.backproject(WORLD, *resident(*pulses), grid, split=split, window="hann")
        assert str(found.device).startswith(DEVICE)
        assert norm(found.numpy() - (exact if split == "pulses" else own(exact))) <= 1e-3 * norm(
            exact
        )


def failures():
    points, identity = np.eye(3), share(np.eye(300))

    def only_last(bad, good):
        return bad if IS_LAST else good

    def stop(share):
        if IS_LAST:
            raise LookupError("enough")

    for kind, text, call in (
        (nk.DTypeError, "points", lambda: mpi.knn(WORLD, only_last("words", points))),
        (nk.ArgumentError, "k must", lambda: mpi.knn(WORLD, points, k=only_last(0.5, 1))),
        (
            nk.DeviceError,
            "cuda:99",
            lambda: mpi.knn(WORLD, points, device=only_last("cuda:99", None)),
        ),
        (nk.Error, "enough", lambda: mpi.knn(WORLD, points, progress=stop)),
        (nk.DTypeError, "entries", lambda: mpi.TileMatrix(WORLD, only_last(None, sparse.eye(3)))),
        (nk.DTypeError, "b must", lambda: mpi.spamm(identity, only_last(points, identity), keep=1)),
        (nk.DTypeError, "factor", lambda: identity * only_last("2", 2)),
        (nk.LinAlgError, "gap", lambda: mpi.density_matrix(identity, occupied=1, tolerance=1e-3)),
    ):
        with pytest.raises(kind, match=text) as raised:
            call()
        assert len(set(WORLD.allgather(str(raised.value)))) == 1
    assert identity.trace() == 300


def signals():
    """The first rank is interrupted while it waits for the last."""

    def interrupt(*_):
        raise TimeoutError("too late")

    points = np.eye(3)
    mpi.knn(WORLD, points)
    signal.signal(signal.SIGALRM, interrupt)
    if IS_LAST:
        time.sleep(1.5)
    else:
        signal.setitimer(signal.ITIMER_REAL, 0.5)
    with pytest.raises(nk.Error, match=r"too late \(on rank 0\)"):
        mpi.knn(WORLD, points)
    assert mpi.knn(WORLD, points).distances.max() == 0


def groups():
    """Each half works alone, beside a message of the program's that is still under way."""
    half = WORLD.Split(WORLD.rank % 2)
    pending = half.isend("mine", (half.rank + 1) % half.size)
    found = mpi.knn(half, [[float(half.rank)]], [[9.0]], device=DEVICE)
    assert found.indices == half.size - 1
    assert half.recv() == "mine"
    pending.wait()
    assert mpi.own_device(half) in nk.devices()
    half.Free()


def molecule(prefix, occupied):
    h, s, p = (nk.read(f"{prefix}_{name}.mtx.gz").to_scipy() for name in "HSP")
    found, report = mpi.density_matrix(share(h), share(s), occupied=int(occupied), tolerance=1e-3)
    assert norm(gather(found) - p.toarray()) <= 1e-3
    assert report.trace == pytest.approx(int(occupied), abs=1e-2)


globals()[sys.argv[2]](*sys.argv[3:])
WORLD.Barrier()
if IS_LAST:
    print("passed on", WORLD.size)
