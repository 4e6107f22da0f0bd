"""solve_ex on resident GPU arrays, at every tuned order."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import numkiln as nk
from numkiln import _core

from .machine import Machine, address, letter
from .report import Section
from .systems import TYPES, Comparison, Systems, comparison_table, ratio_curves
from .timing import median_seconds

INPUT_BYTES = 256 * 2**20
ORDERS = range(1, 33)
TABLED_ORDERS = (2, 4, 6, 8, 12, 16, 23, 32)
PEERS = ("cuBLAS", "PyTorch")


def compile_kernels(gpu: nk.Device) -> None:
    """On all cores, so that the measurements need not wait for one kernel after another."""

    def solve_one(dtype: str, order: int) -> None:
        nk.solve(np.eye(order, dtype=dtype), np.ones(order, dtype), device=gpu)

    with ThreadPoolExecutor() as pool:
        for job in [pool.submit(solve_one, dtype, order) for dtype in TYPES for order in ORDERS]:
            job.result()


def time_numkiln(gpu: nk.Device, systems: Systems) -> float:
    a, b = (nk.asarray(array, device=gpu) for array in (systems.a, systems.b))
    systems.check("numkiln", nk.solve_ex(a, b).x.numpy())
    return median_seconds(lambda: nk.solve_ex(a, b), runs=7, calls=20, wait=lambda: _core.wait(gpu))


def time_peers(machine: Machine, systems: Systems) -> dict[str, float]:
    times = {}
    column_major = systems.column_major()
    if cublas := machine.function("peer_cublas", "solve_seconds", ctypes.c_double):
        x = np.full_like(systems.b, np.nan)
        arrays = map(address, (column_major, systems.b, x))
        times["cuBLAS"] = cublas(letter(x), systems.order, systems.count, *arrays)
        systems.check("cuBLAS", x)
    if torch := machine.torch:
        b = torch.from_numpy(systems.b).cuda()
        by_columns = torch.from_numpy(column_major).cuda().mT

        def seconds(a: object) -> float:
            systems.check("PyTorch", torch.linalg.solve_ex(a, b).result.cpu().numpy())
            return median_seconds(
                lambda: torch.linalg.solve_ex(a, b),
                runs=3,
                calls=2,
                wait=torch.cuda.synchronize,
                warm_up=False,
            )

        times["PyTorch"] = min(seconds(by_columns), seconds(by_columns.contiguous()))
    return times


def measure(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None:
        return None
    compile_kernels(gpu)
    limits = machine.gpu_limits(INPUT_BYTES)
    comparisons = []
    for dtype in TYPES:
        numbers = machine.uniform(dtype, INPUT_BYTES)
        for order in ORDERS:
            systems = Systems(machine, numbers, order)
            seconds = time_numkiln(gpu, systems)
            comparisons.append(
                Comparison.of(systems, seconds, time_peers(machine, systems), limits)
            )

    version = f" PyTorch {machine.torch.__version__}." if machine.torch else ""
    lowest = min(comparisons, key=lambda row: row.ratio)
    slowest = min((row for row in comparisons if row.order <= 6), key=lambda row: row.share)
    tabled = [row for row in comparisons if row.order in TABLED_ORDERS]
    return {
        "text": f"{gpu.name}: {limits or 'limits not measured'}.{version}\n\n"
        f"{comparison_table(tabled, PEERS)}\n\n"
        f"Over all types and orders from 1 to 32, the lowest ratio is {lowest.ratio:.1f} "
        f"({lowest.dtype}, order {lowest.order}).\nUp to order 6, the lowest share of the limit is "
        f"{slowest.share:.0%} ({slowest.dtype}, order {slowest.order}).",
        "chart": {
            "title": f"solve_ex on {gpu.name}",
            "x_label": "order",
            "curves": ratio_curves(comparisons),
        },
    }
