"""Batches of dense linear systems, by LU factorisation with partial pivoting."""

from typing import Literal, NamedTuple

from . import _core
from ._types import AnyArray, DeviceChoice, Progress


class Solution(NamedTuple):
    """`x` is NaN for each system that failed.

    `info` is 0, or k if pivot k (from 1) is the first that is exactly zero. `lu_solve_ex` gives -2
    for pivots that no factorisation could have made.
    """

    x: AnyArray
    info: AnyArray


class LuFactors(NamedTuple):
    """`lu` holds U, and below the diagonal L. `pivots` count from 1, as in LAPACK and PyTorch."""

    lu: AnyArray
    pivots: AnyArray


class LuFactorsWithInfo(NamedTuple):
    """As LuFactors, with the `info` of a Solution. A singular matrix has factors all the same."""

    lu: AnyArray
    pivots: AnyArray
    info: AnyArray


# Half the cost of `_make`, which counts in a call on a few systems.
_named = tuple.__new__


def solve(
    a: AnyArray,
    b: AnyArray,
    *,
    vector: bool = False,
    device: DeviceChoice = None,
    progress: Progress = None,
    out: AnyArray | None = None,
) -> AnyArray:
    """Solves a[i] x[i] = b[i] for every i. Raises LinAlgError if a matrix is singular.

    Args:
        a: Matrices (..., n, n). The axes before the last two broadcast with those of `b`.
        b: Matrices (..., n, k), or one vector (n,).
        vector: Takes `b` as a batch of vectors (..., n).
        device: Where to run. The result comes back to the device of the inputs.
        progress: Is given the share done. Returning False cancels.
        out: Receives the result. It must have its shape, type and device.
    """
    return _core.solve(True, a, b, bool(vector), device, progress, out)


def solve_ex(
    a: AnyArray,
    b: AnyArray,
    *,
    vector: bool = False,
    device: DeviceChoice = None,
    progress: Progress = None,
    out: AnyArray | None = None,
) -> Solution:
    """As `solve`, but reports each singular matrix in `info`, and does not wait for a GPU."""
    return _named(Solution, _core.solve(False, a, b, bool(vector), device, progress, out))


def lu_factor(a: AnyArray, *, device: DeviceChoice = None, progress: Progress = None) -> LuFactors:
    """Factors every a[i] as P L U. Raises LinAlgError if a matrix is singular."""
    return _named(LuFactors, _core.lu_factor(True, a, device, progress))


def lu_factor_ex(
    a: AnyArray, *, device: DeviceChoice = None, progress: Progress = None
) -> LuFactorsWithInfo:
    """As `lu_factor`, but reports each singular matrix in `info`, and does not wait for a GPU."""
    return _named(LuFactorsWithInfo, _core.lu_factor(False, a, device, progress))


def lu_solve(
    lu: AnyArray,
    pivots: AnyArray,
    b: AnyArray,
    *,
    trans: Literal["N", "T", "C"] = "N",
    vector: bool = False,
    device: DeviceChoice = None,
    progress: Progress = None,
    out: AnyArray | None = None,
) -> AnyArray:
    """Solves A x = b ("N"), A^T x = b ("T") or A^H x = b ("C") with the results of `lu_factor`.

    Raises LinAlgError for a zero on the diagonal of U, and ArgumentError for impossible pivots,
    such as SciPy's, which count from 0. The other arguments are those of `solve`.
    """
    return _core.lu_solve(True, lu, pivots, b, trans, bool(vector), device, progress, out)


def lu_solve_ex(
    lu: AnyArray,
    pivots: AnyArray,
    b: AnyArray,
    *,
    trans: Literal["N", "T", "C"] = "N",
    vector: bool = False,
    device: DeviceChoice = None,
    progress: Progress = None,
    out: AnyArray | None = None,
) -> Solution:
    """As `lu_solve`, but reports each failure in `info`, and does not wait for a GPU."""
    return _named(
        Solution, _core.lu_solve(False, lu, pivots, b, trans, bool(vector), device, progress, out)
    )
