"""What this machine has: devices, peers, and limits."""

import contextlib
import ctypes
import functools
import importlib
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

import numkiln as nk
from numkiln import _core

from .timing import median_seconds

Numbers = npt.NDArray[Any]
DATA = Path(
    os.environ.get("NUMKILN_TEST_DATA", Path(__file__).resolve().parents[2] / "shared/data")
)


def address(array: Numbers) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def letter(array: Numbers) -> ctypes.c_char:
    return ctypes.c_char(array.dtype.char.encode())


def optional_module(name: str) -> Any:
    """None unless it is installed."""
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


@contextlib.contextmanager
def limited_to(threads: int) -> Iterator[None]:
    from threadpoolctl import threadpool_limits

    # The limits reach only the libraries that are loaded.
    for name in ("faiss", "pykdtree.kdtree", "scipy.spatial"):
        optional_module(name)
    _core.set_thread_count(threads)
    try:
        with threadpool_limits(threads):
            yield
    finally:
        _core.set_thread_count(0)


@dataclass(frozen=True)
class Limits:
    bytes_per_second: float
    """Read plus written, in a copy."""
    flops_per_second: float
    """In single precision. Double precision is taken as half."""

    def share(self, seconds: float, moved: float, flops: float, dtype: np.dtype[Any]) -> float:
        """The time that the tighter limit allows, over the time taken."""
        rate = self.flops_per_second / (1 if dtype.char in "fF" else 2)
        return max(moved / self.bytes_per_second, flops / rate) / seconds

    def __str__(self) -> str:
        return (
            f"copy {self.bytes_per_second / 1e9:,.0f} GB/s, "
            f"{self.flops_per_second / 1e9:,.0f} Gflop/s in single precision"
        )


class Machine:
    def __init__(self, modules: Path) -> None:
        self.modules = modules
        self.cpu, *others = nk.devices()
        self.gpu = next((device for device in others if str(device) == "cuda:0"), None)
        # The same card through OpenCL.
        twins = [device for device in others if self.gpu and device.name == self.gpu.name]
        self.opencl = next((device for device in twins if str(device).startswith("opencl")), None)

    def function(self, module: str, name: str, result: Any) -> Any:
        """A function of a native module, or None if that was not built."""
        path = self.modules / f"{module}.so"
        if not path.exists():
            return None
        function = getattr(ctypes.CDLL(str(path)), name)
        function.restype = result
        return function

    def module(self, name: str) -> Any:
        """A native module that Python imports, or None if that was not built."""
        if str(self.modules) not in sys.path:
            sys.path.append(str(self.modules))
        return optional_module(name)

    @functools.cached_property
    def torch(self) -> Any:
        """PyTorch, or None unless it is installed and sees a GPU."""
        torch = optional_module("torch")
        return torch if torch and torch.cuda.is_available() else None

    def uniform(self, dtype: str, size: int) -> Numbers:
        """`size` bytes of the tests' random numbers."""
        numbers = np.empty(size // np.dtype(dtype).itemsize, dtype)
        fill = self.function("workloads", "fill_uniform", None)
        fill(letter(numbers), ctypes.c_int64(numbers.size), address(numbers))
        return numbers

    def cpu_limits(self, size: int) -> Limits:
        """Of one core."""
        source = self.uniform("float32", size)
        target = np.empty_like(source)
        copy = median_seconds(lambda: np.copyto(target, source), runs=7)
        multiply_add = self.function("cpu_limits", "multiply_add", ctypes.c_double)

        def compute() -> float:
            sink = ctypes.c_float(0.5)
            return float(multiply_add(ctypes.c_int64(5_000_000), ctypes.byref(sink)))

        return Limits(2 * source.nbytes / copy, compute() / median_seconds(compute, runs=7))

    def gpu_limits(self, size: int) -> Limits | None:
        copy_rate = self.function("peer_cublas", "copy_rate", ctypes.c_double)
        arithmetic_rate = self.function("peer_cublas", "arithmetic_rate", ctypes.c_double)
        if copy_rate is None:
            return None
        order = 8192
        numbers = self.uniform("float32", max(size, 4 * order * order))
        return Limits(
            copy_rate(address(numbers), ctypes.c_int64(size)),
            arithmetic_rate(address(numbers), order),
        )
