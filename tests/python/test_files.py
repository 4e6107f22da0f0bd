"""nk.read and nk.write against NumPy's own reader and writer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_array_equal

import numkiln as nk

TYPES = st.sampled_from([order + code for order in "<>" for code in "?bhiqBHIQefdFD"])
ARRAYS = hnp.arrays(TYPES, hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("files") / "données.npy"


def assert_same(actual, expected):
    assert_array_equal(actual, expected.astype(expected.dtype.newbyteorder("=")), strict=True)


@given(array=ARRAYS, version=st.sampled_from([1, 2, 3]), transposed=st.booleans())
@pytest.mark.filterwarnings("ignore:Stored array in format")
def test_what_numpy_writes_is_read(path, array, version, transposed):
    array = array.T if transposed else array
    with path.open("wb") as file:
        np.lib.format.write_array(file, array, (version, 0))
    assert_same(nk.read(path), array)


@given(array=ARRAYS, transposed=st.booleans())
def test_what_is_written_numpy_reads(path, array, transposed):
    array = array.T if transposed else array
    nk.write(str(path), array)
    assert_same(np.load(path), array)


def test_a_pickle_is_refused(path):
    np.save(path, np.array([{}], object))
    with pytest.raises(nk.FileError, match=r"their type is '\|O'"):
        nk.read(path)


def test_a_missing_file_is_named_whatever_its_encoding(tmp_path):
    with pytest.raises(OSError, match=r"caf\\xe9.npy: No such file"):
        nk.read(tmp_path / "caf\udce9.npy")
