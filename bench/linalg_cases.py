"""The workloads of linear algebra, and the checks of their results."""

import copy
import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

import numkiln as nk

from .linalg_operations import SOLVE, Operation
from .machine import Limits, Machine, Numbers, address, letter

TYPES = ("float32", "complex64", "float64", "complex128")
CHARTED_ORDERS = (
    *range(1, 34),
    *(n + more for n in range(40, 129, 8) for more in (0, 1)),
    *range(144, 257, 16),
)
"""Kernels hand over after a multiple of 8, or where shared memory ends."""
CHECKED_SYSTEMS = 2000
CHECKED_FLOPS = 2e7
"""Fewer of the large systems are checked."""
LOOSE_LIMIT = 1000
"""In epsilons. It tells a wrong result from a right one; accuracy is for the tests."""


class NativeCall(ctypes.Structure):
    """As in native/linalg_call.hpp."""

    _fields_ = (
        ("operation", ctypes.c_uint8),
        ("type", ctypes.c_char),
        ("rows", ctypes.c_int),
        ("order", ctypes.c_int),
        ("count", ctypes.c_int64),
        *((name, ctypes.c_void_p) for name in ("a", "b", "pivots", "result")),
    )


def _adjoint(a: Numbers) -> Numbers:
    return a.conj().swapaxes(1, 2)


def _norms(a: Numbers) -> Any:
    return np.linalg.norm(a, axis=(1, 2))


class Case:
    """As many systems of one order, with one right-hand side, as `numbers` holds."""

    def __init__(
        self, machine: Machine, numbers: Numbers, order: int, operation: Operation = SOLVE
    ) -> None:
        self._machine = machine
        self.operation = operation
        self.order = order
        self.rows = rows = operation.tallness * order
        self.count = count = max(numbers.size // (rows * (order + 1)) // 4 * 4, 1)
        split = count * rows * order
        self.a = numbers[:split].reshape(count, rows, order)
        self.b = numbers[split : split + count * rows].reshape(count, rows, 1)
        if operation.positive:
            self.a = self.a + _adjoint(self.a)
            self.a.reshape(count, -1)[:, :: order + 1] += 3 * order
        matrices: tuple[Numbers, ...] = (self.a,)
        if operation.given == "lu":
            matrices = nk.lu_factor_ex(self.a)[:2]
        elif operation.given == "l":
            matrices = (nk.cholesky(self.a),)
        self.inputs = (*matrices, self.b) if operation.result == "x" else matrices

    def __str__(self) -> str:
        return f"{self.operation.name} at order {self.order} in {self.a.dtype}"

    def first(self, count: int) -> "Case":
        part = copy.copy(self)
        part.count, part.a, part.b = count, self.a[:count], self.b[:count]
        part.inputs = tuple(array[:count] for array in self.inputs)
        return part

    def sample(self) -> slice:
        """The systems that are checked."""
        checked = min(CHECKED_SYSTEMS, int(CHECKED_FLOPS / self.order**3) + 4)
        return slice(None, None, self.count // checked + 1)

    def check(self, solver: str, results: Sequence[Numbers]) -> None:
        """Raises unless the results, those of the `sample`, are right."""
        share = self._error_share(results)
        if not share < 1:
            raise RuntimeError(f"{solver} is wrong in {self}: {share} times the limit")

    def _error_share(self, results: Sequence[Numbers]) -> float:
        a, b = (np.ascontiguousarray(array[self.sample()]) for array in (self.a, self.b))
        if self.operation.result == "x" and self.rows == self.order:
            x = np.ascontiguousarray(results[0], a.dtype)
            share = self._machine.function("workloads", "residual_share", ctypes.c_double)
            count, step = ctypes.c_int64(len(a)), ctypes.c_int64(1)
            return float(share(letter(x), self.order, count, *map(address, (a, b, x)), step))
        errors = self._errors(a.astype("D"), b.astype("D"), results[0].astype("D"), results)
        return float(errors.max() / (LOOSE_LIMIT * np.finfo(a.dtype).eps))

    def _errors(self, a: Numbers, b: Numbers, x: Numbers, results: Sequence[Numbers]) -> Any:
        identity = np.eye(self.order)
        match self.operation.result:
            case "x":
                scale = _norms(a) * (_norms(a) * _norms(x) + _norms(b))
                return _norms(_adjoint(a) @ (a @ x - b)) / scale
            case "inverse":
                return _norms(a @ x - identity) / (_norms(a) * _norms(x))
            case "l":
                return _norms(np.tril(x) @ _adjoint(np.tril(x)) - a) / _norms(a)
            case "lu":
                # Peers give their pivots in different forms, and A^H A needs none.
                product = (np.tril(x, -1) + identity) @ np.triu(x)
                return _norms(_adjoint(product) @ product - _adjoint(a) @ a) / _norms(a) ** 2
            case "determinant":
                sign, logarithm = np.linalg.slogdet(a)
                ratio = x / sign * np.exp(results[1].real - logarithm)
                return abs(ratio - 1) / (np.linalg.cond(a, "fro").real + abs(logarithm))

    def flops(self) -> float:
        """Of one system."""
        solving = 2 * self.rows * self.order if self.operation.result == "x" else 0
        return (4 if self.a.dtype.kind == "c" else 1) * (
            self.operation.cubes * self.order**3 + solving
        )

    def share_of(self, limits: Limits | None, seconds: float) -> float:
        if limits is None:
            return float("nan")
        written = {"x": self.order, "determinant": 2}.get(self.operation.result, self.order**2)
        integers = 1 + (self.order if self.operation.result == "lu" else 0)
        moved = sum(array.nbytes for array in self.inputs)
        moved += self.count * (written * self.a.itemsize + 4 * integers)
        return limits.share(seconds, moved, self.flops() * self.count, self.a.dtype)


class NativeArrays:
    """A case for the native peers: column-major, with room for the results."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.matrices = np.ascontiguousarray(case.inputs[0].swapaxes(1, 2))
        given = case.operation.given == "lu"
        self._pivots = case.inputs[1] if given else np.zeros((case.count, case.order), np.int32)
        shapes = {"x": (1, case.order), "determinant": (2,)}
        shape = shapes.get(case.operation.result, (case.order, case.order))
        self._result = np.empty((case.count, *shape), case.a.dtype)

    def call(self, count: int) -> Any:
        """The argument of a peer, for the first `count` systems."""
        case = self.case
        arrays = map(address, (self.matrices, case.b, self._pivots, self._result))
        code = case.operation.code
        return ctypes.byref(NativeCall(code, letter(case.a), case.rows, case.order, count, *arrays))

    def poison(self) -> None:
        self._result.fill(np.nan)

    def results(self) -> tuple[Numbers, ...]:
        return tuple(self._result.T) if self._result.ndim == 2 else (self._result.swapaxes(1, 2),)


def listed(results: Any) -> tuple[Any, ...]:
    """The results that are checked, of a function that returns one or several."""
    return tuple(results[:2]) if isinstance(results, tuple) else (results,)
