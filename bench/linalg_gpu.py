"""Linear algebra on resident GPU arrays."""

import ctypes
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numkiln as nk
from numkiln import _core

from .linalg_cases import CHARTED_ORDERS, TYPES, Case, NativeArrays, listed
from .linalg_operations import LU_FACTOR, OTHERS, SOLVE, Operation
from .linalg_tables import Comparison, comparison_table, ratio_table, speed_chart
from .machine import Limits, Machine, Numbers
from .report import Section
from .timing import median_of_filled_runs

INPUT_BYTES = 256 * 2**20
FEWEST_SYSTEMS = 1056
"""Large orders take more memory than that, so that they fill the card several times."""
SOLVE_ORDERS = (2, 4, 6, 8, 12, 16, 23, 32, 48, 64, 96, 128, 192, 256)
OTHER_ORDERS = (2, 4, 8, 16, 23, 32, 128)
PEERS = ("cuBLAS", "PyTorch")

Item = TypeVar("Item")
Made = TypeVar("Made")


def side_by_side(make: Callable[[Item], Made], items: Iterable[Item]) -> list[Made]:
    """Compiling a kernel or laying out a case takes longer than timing it."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(make, items))


def make_cases(
    machine: Machine, numbers: Numbers, operation: Operation, orders: Iterable[int]
) -> list[Case]:
    def make(order: int) -> Case:
        fewest = FEWEST_SYSTEMS * operation.tallness * order * (order + 1)
        size = max(INPUT_BYTES // numbers.itemsize, fewest)
        return Case(machine, numbers[:size], order, operation)

    return side_by_side(make, orders)


def numbers_for(machine: Machine, dtype: str, largest_entries: int) -> Numbers:
    itemsize = machine.uniform(dtype, 16).itemsize
    return machine.uniform(dtype, max(INPUT_BYTES, FEWEST_SYSTEMS * largest_entries * itemsize))


def compile_kernels(
    machine: Machine, gpu: nk.Device, operations: Iterable[Operation], orders: Iterable[int]
) -> None:
    numbers = {dtype: machine.uniform(dtype, 2**23) for dtype in TYPES}

    def run_few(kernel: tuple[Operation, str, int]) -> None:
        operation, dtype, order = kernel
        case = Case(machine, numbers[dtype][: 8 * order * (order + 1)], order, operation)
        operation.numkiln(*(nk.asarray(array, device=gpu) for array in case.inputs))

    side_by_side(run_few, itertools.product(operations, TYPES, orders))


def time_numkiln(gpu: nk.Device, case: Case) -> float:
    inputs = [nk.asarray(array, device=gpu) for array in case.inputs]
    work = functools.partial(case.operation.numkiln, *inputs)
    case.check("numkiln", [result.numpy()[case.sample()] for result in listed(work())])
    return median_of_filled_runs(work, lambda: _core.wait(gpu))


def arrays_for_cublas(case: Case) -> NativeArrays:
    """It has no determinant, and is charged only for the factors."""
    if case.operation.result == "determinant":
        case = case.first(case.count)
        case.operation = LU_FACTOR
    native = NativeArrays(case)
    native.poison()
    return native


def time_native(
    machine: Machine, native: NativeArrays, function: str = "seconds"
) -> dict[str, float]:
    if (run := machine.function("peer_cublas", function, ctypes.c_double)) is None:
        return {}
    case = native.case
    seconds = run(native.call(case.count))
    case.check(f"cuBLAS ({function})", [result[case.sample()] for result in native.results()])
    return {"cuBLAS": seconds}


def time_torch(torch: Any, case: Case) -> dict[str, float]:
    if torch is None:
        return {}
    function = case.operation.torch(torch)
    by_rows, *others = (torch.from_numpy(array).cuda() for array in case.inputs)

    def seconds(matrices: Any) -> float:
        work = functools.partial(function, matrices, *others)
        results = listed(work())[: 2 if case.operation.result == "determinant" else 1]
        case.check("PyTorch", [result[case.sample()].cpu().numpy() for result in results])
        return median_of_filled_runs(work, torch.cuda.synchronize)

    return {"PyTorch": min(seconds(by_rows), seconds(by_rows.mT.contiguous().mT))}


def compare(
    machine: Machine, gpu: nk.Device, cases: list[Case], limits: Limits | None
) -> list[Comparison]:
    rows = []
    for case, native in zip(cases, side_by_side(arrays_for_cublas, cases), strict=True):
        peers = time_native(machine, native) | time_torch(machine.torch, case)
        rows.append(Comparison.of(case, time_numkiln(gpu, case), peers, limits))
    return rows


def heading(machine: Machine, gpu: nk.Device, limits: Limits | None) -> str:
    version = f" PyTorch {machine.torch.__version__}." if machine.torch else ""
    return f"{gpu.name}: {limits or 'limits not measured'}.{version}"


def measure(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None:
        return None
    compile_kernels(machine, gpu, [SOLVE], CHARTED_ORDERS)
    limits = machine.gpu_limits(INPUT_BYTES)
    tabled, charted = [], []
    for dtype in TYPES:
        numbers = numbers_for(machine, dtype, 256 * 257)
        tabled += compare(machine, gpu, make_cases(machine, numbers, SOLVE, SOLVE_ORDERS), limits)
        between = [order for order in CHARTED_ORDERS if order not in SOLVE_ORDERS]
        charted += [
            Comparison.of(case, time_numkiln(gpu, case), {}, limits)
            for case in make_cases(machine, numbers, SOLVE, between)
        ]
    charted = sorted(charted + tabled, key=lambda row: row.order)
    return {
        "text": f"{heading(machine, gpu, limits)}\n\n{comparison_table(tabled, PEERS)}",
        "chart": speed_chart(f"solve_ex on {gpu.name}", charted),
    }


def measure_others(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None:
        return None
    compile_kernels(machine, gpu, OTHERS, OTHER_ORDERS)
    limits = machine.gpu_limits(INPUT_BYTES)
    rows = []
    for dtype in TYPES:
        numbers = numbers_for(machine, dtype, 256 * 129)
        for operation in OTHERS:
            cases = make_cases(machine, numbers, operation, OTHER_ORDERS)
            rows += compare(machine, gpu, cases, limits)
    return {"text": f"{heading(machine, gpu, limits)}\n\n{ratio_table(rows)}", "chart": None}


def measure_magma(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None or (limits := machine.gpu_limits(INPUT_BYTES)) is None:
        return None
    rows = []
    for dtype, order in (("complex64", 6), ("complex64", 4), ("float64", 8), ("float32", 32)):
        case = Case(machine, machine.uniform(dtype, INPUT_BYTES), order)
        seconds = time_native(machine, arrays_for_cublas(case), "seconds_of_magma")["cuBLAS"]
        row = Comparison.of(case, seconds, time_native(machine, arrays_for_cublas(case)), limits)
        # The factors and the pivots are written too, and three pointers are read.
        moved = 2 * (case.a.nbytes + case.b.nbytes) + case.count * (4 * order + 4 + 24)
        rows.append(dataclasses.replace(row, share=limits.share(seconds, moved, 0, case.a.dtype)))
    return {"text": f"{gpu.name}: {limits}.\n\n{comparison_table(rows, PEERS[:1])}", "chart": None}
