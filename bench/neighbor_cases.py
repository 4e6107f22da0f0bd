"""The points of the neighbour benchmarks, and the check of what a search returns."""

import functools
from dataclasses import dataclass

import numpy as np

import numkiln as nk

from .machine import DATA, Machine, Numbers

MILLION = 1_000_000
CHECKED_QUERIES = 16

# Dimension, queries and points, for one neighbour.
SHAPES = [
    (dimension, queries, points)
    for queries, points in [(1, 2**10), (1, 2**16), (2**10, 2**10), (2**10, 2**16), (2**10, 2**20)]
    for dimension in (3, 16)
]


@dataclass(frozen=True)
class Case:
    label: str
    points: Numbers
    queries: Numbers | None
    """None if each point searches for the others."""
    k: int

    @property
    def peer_queries(self) -> Numbers:
        return self.points if self.queries is None else self.queries

    @property
    def peer_k(self) -> int:
        """A peer cannot leave a point out of its own neighbours."""
        return self.k + (self.queries is None)

    @functools.cached_property
    def truth(self) -> tuple[range, Numbers]:
        """Some queries, and their k least squared distances by a scan in float64."""
        queries = self.peer_queries
        some = range(0, len(queries), max(len(queries) // CHECKED_QUERIES, 1))
        points, asked = self.points.astype(np.float64), queries[some].astype(np.float64)
        squares = np.einsum("ij,ij->i", points, points) - 2 * asked @ points.T
        least = np.sort(np.partition(squares, self.peer_k - 1)[:, : self.peer_k])[:, -self.k :]
        return some, least + np.square(asked).sum(axis=1, keepdims=True)

    def check(self, who: str, indices: Numbers) -> None:
        """Peers get room for the rounding of the expanded form in float32."""
        some, least = self.truth
        asked = self.peer_queries[some, None].astype(np.float64)
        found = np.asarray(indices).reshape(len(self.peer_queries), -1)[some, -self.k :]
        squares = np.square(self.points[found] - asked).sum(axis=2)
        room = (1e-14 if who == "numkiln" else 1e-6) * np.square(asked).sum(axis=2)
        if not (np.abs(squares - least) <= 1e-5 * least + room).all():
            raise AssertionError(f"{who} is wrong on {self.label}")


def uniform(
    machine: Machine,
    dimension: int,
    queries: int | None,
    points: int,
    k: int = 1,
    dtype: str = "float32",
) -> Case:
    size = (points + (queries or 0)) * dimension * np.dtype(dtype).itemsize
    rows = machine.uniform(dtype, size).reshape(-1, dimension)
    label = f"{f'{queries:,} in ' if queries else ''}{points:,} x {dimension}"
    label += (f", k = {k}" if k > 1 else "") + (f", {dtype}" if dtype != "float32" else "")
    return Case(label, rows[:points], rows[points:] if queries else None, k)


def sweep(machine: Machine, queries: int, points: int) -> list[Case]:
    """Over the dimension, and then over k."""
    dimensions = (2, 4, 7, 12, 17, 33, 64, 129, 384, 1024)
    return [
        *(uniform(machine, dimension, queries, points, 10) for dimension in dimensions),
        *(
            uniform(machine, dimension, queries, points, k)
            for dimension in (3, 64)
            for k in (33, 100, 300, 1000)
        ),
    ]


def lidar() -> list[Case]:
    """The scan itself, and a million points of copies: side by side, and all in one place."""
    path = DATA / "points/lidar_source.ply"
    if not path.exists():
        return []
    scan = nk.read(path)
    copies = -(-MILLION // len(scan))
    steps = np.ptp(scan, axis=0) * [[copy % 4, copy // 4, 0] for copy in range(copies)]
    tiled = (scan + steps[:, None].astype(np.float32)).reshape(-1, 3)
    return [
        Case(f"LiDAR scan, {len(scan):,} points, k = 16", scan, None, 16),
        Case("LiDAR scan, tiled to 1,000,000, k = 16", tiled[:MILLION], None, 16),
        Case(
            "LiDAR scan, repeated to 1,000,000, k = 16",
            np.tile(scan, (copies, 1))[:MILLION],
            None,
            16,
        ),
    ]
