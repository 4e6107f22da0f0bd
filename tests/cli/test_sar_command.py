"""`numkiln sar`."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import numkiln as nk
from bench.jobs import arc

TARGET = np.array([2, 1, 0])
NAMES = ("phase_history", "frequencies", "antenna_positions", "r0")
GRID = ("--x=-3,3", "--y=-2,2", "--spacing", 0.25)
X, Y = np.linspace(-3, 3, 25), np.linspace(-2, 2, 17)


@pytest.fixture
def collection(numkiln):
    """One target, seen with a resolution of 0.3 m or so, in the folder `flight`."""
    frequencies, positions, ranges = arc(48, 48)
    delays = 2 * (norm(positions - TARGET, axis=1) - ranges) / 299_792_458
    samples = np.exp(-2j * np.pi * np.outer(delays, frequencies)).astype("c8")
    arrays = samples, frequencies, positions, ranges
    Path("flight").mkdir()
    for name, array in zip(NAMES, arrays, strict=True):
        np.save(f"flight/{name}.npy", array)
    return arrays


def test_the_gotcha_image_is_its_reference(numkiln, gotcha, device):
    grid = ("--x=-50,50", "--y=-50,50", "--spacing", 0.5)
    numkiln("sar", gotcha, *grid, "--device", device, "-o", "image.npy")
    reference = np.load(gotcha / "reference_image.npy")
    assert norm(np.load("image.npy") - reference) <= 1e-3 * norm(reference)


def test_a_picture_is_in_decibels_with_y_up(numkiln, collection):
    numkiln("sar", "flight", *GRID, "--range-db", 40, "-o", "image.png")
    picture = np.asarray(Image.open("image.png"))
    assert divmod(picture.argmax(), len(X)) == (4, 20)
    size = abs(nk.backproject(*collection, nk.Grid(X, Y)))[::-1]
    assert_allclose(picture, 255 * np.maximum(1 + np.log10(size / size.max()) / 2, 0), atol=0.51)


def test_a_grid_follows_from_the_collection(numkiln, collection):
    report = json.loads(numkiln("sar", "flight", "-o", "image.npy", "--json").stdout)
    size, spacing = abs(np.load("image.npy")), report["spacing"]
    row, column = divmod(size.argmax(), size.shape[1])
    peak = report["x"][0] + column * spacing, report["y"][0] + row * spacing
    assert 0.1 < spacing < 0.25
    assert_allclose(peak, TARGET[:2], atol=spacing / 2)
    # The scene repeats every 13.7 m, and the grid shows it once.
    assert 11 < report["x"][1] - report["x"][0] < 13.7


def test_each_flag_reaches_the_library(numkiln, collection):
    heights, receivers = np.outer(Y, X), collection[2] + 50
    np.save("heights.npy", heights)
    np.save("pixels.npy", np.stack(np.broadcast_arrays(X, Y[:, None], heights), -1))
    np.save("flight/receiver_positions.npy", receivers)
    options = {"receivers": receivers, "window": "taylor", "accuracy_db": 30}
    for flags, pixels in (
        ((*GRID, "--z", 1.5), nk.Grid(X, Y, 1.5)),
        ((*GRID, "--z", "heights.npy"), nk.Grid(X, Y, heights)),
        (("--pixels", "pixels.npy"), np.load("pixels.npy")),
    ):
        common = ("--window", "taylor", "--accuracy-db", 30, "--device", "cpu", "-o", "image.npy")
        numkiln("sar", "flight", *flags, *common)
        assert_array_equal(np.load("image.npy"), nk.backproject(*collection, pixels, **options))


def test_a_bad_collection_is_named_and_nothing_is_written(numkiln, collection):
    def complaint():
        return numkiln("sar", "flight", "-o", "image.png", status=1).stderr

    positions = collection[2]
    np.save("flight/antenna_positions.npy", positions + 1e5)
    assert "give --x, --y and --spacing" in complaint()
    positions[11, 2] = np.nan
    np.save("flight/antenna_positions.npy", positions)
    assert "positions must be finite, but has nan for pulse 11" in complaint()
    np.save("flight/antenna_positions.npy", positions[:40])
    assert "(40, 3)" in complaint()
    history = Path("flight/phase_history.npy")
    history.write_bytes(history.read_bytes()[:-8])
    assert "phase_history.npy" in complaint()
    assert not Path("image.png").exists()


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-o image.txt",
        "-o image.png --x=3,-3",
        "-o image.png --x=3",
        "-o image.png --spacing 0",
        "-o image.png --spacing inf",
        "-o image.png --spacing 1e-7 --x=-50,50 --y=-50,50",
        "-o image.png --accuracy-db 120",
        "-o image.png --accuracy-db nan",
        "-o image.png --window kaiser",
        "-o image.png --pixels pixels.npy --spacing 1",
    ],
)
def test_a_wrong_call_exits_with_2(numkiln, collection, flags):
    assert "--help" in numkiln("sar", "flight", *flags.split(), status=2).stderr


def test_the_demo_saves_its_picture(numkiln):
    assert "letters.png" in numkiln("demo", "sar", "--picture", "letters.png").stderr
    picture = np.asarray(Image.open("letters.png"))
    assert picture.max() == 255
    assert 0.01 < (picture > 128).mean() < 0.2
