"""How evaluate and the geometry functions take their arguments, and use the kernel cache."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import numkiln as nk

X = np.arange(6, dtype="float32")


def test_unused_variables_may_be_anything_and_a_variable_hides_a_constant():
    assert_array_equal(nk.evaluate("e * θ", {"θ": X, "e": 2, "os": os, 3: None}), 2 * X)


def test_any_mapping_and_any_list_will_do(tmp_path):
    np.savez(tmp_path / "saved.npz", x=X)
    with np.load(tmp_path / "saved.npz") as saved:
        assert_array_equal(nk.evaluate("x + pi", saved), X + np.pi, strict=True)
    assert_array_equal(nk.evaluate("x * 2", {"x": [1, 2]}), [2, 4], strict=True)


@pytest.mark.parametrize(
    ("formula", "variables", "error", "message"),
    [
        (b"x", {"x": X}, nk.ArgumentError, "must be a str"),
        ("\ud800", {}, nk.ArgumentError, "must be a str of valid Unicode"),
        ("x", [X], nk.ArgumentError, "must map names to values"),
        ("x", {"x": "text"}, nk.DTypeError, "x must hold booleans"),
        ("x", {"x": None}, nk.DTypeError, "x must hold booleans"),
        ("x", {"x": 2**64}, nk.ArgumentError, "more than 64 bits"),
        ("x", {"x": np.ma.masked_less(X, 1)}, nk.ArgumentError, "masked"),
        ("speed", {"sped": X}, nk.ArgumentError, "nearest known name is 'sped'"),
    ],
)
def test_bad_arguments_are_named(formula, variables, error, message):
    with pytest.raises(error, match=message):
        nk.evaluate(formula, variables)


@given(st.text(max_size=12) | st.text("x1.ej_0+-*/()<=&~, ", max_size=12))
def test_any_text_is_a_result_or_a_clear_error(text):
    try:
        outcome = nk.evaluate(text, {"x": X})
    except (nk.ArgumentError, nk.DTypeError) as error:
        outcome = str(error)
    assert isinstance(outcome, np.ndarray) or outcome.startswith("evaluate: ")


def test_an_array_stays_on_its_device(any_device):
    x = nk.asarray(X, device=any_device)
    result = nk.evaluate("x * a + b", {"x": x, "a": np.float32(2), "b": 1})
    assert nk.evaluate("x * a + b", {"x": result, "a": np.float32(2), "b": 1}, out=result) is result
    assert (str(result.device), result.dtype) == (any_device, "float32")
    assert_array_equal(result.numpy(), 4 * X + 3)


def test_one_column_can_be_computed_from_the_others():
    table = X.reshape(2, 3).copy()
    nk.evaluate("x + y", {"x": table[:, 0], "y": table[:, 1]}, out=table[:, 2])
    assert table.tolist() == [[0, 1, 1], [3, 4, 7]]


def test_all_pairs_of_long_vectors_take_little_memory():
    code = """
import resource, numpy as np, numkiln as nk
def peak(): return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
a = np.arange(1000, dtype="f")[:, None] * np.ones(1024, "f")
before = peak()
assert (nk.distance(a[:, None], a) == 32 * abs(a[:, :1] - a[:, 0])).all()
print(peak() - before)
"""
    assert int(subprocess.run([sys.executable, "-c", code], capture_output=True).stdout) < 150


def test_an_opencl_array_says_that_it_cannot_be_shared(opencl):
    x = nk.asarray(X, device=opencl)
    with pytest.raises(BufferError, match="numpy"):
        x.__dlpack__()
    with pytest.raises(nk.DeviceError, match=f"does not run on {opencl}"):
        nk.solve(np.eye(6), X, device=opencl)
    assert_array_equal(nk.solve(nk.asarray(np.eye(6), device=opencl), x, device="cpu").numpy(), X)


def test_geometry_takes_rows_planes_and_single_points(any_device):
    points = np.random.default_rng(1).normal(size=(50, 3)).astype("float32")
    rows = nk.asarray(points, device=any_device)
    planes = nk.Planes(*(nk.asarray(plane.copy(), device=any_device) for plane in points.T))
    expected = np.linalg.norm(points.astype(float) - [1, 2, 3], axis=-1)
    for a, b, dtype in [(rows, [1, 2, 3], "float64"), (planes, nk.Planes(1, 2, 3.0), "float32")]:
        result = nk.distance(a, b).numpy()
        assert result.dtype == dtype
        assert_allclose(result, expected, rtol=3e-7)
    assert_array_equal(nk.cos_angle(rows, planes).numpy(), 1)
    assert nk.norm([3, 4], device=any_device) == 5


def test_interp_agrees_with_numpy(any_device):
    random = np.random.default_rng(2)
    values, positions = random.normal(size=40), random.uniform(-3, 43, (7, 30))
    result = nk.interp(values, positions, outside=np.float32(-9), device=any_device)
    assert_allclose(result, np.interp(positions, np.arange(40), values, -9, -9), atol=1e-15)
    assert nk.interp(nk.asarray(X, device=any_device), 2.5).numpy() == 2.5


WORKER = """
import sys, numpy as np, numkiln as nk
x = np.arange(1000, dtype="float32")
for formula, a in [("x * a + 1", 2), ("x * a + 1", 3), ("x * a + 1", 0.5), ("a - x", 7)]:
    result = nk.evaluate(formula, {"x": x, "a": a}, device=sys.argv[1])
    assert (result == eval(formula)).all()
"""


@pytest.fixture
def work(accelerator, tmp_path):
    def run():
        environment = {**os.environ, "NUMKILN_CACHE_DIR": str(tmp_path)}
        subprocess.run([sys.executable, "-c", WORKER, accelerator], env=environment, check=True)

    return run


def test_processes_fill_one_cache_together_and_scalars_add_nothing(work, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        for job in [pool.submit(work) for _ in range(4)]:
            job.result()
    entries = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    assert [path.suffix for path in entries] == [".kernel"] * 2
    work()
    assert entries == {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}


def test_a_cache_file_that_was_cut_short_is_rebuilt(work, tmp_path):
    work()
    sizes = {path: path.stat().st_size - 500 for path in tmp_path.iterdir()}
    for path, size in sizes.items():
        os.truncate(path, size)
    work()
    assert all(path.stat().st_size > size for path, size in sizes.items())


def test_a_forked_child_computes_on_the_cpu_and_is_told_about_opencl(opencl):
    code = f"""
import os, numpy as np, numkiln as nk
x = np.ones(10**6)
kept = nk.asarray(nk.evaluate("x + x", dict(x=x)), device="{opencl}")
if os.fork() == 0:
    del kept
    assert nk.evaluate("sum + x", dict(sum=1, x=x)).sum() == 2e6
    try:
        nk.asarray(x, device="{opencl}")
    except nk.DeviceError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=60
    )
    assert "forked after OpenCL started" in result.stdout
