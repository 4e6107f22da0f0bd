"""Matrices with decay. `xp` is NumPy, or PyTorch with its default device set."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .machine import Numbers
from .report import format_time, table

ORDER = 16_384
BANDED, LATTICE = "banded", "3-D"
BAND_LENGTH = 400


def lattice_sites(edges: Sequence[int]) -> Numbers:
    """In Morton order."""
    sites = np.indices(edges).reshape(3, -1).T
    keys = sum(
        (sites[:, axis] >> bit & 1) << 3 * bit + axis for axis in range(3) for bit in range(8)
    )
    return sites[np.argsort(keys)]


def envelope(xp: Any, kind: str, order: int) -> Any:
    """exp(-|i - j| / 400), or exp(-distance) on a lattice of 32 x 32 x 16 or its first sites."""
    if kind == BANDED:
        rows = xp.arange(order, dtype=xp.float64)
        return xp.exp(-abs(rows[:, None] - rows) / BAND_LENGTH)
    sites = xp.asarray(lattice_sites((32, 32, 16))[:order], dtype=xp.float64)
    return xp.exp(-xp.sqrt(sum((axis[:, None] - axis) ** 2 for axis in sites.T)))


def insulator(edges: Sequence[int]) -> tuple[Numbers, Numbers, Numbers]:
    """The entries of a periodic lattice with hopping 1, and 2 and -2 on alternate sites."""
    sites = lattice_sites(edges)
    own = np.arange(len(sites))
    number = np.empty(edges, np.int64)
    number[tuple(sites.T)] = own
    steps = np.concatenate([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
    neighbors = [number[tuple(((sites + step) % edges).T)] for step in steps]
    values = np.concatenate([2.0 - 4 * (sites.sum(1) % 2), np.ones(6 * len(own))])
    return np.tile(own, 7), np.concatenate([own, *neighbors]), values


def insulator_energy(edges: Sequence[int]) -> float:
    """Half filled, by Bloch's theorem."""
    hopping = sum(np.ix_(*(2 * np.cos(2 * math.pi * np.arange(edge) / edge) for edge in edges)))
    return float(-np.sqrt(4 + np.square(hopping)).sum() / 2)


def require_within(error: float, bound: float, rounding: float) -> None:
    """`rounding` is that of a dense product."""
    if not error <= bound + 2 * rounding:
        raise AssertionError(f"an error of {error} exceeds {bound} plus twice {rounding}")


def sweep_table(
    types: Sequence[str], orders: Sequence[int], times: Callable[[str, int, float], Sequence[float]]
) -> str:
    """`times` gives numkiln's and the peer's seconds for a type, an order and a share kept."""
    rows = []
    for dtype in types:
        for keep in (0.05, 0.25, 1):
            pairs = (times(dtype, order, keep) for order in orders)
            cells = [f"**{peer / ours:.1f}** {format_time(ours)}" for ours, peer in pairs]
            rows.append([f"{keep:.0%}", dtype, *cells])
    return table(["Kept", "Type", *(f"{order:,}" for order in orders)], rows)
