"""The solvers on NumPy arrays."""

import multiprocessing
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_allclose, assert_array_equal

import numkiln as nk

M = np.array([[2.0, 1.0], [1.0, 3.0]])
B = np.array([4.0, 7.0])
X = [1, 2]
SINGULAR = np.array([M, [[1, 2], [2, 4]], M])


def random(rng, shape, dtype):
    values = rng.uniform(-1, 1, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.uniform(-1, 1, shape)
    return values.astype(dtype)


@given(
    batches=hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, min_side=0, max_side=3),
    order=st.sampled_from([1, 3, 17]),
    columns=st.sampled_from([1, 2]),
    types=st.tuples(*[st.sampled_from("fdFD")] * 2),
    layout=st.sampled_from([np.asarray, np.asfortranarray, lambda x: np.flip(np.flip(x).copy())]),
)
def test_shapes_types_and_values_are_those_of_numpy(device, batches, order, columns, types, layout):
    rng = np.random.default_rng(order)
    a = random(rng, (*batches.input_shapes[0], order, order), types[0])
    a += 2 * order * np.eye(order)[::-1]
    b = random(rng, (*batches.input_shapes[1], order, columns), types[1])
    expected = np.linalg.solve(a.astype("D"), b.astype("D"))
    out = np.full(expected.shape, np.nan, np.result_type(a, b))

    x, info = nk.solve_ex(layout(a), layout(b), device=device, out=out)

    assert x is out
    assert_allclose(x, expected, rtol=0, atol=10 * np.finfo(x.dtype).eps)
    assert (info.shape, info.dtype, info.any()) == (batches.result_shape, np.int32, False)


@pytest.mark.parametrize("trans", ["N", "T", "C"])
def test_factors_solve_each_form(device, trans):
    rng = np.random.default_rng(1)
    a, b = random(rng, (5, 4, 4), "D"), random(rng, (5, 4), "D")
    factors = nk.lu_factor(a, device=device)
    x = nk.lu_solve(factors.lu, factors.pivots, b, trans=trans, vector=True, device=device)
    matrix = {"N": a, "T": a.swapaxes(1, 2), "C": a.swapaxes(1, 2).conj()}[trans]
    assert_allclose(np.einsum("sij,sj->si", matrix, x), b, atol=1e-13)


def test_pivots_count_from_one_and_scipys_are_refused():
    lu, pivots = nk.lu_factor([[1, 2], [4, 4]])
    assert_array_equal(lu, [[4, 4], [0.25, 1]])
    assert_array_equal(pivots, np.int32([2, 2]), strict=True)
    with pytest.raises(ValueError, match="counting from 1"):
        nk.lu_solve(lu, pivots - 1, B)
    assert nk.lu_solve_ex(lu, pivots - 1, B).info == -2


def test_a_singular_system_is_named(device):
    x, info = nk.solve_ex(SINGULAR, B, device=device)
    assert_array_equal(info, [0, 2, 0])
    assert_allclose(x, [X, [np.nan, np.nan], X])
    assert_array_equal(nk.lu_factor_ex(SINGULAR, device=device).info, [0, 2, 0])
    with pytest.raises(np.linalg.LinAlgError, match="system 1 is singular") as raised:
        nk.solve(SINGULAR, B, device=device)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), copy.system, copy.info) == (nk.LinAlgError, 1, 2)


def as_record_field(array):
    records = np.zeros(array.shape, [("tag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def as_complex_record_field(array):
    records = np.zeros(array.shape, [("value", "D"), ("weight", "d")])
    records["value"] = array
    return records["value"]


def misaligned(array):
    return np.frombuffer(b"x" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        as_record_field,
        as_complex_record_field,
        misaligned,
        np.ma.array,
        lambda array: array.astype(">f4"),
        lambda array: array.astype("u1"),
        lambda array: np.broadcast_to(array, array.shape),
    ],
)
def test_what_dlpack_cannot_describe_is_converted(form):
    x = nk.solve(form(M), form(B))
    assert type(x) is np.ndarray
    assert_allclose(x, X, rtol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ((np.ones((3, 2)), B), {}, ValueError, r"a must be square .* \(3, 2\)"),
        ((M, 1.0), {}, ValueError, r"b must have shape .* \(\)"),
        ((M, None), {}, TypeError, "b must hold"),
        ((M.astype(str), B), {}, TypeError, "a must hold .* but holds <U32"),
        ((M.astype(np.longdouble), B), {}, TypeError, "up to double precision"),
        ((M.astype("e"), B), {}, TypeError, "float16"),
        (([[1, 2], [3]], B), {}, ValueError, "a must be an array"),
        ((np.ma.masked_less(M, 2), B), {}, ValueError, "masked"),
        ((np.ones((1,) * 17), B), {}, ValueError, "at most 16 axes"),
        ((M, B), {"device": "gpu"}, ValueError, "'auto', or one or more of 'cpu', 'cuda'"),
        ((M, B), {"device": "cuda:99"}, RuntimeError, "cuda:99 is not available"),
        ((M, B), {"progress": 1}, ValueError, "progress must be a function"),
        ((np.broadcast_to(M, (2**48, 2, 2)), B), {}, MemoryError, "out of memory"),
    ],
)
def test_a_wrong_call_gets_a_clear_error(arguments, options, error, message):
    with pytest.raises(error, match=message) as raised:
        nk.solve(*arguments, **options)
    assert isinstance(raised.value, nk.Error)


def test_a_strided_out_is_written_in_place(device):
    whole = np.full((2, 3), -1.0)
    nk.solve(M, B, out=whole[::-1, 1], device=device)
    assert_allclose(whole, [[-1, 2, -1], [-1, 1, -1]])


@pytest.mark.parametrize(
    "out",
    [
        np.zeros(2, "f"),
        np.zeros(2, ">d"),
        np.zeros(3),
        as_record_field(np.zeros(2)),
        np.frombuffer(bytes(16)),
        [0.0, 0.0],
    ],
)
def test_an_out_that_cannot_be_written_as_it_is_gets_an_error(out):
    with pytest.raises(nk.Error, match="out must"):
        nk.solve(M, B, out=out)
    assert not np.any(out)


def test_progress_can_cancel_or_raise():
    shares = []
    nk.solve(M, B, progress=shares.append)
    assert shares == [1.0]
    with pytest.raises(nk.CancelledError):
        nk.solve(M, B, progress=lambda share: False)
    with pytest.raises(ZeroDivisionError):
        nk.solve(M, B, progress=lambda share: share / 0)


def test_a_call_keeps_no_reference_to_its_arguments():
    a, out = M.copy(), np.empty(2)
    before = sys.getrefcount(a), sys.getrefcount(out)
    nk.solve(a, B, out=out)
    nk.solve_ex(a, B.tolist(), out=out)
    with pytest.raises(nk.ArgumentError):
        nk.solve(a, [1, 2, 3], out=out)
    assert (sys.getrefcount(a), sys.getrefcount(out)) == before


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_can_solve():
    a = np.broadcast_to(M, (200_000, 2, 2))
    expected = nk.solve(a, B)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for x in pool.starmap_async(nk.solve, [(a, B)] * 2).get(timeout=60):
            assert_array_equal(x, expected)


def run_python(code, **environment):
    command = [sys.executable, "-c", f"import sys, numkiln as nk; {code}"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_importing_loads_no_other_array_library():
    assert run_python("print({'torch', 'cupy', 'jax'} & set(sys.modules))").stdout == "set()\n"


def test_a_pytorch_that_is_blocked_or_half_imported_does_no_harm():
    for stand_in in "None", "type(sys)('torch')":
        result = run_python(f"sys.modules['torch'] = {stand_in}; print(nk.inv([[2]]))")
        assert result.stdout == "[[0.5]]\n", result.stderr


@pytest.mark.parametrize("arguments", ["a, a", "a, [1, 2], progress=bool"])
def test_the_interpreter_may_end_while_a_daemon_thread_solves(arguments):
    code = f"""import threading, time, numpy as np
a = np.tile(np.eye(2), (10_000, 1, 1))
def solve_for_ever():
    while True:
        nk.solve({arguments})
threading.Thread(target=solve_for_ever, daemon=True).start()
time.sleep(0.1)"""
    result = run_python(code)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_bad_thread_count_is_an_error():
    result = run_python("nk.solve([[1]], [1])", NUMKILN_NUM_THREADS="many")
    assert "NUMKILN_NUM_THREADS must be a whole number" in result.stderr


def test_a_damaged_kernel_cache_is_rebuilt(gpu, tmp_path):
    def solve():
        code = f"print(nk.solve([[2.0]], [4.0], device='{gpu}'))"
        return run_python(code, NUMKILN_CACHE_DIR=str(tmp_path)).stdout

    assert solve() == "[2.]\n"
    (entry,) = tmp_path.iterdir()
    size = entry.stat().st_size
    os.truncate(entry, size - 100)
    assert solve() == "[2.]\n"
    assert entry.stat().st_size == size
