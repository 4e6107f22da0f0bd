"""Triplets, and Matrix Market against SciPy's reader and writer."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_array_equal

import numkiln as nk

MATRICES = hnp.arrays(st.sampled_from(list("?bIqefdFD")), hnp.array_shapes(min_dims=2, max_dims=2))
WIDEST = {"b": np.int64, "i": np.int64, "u": np.int64, "f": np.float64, "c": np.complex128}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("matrices")


def dense(matrix):
    if isinstance(matrix, nk.Triplets):
        return matrix.to_dense()
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


def test_triplets_hold_int64_indices_and_share_their_values():
    values = np.array([1.5, 2, 3], np.float16)
    matrix = nk.Triplets(np.array([2, 3]), [1, 0, 1], np.array([2, 1, 2], ">u2"), values)
    assert matrix.shape == (2, 3)
    assert matrix.rows.dtype == matrix.columns.dtype == np.int64
    assert matrix.values is values
    expected = np.array([[0, 2, 0], [0, 0, 4.5]], np.float16)
    assert_array_equal(matrix.to_dense(), expected, strict=True)
    assert_array_equal(matrix.to_scipy().toarray(), expected)
    assert_array_equal(pickle.loads(pickle.dumps(matrix)).to_dense(), expected)
    assert nk.Triplets((1, 2), [], [], []).to_dense().tolist() == [[0, 0]]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((2, [0], [0], [1]), nk.ArgumentError, "the shape must be"),
        (((2, 2.0), [0], [0], [1]), nk.ArgumentError, "the shape must be"),
        (((2, 2**63), [0], [0], [1]), nk.ArgumentError, "the shape must be"),
        (((2, 2), [0.0], [0], [1]), nk.DTypeError, "rows must hold integers"),
        (((2, 2), [0], [-1], [1]), nk.ArgumentError, r"columns\[0\] is -1"),
        (((2, 2), [0], [0], [1, 2]), nk.ArgumentError, "one length"),
        (((2, 2), [0], [0], ["1"]), nk.DTypeError, "values must hold numbers"),
        (((2, 2), [0], [0], np.ma.masked_all(1)), nk.ArgumentError, "no masked elements"),
    ],
)
def test_wrong_triplets_are_refused(arguments, error, message):
    with pytest.raises(error, match=f"Triplets: .*{message}"):
        nk.Triplets(*arguments)


def test_triplets_are_checked_again_at_each_use(folder):
    matrix = nk.Triplets((2, 2), [0], [0], [1.0])
    matrix.rows[0] = 2
    with pytest.raises(nk.ArgumentError, match="to_dense: rows"):
        matrix.to_dense()
    with pytest.raises(nk.ArgumentError, match="write: rows"):
        nk.write(folder / "a.mtx", matrix)


@given(matrix=MATRICES, sparse=st.booleans(), name=st.sampled_from(["a.mtx", "a.mtx.gz"]))
def test_what_is_written_comes_back_exactly(folder, matrix, sparse, name):
    matrix = matrix.T
    with np.errstate(invalid="ignore"):
        places = np.nonzero(matrix)
        expected = matrix.astype(WIDEST[matrix.dtype.kind])
    nk.write(
        folder / name, nk.Triplets(matrix.shape, *places, matrix[places]) if sparse else matrix
    )
    back = nk.read(folder / name)
    assert isinstance(back, nk.Triplets if sparse else np.ndarray)
    assert_array_equal(dense(back), expected, strict=True)
    assert_array_equal(dense(scipy.io.mmread(folder / name, spmatrix=False)), expected)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_array])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric", "hermitian"])
def test_what_scipy_writes_is_read(folder, form, symmetry):
    random = np.random.default_rng(1)
    a = (random.normal(size=(9, 9, 2)) @ [1, 1j]) * (random.random((9, 9)) < 0.3)
    a += {"general": 0, "symmetric": a.T, "skew-symmetric": -a.T, "hermitian": a.conj().T}[symmetry]
    scipy.io.mmwrite(folder / "a.mtx", form(a), symmetry=symmetry)
    assert_array_equal(dense(nk.read(folder / "a.mtx")), a, strict=True)


@pytest.mark.parametrize("form", ["csr_matrix", "csc_array", "dok_array", "dia_array", "bsr_array"])
def test_scipy_matrices_are_written(folder, form):
    a = np.array([[0, 1.5, 0], [2, 0, 3]])
    for name in ["a.mtx", "a.npy"]:
        nk.write(folder / name, getattr(scipy.sparse, form)(a))
        assert_array_equal(dense(nk.read(folder / name)), a, strict=True)


def test_scipy_is_not_loaded_unasked(folder):
    program = (
        "import sys, numkiln as nk; nk.write(sys.argv[1], nk.Triplets((1, 1), [0], [0], [1]));"
        "nk.read(sys.argv[1]).to_dense(); assert 'scipy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, folder / "a.mtx"], check=True)


def test_corner_cases_agree_with_scipy(matrix_market_files):
    fortran = matrix_market_files / "fortran_exponents.mtx"
    assert nk.read(fortran).to_dense().tolist() == [[150, -0.25, 0.45], [3, 0.00125, 1e-101]]
    others = set(matrix_market_files.glob("*.mtx")) - {fortran}
    assert others
    for path in others:
        expected = dense(scipy.io.mmread(path, spmatrix=False))
        assert_array_equal(dense(nk.read(path)), expected, strict=True, err_msg=path.name)


def test_a_packed_density_matrix(molecules):
    path = molecules / "water100_P.mtx.gz"
    assert_array_equal(
        nk.read(path).to_dense(), scipy.io.mmread(path, spmatrix=False).toarray(), strict=True
    )
