"""Formulas and geometry on resident GPU arrays, through CUDA and through OpenCL."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

import numkiln as nk
from numkiln import _core

from .formula_cases import Case, formula_cases, geometry_cases
from .machine import Machine
from .report import Section, table
from .timing import median_seconds

ELEMENTS = 2**28
POINTS = 2**26


def queued_seconds(work: Callable[[], object], wait: Callable[[], object]) -> float:
    return median_seconds(work, runs=7, calls=10, wait=wait)


def measure_case(machine: Machine, case: Case, copy_rate: float) -> list[str]:
    torch = machine.torch
    tensors = [torch.from_numpy(array).cuda() for array in case.arrays]
    expected = case.peer(torch, *tensors)

    def check(who: str, result: Any) -> None:
        if not torch.allclose(result, expected, atol=2e-6, rtol=2e-6):
            raise AssertionError(f"{who} is wrong on {case.label}")

    def seconds_of(who: str, function: Callable[..., Any]) -> float:
        check(who, function(*tensors))
        return queued_seconds(lambda: function(*tensors), torch.cuda.synchronize)

    eager = functools.partial(case.peer, torch)
    ours = seconds_of("numkiln", case.ours)
    floor = (sum(tensor.nbytes for tensor in tensors) + expected.nbytes) / copy_rate
    row = [case.label, f"{ours * 1e3:.3f}", f"**{floor / ours:.0%}**", "", "", ""]
    row[4] = f"**{seconds_of('PyTorch', eager) / ours:.1f}**"
    if case.compiled_too:
        torch.compiler.reset()
        compiled = torch.compile(lambda *arrays: eager(*arrays), dynamic=False, fullgraph=True)
        row[5] = f"**{seconds_of('torch.compile', compiled) / ours:.2f}**"
    # An OpenCL array is always row-major.
    if (opencl := machine.opencl) and all(array.flags.c_contiguous for array in case.arrays):
        arrays = [nk.asarray(array, device=opencl) for array in case.arrays]
        check("OpenCL", torch.from_numpy(case.ours(*arrays).numpy()).cuda())
        seconds = queued_seconds(lambda: case.ours(*arrays), lambda: _core.wait(opencl))
        row[3] = f"**{floor / seconds:.0%}**"
    return row


def measure(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None or machine.torch is None:
        return None
    limits = machine.gpu_limits(4 * ELEMENTS)
    rate = limits.bytes_per_second if limits else np.nan
    numbers = machine.uniform("float32", 3 * 4 * ELEMENTS)
    cases = itertools.chain(formula_cases(numbers, ELEMENTS), geometry_cases(numbers, POINTS))
    rows = [measure_case(machine, case, rate) for case in cases]
    header = ["Work", "CUDA, ms", "Of the copy rate", "Through OpenCL"]
    header += ["Times eager PyTorch", "Times `torch.compile`"]
    heading = f"{gpu.name}: copy {rate / 1e9:,.0f} GB/s. PyTorch {machine.torch.__version__}."
    return {"text": f"{heading}\n\n{table(header, rows)}", "chart": None}
