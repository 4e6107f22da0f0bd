"""Exact nearest neighbours."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from . import _core
from ._core import Device
from ._types import AnyArray, DeviceChoice, Progress

Metric: TypeAlias = Literal["euclidean", "manhattan", "chebyshev", "cosine"]
Method: TypeAlias = Literal["auto", "scan", "tree"]
Box: TypeAlias = float | Sequence[float] | AnyArray | None


class Neighbors(NamedTuple):
    """Both have the shape of the queries, with k in place of the last axis, nearest first.

    A missing neighbour is index -1 at infinity.
    """

    distances: AnyArray
    indices: AnyArray


class NeighborLists(NamedTuple):
    """The neighbours of query i lie from `offsets[i]` up to `offsets[i + 1]`, nearest first."""

    offsets: AnyArray
    distances: AnyArray
    indices: AnyArray


# Half the cost of `_make`, which counts in a small search.
_named = tuple.__new__


def knn(
    points: AnyArray,
    queries: AnyArray | None = None,
    k: int = 1,
    *,
    metric: Metric = "euclidean",
    box: Box = None,
    method: Method = "auto",
    max_distance: float = math.inf,
    batch: AnyArray | None = None,
    query_batch: AnyArray | None = None,
    device: DeviceChoice = None,
    progress: Progress = None,
) -> Neighbors:
    """The k points nearest to each query. The lowest index wins a tie.

    Every method and device gives the same result. It carries no gradient.

    Args:
        points: (n, d), or (..., n, d) for equal clouds. A point with a NaN or infinite coordinate
            is nobody's neighbour.
        queries: (..., d), or (..., m, d) for equal clouds. Without them, each point gets the
            other points.
        metric: "cosine" is 1 - cos.
        box: The periodic edge length of each axis, or one for all; inf for an open axis.
        method: A scan considers every point. A tree is faster in few dimensions.
        max_distance: Points further away than this are no neighbours.
        batch: For unequal clouds, the number of each point's cloud, sorted. Indices then count
            through all points.
        query_batch: The same for the queries.
    """
    found = _core.knn(
        points,
        queries,
        k,
        metric,
        box,
        method,
        max_distance,
        batch,
        query_batch,
        device,
        progress,
        None,
    )
    return _named(Neighbors, found)


class NeighborIndex:
    """Points prepared for many searches. The arguments mean what they do in `knn`.

    The index owns its data and stays on its device. Results are of the kind and on the device of
    the queries, or without queries of the points.
    """

    def __init__(
        self,
        points: AnyArray,
        *,
        metric: Metric = "euclidean",
        box: Box = None,
        method: Method = "auto",
        batch: AnyArray | None = None,
        device: DeviceChoice = None,
        progress: Progress = None,
    ) -> None:
        self._index, self._stand_in = _core.build_index(
            points, metric, box, method, batch, device, progress
        )

    @property
    def device(self) -> Device:
        return self._index.device()

    @property
    def method(self) -> str:
        """The one in use: "scan" or "tree"."""
        return self._index.method()

    def __repr__(self) -> str:
        return f"<numkiln.NeighborIndex: a {self.method} on {self.device}>"

    def query(
        self,
        queries: AnyArray | None = None,
        k: int = 1,
        *,
        max_distance: float = math.inf,
        query_batch: AnyArray | None = None,
        device: DeviceChoice = None,
        progress: Progress = None,
    ) -> Neighbors:
        """The k points nearest to each query."""
        found = self._index.query(
            *self._asked(queries), k, max_distance, query_batch, device, progress
        )
        return _named(Neighbors, found)

    def within(
        self,
        queries: AnyArray | None = None,
        *,
        radius: float,
        limit: int | None = None,
        query_batch: AnyArray | None = None,
        device: DeviceChoice = None,
        progress: Progress = None,
    ) -> NeighborLists:
        """The points up to and including `radius` from each query; at most the `limit` nearest."""
        found = self._index.within(
            *self._asked(queries), radius, limit, query_batch, device, progress
        )
        return _named(NeighborLists, found)

    def _asked(self, queries: AnyArray | None) -> tuple[bool, AnyArray]:
        return (False, self._stand_in) if queries is None else (True, queries)
