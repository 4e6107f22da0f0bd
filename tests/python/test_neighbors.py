"""Neighbour search from Python, and on real data."""

import functools
import multiprocessing
import runpy
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numkiln as nk

LINE = np.float32([[0], [1], [3], [7]])
METHODS = ["scan", "tree"]
CLOUDS = ["bun000.ply", "lidar_source.ply", "lidar_target.ply", "nebraska_stateplane.las"]


def plain_distances(points, queries):
    return np.array(
        [np.sqrt(np.square(points - query).sum(axis=1)) for query in np.float64(queries)]
    )


@functools.cache
def real_cloud(path):
    """The points, some of their numbers, and the 16 least distances from those to others."""
    points = nk.read(path)
    some = np.arange(0, len(points), 199)
    distances = plain_distances(points, points[some])
    distances[np.arange(len(some)), some] = np.inf
    return points, some, np.sort(np.partition(distances, 16)[:, :16])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", CLOUDS)
def test_real_clouds_give_the_neighbours_of_a_float64_scan(point_files, name, method, device):
    points, some, expected = real_cloud(point_files / name)
    distances, indices = nk.knn(points, k=16, method=method, device=device)
    rounding = 4 * np.finfo(points.dtype).eps
    assert_allclose(distances[some], expected, rtol=rounding)

    # For every point: the distances are those of the indices, which are distinct, and not its own.
    measured = np.linalg.norm(np.float64(points)[indices] - points[:, None], axis=2)
    assert_allclose(distances, measured, rtol=rounding)
    assert (np.diff(np.sort(np.c_[indices, np.arange(len(points))])) > 0).all()
    assert_array_equal(indices, nk.knn(points, k=16, method="tree").indices)


@pytest.mark.parametrize("method", METHODS)
def test_sift_descriptors_give_their_published_ground_truth(point_files, method, device):
    base, queries, truth = (
        nk.read(point_files / f"siftsmall_{name}")
        for name in ("base.bvecs", "query.fvecs", "groundtruth.ivecs")
    )
    exact = plain_distances(base, queries)
    for distances, indices in (
        nk.knn(base, queries, k=100, method=method, device=device),
        nk.NeighborIndex(base, method=method, device=device).query(queries, k=100),
    ):
        assert_array_equal(indices, np.argsort(exact, kind="stable")[:, :100])
        assert_array_equal(np.sort(indices), np.sort(truth))
        assert_array_equal(indices[:, :10], truth[:, :10])
        assert_allclose(distances, np.take_along_axis(exact, truth, 1), rtol=1e-7)


def test_the_example_comes_near_the_published_transform(
    point_files, checkout, device, monkeypatch, capsys
):
    scans = [str(point_files / f"lidar_{name}.ply") for name in ("source", "target")]
    monkeypatch.setattr(sys, "argv", ["icp.py", *scans, "--device", device])
    runpy.run_path(str(checkout / "examples/icp.py"), run_name="__main__")
    found = np.loadtxt(capsys.readouterr().out.splitlines())
    error = np.linalg.inv(np.loadtxt(point_files / "lidar_T_target_source.txt")) @ found
    assert np.linalg.norm(error[:3, 3]) < 0.03  # of a move of 0.5 m
    assert np.degrees(np.linalg.norm(error[:3, :3] - np.eye(3)) / np.sqrt(2)) < 0.3


def test_results_are_named_and_keep_the_k_axis():
    found = nk.knn(LINE, [[2.9]])
    assert found.indices.tolist() == [[2]]
    assert found.indices.dtype == np.int64
    assert found.distances.dtype == np.float64  # a list is float64, and is not narrowed
    lists = nk.NeighborIndex(LINE).within(radius=2)
    assert lists.offsets.tolist() == [0, 1, 3, 4, 4]
    assert lists.indices.tolist() == [1, 0, 2, 1]
    assert lists.distances.tolist() == [1, 1, 2, 2]


def test_options_reach_the_search(device):
    def indices(**options):
        return nk.knn(LINE, device=device, **options).indices.ravel().tolist()

    assert indices(max_distance=np.float32(2)) == [1, 0, 1, -1]
    for box in (7.5, [7.5], np.array([7.5]), np.float32(7.5)):
        assert indices(box=box) == [3, 0, 1, 0]
    assert indices(batch=[4, 9, 9, 9]) == [-1, 2, 1, 2]
    assert indices(queries=[[6], [0], [0]], batch=[0, 0, 2, 2], query_batch=[0, 1, 2]) == [1, -1, 2]
    corner = [[3, 3], [0, 4.5], [0, 4], [-9, 0]]
    nearest = {"euclidean": [2, 0], "manhattan": [2, 1], "chebyshev": [0, 2], "cosine": [3, 1]}
    for metric, expected in nearest.items():
        found = nk.knn(corner, [-1e-9, 0], np.int8(2), metric=metric, device=device)
        assert found.indices.tolist() == expected


def test_an_index_tells_what_it_chose(device):
    rng = np.random.default_rng(0)
    assert nk.NeighborIndex(rng.random((50_000, 3)), device=device).method == "tree"
    index = nk.NeighborIndex(rng.random((5_000, 64)), device=device)
    assert repr(index) == f"<numkiln.NeighborIndex: a scan on {device}>"


def test_points_on_a_curve_in_many_dimensions_get_a_tree():
    along = np.random.default_rng(0).random((30_000, 1), np.float32)
    curve = np.sin(along * np.arange(1, 25, dtype=np.float32))
    assert nk.NeighborIndex(curve).method == "tree"
    found = nk.knn(curve, k=3)
    assert_array_equal(
        nk.knn(curve, curve, 4).indices[::99, 0],
        nk.knn(curve, curve[::99], method="scan").indices[:, 0],
    )
    assert_array_equal(
        found.distances[::99], nk.knn(curve, curve[::99], 4, method="scan").distances[:, 1:]
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("dimension", [16, 40])
def test_the_filters_agree_with_the_tree_on_every_kind_of_call(device, metric, dimension):
    rng = np.random.default_rng(0)
    # A GPU filters only large scans.
    count = 1_500 if device == "cpu" else 12_000
    points = rng.normal(size=(count, dimension)).astype(np.float32) + 3
    points[::50] = points[1::50]
    points[7::300, 2] = np.nan
    batch = np.sort(rng.choice(3, count, p=[0.7, 0.01, 0.29]))
    radius = np.nanmedian(nk.knn(points, points[:99], 5, metric=metric).distances[:, -1])

    def search(**how):
        how["metric"] = metric
        index = nk.NeighborIndex(points, batch=batch, **how)
        yield from nk.knn(points, k=2, **how)
        yield from nk.knn(points.reshape(2, -1, dimension), k=7, max_distance=radius, **how)
        yield from index.query(k=40)
        yield from index.within(radius=radius)
        yield from index.within(points[::9], radius=radius, limit=3, query_batch=batch[::9])

    for filtered, expected in zip(
        search(method="scan", device=device), search(method="tree"), strict=True
    ):
        assert_array_equal(filtered, expected)


def test_large_host_arrays_travel_in_parts(gpu):
    points = np.random.default_rng(0).random((2_000_000, 3), np.float32)
    on_gpu = nk.knn(points, k=3, device=gpu)
    on_cpu = nk.knn(points, k=3)
    assert_array_equal(on_gpu.indices, on_cpu.indices)
    assert_array_equal(on_gpu.distances, on_cpu.distances)


def test_a_scan_in_many_parts_equals_the_tree(gpu):
    rng = np.random.default_rng(0)
    points = rng.random((400_000, 3), np.float32)
    batch = np.sort(rng.choice(5, len(points), p=[0.7, 0.001, 0.2, 0.009, 0.09]))
    for metric in ("euclidean", "chebyshev"):
        scan = nk.knn(points, k=5, metric=metric, batch=batch, method="scan", device=gpu)
        assert_array_equal(scan.indices, nk.knn(points, k=5, metric=metric, batch=batch).indices)


def test_long_work_reports_progress_and_can_be_cancelled():
    points = np.random.default_rng(0).random((20_000, 64), np.float32)
    shares = []
    watched = nk.knn(points, progress=shares.append)
    assert len(shares) > 1
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert_array_equal(watched.indices, nk.knn(points).indices)
    with pytest.raises(nk.CancelledError):
        nk.knn(points, progress=lambda share: False)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_an_index_works_in_a_forked_child():
    points = np.random.default_rng(0).random((50_000, 3))
    index = nk.NeighborIndex(points)
    expected = index.query().indices
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_array_equal(index.query().indices, expected)
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": -1}, "knn: k must not be negative, but is -1"),
        ({"k": 2.0}, "k must be an integer, but is 2.0"),
        ({"queries": np.ones((2, 3))}, "must have the same dimension"),
        ({"metric": "l2"}, "'euclidean', 'manhattan', 'chebyshev' or 'cosine', but is 'l2'"),
        ({"method": None}, "method must be a string, but is None"),
        ({"box": []}, "box must not be empty"),
        ({"box": np.eye(3)}, "each edge of box must be a number"),
        ({"max_distance": "far"}, "max_distance must be a number"),
        ({"max_distance": np.nan}, "must be 0 or more, but is nan"),
    ],
)
def test_a_wrong_argument_is_named(options, message):
    with pytest.raises(nk.ArgumentError, match=message):
        nk.knn(LINE, **options)


def test_a_negative_radius_is_an_error():
    with pytest.raises(ValueError, match="within: radius must be 0 or more, but is -1"):
        nk.NeighborIndex(LINE).within(radius=-1)
