"""Products and functions of matrices with decay.

A matrix is a dense array or a TileMatrix. Triplets and sparse matrices of SciPy become a
TileMatrix. A result is dense if any input is.
"""

from dataclasses import dataclass
from typing import NamedTuple

from . import _core
from ._tile_matrix import as_operand, unwrap, wrap
from ._types import AnyArray, AnyMatrix, DeviceChoice, Progress


@dataclass(frozen=True)
class SpammReport:
    error_bound: float
    """The Frobenius norm of what was skipped is at most this. Rounding comes on top."""
    threshold: float
    kept: int
    """The tile products that passed. A kernel may compute more, never fewer."""
    products: int
    """Those of a dense product."""


class SpammResult(NamedTuple):
    c: AnyMatrix
    """None after a dry run."""
    report: SpammReport


@dataclass(frozen=True)
class InverseSqrtReport:
    iterations: int
    residual: float
    """The Frobenius norm of z s z - 1."""
    error_estimate: float
    """Of the Frobenius error of z."""


class InverseSqrtResult(NamedTuple):
    z: AnyMatrix
    report: InverseSqrtReport


@dataclass(frozen=True)
class DensityReport:
    iterations: int
    """Of the purification."""
    trace: float
    """tr(p s)."""
    idempotency_error: float
    """The Frobenius norm of p s p - p."""
    band_energy: float
    """tr(p h), with no factor for spin."""
    error_estimate: float
    """Of the Frobenius error of p."""


class DensityResult(NamedTuple):
    p: AnyMatrix
    report: DensityReport


def spamm(
    a: AnyMatrix,
    b: AnyMatrix,
    *,
    tolerance: float | None = None,
    threshold: float | None = None,
    keep: float | None = None,
    dry_run: bool = False,
    out: AnyArray | None = None,
    device: DeviceChoice = None,
    progress: Progress = None,
) -> SpammResult:
    """The product of two real matrices, without the products of 32 x 32 tiles that hardly matter.

    Exactly one of `tolerance`, `threshold` and `keep` says which those are. In a dense matrix, NaN
    and infinity spread as they do in a dense product.

    Args:
        a, b: Dense arrays, or TileMatrix. The result is dense if either is.
        tolerance: What is skipped has a Frobenius norm of at most this.
        threshold: A product passes if the Frobenius norms of its tiles multiply to at least this.
        keep: The share of the products that pass, from 0 to 1.
        dry_run: Gives the report alone, with None for the product.
    """
    a, b = as_operand(a), as_operand(b)
    c, *report = _core.spamm(
        unwrap(a), unwrap(b), tolerance, threshold, keep, bool(dry_run), out, device, progress
    )
    return SpammResult(wrap(c, a), SpammReport(*report))


def inverse_sqrt(
    s: AnyMatrix, *, tolerance: float, device: DeviceChoice = None, progress: Progress = None
) -> InverseSqrtResult:
    """The symmetric inverse square root, with a Frobenius error of about `tolerance` at most.

    Raises LinAlgError if `s` is not positive definite, and ArgumentError if its type cannot reach
    the tolerance.
    """
    s = as_operand(s)
    z, *report = _core.inverse_sqrt(unwrap(s), tolerance, device, progress)
    return InverseSqrtResult(wrap(z, s), InverseSqrtReport(*report))


def density_matrix(
    h: AnyMatrix,
    s: AnyMatrix | None = None,
    *,
    occupied: int,
    tolerance: float,
    inverse_sqrt: AnyMatrix | None = None,
    device: DeviceChoice = None,
    progress: Progress = None,
) -> DensityResult:
    """The sum of c c^T over the lowest solutions of h c = e s c with c^T s c = 1.

    Raises LinAlgError if there is no gap or `s` is not positive definite, and ArgumentError if the
    type cannot reach the tolerance.

    Args:
        h: Symmetric, as a dense array or a TileMatrix.
        s: The overlap. Without it, the basis is orthonormal.
        occupied: Counts orbitals, not electrons.
        tolerance: The Frobenius error aimed at in the result.
        inverse_sqrt: That of the overlap, from an earlier call. Beside `s` it is a start, and is
            refined if need be. Without `s` it is taken as exact.
    """
    h = as_operand(h)
    matrices = [unwrap(as_operand(matrix)) for matrix in (h, s, inverse_sqrt)]
    p, *report = _core.density_matrix(
        matrices[0], matrices[1], matrices[2], occupied, tolerance, device, progress
    )
    return DensityResult(wrap(p, h), DensityReport(*report))
