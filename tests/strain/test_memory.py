"""Memory over many calls, and at ten times the size."""

import contextlib
import gc

import numpy as np
import pytest

import numkiln as nk
from bench.growth import in_new_process, kilobytes
from bench.jobs import JOBS

# Below the 32 bytes that malloc gives at least, and above one huge page in 100,000 calls.
LEAST_LEAK = 24


def growth_over(calls, call):
    """In bytes for each call, after the pools have filled."""
    for _ in range(calls // 20):
        call()
    gc.collect()
    before = kilobytes("VmRSS")
    for _ in range(calls):
        call()
    gc.collect()
    return 1024 * (kilobytes("VmRSS") - before) / calls


@pytest.mark.parametrize("name", JOBS)
def test_many_calls_leave_nothing_behind(name, device):
    is_slow = device != "cpu" and name in ("within", "spamm", "density_matrix", "backproject")
    assert growth_over(5_000 if is_slow else 100_000, JOBS[name](100, device)) < LEAST_LEAK


def test_many_failures_and_new_formulas_leave_nothing_behind(tmp_path):
    singular, x = np.zeros((2, 2)), np.ones(3)
    numbers = iter(range(10**9))

    def call():
        nk.evaluate(f"x + {next(numbers)}", {"x": x})
        for fail in (lambda: nk.inv(singular), lambda: nk.read(tmp_path / "absent.npy")):
            with contextlib.suppress(nk.Error):
                fail()

    assert growth_over(100_000, call) < LEAST_LEAK


@pytest.mark.parametrize("name", JOBS)
def test_memory_grows_no_faster_than_the_job(name):
    # Huge pages, and pages that were free, blur a small figure.
    blur = 8 * 2**20
    usual, large = (in_new_process(name, size)[0] for size in (2 * 10**6, 2 * 10**7))
    assert large <= 11 * max(usual, blur)
