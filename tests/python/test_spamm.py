"""`spamm`, TileMatrix and the functions built on them, on real and made-up matrices."""

import collections
import copy
import functools
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal

import numkiln as nk

# For each threshold: the products kept, the error and the bound of P P.
PUBLISHED = {
    "water100": [
        (1e-4, 2861, 4.4225e-04, 2.8681e-03),
        (1e-6, 5049, 4.9739e-06, 2.0725e-05),
        (1e-8, 6317, 5.2888e-08, 1.1591e-07),
    ],
    "alkane150": [
        (1e-4, 877, 4.6861e-04, 1.0269e-03),
        (1e-6, 1561, 1.7270e-06, 7.9572e-06),
        (1e-8, 2227, 5.9113e-08, 1.9612e-07),
    ],
}
LAST_DIGIT = 1 + 5e-5

read = functools.cache(nk.read)


def banded(shape, length, dtype=np.float64, seed=0):
    decay = nk.exponential_decay(shape, v=np.exp(-1 / length))
    return (np.random.default_rng(seed).normal(size=decay.shape) * decay).astype(dtype)


@pytest.mark.parametrize(("name", "products"), [("water100", 6859), ("alkane150", 24389)])
def test_published_counts_errors_and_bounds(molecules, device, name, products):
    entries = read(molecules / f"{name}_P.mtx.gz")
    p, tiles = entries.to_dense(), nk.TileMatrix(entries, device=device)
    for threshold, kept, error, bound in PUBLISHED[name]:
        c, report = nk.spamm(p, p, threshold=threshold, device=device)
        packed, packed_report = nk.spamm(tiles, tiles, threshold=threshold)
        for product, found in (c, report), (packed.to_dense(), packed_report):
            assert (found.threshold, found.kept, found.products) == (threshold, kept, products)
            assert norm(product - p @ p) <= error * LAST_DIGIT
            assert found.error_bound <= bound * LAST_DIGIT
        allowed = nk.spamm(p, p, tolerance=bound * LAST_DIGIT, dry_run=True, device=device)
        assert allowed.c is None
        assert allowed.report.kept <= kept


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("order", [1280, 1282])
def test_density_matrices_on_either_side_of_the_largest_whole_order(gpu, order, dtype):
    h = np.diag(np.tile([-1.0, 1.0], order // 2)) - np.eye(order, k=1) - np.eye(order, k=-1)
    states = np.linalg.eigh(h).eigenvectors[:, : order // 2]
    p, _ = nk.density_matrix(h.astype(dtype), occupied=order // 2, tolerance=1e-3, device=gpu)
    assert norm(p - states @ states.T) <= 1e-3


@pytest.mark.parametrize(
    ("name", "occupied", "energy"),
    [("water100", 400, -424.35257294), ("alkane150", 451, -449.56055138)],
)
def test_density_matrices_of_molecules(molecules, device, name, occupied, energy):
    h, s, stored = (read(molecules / f"{name}_{part}.mtx.gz") for part in "HSP")
    options = {"occupied": occupied, "tolerance": 1e-6, "device": device}
    z, _ = nk.inverse_sqrt(s, tolerance=1e-9, device=device)
    values, vectors = np.linalg.eigh(s.to_dense())
    assert norm(z.to_dense() - vectors / np.sqrt(values) @ vectors.T) <= 1e-9
    for p, report in (
        nk.density_matrix(h, s, **options),
        nk.density_matrix(h.to_dense(), s.to_dense(), **options),
        nk.density_matrix(h, s, inverse_sqrt=z.to_dense(), **options),
        nk.density_matrix(h.to_dense(), inverse_sqrt=z, **options),
    ):
        dense = p if isinstance(p, np.ndarray) else p.to_dense()
        assert norm(dense - stored.to_dense()) <= 1e-6
        assert report.band_energy == pytest.approx(energy / 2, abs=1e-5)
        assert report.trace == pytest.approx(occupied, abs=1e-5)
        assert report.idempotency_error <= 1e-6

    single = [matrix.to_dense().astype(np.float32) for matrix in (h, s)]
    p, _ = nk.density_matrix(*single, **options | {"tolerance": 1e-4})
    assert p.dtype == np.float32
    assert norm(p - stored.to_dense()) <= 1e-4
    with pytest.raises(nk.ArgumentError, match="float32 can reach"):
        nk.density_matrix(*single, **options)


@given(
    sizes=st.tuples(*[st.integers(1, 400)] * 3),
    length=st.sampled_from([0.5, 5, 50, np.inf]),
    digits=st.floats(-9, 4),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_the_error_never_exceeds_the_bound(device, sizes, length, digits, dtype):
    a, b = banded(sizes[:2], length, dtype), banded(sizes[1:], length, dtype, seed=1)
    c, report = nk.spamm(a, b, tolerance=10**digits, device=device)
    exact = a.astype(np.longdouble) @ b
    rounding = norm(a @ b - exact) + np.finfo(dtype).eps * norm(exact)
    assert report.error_bound <= 10**digits
    assert norm(c - exact) <= report.error_bound + 2 * rounding


@pytest.mark.parametrize("length", [0.3, 3, 300, np.inf])
def test_float32_rounds_at_most_twice_as_much_as_blas(device, length):
    a, b = (banded(shape, length, np.float32) for shape in [(200, 3000), (3000, 300)])
    for left, right in (a, b), (abs(a), abs(b)):
        exact = left.astype(np.float64) @ right
        c, _ = nk.spamm(left, right, threshold=0, device=device)
        assert norm(c - exact) <= 2 * norm(left @ right - exact)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("inner", [8192, 100_000])
def test_long_sums_round_at_most_twice_as_much_as_blas(device, dtype, inner):
    random = np.random.default_rng(0)
    a, b = random.random((40, inner), dtype), random.random((inner, 24), dtype)
    for left, right in (a, b), (a - 0.5, b - 0.5):
        exact = left.astype(np.longdouble) @ np.asfortranarray(right, np.longdouble)
        c, _ = nk.spamm(left, right, threshold=0, device=device)
        assert norm(c - exact) <= 2 * norm(left @ right - exact)


def test_a_tile_matrix_has_the_arithmetic_of_its_dense_form(device, tmp_path):
    x, y = banded((200, 150), 3), banded((200, 150), 9, np.float32)
    a, b = nk.TileMatrix(x, device=device), nk.TileMatrix(y, device=device)
    assert (a.shape, b.dtype, str(a.device)) == ((200, 150), np.float32, device)
    assert_array_equal((np.float64(2) * a - b * 0.5 + (-a)).T.to_dense(), (2 * x - y / 2 - x).T)
    assert a.norm() == pytest.approx(norm(x))
    assert a.norms.shape == (7, 5)
    assert a.norms[1, 2] == pytest.approx(norm(x[32:64, 64:96]))
    assert nk.spamm(a, a.T, tolerance=0).c.trace() == pytest.approx(norm(x) ** 2)
    fewer = nk.TileMatrix(a, 1e-3, device="cpu")
    assert 0 < norm(fewer.to_dense() - x) <= 1e-3
    assert repr(fewer).endswith(f"(200, 150) of float64 in {fewer.tile_count} tiles on cpu>")
    nk.write(tmp_path / "a.mtx", a)
    assert_array_equal(nk.read(tmp_path / "a.mtx").to_dense(), x)
    assert copy.deepcopy(a) is a
    out = np.full((150, 200), np.nan).T
    assert a.to_dense(out=out) is out
    assert_array_equal(out, x)
    for wrong in (lambda: a + x, lambda: x - a, lambda: a * a, lambda: a * 1j, lambda: a @ a.T):
        with pytest.raises(TypeError):
            wrong()
    with pytest.raises(nk.DTypeError, match="to_dense"):
        np.asarray(a)


def test_scipy_goes_in_and_comes_out(device):
    sparse = pytest.importorskip("scipy.sparse")
    a = sparse.random_array((3000, 3000), density=1e-4, format="csc", rng=0)
    c, report = nk.spamm(a, a, tolerance=0, device=device)
    assert str(c.device) == "cpu"
    assert report.error_bound == 0
    assert_allclose((c.to_scipy() - a @ a).data, 0, atol=1e-15)
    with pytest.raises(nk.DTypeError, match="is sparse"):
        nk.truncate(a, threshold=1)
    assert c.to_scipy().nnz == (a @ a).nnz
    assert_allclose(nk.spamm(a, np.ones((3000, 1)), keep=1, device=device).c[:, 0], a.sum(1))


@pytest.mark.parametrize("shape", [(700, 333), (300_000, 200_001)])
def test_scattered_entries_that_repeat_add_up(device, shape):
    random = np.random.default_rng(1)
    rows, columns = (np.tile(random.integers(0, extent, 2000), 3) for extent in shape)
    values = random.integers(1, 9, rows.size).astype(np.float32)
    expected = collections.Counter()
    for row, column, value in zip(rows, columns, values, strict=True):
        expected[row, column] += value
    found = nk.TileMatrix(nk.Triplets(shape, rows, columns, values), device=device).to_triplets()
    places = zip(found.rows, found.columns, strict=True)
    assert sorted(zip(places, found.values, strict=True)) == sorted(expected.items())


def test_tensors_stay_tensors(device):
    torch = pytest.importorskip("torch")
    a = torch.asarray(banded(200, 5, np.float16), device=device)
    c, _ = nk.spamm(a, a.T, tolerance=1e-3)
    assert (c.dtype, c.device) == (torch.float16, a.device)
    torch.testing.assert_close(c.float(), a.float() @ a.T.float(), atol=2e-3, rtol=1e-3)
    out = torch.full_like(c, torch.nan)
    assert nk.spamm(nk.TileMatrix(a), a.T, tolerance=1e-3, out=out).c is out
    torch.testing.assert_close(out, c)
    assert torch.equal((2 * nk.TileMatrix(a)).to_dense(), 2 * a)
    h = (c + c.T).double()
    h -= h.diag().diag() + torch.diag(200 * (-1) ** torch.arange(200, device=device))
    assert nk.density_matrix(h, occupied=100, tolerance=1e-6).p.device == a.device
    with pytest.raises(nk.ArgumentError, match="requires a gradient"):
        nk.spamm(a.requires_grad_(), a, keep=1)


def test_the_work_follows_the_callers_stream(gpu):
    torch = pytest.importorskip("torch")
    tiles = nk.TileMatrix(torch.eye(2048, device=gpu))
    with torch.cuda.stream(torch.cuda.Stream()):
        a = torch.zeros(2048, 2048, device=gpu)
        torch.cuda._sleep(100_000_000)
        a.fill_(3)
        assert bool((nk.spamm(tiles, a, tolerance=0).c == 3).all())


@pytest.mark.parametrize("library", ["cupy", "jax.numpy"])
def test_other_libraries_get_their_own_arrays(gpu, library):
    xp = pytest.importorskip(library)
    a = xp.asarray(banded(100, 5, np.float32))
    for result in nk.spamm(a, a, keep=1).c, nk.TileMatrix(a).to_dense():
        assert type(result) is type(a)


def test_threads_share_a_tile_matrix(device):
    a = nk.TileMatrix(banded(500, 10), device=device)
    results = []

    def square():
        results.append(nk.spamm(a, a + a.T, tolerance=1e-4).c.to_dense())

    threads = [threading.Thread(target=square) for _ in range(4)]
    for thread in threads:
        thread.start()
    square()
    for thread in threads:
        thread.join()
    assert len(results) == 5
    assert all(np.array_equal(result, results[0]) for result in results)


def test_auto_and_progress():
    a = banded(1500, 40)
    shares = []
    c, _ = nk.spamm(a, a, keep=1, device="auto", progress=shares.append)
    assert_allclose(c, a @ a, atol=1e-11)
    h = np.diag([-1.0, 0.5, 1.0])
    for work in (
        lambda **options: nk.density_matrix(h, occupied=1, tolerance=1e-6, **options),
        lambda **options: nk.inverse_sqrt(h @ h, tolerance=1e-6, **options),
    ):
        assert (shares[-1], sorted(shares)) == (1, shares)
        shares.clear()
        work(device="auto", progress=shares.append)
        with pytest.raises(nk.CancelledError):
            work(progress=lambda share: False)


def test_reports_cannot_be_unpacked_and_so_may_grow():
    s = np.diag([1.0, 4.0])
    for _, report in (
        nk.spamm(s, s, keep=1),
        nk.inverse_sqrt(s, tolerance=1e-6),
        nk.density_matrix(s, occupied=1, tolerance=1e-6),
    ):
        with pytest.raises(TypeError, match="not iterable"):
            iter(report)


def test_mistakes_are_named():
    a = np.eye(2)
    for call, error, message in [
        (lambda: nk.spamm(a, a), nk.ArgumentError, "exactly one of"),
        (lambda: nk.spamm(a, a, keep="half"), nk.ArgumentError, "keep must be a number"),
        (lambda: nk.spamm(a, None, keep=1), nk.DTypeError, "b must hold"),
        (lambda: nk.spamm(a, 1j * a, keep=1), nk.DTypeError, "b must be real"),
        (lambda: nk.TileMatrix([[np.inf]]), nk.ArgumentError, "must be finite"),
        (lambda: nk.density_matrix(a, occupied=0.5, tolerance=1), nk.ArgumentError, "an integer"),
        (lambda: nk.density_matrix(a, occupied=1, tolerance=1), np.linalg.LinAlgError, "gap"),
        (lambda: nk.inverse_sqrt(-a, tolerance=1), np.linalg.LinAlgError, "positive definite"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_opencl_is_refused(opencl):
    with pytest.raises(nk.DeviceError, match="spamm"):
        nk.spamm(np.eye(2), np.eye(2), keep=1, device=opencl)
