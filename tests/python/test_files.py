"""nk.read and nk.write against NumPy's own readers and writers, and on real files."""

import gzip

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


def test_what_is_no_path_is_refused(path):
    with pytest.raises(nk.ArgumentError, match="write: the first argument must be a path"):
        nk.write(np.ones(2), path)
    with pytest.raises(nk.ArgumentError, match="read: the first argument must be a path"):
        nk.read(3)


def test_a_missing_file_is_named_whatever_its_encoding(tmp_path):
    with pytest.raises(OSError, match=r"caf\\xe9.npy: No such file"):
        nk.read(tmp_path / "caf\udce9.npy")


@given(
    array=hnp.arrays(float, hnp.array_shapes(min_dims=2, max_dims=2)),
    separator=st.sampled_from([",", " ", "\t", ";", ", "]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    ending=st.sampled_from([".csv", ".txt.gz"]),
)
def test_what_savetxt_writes_is_read(path, array, separator, encoding, ending):
    path = path.with_suffix(ending)
    with (gzip.open if ending.endswith(".gz") else open)(path, "wt", encoding=encoding) as file:
        np.savetxt(file, array, delimiter=separator, header="Größe")
    assert_same(nk.read(path), array)


@given(array=hnp.arrays(st.sampled_from(list("?bIefd")), hnp.array_shapes(min_dims=2, max_dims=2)))
def test_a_written_table_has_all_digits(path, array):
    path = path.with_suffix(".csv")
    nk.write(path, array)
    with np.errstate(invalid="ignore"):
        expected = array.astype(float)
    assert_same(np.loadtxt(path, delimiter=",", ndmin=2), expected)
    assert_same(nk.read(path), expected)


def test_fields_are_names_or_positions(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("name,a,b\nfirst,1,2\n")
    assert nk.read(path, fields=("b", 1, np.int64(2))).tolist() == [[2, 1, 2]]
    for fields in ["a", [], [1.0], [True], {"a", "b"}, 1]:
        with pytest.raises(nk.ArgumentError, match="fields must be a list"):
            nk.read(path, fields=fields)
    with pytest.raises(nk.FileError, match="no field '-1'"):
        nk.read(path, fields=[-1])


@pytest.mark.parametrize(("name", "count"), [("source", 69792), ("target", 69088)])
def test_a_binary_lidar_scan(point_files, name, count):
    path = point_files / f"lidar_{name}.ply"
    records = np.fromfile(path, "<f4", offset=268).reshape(count, 4)
    assert nk.read(path).tobytes() == records[:, :3].tobytes()
    assert_same(nk.read(path, fields=["scalar_intensity", "x"]), records[:, [3, 0]])


def test_a_text_scan_with_a_second_element(point_files):
    path = point_files / "bun000.ply"
    assert_same(nk.read(path), np.loadtxt(path, np.float32, skiprows=24, max_rows=40256))


def test_a_matrix_in_a_text_file(point_files):
    path = point_files / "lidar_T_target_source.txt"
    assert_same(nk.read(path), np.loadtxt(path))


def test_a_las_tile_far_from_the_origin(point_files):
    path = point_files / "nebraska_stateplane.las"
    record = np.dtype("(3,)<i4, <u2, 2u1, u1, 5u1, <f8")
    xyz, intensity, _, kind, _, time = map(
        np.fromfile(path, record, 25408, offset=1402).__getitem__, record.names
    )
    assert_same(nk.read(path), xyz * 0.001 + [2445000, 603000, 0])
    others = nk.read(path, fields=["intensity", "classification", "gps_time"])
    assert_same(others, np.column_stack([intensity, kind, time]))


def test_sift_vectors_agree_with_their_ground_truth(point_files, tmp_path):
    names = ["siftsmall_base.bvecs", "siftsmall_query.fvecs", "siftsmall_groundtruth.ivecs"]
    base, queries, truth = arrays = [nk.read(point_files / name) for name in names]
    assert [a.dtype for a in arrays] == [np.uint8, np.float32, np.int32]
    assert [a.shape for a in arrays] == [(10000, 128), (100, 128), (100, 100)]
    assert truth[0, :3].tolist() == [2176, 3752, 882]
    assert ((base[truth[0, :3]] - queries[0]) ** 2).sum(1).tolist() == [76608, 77004, 79702]
    for name, array in zip(names, arrays, strict=True):
        nk.write(tmp_path / name, array.astype(np.int64))
        assert (tmp_path / name).read_bytes() == (point_files / name).read_bytes()
