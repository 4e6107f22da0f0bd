"""`numkiln knn`."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import numkiln as nk


@pytest.fixture(autouse=True)
def files(numkiln):
    Path("points.csv").write_text("x,y,z,mass\n0,0,0,5\n1,0,0,9\n3,0,0,5.5\n7,0,0,1\n")
    Path("queries.xyz").write_text("2.5 0 0\n100 0 0\n")


def lines(result):
    return result.stdout.splitlines()


def test_each_line_is_a_query_a_neighbour_and_their_distance(numkiln, device):
    knn = ("knn", "--device", device, "points.csv")
    assert lines(numkiln(*knn)) == ["0 1 1", "1 0 1", "2 1 2", "3 2 4"]
    near = numkiln(*knn, "queries.xyz", "-k", 2, "--max-distance", 93, "--method", "tree")
    assert lines(near) == ["0 2 0.5", "0 1 1.5", "1 3 93", "1 -1 inf"]
    assert lines(numkiln(*knn, "--radius", 2)) == ["0 1 1", "1 0 1", "1 2 2", "2 1 2"]
    assert lines(numkiln(*knn, "--radius", 3, "--limit", 1)) == ["0 1 1", "1 0 1", "2 1 2"]


def test_flags_reach_the_search(numkiln):
    assert lines(numkiln("knn", "--box", "7.5,inf,inf", "points.csv"))[0] == "0 3 0.5"
    weighed = numkiln("knn", "--fields", "x,mass", "points.csv", "--metric", "manhattan")
    assert lines(weighed)[0] == "0 2 3.5"
    Path("clouds.txt").write_text("0\n1\n1\n1\n")
    np.save("asking.npy", [0, 1])
    batches = ("--batch", "clouds.txt", "--query-batch", "asking.npy")
    assert lines(numkiln("knn", "points.csv", "queries.xyz", *batches)) == ["0 0 2.5", "1 3 93"]


def test_results_go_to_files(numkiln):
    report = numkiln(
        "knn", "points.csv", "-k", 2, "-o", "i.ivecs", "--distances", "d.csv", "--json"
    )
    assert json.loads(report.stdout)["shape"] == [4, 2]
    assert_array_equal(nk.read("i.ivecs"), [[1, 2], [0, 2], [1, 0], [2, 1]])
    assert_array_equal(nk.read("d.csv"), [[1, 3], [1, 2], [2, 3], [4, 6]])
    numkiln("knn", "points.csv", "--radius", 2, "-o", "i.npy", "--offsets", "o.npy")
    assert_array_equal(np.load("o.npy"), [0, 1, 3, 4, 4])
    assert_array_equal(np.load("i.npy"), [1, 0, 2, 1])


def test_a_real_file_gives_what_the_library_does(numkiln, point_files):
    tile = point_files / "nebraska_stateplane.las"
    numkiln("knn", tile, "-k", 3, "-o", "i.npy")
    assert_array_equal(np.load("i.npy"), nk.knn(nk.read(tile), k=3, method="scan").indices)


def test_bad_data_is_a_failure_that_writes_nothing(numkiln):
    Path("damaged.xyz").write_text("1 2 3\n4 5x 6\n")
    Path("flat.csv").write_text("1,2\n")
    before = sorted(os.listdir())
    assert "damaged.xyz: line 2" in numkiln("knn", "damaged.xyz", "-o", "i.npy", status=1).stderr
    assert "same dimension" in numkiln("knn", "points.csv", "flat.csv", status=1).stderr
    numkiln("knn", "points.csv", "--distances", "d.npy", "-o", "none/i.npy", status=1)
    assert sorted(os.listdir()) == before


@pytest.mark.parametrize(
    "flags",
    [
        "-k -1",
        "-k 2 --radius 1",
        "--radius -1",
        "--radius nan",
        "--limit 3",
        "--radius 1 -o i.npy",
        "--metric l2",
        "--box 1,0,1",
        "-o i.npy --distances ./i.npy",
    ],
)
def test_a_wrong_call_exits_with_2(numkiln, flags):
    assert "--help" in numkiln("knn", "points.csv", *flags.split(), status=2).stderr
