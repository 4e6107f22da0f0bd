"""`numkiln spamm` and `numkiln density`."""

import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numkiln as nk


@pytest.fixture(autouse=True)
def files(numkiln):
    Path("a.csv").write_text("1,2\n3,4\n")
    Path("sparse.mtx").write_text(
        "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 -1\n2 2 0.5\n2 2 0.5\n"
    )


def report_of(result):
    return json.loads(result.stdout)


def test_the_product_is_printed_and_the_report_stands_aside(numkiln, device):
    result = numkiln("spamm", "a.csv", "--tolerance", 0, "--device", device)
    assert_array_equal(np.loadtxt(io.StringIO(result.stdout)), [[7, 10], [15, 22]])
    assert "error bound" in result.stderr
    assert numkiln("spamm", "sparse.mtx", "--keep", 1).stdout == "0 0 1\n1 1 1\n"
    assert numkiln("spamm", "sparse.mtx", "a.csv", "--keep", 1).stdout == "-1 -2\n3 4\n"


@pytest.mark.parametrize("name", ["c.npy", "c.csv", "c.mtx", "c.mtx.gz"])
@pytest.mark.parametrize("source", ["a.csv", "sparse.mtx"])
def test_each_format_takes_the_product(numkiln, source, name):
    def dense(path):
        stored = nk.read(path)
        return stored.to_dense() if isinstance(stored, nk.Triplets) else stored

    assert numkiln("spamm", source, "--threshold", 0, "-o", name).stdout == ""
    assert_array_equal(dense(name), dense(source) @ dense(source))


def test_a_guessed_threshold_is_checked(numkiln, device):
    decay = ("--decay", "algebraic", "--order", 1024, "--threshold", 1.45)
    decay += ("--decay-c", 0.1, "--decay-v", 0.1)
    report = report_of(numkiln("spamm", *decay, "--check", "--json", "--device", device))
    assert (report["kept"], report["products"], report["shape"]) == (8792, 32768, [1024, 1024])
    assert_allclose([report["error"], report["norm"]], [996.6, 1422.3], atol=0.05)
    assert report["error_bound"] >= report["error"]
    dry = report_of(numkiln("spamm", *decay, "--dry-run", "--json"))
    assert dry.keys() == {"error_bound", "threshold", "kept", "products", "seconds"}
    assert dry["kept"] == 8792


def test_inputs_are_converted_and_truncated(numkiln):
    flags = ("--keep", 1, "--dtype", "float16", "-o", "c.npy")
    numkiln("spamm", "a.csv", "--truncate", 2, *flags)
    assert_array_equal(np.load("c.npy"), np.float16([[6, 8], [12, 22]]), strict=True)
    # The two halves on the diagonal add up first.
    numkiln("spamm", "sparse.mtx", "--truncate", 0.75, *flags)
    assert_array_equal(np.load("c.npy"), np.eye(2, dtype=np.float16), strict=True)


def test_a_check_passes_over_what_is_not_finite_in_both(numkiln):
    np.save("b.npy", np.asfortranarray([[np.nan, 0], [1, 3]]))
    report = report_of(numkiln("spamm", "a.csv", "b.npy", "--keep", 1, "--check", "--json"))
    assert (report["error"], report["norm"]) == (0, np.hypot(6, 12))


def test_a_plot_shows_each_tile(numkiln):
    pillow = pytest.importorskip("PIL.Image")
    a = np.kron([[1, 1e-6], [0, np.nan]], np.ones((32, 32)))
    np.save("a.npy", a)
    numkiln("spamm", "a.npy", "--tolerance", 1, "--dry-run", "--plot", "norms.png")
    pixels = np.asarray(pillow.open("norms.png")).astype(int)
    (large, small), (zero, nan) = pixels[140:400:256, 140:400:256]
    assert large.sum() < small.sum() < zero.sum() == 3 * 255
    assert list(nan) == [255, 0, 0]
    numkiln("spamm", "a.npy", "a.npy", "--keep", 1, "-o", "c.npy", "--plot", "norms.png")
    assert pillow.open("norms.png").width > 2.9 * pixels.shape[1]


def test_the_density_matrix_of_water(numkiln, molecules, device):
    h, s, p = (molecules / f"water100_{name}.mtx.gz" for name in "HSP")
    flags = ("--occupied", 400, "--tolerance", 1e-6, "-o", "p.mtx", "--plot", "p.png", "--json")
    report = report_of(numkiln("density", h, s, *flags, "--device", device))
    assert np.linalg.norm(nk.read("p.mtx").to_dense() - nk.read(p).to_dense()) <= 1e-6
    assert report["band_energy"] == pytest.approx(-424.35257294 / 2, abs=1e-5)
    assert report["trace"] == pytest.approx(400, abs=1e-5)
    assert report["idempotency_error"] <= report["error_estimate"] <= 1e-6
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_a_failure_writes_nothing(numkiln):
    np.save("flat.npy", np.eye(3))
    np.save("complex.npy", np.eye(2) * 1j)
    before = os.listdir()
    for call, message in [
        ("density flat.npy --occupied 1 --tolerance 1e-6", "there must be a gap"),
        ("density sparse.mtx sparse.mtx --occupied 1 --tolerance 1e-6", "positive definite"),
        ("density sparse.mtx --occupied 1 --tolerance 1e-20", "float64 can reach"),
        ("density a.csv --occupied 1 --tolerance 1e-6", "h must be symmetric"),
        ("spamm a.csv flat.npy --keep 1", "(2, 2) and (3, 3)"),
        ("spamm complex.npy --keep 1 --dtype float32", "a must be real"),
    ]:
        assert message in numkiln(*call.split(), "-o", "x.npy", "--plot", "x.png", status=1).stderr
    numkiln("spamm", "a.csv", "--keep", 1, "-o", "x.npy", "--plot", "absent/x.png", status=1)
    assert os.listdir() == before


@pytest.mark.parametrize(
    "call",
    [
        "spamm a.csv",
        "spamm --keep 1",
        "spamm a.csv --keep 1 --tolerance 1",
        "spamm a.csv --keep 2",
        "spamm a.csv --tolerance -1",
        "spamm a.csv --threshold nan",
        "spamm a.csv --keep 1 --dry-run -o c.npy",
        "spamm a.csv --keep 1 --dry-run --check",
        "spamm a.csv --keep 1 --plot norms.jpg",
        "spamm a.csv --keep 1 --dtype int8",
        "spamm a.csv --keep 1 --order 5",
        "spamm --keep 1 --decay exponential --order 5",
        "density a.csv --tolerance 1",
        "density a.csv --occupied 1",
        "density a.csv --occupied 1.5 --tolerance 1",
    ],
)
def test_a_wrong_call_exits_with_2(numkiln, call):
    assert "--help" in numkiln(*call.split(), status=2).stderr
