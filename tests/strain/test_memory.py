"""Memory over many calls, and at ten times the size."""

import contextlib
import ctypes
import gc
import itertools
import os
import subprocess
import sys

import numpy as np
import pytest

import numkiln as nk
from bench.growth import in_new_process, kilobytes
from bench.jobs import JOBS

# Below the 16 bytes of Python's smallest object, and above one of its arenas in 100,000 calls.
LEAST_LEAK = 12


class MallocInfo(ctypes.Structure):
    _fields_ = [
        ("others", ctypes.c_size_t * 8),
        ("free", ctypes.c_size_t),
        ("top", ctypes.c_size_t),
    ]


def bytes_in_use():
    """The resident size would not do: it jumps when the system gathers huge pages."""
    gc.collect()
    ask_malloc = ctypes.CFUNCTYPE(MallocInfo)(("mallinfo2", ctypes.CDLL(None)))
    return 1024 * kilobytes("VmData") - ask_malloc().free


def growth_over(calls, call):
    """In bytes for each call, after the pools have filled."""
    for _ in range(calls // 20):
        call()
    before = bytes_in_use()
    for _ in range(calls):
        call()
    return (bytes_in_use() - before) / calls


def test_the_smallest_leaks_would_be_seen():
    malloc = ctypes.CDLL(None).malloc
    assert growth_over(100_000, lambda: malloc(1)) > 2 * LEAST_LEAK


@pytest.mark.parametrize("name", JOBS)
def test_many_calls_leave_nothing_behind(name, device):
    is_slow = device != "cpu" and name in ("within", "spamm", "density_matrix", "backproject")
    assert growth_over(5_000 if is_slow else 100_000, JOBS[name](100, device)) < LEAST_LEAK


def test_many_iterations_on_whole_matrices_leave_nothing_behind(gpu):
    h = nk.asarray([[-1.0, 0.1], [0.1, 1.0]], device=gpu)
    assert growth_over(5_000, lambda: nk.density_matrix(h, occupied=1, tolerance=0.1)) < LEAST_LEAK


def free_on_the_card():
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert ctypes.CDLL("libcuda.so.1").cuMemGetInfo_v2(*map(ctypes.byref, (free, total))) == 0
    return free.value


def test_many_calls_leave_nothing_on_the_card(gpu):
    calls = [make(100_000, gpu) for make in JOBS.values()]
    free = []
    for rounds in (10, 200):
        for call in calls * rounds:
            call()
        free.append(free_on_the_card())
    assert free[1] >= free[0]


def test_many_reads_leave_nothing_behind(tmp_path):
    x, paths = np.ones((2, 3)), [tmp_path / name for name in ("a.npy", "a.csv.gz", "a.ply")]
    for path in paths:
        nk.write(path, x)
    turns = itertools.cycle(paths)
    assert growth_over(100_000, lambda: nk.read(next(turns))) < LEAST_LEAK


def test_a_limit_on_memory_is_an_error_that_passes(checkout):
    code = """
import resource, pytest, numkiln as nk
from bench.growth import kilobytes
from bench.jobs import JOBS
for name in ("inv", "evaluate", "knn by tree", "spamm", "fft", "backproject"):
    JOBS[name](10**6, "cpu")()
    call, usual = JOBS[name](10**8, "cpu"), resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (1024 * kilobytes("VmData") + 2**24, usual[1]))
    pytest.raises(MemoryError, call)
    resource.setrlimit(resource.RLIMIT_DATA, usual)
    assert nk.solve([[2]], [6]).tolist() == [3]
"""
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=checkout
    )
    assert result.returncode == 0, result.stderr


def test_memory_that_runs_out_as_threads_start_is_an_error_and_they_start_later(checkout):
    code = """
import contextlib, os, resource, numpy as np, numkiln as nk
from bench.growth import kilobytes
a, usual = np.ones((100_000, 1, 1)), resource.getrlimit(resource.RLIMIT_DATA)
for room in range(0, 3000, 12):
    if os.fork() == 0:
        resource.setrlimit(resource.RLIMIT_DATA, (1024 * (kilobytes("VmData") + room), usual[1]))
        with contextlib.suppress(MemoryError):
            nk.inv(a)
        resource.setrlimit(resource.RLIMIT_DATA, usual)
        os._exit(0 if (nk.inv(a) == a).all() and len(os.listdir("/proc/self/task")) >= 4 else 1)
    assert os.wait()[1] == 0, room
"""
    result = subprocess.run(
        ["sh", "-c", 'ulimit -s 512; exec "$@"', "sh", sys.executable, "-c", code],
        env=os.environ | {"NUMKILN_NUM_THREADS": "4"},
        capture_output=True,
        text=True,
        cwd=checkout,
    )
    assert result.returncode == 0, result.stderr


def test_many_failures_and_new_formulas_leave_nothing_behind(tmp_path):
    singular, x = np.zeros((2, 2)), np.ones(3)
    numbers = iter(range(10**9))
    # Making a path again and again would make Python enlarge its table of names.
    absent = tmp_path / "absent.npy"

    def call():
        nk.evaluate(f"x + {next(numbers)}", {"x": x})
        for fail in (lambda: nk.inv(singular), lambda: nk.read(absent)):
            with contextlib.suppress(nk.Error):
                fail()

    assert growth_over(100_000, call) < LEAST_LEAK


@pytest.mark.parametrize("name", JOBS)
def test_memory_grows_no_faster_than_the_job(name):
    # Huge pages, and pages that were free, blur a small figure.
    blur = 8 * 2**20
    usual, large = (in_new_process(name, size)[0] for size in (2 * 10**6, 2 * 10**7))
    assert large <= 11 * max(usual, blur)
    assert large <= 11 * usual + 2 * blur
