"""The generators and truncate against NumPy, and spatial_order on molecules."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_allclose, assert_array_equal

import numkiln as nk

FLOATS = [np.float16, np.float32, np.float64]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [0, np.int32(70), (3, 90), (90, 1)])
def test_generators_round_the_formulas_once(shape, dtype):
    i, j = np.indices(np.broadcast_to(shape, 2))
    for generate, expected in [
        (nk.exponential_decay, 0.3 * 0.8 ** abs(i - j)),
        (nk.algebraic_decay, 0.3 / (abs(i - j) ** 0.8 + 1)),
    ]:
        double = generate(shape, c=0.3, v=0.8)
        assert_allclose(double, expected, rtol=1e-15)
        rounded = generate(shape, c=0.3, v=0.8, dtype=dtype)
        assert_array_equal(rounded, double.astype(dtype), strict=True)


@pytest.mark.parametrize(
    ("shape", "options", "error", "message"),
    [
        (-1, {}, nk.ArgumentError, "the shape"),
        (2.0, {}, nk.ArgumentError, "the shape"),
        ((2, 2, 2), {}, nk.ArgumentError, "the shape"),
        (2, {"c": "1"}, nk.ArgumentError, "c must be a number"),
        (2, {"c": np.inf}, nk.ArgumentError, "c and v must be"),
        (2, {"dtype": complex}, nk.DTypeError, "dtype must be"),
        (2, {"dtype": "fp16"}, nk.DTypeError, "dtype must be"),
    ],
)
def test_wrong_generators_are_refused(shape, options, error, message):
    with pytest.raises(error, match=f"exponential_decay: {message}"):
        nk.exponential_decay(shape, v=0.5, **options)


@given(
    a=hnp.arrays(st.sampled_from(FLOATS), hnp.array_shapes(min_dims=0, min_side=0)),
    threshold=st.floats(min_value=0),
)
def test_truncate_compares_in_double(a, threshold):
    with np.errstate(invalid="ignore"):
        expected = np.where(abs(a.astype(float)) < threshold, 0, a)
    assert_array_equal(nk.truncate(a, threshold=threshold), expected, strict=True)


def test_truncate_takes_the_shared_keywords(any_device):
    a = np.arange(65536, dtype=np.uint16).view(np.float16)
    with np.errstate(invalid="ignore"):
        expected = np.where(abs(a.astype(float)) < 0.1, 0, a)
    resident = nk.truncate(nk.asarray(a, device=any_device), threshold=0.1)
    assert str(resident.device) == any_device
    assert resident.numpy().tobytes() == expected.tobytes()
    shares = []
    assert nk.truncate(a, threshold=0.1, device=any_device, progress=shares.append, out=a) is a
    assert a.tobytes() == expected.tobytes()
    assert shares[-1] == 1


@given(data=st.data(), count=st.integers(0, 150), dimension=st.integers(1, 3))
def test_the_order_is_of_whole_sites(data, count, dimension):
    finite = st.floats(allow_nan=False, allow_infinity=False)
    coordinates = data.draw(hnp.arrays(float, (count, dimension), elements=finite))
    sizes = data.draw(hnp.arrays(int, count, elements=st.sampled_from([0, 1, 4, 9, 300])))
    order = nk.spatial_order(coordinates, sizes.tolist())
    assert_array_equal(np.sort(order), np.arange(sizes.sum()), strict=True)
    site = np.repeat(np.arange(count), sizes)[order]
    assert (np.diff(order) == 1)[np.diff(site) == 0].all()
    assert np.count_nonzero(np.diff(site)) == max(np.count_nonzero(sizes) - 1, 0)
    for place in coordinates:
        assert (np.diff(order[(coordinates[site] == place).all(1)]) > 0).all()


def test_the_order_goes_to_out_and_reports_progress():
    sites, sizes = np.array([[2.0], [0.0], [1.0]]), np.ones(3, np.int64)
    out, shares = np.full(6, -1)[::2], []
    assert nk.spatial_order(sites, sizes, out=out, progress=shares.append) is out
    assert_array_equal(out, nk.spatial_order(sites))
    assert shares == [1]
    with pytest.raises(ValueError, match="may share memory with sizes"):
        nk.spatial_order(sites, sizes, out=sizes)


def test_results_are_of_the_kind_that_came():
    jax = pytest.importorskip("jax")
    a = jax.numpy.array([[2.0], [0.5], [1.0]])
    for result, expected in [
        (nk.spatial_order(a, [1, 2, 1]), [1, 2, 3, 0]),
        (nk.truncate(a, threshold=1), [[2], [0], [1]]),
    ]:
        assert isinstance(result, jax.Array)
        assert result.tolist() == expected


def kept_products(matrix, order):
    """Of the matrix's square, at two thresholds."""
    tiles = -(-len(order) // 32)
    padded = np.pad(matrix[order][:, order], (0, 32 * tiles - len(order)))
    norms = np.linalg.norm(padded.reshape(tiles, 32, tiles, 32), axis=(1, 3))
    return np.array([np.sum(norms[:, :, None] * norms >= least) for least in (1e-4, 1e-6)])


@pytest.mark.parametrize("outlier", [False, True])
@pytest.mark.parametrize(
    ("name", "atoms_in_site", "allowed"),
    # The file keeps each molecule of water whole, which an order of single atoms does not.
    [("water100", 3, 1.05), ("water100", 1, 1.25), ("alkane150", 1, 1)],
)
def test_shuffled_sites_are_put_in_order(molecules, name, atoms_in_site, allowed, outlier):
    density = nk.read(molecules / f"{name}_P.mtx.gz").to_dense()
    atoms = molecules / f"{name}.xyz"
    coordinates = nk.read(atoms)[::atoms_in_site]
    sizes = np.where(np.loadtxt(atoms, str, skiprows=2, usecols=0) == "H", 1, 4)
    sizes = sizes.reshape(-1, atoms_in_site).sum(1)
    rows_of = np.split(np.arange(len(density)), np.cumsum(sizes)[:-1])

    shuffle = np.random.default_rng(1).permutation(len(sizes))
    shuffled = np.concatenate([rows_of[site] for site in shuffle])
    coordinates, sizes = coordinates[shuffle], sizes[shuffle]
    if outlier:
        coordinates, sizes = np.vstack([coordinates + 1e9, [0, 1e15, 0]]), np.append(sizes, 1)
    order = nk.spatial_order(coordinates, sizes)
    kept = kept_products(density, shuffled[order[order < len(density)]])
    assert (kept <= allowed * kept_products(density, np.arange(len(density)))).all()
