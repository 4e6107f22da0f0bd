"""`numkiln density|knn|sar --mpi`."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.linalg import eigh, norm
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import io, sparse

import numkiln as nk

DENSITY = ("--occupied", 150, "--tolerance", 1e-7)


@pytest.fixture
def numkiln(mpirun, build):
    if not (build / "libnumkiln_mpi.so").exists():
        pytest.skip("the build has no MPI")
    return lambda ranks, *words, status=0: mpirun(
        ranks, build / "numkiln", *words, "--mpi", status=status
    )


@pytest.fixture
def density(numkiln):
    """That of a chain in h.mtx and h.npy."""
    h = sparse.diags_array(
        [np.resize([-1.0, 1.0], 300), 0.3, 0.3], offsets=[0, 1, -1], shape=(300, 300)
    )
    io.mmwrite("h.mtx", h, symmetry="symmetric")
    np.save("h.npy", h.toarray())
    states = eigh(h.toarray())[1][:, :150]
    return states @ states.T


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_density(numkiln, density, device, ranks):
    flags = ("--device", device, "-o", "p.mtx", "--json")
    report = json.loads(numkiln(ranks, "density", "h.mtx", *DENSITY, *flags).stdout)
    assert norm(nk.read("p.mtx").to_dense() - density) <= 1e-7
    assert (report["shape"], report["trace"]) == ([300, 300], pytest.approx(150))


def test_density_takes_dense_files_and_prints_and_plots(numkiln, density):
    np.save("s.npy", np.eye(300))
    numkiln(3, "density", "h.npy", "s.npy", *DENSITY, "-o", "p.npy", "--plot", "norms.png")
    assert norm(np.load("p.npy") - density) <= 1e-7
    assert Image.open("norms.png").width > 0
    rows, columns, values = np.loadtxt(
        numkiln(2, "density", "h.mtx", *DENSITY).stdout.splitlines()
    ).T
    assert (
        norm(
            sparse.coo_array((values, (rows.astype(int), columns.astype(int)))).toarray() - density
        )
        <= 1e-7
    )


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_knn(numkiln, device, ranks):
    points = np.random.default_rng(1).integers(0, 9, (2001, 3)).astype("f4")
    np.save("points.npy", points)
    np.savetxt("queries.csv", points[:2] + 0.5, delimiter=",")
    flags = ("-k", 5, "--device", device, "-o", "i.npy", "--distances", "d.npy")
    for files, queries in (((), None), (("queries.csv",), points[:2].astype("f8") + 0.5)):
        numkiln(ranks, "knn", "points.npy", *files, *flags)
        expected = nk.knn(points, queries, 5)
        assert_array_equal(np.load("i.npy"), expected.indices, strict=True)
        assert_array_equal(np.load("d.npy"), expected.distances, strict=True)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_sar(numkiln, gotcha, device, ranks):
    grid = ("--x=-50,50", "--y=-50,50", "--spacing", 0.5)
    told = numkiln(ranks, "sar", gotcha, *grid, "--device", device, "-o", "image.npy").stderr
    reference = np.load(gotcha / "reference_image.npy")
    assert norm(np.load("image.npy") - reference) <= 1e-3 * norm(reference)
    assert told.count("wrote") == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("density", "bad.mtx", *DENSITY, "-o", "old.mtx"), "must be finite"),
        (("density", "h.mtx", *DENSITY, "-o", "absent/p.mtx"), "absent/p.mtx"),
        (("density", "h.mtx", *DENSITY, "-o", "old.mtx", "--plot", "absent/p.png"), "absent/p.png"),
        (("knn", "absent.npy", "-o", "old.mtx"), "absent.npy"),
        (("knn", "h.npy", "cube.npy", "-o", "old.mtx"), "but has shape (2, 2, 3)"),
        (("knn", "h.npy", "-o", "old.mtx", "--distances", "absent/d.npy"), "absent/d.npy"),
    ],
)
def test_a_failure_is_told_once_and_leaves_the_files_alone(numkiln, density, words, message):
    Path("bad.mtx").write_text(
        "%%MatrixMarket matrix coordinate real general\n300 300 1\n300 1 nan"
    )
    Path("old.mtx").write_text("old")
    np.save("cube.npy", np.zeros((2, 2, 3)))
    before = sorted(Path().iterdir())
    told = numkiln(3, *words, status=1).stderr
    assert (told.count("numkiln: "), told.count(message)) == (1, 1)
    assert (sorted(Path().iterdir()), Path("old.mtx").read_text()) == (before, "old")


def test_a_wrong_call_has_its_own_status(numkiln, gotcha):
    numkiln(2, "sar", gotcha, "--x=0,9", "--y=0,9", "--spacing", 1e-12, "-o", "image.npy", status=2)
    numkiln(2, "knn", "points.npy", "--radius", 1, status=2)


def test_an_installed_command_finds_its_module(numkiln, mpirun, prefix):
    np.save("points.npy", [[0.0], [1.0], [3.0]])
    printed = mpirun(2, prefix / "bin/numkiln", "knn", "points.npy", "--mpi").stdout
    assert printed.splitlines() == ["0 1 1", "1 0 1", "2 1 2"]
