"""numkiln eval and numkiln kernel, also on devices that can do less than the real one."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

X, Y = np.random.default_rng(1).uniform(0, 1000, (2, 4096)).astype("float32")
SINES = np.sin((X + Y).astype("float64"))
RUN = ("sine_of_sum", "x.npy", "y.npy", "out=z.npy")
CHECK = ("--expect", "expected.npy", "--atol", "1e-6")


@pytest.fixture(autouse=True)
def files(numkiln, checkout):
    np.save("x.npy", X)
    np.save("y.npy", Y)
    np.save("expected.npy", SINES)
    shutil.copy(checkout / "examples/sine_of_sum.cl", "sine.cl")


@pytest.fixture
def kernel(numkiln, opencl):
    return lambda *arguments, **how: numkiln("kernel", "--device", opencl, *arguments, **how)


def test_eval_reads_files_and_numbers(numkiln, any_device):
    call = ("eval", "a * sin(x + y)", "x=x.npy", "y=y.npy", "a=-2", "-o", "z.npy", "--json")
    report = json.loads(numkiln(*call, "--device", any_device).stdout)
    assert (report["shape"], report["dtype"]) == ([4096], "float32")
    assert_allclose(np.load("z.npy"), -2 * SINES, atol=1e-6)


@pytest.mark.parametrize(
    ("value", "printed"),
    [("7", "7"), ("+2.5e1", "25"), ("1-2j", "1-2j"), ("-inf", "-inf"), ("True", "1")],
)
def test_eval_prints_each_kind_of_number(numkiln, value, printed):
    assert numkiln("eval", "a", f"a={value}").stdout == f"{printed}\n"


def test_eval_shows_a_mistake(numkiln):
    shown = numkiln("eval", "sin(xx)", "x=x.npy", "-o", "z.npy", status=2).stderr
    assert "nearest known name is 'x'\n  sin(xx)\n      ^\n" in shown
    assert "more than 64 bits" in numkiln("eval", "a", f"a={2**64}", status=2).stderr
    assert "neither a file nor" in numkiln("eval", "a", "a=0x10", status=1).stderr
    assert "name=file.npy" in numkiln("eval", "x", "x.npy", status=2).stderr
    assert not os.path.exists("z.npy")


@pytest.mark.parametrize("save", ["--save", "--save-raw"])
def test_a_kernel_is_built_saved_loaded_run_and_checked(kernel, save):
    assert kernel("--source", "sine.cl", save, "sine.bin").stdout == "sine_of_sum\n"
    sizes = ("--global-size", 4096, "--local-size", 256)
    result = kernel("--binary", "sine.bin", *RUN, *sizes, *CHECK, "--json")
    assert json.loads(result.stdout)["ok"] is True
    assert "all 4096 elements match" in result.stderr
    assert_allclose(np.load("z.npy"), SINES, atol=1e-6)


def test_the_last_element_and_one_never_written_fail_the_check(kernel):
    result = kernel("--source", "sine.cl", *RUN, *CHECK, "--global-size", 4095, status=1)
    assert "1 of 4096 elements differ from expected.npy; the first, at (4095,), is" in result.stderr
    assert not os.path.exists("z.npy")


def test_each_kind_of_argument(kernel):
    Path("all.cl").write_text("""
        __kernel void f(short a, float b, global int* sums, local int* spare, global char* c) {
          const int at = get_global_id(0);
          spare[at] = a * b;
          c[at] = sums[at] += spare[at];
        }""")
    np.save("sums.npy", np.int32([1, 2]))
    words = ("-3", "float32=2", "inout=sums.npy", "local=8", "out:int8:1x2")
    assert kernel("--source", "all.cl", "f", *words).stdout == "-5 -4\n"
    assert_array_equal(np.load("sums.npy"), [-5, -4])


@pytest.mark.parametrize(
    ("call", "status", "message"),
    [
        ("", 2, "--source or --binary"),
        ("--source sine.cl sine_of_sum 1 2 out", 2, "needs a type and a shape"),
        ("--source sine.cl sine_of_sum int8=300", 2, "cannot be passed as int8"),
        ("--source sine.cl sine_of_sum --local-size 4y4", 2, "like 4096 or 64x64"),
        ("--source sine.cl sine_of_sum x.npy --expect x.npy", 2, "more often than"),
        ("--source sine.cl sine_of_sum x.npy expected.npy out", 1, "y) must hold float32"),
        ("--source sine.cl sine_of_sum x.npy y.npy out --local-size 250", 2, "must divide"),
        ("--source sine.cl --options=-Dz=", 1, "error"),
        ("--source sine.cl sine_of_sum x.npy y.npy out:5000", 2, "global size must be given"),
        ("--source none.cl", 1, "cannot read none.cl"),
        ("--binary x.npy", 1, "cannot load x.npy"),
    ],
)
def test_a_wrong_kernel_call_is_named(kernel, call, status, message):
    assert message in kernel(*call.split(), status=status).stderr


def test_devices_tell_what_opencl_knows(numkiln, opencl):
    listed = json.loads(numkiln("devices", "--json").stdout)["devices"]
    entry = next(entry for entry in listed if entry["device"] == opencl)
    assert entry["platform"]["version"].startswith("OpenCL ")
    assert entry["available"] is entry["compiler"] is True
    assert min(entry["compute_units"], entry["memory_bytes"], *entry["max_work_items"]) > 0
    assert f"compute units: {entry['compute_units']}\n" in numkiln("devices").stdout


def test_the_cpp_example_passes(build, opencl):
    example = [build / "examples/example_opencl_program", opencl]
    assert "passed" in subprocess.run(example, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def mock(build, opencl, monkeypatch):
    """Puts tests/support/mock_opencl.cpp in front of the loader that this process has opened."""
    maps = Path("/proc/self/maps").read_text().split()
    real = next(word for word in maps if "/libOpenCL.so" in word)

    def become(kind):
        monkeypatch.setenv("REAL_OPENCL", real)
        monkeypatch.setenv("MOCK_OPENCL", kind)
        monkeypatch.setenv("LD_LIBRARY_PATH", str(build / "tests/mock"), prepend=":")

    return become


def test_a_board_without_a_compiler_lists_copies_and_runs_a_binary(numkiln, kernel, opencl, mock):
    kernel("--source", "sine.cl", "--save-raw", "sine.aocx")
    mock("board")
    assert "OpenCL 1.0 board" in numkiln("devices").stdout
    kernel("--binary", "sine.aocx", *RUN, *CHECK, "--global-size", 4096)
    untyped = kernel("--binary", "sine.aocx", "sine_of_sum", "x.npy", "1", "out", status=1)
    assert "argument 2 of sine_of_sum must be given with its type" in untyped.stderr
    assert "has no compiler" in kernel("--source", "sine.cl", status=1).stderr
    formula = numkiln("eval", "x + 1", "x=x.npy", "--device", opencl, status=1)
    assert "formulas need OpenCL 1.2 and a compiler" in formula.stderr


def test_a_device_without_double_precision_takes_float32(numkiln, opencl, mock):
    mock("single")
    numkiln("eval", "x * (a / 3)", "x=x.npy", "a=2.5", "-o", "z.npy", "--device", opencl)
    assert_array_equal(np.load("z.npy"), X * (2.5 / 3))
    refused = numkiln("eval", "x + 1", "x=expected.npy", "--device", opencl, status=1)
    assert "needs double precision" in refused.stderr


def test_a_new_driver_gets_new_kernels(numkiln, opencl, mock, monkeypatch):
    monkeypatch.setenv("NUMKILN_CACHE_DIR", "cache")
    for count, driver in [(1, "same"), (1, "same"), (2, "update")]:
        mock(driver)
        numkiln("eval", "x + 1", "x=x.npy", "--device", opencl)
        assert len(os.listdir("cache")) == count


def test_a_missing_or_busy_device_is_explained(numkiln, kernel, mock):
    mock("busy")
    assert "as unavailable" in kernel("--source", "sine.cl", status=1).stderr
    mock("none")
    assert "no opencl device: no OpenCL driver is installed" in numkiln("devices").stderr
    assert "no OpenCL driver is installed" in kernel("--source", "sine.cl", status=1).stderr
