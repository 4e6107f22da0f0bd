"""Formulas and geometry on the CPU, on one thread and on all."""

import functools
import importlib.util
import itertools
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from numkiln import _core

from .formula_cases import Case, formula_cases, geometry_cases
from .machine import Machine
from .report import Section, table
from .timing import medians_in_turn

ELEMENTS = 2**24
POINTS = 2**22


def by_numexpr(case: Case, threads: int) -> Callable[[], Any] | None:
    # It has no complex64, and widens small integers.
    if not case.formula or case.arrays[0].dtype.kind != "f":
        return None
    if importlib.util.find_spec("numexpr") is None:
        return None
    import numexpr

    numexpr.set_num_threads(threads)
    # A literal would make it compute in double precision.
    variables = {**dict(zip("xyz", case.arrays, strict=False)), "c": np.float32(0.3)}
    return functools.partial(numexpr.evaluate, case.formula.replace("0.3", "c"), variables)


def measure_case(case: Case, threads: int) -> tuple[list[float], int]:
    """The times of numkiln, NumPy and perhaps numexpr; and the bytes that must move."""
    _core.set_thread_count(threads)
    works: list[Callable[[], Any]] = [
        functools.partial(case.ours, *case.arrays),
        functools.partial(case.peer, np, *case.arrays),
    ]
    if numexpr := by_numexpr(case, threads):
        works.append(numexpr)
    expected = works[1]()
    for work in works[::2]:
        if not np.allclose(work(), expected, atol=2e-6, rtol=2e-6):
            raise AssertionError(f"the results of {case.label} disagree")
    times = medians_in_turn(works, runs=7)
    _core.set_thread_count(0)
    return times, sum(array.nbytes for array in case.arrays) + expected.nbytes


def measure(machine: Machine) -> Section:
    cores = len(os.sched_getaffinity(0))
    rate = machine.cpu_limits(2**28).bytes_per_second
    numbers = machine.uniform("float32", 3 * 4 * ELEMENTS)
    rows = []
    for case in itertools.chain(formula_cases(numbers, ELEMENTS), geometry_cases(numbers, POINTS)):
        alone, moved = measure_case(case, 1)
        together, _ = measure_case(case, cores)
        times = [f"{seconds * 1e3:.1f}" for seconds in alone] + [""] * (3 - len(alone))
        ratios = [f"**{min(peers) / ours:.1f}**" for ours, *peers in (alone, together)]
        share = f"{moved / rate / alone[0]:.0%}"
        rows.append([case.label, *times, ratios[0], share, f"{together[0] * 1e3:.1f}", ratios[1]])
    header = ["Work", "numkiln, ms", "NumPy, ms", "numexpr, ms", "Ratio", "Of the copy rate"]
    header += [f"{cores} threads, ms", "Ratio"]
    found = importlib.util.find_spec("numexpr")
    numexpr = importlib.import_module("numexpr").__version__ if found else "is missing"
    heading = (
        f"{machine.cpu.name}, {_core.instruction_set()}: one core copies {rate / 1e9:.0f} GB/s. "
        f"NumPy {np.__version__}; numexpr {numexpr}."
    )
    return {"text": f"{heading}\n\n{table(header, rows)}", "chart": None}
