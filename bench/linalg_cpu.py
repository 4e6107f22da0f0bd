"""Linear algebra on the CPU: one thread against its peers, and all cores against one."""

import ctypes
import functools
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from numkiln import _core

from .blas import SYSTEM, blas_kernels
from .linalg_cases import CHARTED_ORDERS, TYPES, Case, NativeArrays, listed
from .linalg_operations import OTHERS, SOLVE, Operation
from .linalg_tables import Comparison, comparison_table, ratio_table, speed_chart
from .machine import Limits, Machine, Numbers, limited_to
from .report import Section, table
from .timing import median_seconds, medians_in_turn

INPUT_BYTES = 128 * 2**20
MOST_FLOPS = 1e9
"""Large orders are bound by arithmetic, and get fewer systems."""
SOLVE_ORDERS = (2, 4, 5, 6, 8, 12, 16, 23, 32, 64, 128, 256)
OTHER_ORDERS = (2, 4, 8, 16, 32, 64, 128, 256)
PEERS = ("OpenBLAS", "Eigen", "NumPy")
CLEARLY_SLOWER = 1.5
CORES_FOR_EACH_PROCESS = 4

Solver = Callable[[int], Any]
"""Does that many of the systems."""


def make_case(machine: Machine, numbers: Numbers, order: int, operation: Operation) -> Case:
    share = MOST_FLOPS / Case(machine, numbers[: 8 * order * (order + 1)], order, operation).flops()
    size = int(max(share, 8)) * operation.tallness * order * (order + 1)
    return Case(machine, numbers[:size], order, operation)


def peers_for(machine: Machine, case: Case, native: NativeArrays) -> dict[str, Solver]:
    solvers: dict[str, Solver] = {}
    if numpy := case.operation.numpy:
        solvers["NumPy"] = lambda count: numpy(*case.first(count).inputs)

    def run_native(run: Callable[[Any], bool], count: int) -> tuple[Numbers, ...]:
        run(native.call(count))
        return native.results()

    for name, module in (("OpenBLAS", "peer_openblas"), ("Eigen", f"peer_eigen_{case.a.dtype}")):
        if run := machine.function(module, "run", ctypes.c_bool):
            solvers[name] = functools.partial(run_native, run)
    return solvers


def checked(case: Case) -> Callable[[], object]:
    """Matrices go to memory that exists already, as those of the C++ peers do."""
    takes_out = case.operation.result in ("l", "inverse")
    options = {"out": np.full_like(case.a, np.nan)} if takes_out else {}
    work = functools.partial(case.operation.numkiln, *case.inputs, **options)
    case.check("numkiln", [result[case.sample()] for result in listed(work())])
    return work


def compare(machine: Machine, case: Case, limits: Limits) -> Comparison:
    """Every peer is timed on an eighth of the batch; those that could be the fastest, on all."""
    native = NativeArrays(case)
    solvers = peers_for(machine, case, native)
    part = case.first(case.count // 8)
    peers = {}
    for name, solver in solvers.items():
        native.poison()
        results = listed(solver(part.count))
        part.check(name, [result[: part.count][part.sample()] for result in results])
        seconds = median_seconds(functools.partial(solver, part.count), runs=1, warm_up=False)
        peers[name] = seconds * case.count / part.count

    rivals = [name for name, time in peers.items() if time < CLEARLY_SLOWER * min(peers.values())]
    works = [functools.partial(solvers[name], case.count) for name in rivals]
    ours, *theirs = medians_in_turn([checked(case), *works], runs=5)
    return Comparison.of(case, ours, peers | dict(zip(rivals, theirs, strict=True)), limits)


def describe(machine: Machine) -> str:
    return f"{machine.cpu.name}, {_core.instruction_set()}"


def heading(machine: Machine, limits: Limits) -> str:
    kernels = blas_kernels(SYSTEM, "NumPy")
    return f"{describe(machine)}, one thread: {limits}. NumPy {np.__version__}.{kernels}"


def measure(machine: Machine) -> Section:
    compared, charted = [], []
    with limited_to(1):
        limits = machine.cpu_limits(INPUT_BYTES)
        for dtype in TYPES:
            numbers = machine.uniform(dtype, INPUT_BYTES)
            for order in SOLVE_ORDERS:
                compared.append(compare(machine, make_case(machine, numbers, order, SOLVE), limits))
            for order in CHARTED_ORDERS:
                case = make_case(machine, numbers, order, SOLVE)
                seconds = median_seconds(checked(case), runs=3, warm_up=False)
                charted.append(Comparison.of(case, seconds, {}, limits))
    return {
        "text": f"{heading(machine, limits)}\n\n{comparison_table(compared, PEERS)}",
        "chart": speed_chart(f"solve_ex on one thread of {describe(machine)}", charted),
    }


def compare_others(modules: Path, dtype: str) -> tuple[Limits, list[Comparison]]:
    machine = Machine(modules)
    with limited_to(1):
        limits = machine.cpu_limits(INPUT_BYTES)
        numbers = machine.uniform(dtype, INPUT_BYTES)
        return limits, [
            compare(machine, make_case(machine, numbers, order, operation), limits)
            for operation in OTHERS
            for order in OTHER_ORDERS
        ]


def measure_others(machine: Machine) -> Section:
    """Where there are cores to spare, each type has a process, which measures its own limits."""
    processes = max(len(os.sched_getaffinity(0)) // CORES_FOR_EACH_PROCESS, 1)
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        by_type = list(pool.map(functools.partial(compare_others, machine.modules), TYPES))
    cells = ratio_table([row for _, rows in by_type for row in rows])
    # The heading names this peer's kernels, and only the other processes have loaded it.
    machine.function("peer_openblas", "run", ctypes.c_bool)
    return {"text": f"{heading(machine, by_type[0][0])}\n\n{cells}", "chart": None}


def measure_threads(machine: Machine) -> Section:
    cores = len(os.sched_getaffinity(0))
    numbers = machine.uniform("complex64", 4 * INPUT_BYTES)
    rows = []

    def on_threads(count: int, work: Callable[[], object]) -> None:
        _core.set_thread_count(count)
        work()

    for order in (4, 8, 16, 32, 48):
        case = Case(machine, numbers, order)
        work = checked(case)
        with limited_to(cores):
            works = [functools.partial(on_threads, count, work) for count in (1, cores)]
            one, every = medians_in_turn(works, runs=9)
        rate = (case.a.nbytes + 2 * case.b.nbytes) / every / 1e9
        times = [f"{seconds * 1e3:.1f}" for seconds in (one, every)]
        rows.append([str(order), *times, f"**{one / every:.1f}**", f"{rate:.0f}"])
    header = ["Order", "1 thread, ms", f"{cores} threads, ms", "Ratio", "GB/s"]
    heading = f"{describe(machine)}; complex64, {numbers.nbytes // 2**20} MiB of inputs."
    return {"text": f"{heading}\n\n{table(header, rows)}", "chart": None}
