"""Ctrl-C brings a long call back within a second, and leaves the library usable."""

import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import numkiln as nk
from bench.jobs import chain, radar, uniform


def repeated(count, *shape):
    return np.broadcast_to(uniform(*shape), (count, *shape))


def positive(order):
    return np.asarray(
        uniform(order, order) + order * np.eye(order, dtype=np.float32), np.complex128
    )


def scattered(count, order):
    rows, columns = np.random.default_rng(0).integers(0, order, (2, count))
    return nk.Triplets((order, order), rows, columns, uniform(count))


def bound(function, *arguments, **options):
    return lambda: function(*arguments, **options)


LONG_FORMULA = "sin(" * 40 + "x * 1e9" + ")" * 40
# Each takes seconds.
LONG_CALLS = {
    "many systems": lambda: bound(nk.slogdet, repeated(10**7, 64, 64)),
    "one system": lambda: bound(nk.inv, positive(4000)),
    "one factor": lambda: bound(nk.cholesky, positive(5000)),
    "one fit": lambda: bound(nk.lstsq, uniform(5000, 5000), uniform(5000)),
    "formula": lambda: bound(nk.evaluate, LONG_FORMULA, {"x": repeated(10**6, 1000)}),
    "scan": lambda: bound(nk.knn, uniform(10**6, 32), method="scan"),
    "tree": lambda: bound(nk.knn, uniform(10**6, 32), method="tree"),
    "radius": lambda: bound(nk.NeighborIndex(uniform(10**6, 20)).within, radius=0.6),
    "product": lambda: bound(nk.spamm, *[repeated(20_000, 20_000)] * 2, threshold=0),
    "density": lambda: bound(
        nk.density_matrix, chain(400_000, "cpu"), occupied=200_000, tolerance=1e-8
    ),
    "sites": lambda: bound(nk.spatial_order, uniform(10**7, 3)),
    "transform": lambda: bound(nk.fft, np.broadcast_to(np.complex64(1), (200_000, 4099))),
    "image": lambda: radar(10**8, "cpu", pulses=20_000),
    "two devices": lambda: bound(nk.knn, uniform(10**6, 32), method="scan", device=["cpu", "cpu"]),
}


def seconds_to_return(call, after=0.3):
    sent = []

    def press():
        sent.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    timer = threading.Timer(after, press)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            call()
        return time.monotonic() - sent[0]
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, usual)


@pytest.mark.parametrize("name", LONG_CALLS)
def test_a_long_call(name):
    assert seconds_to_return(LONG_CALLS[name]()) < 1
    assert nk.solve([[2]], [6]).tolist() == [3]


CALLS_WITH_STAGES = {
    "inverse": lambda: bound(nk.inv, positive(3000)),
    "tall fit": lambda: bound(nk.lstsq, uniform(4 * 10**7, 3), uniform(4 * 10**7)),
    "entries": lambda: bound(nk.TileMatrix, scattered(30_000_000, 10_000)),
    "entries made dense": lambda: scattered(30_000_000, 20_000).to_dense,
    "prime length": lambda: bound(nk.fft, np.broadcast_to(np.complex64(1), 30_000_001)),
}


@pytest.mark.parametrize("name", CALLS_WITH_STAGES)
def test_every_stage_of_a_call(name):
    call = CALLS_WITH_STAGES[name]()
    has_ended = False

    def call_until_interrupted():
        nonlocal has_ended
        end = time.monotonic() + 60
        while time.monotonic() < end:
            call()
            has_ended = True

    # An interrupted call keeps no plan, so the moments grow until a call gets to its end.
    after = 0.1
    while not has_ended:
        assert seconds_to_return(call_until_interrupted, after) < 1
        after *= 2


LONG_CALLS_ON_A_GPU = {
    "scan": lambda: bound(nk.knn, uniform(4 * 10**6, 128), k=8, method="scan", device="cuda"),
    "systems": lambda: bound(nk.slogdet, repeated(10**7, 256, 256), device="cuda"),
    "image": lambda: radar(10**9, "cuda", pulses=200_000),
}


@pytest.mark.parametrize("name", LONG_CALLS_ON_A_GPU)
def test_a_long_call_on_a_gpu(gpu, name):
    assert seconds_to_return(LONG_CALLS_ON_A_GPU[name](), after=4) < 1
    assert nk.solve([[2]], [6], device=gpu).tolist() == [3]


def test_reading_and_writing(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    assert seconds_to_return(bound(nk.write, path, repeated(10**8, 3))) < 1
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    path.write_text("1D0,2D0\n" * 10**7)
    assert seconds_to_return(bound(nk.read, path)) < 1


@pytest.mark.parametrize("ending", ["raise", "sys.exit(3)"])
def test_a_compilation_and_the_exit_after_it(accelerator, tmp_path, ending):
    terms = " + ".join(f"tan(x + {k}) ** sin(x - {k})" for k in range(12))
    code = f"""
import os, signal, sys, threading, time, numpy as np, numkiln as nk
signal.signal(signal.SIGINT, signal.default_int_handler)
x = nk.asarray(np.ones(3, complex), device="{accelerator}")
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
start = time.monotonic()
try:
    nk.evaluate("{terms}", {{"x": x}})
except KeyboardInterrupt:
    print(time.monotonic() - start - 0.2, flush=True)
    {ending}
"""
    cold = dict.fromkeys(["NUMKILN_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"], str(tmp_path))
    result = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | cold, capture_output=True, text=True
    )
    assert result.returncode == (-signal.SIGINT if ending == "raise" else 3), result.stderr
    assert float(result.stdout) < 1


def test_a_handler_of_the_users_own_runs_after_the_call():
    points, seen = uniform(20_000, 64), []
    expected = nk.knn(points, points[:9], method="scan").indices
    usual = signal.signal(signal.SIGINT, lambda *_: seen.append(True))
    try:
        timer = threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT))
        timer.start()
        found = nk.knn(points, points, method="scan").indices
        timer.join()
    finally:
        signal.signal(signal.SIGINT, usual)
    assert seen
    assert np.array_equal(found[:9], expected)


def test_the_command_leaves_no_file(build, tmp_path):
    np.save(tmp_path / "x.npy", uniform(10**7))
    (folder := tmp_path / "results").mkdir()
    words = [build / "numkiln", "eval", "x", f"x={tmp_path}/x.npy", "-o", folder / "x.csv.gz"]
    # A shell's background jobs ignore the signal, and so would this one.
    with subprocess.Popen(["env", "--default-signal=INT", *words]) as process:
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert process.wait(1) == -signal.SIGINT
    assert not list(folder.iterdir())
