"""solve_ex on the CPU: one thread against its peers, and all cores against one."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Callable, Iterator

import numpy as np
from threadpoolctl import threadpool_limits

import numkiln as nk
from numkiln import _core

from .machine import Machine, Numbers, address, letter
from .report import Section, table
from .systems import TYPES, Comparison, Systems, comparison_table, ratio_curves
from .timing import median_seconds

INPUT_BYTES = 128 * 2**20
ORDERS = (2, 4, 5, 6, 8, 12, 16, 23, 32)
PEERS = ("OpenBLAS", "Eigen", "NumPy")
CLEARLY_SLOWER = 1.5

Solver = Callable[[int], Numbers]
"""Solves that many of the systems."""


@contextlib.contextmanager
def threads(count: int) -> Iterator[None]:
    _core.set_thread_count(count)
    try:
        with threadpool_limits(count):
            yield
    finally:
        _core.set_thread_count(0)


def peers_for(machine: Machine, systems: Systems) -> dict[str, Solver]:
    """The native peers get column-major matrices, and an output that is already in memory."""
    a = systems.column_major()
    x = np.empty_like(systems.b)
    solvers: dict[str, Solver] = {
        "NumPy": lambda count: np.linalg.solve(systems.a[:count], systems.b[:count])
    }

    def native(solve: Callable[..., bool], count: int) -> Numbers | None:
        arrays = map(address, (a, systems.b, x))
        return x if solve(letter(a), systems.order, ctypes.c_int64(count), *arrays) else None

    for name in ("OpenBLAS", "Eigen"):
        solve = machine.function(f"peer_{name.lower()}", "solve", ctypes.c_bool)
        if solve is not None and native(solve, 0) is not None:
            solvers[name] = functools.partial(native, solve)  # type: ignore[assignment]
    x.fill(np.nan)
    return solvers


def time_peers(machine: Machine, systems: Systems) -> dict[str, float]:
    """Every peer is timed on an eighth of the batch; those that could be the fastest, on all."""
    solvers = peers_for(machine, systems)

    def seconds(name: str, part: Systems, runs: int) -> float:
        solvers[name](100).fill(np.nan)  # warms up, and poisons an output that is reused
        solutions = []
        time = median_seconds(
            lambda: solutions.append(solvers[name](part.count)), runs=runs, warm_up=False
        )
        part.check(name, solutions[0][: part.count])
        return time * systems.count / part.count

    times = {name: seconds(name, systems.first(systems.count // 8), 1) for name in solvers}
    limit = CLEARLY_SLOWER * min(times.values())
    return {name: seconds(name, systems, 3) if t < limit else t for name, t in times.items()}


def time_numkiln(systems: Systems) -> float:
    systems.check("numkiln", nk.solve_ex(systems.a, systems.b).x)
    return median_seconds(lambda: nk.solve_ex(systems.a, systems.b), runs=7)


def describe(machine: Machine) -> str:
    return f"{machine.cpu.name}, {_core.instruction_set()}"


def measure(machine: Machine) -> Section:
    comparisons = []
    with threads(1):
        limits = machine.cpu_limits(INPUT_BYTES)
        for dtype in TYPES:
            numbers = machine.uniform(dtype, INPUT_BYTES)
            for order in ORDERS:
                systems = Systems(machine, numbers, order)
                seconds = time_numkiln(systems)
                peers = time_peers(machine, systems)
                comparisons.append(Comparison.of(systems, seconds, peers, limits))
    heading = f"{describe(machine)}, one thread: {limits}. NumPy {np.__version__}."
    return {
        "text": f"{heading}\n\n{comparison_table(comparisons, PEERS)}",
        "chart": {
            "title": f"solve_ex on one thread of {describe(machine)}",
            "x_label": "order",
            "curves": ratio_curves(comparisons),
        },
    }


def measure_threads(machine: Machine) -> Section:
    cores = len(os.sched_getaffinity(0))
    numbers = machine.uniform("complex64", 4 * INPUT_BYTES)
    rows = []
    for order in (4, 8, 16, 32):
        systems = Systems(machine, numbers, order)
        with threads(1):
            one = time_numkiln(systems)
        with threads(cores):
            every = time_numkiln(systems)
        rate = (systems.a.nbytes + 2 * systems.b.nbytes) / every / 1e9
        times = [f"{seconds * 1e3:.1f}" for seconds in (one, every)]
        rows.append([str(order), *times, f"**{one / every:.1f}**", f"{rate:.0f}"])
    header = ["Order", "1 thread, ms", f"{cores} threads, ms", "Ratio", "GB/s"]
    heading = f"{describe(machine)}; complex64, {numbers.nbytes // 2**20} MiB of inputs."
    return {"text": f"{heading}\n\n{table(header, rows)}", "chart": None}
