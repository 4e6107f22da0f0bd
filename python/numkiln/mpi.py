"""Operations on data that is shared out among the ranks of an mpi4py communicator.

Every rank makes the same calls in the same order. If one fails on a rank, it raises the same error
on all, unless it was given no communicator or shared matrix there.

The arguments mean what they do in numkiln itself. All but arrays, `device` and `progress`
must be the same on every rank. The devices "cuda" and "auto" are the rank's own.
"""

import math
from typing import Literal

from . import _core
from ._core import Device
from ._neighbors import Box, Method, Metric, Neighbors
from ._ranks import MPI, ranks_of, together
from ._sar import Grid, Window
from ._shared_matrix import TileMatrix, compute, unwrap
from ._spamm import (
    DensityReport,
    DensityResult,
    InverseSqrtReport,
    InverseSqrtResult,
    SpammReport,
    SpammResult,
)
from ._types import AnyArray, DeviceChoice, Progress

__all__ = [
    "TileMatrix",
    "backproject",
    "density_matrix",
    "inverse_sqrt",
    "knn",
    "own_device",
    "spamm",
]


def own_device(comm: MPI.Comm) -> Device:
    """The ranks on a machine take its CUDA GPUs in turn, or else its CPU."""
    return ranks_of("own_device", comm).device()


def spamm(
    a: TileMatrix,
    b: TileMatrix,
    *,
    tolerance: float | None = None,
    threshold: float | None = None,
    keep: float | None = None,
    dry_run: bool = False,
    device: DeviceChoice = None,
    progress: Progress = None,
) -> SpammResult:
    """The product. The tolerance and the report are of the whole."""

    def work() -> tuple[object, ...]:
        left, right = unwrap("spamm", "a", a), unwrap("spamm", "b", b)
        return left.spamm(right, tolerance, threshold, keep, bool(dry_run), device, progress)

    c, *report = compute((a, b), work)
    return SpammResult(c, SpammReport(*report))


def inverse_sqrt(
    s: TileMatrix, *, tolerance: float, device: DeviceChoice = None, progress: Progress = None
) -> InverseSqrtResult:
    """The symmetric inverse square root."""
    z, *report = compute(
        (s,), lambda: unwrap("inverse_sqrt", "s", s).inverse_sqrt(tolerance, device, progress)
    )
    return InverseSqrtResult(z, InverseSqrtReport(*report))


def density_matrix(
    h: TileMatrix,
    s: TileMatrix | None = None,
    *,
    occupied: int,
    tolerance: float,
    inverse_sqrt: TileMatrix | None = None,
    device: DeviceChoice = None,
    progress: Progress = None,
) -> DensityResult:
    """The sum of c c^T over the lowest solutions of h c = e s c with c^T s c = 1."""

    def work() -> tuple[object, ...]:
        overlap, factor = (
            None if matrix is None else unwrap("density_matrix", name, matrix)
            for name, matrix in (("s", s), ("inverse_sqrt", inverse_sqrt))
        )
        hamiltonian = unwrap("density_matrix", "h", h)
        return hamiltonian.density_matrix(overlap, factor, occupied, tolerance, device, progress)

    p, *report = compute((h, s, inverse_sqrt), work)
    return DensityResult(p, DensityReport(*report))


def knn(
    comm: MPI.Comm,
    points: AnyArray,
    queries: AnyArray | None = None,
    k: int = 1,
    *,
    metric: Metric = "euclidean",
    box: Box = None,
    method: Method = "auto",
    max_distance: float = math.inf,
    device: DeviceChoice = None,
    progress: Progress = None,
) -> Neighbors:
    """The neighbours of this rank's queries among the points of all ranks.

    The indices count through the ranks in their order. The result is exactly that of one device.

    Args:
        points: This rank's (n, d). It may have none.
        queries: This rank's (m, d). If no rank gives any, each point gets the other points.
    """
    ranks = ranks_of("knn", comm)
    options = (k, metric, box, method, max_distance, None, None, device, progress)
    return Neighbors(*together(ranks, lambda: _core.knn(points, queries, *options, ranks)))


def backproject(
    comm: MPI.Comm,
    phase_history: AnyArray,
    frequencies: AnyArray,
    positions: AnyArray,
    reference_ranges: AnyArray,
    pixels: Grid | AnyArray,
    *,
    split: Literal["pulses", "pixels"] = "pulses",
    receivers: AnyArray | None = None,
    window: Window = None,
    add_to: AnyArray | None = None,
    accuracy_db: float = 60,
    device: DeviceChoice = None,
    progress: Progress = None,
    out: AnyArray | None = None,
) -> AnyArray:
    """The image of the pulses of all ranks. Each gives a run of them, in the order of the ranks.

    Args:
        split: With "pulses", a rank projects its own pulses; all give the same pixels, and get the
            same image. With "pixels", a rank projects the pulses of every rank onto its own pixels.
    """
    ranks = ranks_of("backproject", comm)
    collection = (phase_history, frequencies, positions, reference_ranges)
    options = (receivers, window, add_to, accuracy_db, device, progress, out, ranks, split)
    return together(
        ranks, lambda: _core.backproject(collection, pixels, isinstance(pixels, Grid), *options)
    )
