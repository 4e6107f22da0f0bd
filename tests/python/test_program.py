"""Program from Python. Its rules are tested in tests/program."""

import os
import runpy
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import numkiln as nk

SOURCE = """
__kernel void affine(__global const int* x, int factor, long2 shift, __global long* y,
                     __local int* spare) {
  spare[get_local_id(0)] = x[get_global_id(0)];
  y[get_global_id(0)] += spare[get_local_id(0)] * factor + shift.x - shift.y + EXTRA;
}
"""
X = np.arange(12, dtype="int32")


@pytest.fixture(scope="module")
def program(opencl):
    return nk.Program(source=SOURCE, options="-D EXTRA=100", device=opencl)


def run(program, x, y, factor=3, **sizes):
    program.run("affine", x, factor, [7, 2], nk.output(y), nk.local_memory(48), **sizes)


def test_arguments_take_the_types_of_their_parameters(program, opencl):
    y = np.ones(24, "int64")
    run(program, X[::-1], y[::2], factor=np.int64(3), local_size=4)
    assert_array_equal(y[::2], 3 * X[::-1] + 106)
    assert_array_equal(y[1::2], 1)
    assert (program.kernels, str(program.device)) == (["affine"], opencl)


def test_tensors_are_read_and_written(program, device):
    torch = pytest.importorskip("torch")
    y = torch.zeros(12, dtype=torch.int64, device=device)
    run(program, torch.from_numpy(X).to(device), y, global_size=np.array([12]))
    assert y.tolist() == list(3 * X + 105)


def test_structs_are_records_of_the_right_size(opencl):
    source = """
    typedef struct { int count; float weight; } pair;
    __kernel void f(pair extra, __global pair* p) { p[get_global_id(0)].weight += extra.count; }"""
    program = nk.Program(source=source, device=opencl)
    pairs = np.array([(1, 0.5), (2, 0.25)], [("count", "i4"), ("weight", "f4")])
    program.run("f", pairs[1], nk.output(pairs))
    assert pairs.tolist() == [(1, 2.5), (2, 2.25)]
    with pytest.raises(nk.ArgumentError, match=r"\(pair extra\) must have 8 bytes, but has 4"):
        program.run("f", np.int32(1), nk.output(pairs))


def test_a_binary_loads_from_a_path_or_its_bytes(program, opencl, tmp_path):
    path = tmp_path / "affine.bin"
    program.save(path)
    for binary in (path, str(path), path.read_bytes()):
        y = np.zeros(12, "int64")
        run(nk.Program(binary=binary, device=opencl), X, y)
        assert_array_equal(y, 3 * X + 105)
    assert path.read_bytes().endswith(program.binary)
    os.truncate(path, 300)
    with pytest.raises(nk.FileError, match=r"affine\.bin: the binary is damaged or cut short"):
        nk.Program(binary=path, device=opencl)


def test_a_source_file_may_come_from_windows(opencl, tmp_path):
    path = tmp_path / "affine.cl"
    path.write_text(SOURCE, encoding="utf-8-sig", newline="\r\n")
    assert nk.Program(source=path, options="-DEXTRA=0", device=opencl).kernels == ["affine"]
    path.write_text(SOURCE, encoding="utf-16")
    with pytest.raises(nk.ArgumentError, match="UTF-16"):
        nk.Program(source=path, device=opencl)


def test_wrong_calls_are_named(program):
    y = np.zeros(12, "int64")
    with pytest.raises(nk.ArgumentError, match="either source or binary"):
        nk.Program()
    with pytest.raises(nk.ArgumentError, match="pass a Path"):
        nk.Program(source="affine.cl")
    with pytest.raises(nk.ArgumentError, match="argument 4 of affine must be an array, but is a"):
        run(program, X, [0] * 12)
    with pytest.raises(nk.ArgumentError, match=r"argument 2 of affine \(int factor\) must fit"):
        run(program, X, y, factor=2.5)
    with pytest.raises(nk.ArgumentError, match="global_size takes integers"):
        run(program, X, y, global_size=12.0)
    assert not y.any()


def test_a_comparison_is_true_only_if_all_pass():
    assert nk.compare([1.0, 2.0], [1, 2.1], atol=0.2)
    failed = nk.compare([1.0, 2.5, 3], [1, 2, 3], rtol=0.1)
    assert (bool(failed), failed) == (False, nk.Comparison(1, 1, 0.5))


def test_the_example_passes(opencl, checkout, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["opencl_program.py", opencl])
    runpy.run_path(str(checkout / "examples/opencl_program.py"), run_name="__main__")
    assert capsys.readouterr().out.count("passed") == 2
