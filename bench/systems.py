"""The workload of the solve benchmarks, and the table that they share."""

import copy
import ctypes
from dataclasses import dataclass

import numpy as np

from .machine import Limits, Machine, Numbers, address, letter
from .report import table

TYPES = ("float32", "complex64", "float64", "complex128")
CHECKED_SYSTEMS = 2000


class Systems:
    """As many systems of one order, with one right-hand side, as `numbers` holds."""

    def __init__(self, machine: Machine, numbers: Numbers, order: int) -> None:
        self._machine = machine
        self.order = order
        self.count = count = numbers.size // (order * (order + 1)) // 4 * 4
        split = count * order * order
        self.a = numbers[:split].reshape(count, order, order)
        self.b = numbers[split : split + count * order].reshape(count, order, 1)

    def first(self, count: int) -> "Systems":
        part = copy.copy(self)
        part.count, part.a, part.b = count, self.a[:count], self.b[:count]
        return part

    def column_major(self) -> Numbers:
        return np.ascontiguousarray(self.a.transpose(0, 2, 1))

    def check(self, solver: str, x: Numbers) -> None:
        """Raises unless an even sample of the solutions has residuals within the limit."""
        x = np.ascontiguousarray(x, self.a.dtype)
        share = self._machine.function("workloads", "residual_share", ctypes.c_double)(
            letter(x),
            self.order,
            ctypes.c_int64(self.count),
            *map(address, (self.a, self.b, x)),
            ctypes.c_int64(self.count // CHECKED_SYSTEMS + 1),
        )
        if not share < 1:
            raise RuntimeError(f"{solver} is wrong at order {self.order} in {x.dtype}: {share}")

    def share_of(self, limits: Limits | None, seconds: float) -> float:
        if limits is None:
            return float("nan")
        moved = self.a.nbytes + 2 * self.b.nbytes + 4 * self.count
        n = self.order
        flops = (4 if self.a.dtype.kind == "c" else 1) * (2 * n**3 / 3 + 3 * n**2 / 2) * self.count
        return limits.share(seconds, moved, flops, self.a.dtype)


@dataclass(frozen=True)
class Comparison:
    dtype: str
    order: int
    nanoseconds: float
    """For one system."""
    peers: dict[str, float]
    share: float

    @classmethod
    def of(
        cls, systems: Systems, seconds: float, peers: dict[str, float], limits: Limits | None
    ) -> "Comparison":
        scale = 1e9 / systems.count
        return cls(
            systems.a.dtype.name,
            systems.order,
            seconds * scale,
            {name: time * scale for name, time in peers.items()},
            systems.share_of(limits, seconds),
        )

    @property
    def ratio(self) -> float:
        return min(self.peers.values(), default=float("nan")) / self.nanoseconds


def comparison_table(comparisons: list[Comparison], peers: tuple[str, ...]) -> str:
    def time(nanoseconds: float | None) -> str:
        if nanoseconds is None:
            return "missing"
        return f"{nanoseconds:,.0f}" if nanoseconds >= 100 else f"{nanoseconds:.3g}"

    return table(
        ["Type", "Order", "numkiln, ns", *(f"{peer}, ns" for peer in peers), "Ratio", "Of limit"],
        [
            [
                row.dtype,
                str(row.order),
                time(row.nanoseconds),
                *(time(row.peers.get(peer)) for peer in peers),
                f"**{row.ratio:.1f}**",
                f"{row.share:.0%}",
            ]
            for row in comparisons
        ],
    )


def ratio_curves(comparisons: list[Comparison]) -> dict[str, list[tuple[float, float]]]:
    return {
        dtype: [(row.order, row.ratio) for row in comparisons if row.dtype == dtype]
        for dtype in TYPES
    }
