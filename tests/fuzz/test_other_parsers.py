"""Random changes to what the parsers in Python and those of the command's flags read."""

import random
import re
import subprocess

import numpy as np
import pytest

import numkiln as nk

LETTERS = b"0123456789,:=x<> \n-+.ej"


def changes(original, count, within=None):
    chance = random.Random(1)
    for _ in range(count):
        content = bytearray(original)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(within or len(content) + 1)
            letters = bytes([chance.choice(LETTERS)])
            content[at : at + 1] = chance.choice([letters, letters, b"", letters * 20])
        yield bytes(content)


def assert_read_or_refused(path, errors, within=None):
    refused = 0
    for content in changes(path.read_bytes(), 400, within):
        path.write_bytes(content)
        try:
            assert np.isfinite(nk.read_collection(path).phase_history).all()
        except errors:
            refused += 1
    assert 0 < refused < 400


def test_cphd(checkout, tmp_path, monkeypatch):
    pytest.importorskip("sarkit")
    monkeypatch.syspath_prepend(checkout / "tests/python")
    import cphd_files

    path = cphd_files.write(tmp_path / "a.cphd", cphd_files.simulate())
    header = path.read_bytes().index(b"CPHD>") + 3000
    assert_read_or_refused(path, (nk.FileError, nk.ArgumentError), within=header)


@pytest.mark.parametrize("is_compressed", [False, True])
def test_gotcha(tmp_path, is_compressed):
    savemat = pytest.importorskip("scipy.io").savemat
    path, pulses = tmp_path / "a.mat", np.arange(3.0)
    fields = {"fp": np.ones((4, 3), complex), "freq": np.arange(1.0, 5)}
    fields |= dict.fromkeys(["x", "y", "z", "r0", "th"], pulses)
    savemat(path, {"data": fields}, do_compression=is_compressed)
    assert_read_or_refused(path, nk.FileError)


def assert_no_crash(build, folder, call, word, count):
    statuses = set()
    for changed in (word.encode(), *changes(word.encode(), count)):
        words = [build / "numkiln", *call.split(), changed]
        result = subprocess.run(words, cwd=folder, capture_output=True)
        assert result.returncode == 0 or result.stderr, changed
        assert not re.search(b"Sanitizer|runtime error|std::", result.stderr), result.stderr
        statuses.add(result.returncode)
    assert {0} < statuses <= {0, 1, 2}


@pytest.mark.parametrize(
    ("call", "word"), [("eval a", "a=-1.5e3+2j"), ("knn x.npy --box", "4,inf")]
)
def test_the_commands_numbers(build, tmp_path, call, word):
    np.save(tmp_path / "x.npy", np.eye(2))
    assert_no_crash(build, tmp_path, call, word, 100)


@pytest.mark.parametrize(
    ("before", "word"),
    [
        ("3", "out:float32:2x3"),
        ("3 out:float32:2 --global-size", "4x2"),
        ("out:float32:2", "int16=-12"),
    ],
)
def test_a_kernels_arguments(build, tmp_path, opencl, before, word):
    parameters = ["short n", "global float* z"][:: 1 if before[0] == "3" else -1]
    (tmp_path / "f.cl").write_text(f"kernel void f({', '.join(parameters)}) {{}}")
    assert_no_crash(build, tmp_path, f"kernel --device {opencl} --source f.cl f {before}", word, 25)
