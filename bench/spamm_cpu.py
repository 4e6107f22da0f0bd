"""Products of matrices with decay on the CPU, against NumPy's OpenBLAS."""

import os
from collections.abc import Sequence

import numpy as np

import numkiln as nk
from numkiln import _core

from .blas import blas_kernels
from .decay_cases import BANDED, LATTICE, envelope, require_within, sweep_table
from .machine import Limits, Machine, limited_to
from .report import Section, format_time, table
from .timing import Work, medians_in_turn

PRODUCT_FLOPS = 2 * 32**3


def describe_peer() -> str:
    return f"NumPy {np.__version__}.{blas_kernels('NumPy')}"


def checked_rivals(kind: str, order: int, keep: float, dtype: str) -> tuple[list[Work], int]:
    """numkiln's product and the dense one, and the number of tile products kept."""
    random = np.random.default_rng(0)
    decay = envelope(np, kind, order)
    a, b = ((random.standard_normal(decay.shape) * decay).astype(dtype) for _ in "ab")
    c, report = nk.spamm(a, b, keep=keep)
    dense = a @ b
    rounding = float(np.linalg.norm(dense) * np.finfo(dtype).eps * order**0.5)
    require_within(float(np.linalg.norm(c - dense)), report.error_bound, rounding)
    return [lambda: nk.spamm(a, b, keep=keep), lambda: a @ b], report.kept


def measure_case(kind: str, order: int, keep: float, dtype: str, limits: Limits) -> list[str]:
    rivals, kept = checked_rivals(kind, order, keep, dtype)
    with limited_to(1):
        ours, peer = medians_in_turn(rivals, runs=3)
    # OpenBLAS's threads keep the cores busy for a while, so here the rivals do not take turns.
    (all_ours,), (all_peer,) = (medians_in_turn([rival], runs=9) for rival in rivals)
    moved = 3 * order**2 * np.dtype(dtype).itemsize
    share = limits.share(ours, moved, kept * PRODUCT_FLOPS, np.dtype(dtype))
    return [
        f"{kind}, {keep:.0%}, order {order:,}",
        dtype,
        *map(format_time, (ours, peer)),
        f"**{peer / ours:.1f}**",
        f"{share:.0%}",
        format_time(all_ours),
        f"{all_peer / all_ours:.1f}",
    ]


def measure(machine: Machine) -> Section:
    limits = machine.cpu_limits(2**27)
    cases = [(BANDED, 4096, 0.05), (LATTICE, 4096, 0.05), (BANDED, 4001, 0.05), (BANDED, 2048, 1)]
    rows = [
        measure_case(*case, dtype, limits) for dtype in ("float32", "float64") for case in cases
    ]
    threads = len(os.sched_getaffinity(0))
    header = ["Products kept", "Type", "numkiln, ms", "OpenBLAS, ms", "Ratio", "Of limit"]
    body = table([*header, f"{threads} threads, ms", "Their ratio"], rows)
    title = f"{machine.cpu.name}, {_core.instruction_set()}. One core: {limits}."
    return {"text": f"{title} {describe_peer()}\n\n{body}", "chart": None}


def measure_sweep(machine: Machine) -> Section:
    def times(dtype: str, order: int, keep: float) -> Sequence[float]:
        rivals, _ = checked_rivals(BANDED, order, keep, dtype)
        return medians_in_turn(rivals, runs=9, calls=1 + 10**8 // order**3)

    with limited_to(1):
        body = sweep_table(("float32", "float64"), (33, 100, 255, 256, 257, 500, 1025, 2047), times)
    title = f"One core of {machine.cpu.name}, with {_core.instruction_set()}."
    return {"text": f"{title} {describe_peer()}\n\n{body}", "chart": None}
