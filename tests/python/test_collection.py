"""What is common to the formats: telling them apart, their extras, and the example."""

import runpy
import subprocess
import sys

import numpy as np
import pytest
from collection_checks import assert_bad_file, assert_refused

import numkiln as nk


@pytest.fixture
def path(tmp_path):
    return tmp_path / "flight.cphd"


def test_what_is_no_collection_is_refused(tmp_path, path):
    assert_bad_file("No such file", path)
    path.write_bytes(b"NITF02.10")
    assert_bad_file("must be a CPHD or MATLAB file, but starts with b'NITF02.1'", path)
    for source in None, 3, [], [3], b"flight.cphd":
        assert_refused(nk.ArgumentError, "path must be a file, a folder or a list", source)
    path.write_bytes(b"CPHD/1.1.0\n")
    for source in [path, path], [tmp_path, tmp_path]:
        assert_refused(nk.ArgumentError, "only .mat files can be joined", source)
    assert_bad_file("must hold .mat files", tmp_path)


def test_numkiln_loads_without_the_extra_and_names_it(path):
    path.write_bytes(b"CPHD/1.1.0\n")
    code = "import sys; sys.modules.update(scipy=None, sarkit=None); import numkiln as nk; "
    code += "nk.read_collection(sys.argv[1])"
    result = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    last = result.stderr.splitlines()[-1]
    assert last.startswith("ImportError: read_collection: ")
    assert last.endswith("pip install 'numkiln[cphd]'")


@pytest.fixture
def picture_of(checkout, tmp_path, monkeypatch):
    image = pytest.importorskip("PIL.Image")

    def run_example(source, *options):
        target = tmp_path / "scene.png"
        monkeypatch.setattr(sys, "argv", ["sar_image.py", str(source), str(target), *options])
        runpy.run_path(str(checkout / "examples/sar_image.py"), run_name="__main__")
        with image.open(target) as picture:
            return np.asarray(picture)

    return run_example


def test_the_example_draws_cphd_with_north_up(cphd, path, picture_of):
    cphd.write(path, {"HH": cphd.simulate(), "VV": cphd.simulate()}, sign=1, sample_type="CI4")
    grey = picture_of(path, "--channel", "VV", "--width", "30", "--spacing", "1")
    assert grey.shape == (31, 31)
    assert np.argwhere(grey == 255).tolist() == [[15 - 9, 15 + 6]]
    assert grey[15 - 4, 15 - 11] == pytest.approx(255 * (1 + 20 * np.log10(0.6) / 50), abs=2)


def test_the_example_draws_gotcha_with_y_up(gotcha, picture_of):
    grey = picture_of(gotcha, "--spacing", "0.5")
    assert np.argwhere(grey == 255).tolist() == [[200 - 143, 69]]
