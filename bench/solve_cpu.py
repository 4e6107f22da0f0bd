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

from .machine import Limits, Machine, Numbers, address, letter
from .report import Section, table
from .systems import TYPES, Comparison, Systems, comparison_table, ratio_curves
from .timing import median_seconds, medians_in_turn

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
    return solvers


def checked_solve(systems: Systems) -> Callable[[], object]:
    systems.check("numkiln", nk.solve_ex(systems.a, systems.b).x)
    return lambda: nk.solve_ex(systems.a, systems.b)


def compare(machine: Machine, systems: Systems, limits: Limits) -> Comparison:
    """Every peer is timed on an eighth of the batch; those that could be the fastest, on all."""
    solvers = peers_for(machine, systems)
    sample = systems.first(systems.count // 8)
    peers = {}
    for name, solver in solvers.items():
        solver(0).fill(np.nan)  # poisons an output that is reused
        sample.check(name, solver(sample.count)[: sample.count])
        seconds = median_seconds(functools.partial(solver, sample.count), runs=1, warm_up=False)
        peers[name] = seconds * systems.count / sample.count

    rivals = [name for name, time in peers.items() if time < CLEARLY_SLOWER * min(peers.values())]
    works = [functools.partial(solvers[name], systems.count) for name in rivals]
    ours, *theirs = medians_in_turn([checked_solve(systems), *works], runs=5)
    return Comparison.of(systems, ours, peers | dict(zip(rivals, theirs, strict=True)), limits)


def describe(machine: Machine) -> str:
    return f"{machine.cpu.name}, {_core.instruction_set()}"


def measure(machine: Machine) -> Section:
    comparisons = []
    with threads(1):
        limits = machine.cpu_limits(INPUT_BYTES)
        for dtype in TYPES:
            numbers = machine.uniform(dtype, INPUT_BYTES)
            comparisons += [compare(machine, Systems(machine, numbers, n), limits) for n in ORDERS]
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

    def on_threads(count: int, work: Callable[[], object]) -> None:
        _core.set_thread_count(count)
        work()

    for order in (4, 8, 16, 32, 48):
        systems = Systems(machine, numbers, order)
        work = checked_solve(systems)
        with threads(cores):
            works = [functools.partial(on_threads, count, work) for count in (1, cores)]
            one, every = medians_in_turn(works, runs=9)
        rate = (systems.a.nbytes + 2 * systems.b.nbytes) / every / 1e9
        times = [f"{seconds * 1e3:.1f}" for seconds in (one, every)]
        rows.append([str(order), *times, f"**{one / every:.1f}**", f"{rate:.0f}"])
    header = ["Order", "1 thread, ms", f"{cores} threads, ms", "Ratio", "GB/s"]
    heading = f"{describe(machine)}; complex64, {numbers.nbytes // 2**20} MiB of inputs."
    return {"text": f"{heading}\n\n{table(header, rows)}", "chart": None}
