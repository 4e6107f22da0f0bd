"""Fourier transforms, against PyTorch on the GPU and SciPy on the CPU."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

import numkiln as nk
from numkiln import _core

from .machine import Machine, limited_to
from .report import Section, format_time, table
from .timing import median_seconds, medians_in_turn


@dataclass(frozen=True)
class Case:
    """With `padded`, the rows are padded to that length, inverted and shifted."""

    rows: int
    length: int
    padded: int | None = None
    dtype: str = "complex64"
    axis: int = 1

    @property
    def shape(self) -> tuple[int, int]:
        return (self.rows, self.length) if self.axis == 1 else (self.length, self.rows)

    @property
    def labels(self) -> list[str]:
        work = f" to {self.padded:,}, shifted" if self.padded else ""
        lines = "rows" if self.axis == 1 else "columns"
        return [f"{self.rows:,} {lines} of {self.length:,}{work}", self.dtype]

    def ours(self, x: Any) -> Any:
        if self.padded:
            return nk.ifft(x, self.padded, self.axis, shift_output=True)
        return nk.fft(x, None, self.axis)

    def peer(self, fft: Any, x: Any) -> Any:
        if self.padded:
            return fft.fftshift(fft.ifft(x, self.padded, self.axis), self.axis)
        return fft.fft(x, None, self.axis)

    def moved_bytes(self, fft: Any, x: Any) -> int:
        """Also checks the result."""
        found, expected = self.ours(x), self.peer(fft, x)
        if not abs(found - expected).max() <= 100 * np.finfo(self.dtype).eps * abs(expected).max():
            raise AssertionError(f"numkiln is wrong on {self.labels}")
        return int(x.nbytes + found.nbytes)


def cases(padded_rows: int, elements: int) -> list[Case]:
    """The first two are the range compression of a radar."""
    smooth = (13, 16, 60, 64, 256, 1000, 1024, 2187, 4096, 6000, 16384, 2**20)
    lengths = (*smooth, 37, 17 * 64, 47 * 128, 127, 1009, 4099)
    columns = (256, 1024, 4096, 16384, 17 * 128, 53 * 64, 20011)
    return [
        Case(16384, 424, 4096),
        Case(16384, 1024, 4096),
        *(Case(padded_rows, 424, padded) for padded in (3072, 3392, 8192)),
        Case(padded_rows, 1024, 4096, "complex128"),
        *(Case(elements // length, length) for length in lengths),
        *(Case(elements // 2 // length, length, None, "complex128") for length in (64, 1000, 4096)),
        *(Case(elements // length, length, axis=0) for length in columns),
    ]


def measure_gpu(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None or (torch := machine.torch) is None:
        return None

    def seconds_of(work: Any) -> float:
        return median_seconds(work, runs=7, calls=5, wait=torch.cuda.synchronize)

    source = torch.rand(2**28, device="cuda")
    copy_rate = 2 * source.nbytes / seconds_of(source.clone)

    def measure_case(case: Case) -> list[str]:
        x = torch.randn(case.shape, dtype=getattr(torch, case.dtype), device="cuda")
        least = case.moved_bytes(torch.fft, x) / copy_rate
        ours, peer = seconds_of(lambda: case.ours(x)), seconds_of(lambda: case.peer(torch.fft, x))
        times = map(format_time, (ours, peer))
        return [*case.labels, *times, f"**{peer / ours:.2f}**", f"{least / ours:.0%}"]

    header = ["Work", "Type", "numkiln, ms", "PyTorch, ms", "Ratio", "Of limit"]
    body = table(header, [measure_case(case) for case in cases(16384, 2**26)])
    title = f"{gpu.name}: copy {copy_rate / 1e9:,.0f} GB/s. PyTorch {torch.__version__}."
    return {"text": f"{title}\n\n{body}", "chart": None}


def measure_cpu(machine: Machine) -> Section:
    import scipy.fft

    limits = machine.cpu_limits(2**27)

    def measure_case(case: Case) -> list[str]:
        size = case.rows * case.length * np.dtype(case.dtype).itemsize
        x = machine.uniform(case.dtype, size).reshape(case.shape)
        least = case.moved_bytes(scipy.fft, x) / limits.bytes_per_second
        with limited_to(1):
            rivals = [lambda: case.ours(x), lambda: case.peer(scipy.fft, x)]
            ours, peer = medians_in_turn(rivals, runs=3)
        together = median_seconds(rivals[0], runs=5)
        ratios = f"**{peer / ours:.1f}**", f"{least / ours:.0%}"
        return [*case.labels, *map(format_time, (ours, peer)), *ratios, format_time(together)]

    header = ["Work", "Type", "numkiln, ms", "SciPy, ms", "Ratio", "Of limit"]
    rows = [measure_case(case) for case in cases(1024, 2**22)]
    body = table([*header, f"{len(os.sched_getaffinity(0))} threads, ms"], rows)
    title = f"{machine.cpu.name}, {_core.instruction_set()}. One core: {limits}."
    return {"text": f"{title} SciPy {scipy.__version__}.\n\n{body}", "chart": None}
