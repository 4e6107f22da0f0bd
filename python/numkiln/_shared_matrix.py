"""Tile matrices across ranks."""

from collections.abc import Callable
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from . import _core, _tile_matrix
from ._core import Device
from ._errors import DTypeError
from ._ranks import MPI, ranks_of, together
from ._triplets import as_triplets
from ._types import DeviceChoice, Progress


class TileMatrix(_tile_matrix.Untestable):
    """A `numkiln.TileMatrix` of which each rank holds a run of the rows.

    It has `+`, `-`, and `*` by a number. One rank may ask for `shape`, `dtype`, `device`, `rows`
    and `own` alone; all else is for every rank to call.

    Args:
        entries: Any of the entries, as Triplets or a sparse matrix of SciPy with the shape and the
            indices of the whole. An entry that several ranks give counts as often.
        tolerance: The smallest tiles are dropped, as long as together, on all ranks, they have at
            most this Frobenius norm.
        device: Where this rank's rows stay, by default on the CPU.
    """

    __slots__ = ("_ranks", "_shared")
    # NumPy then leaves `number * matrix` to this class.
    __array_ufunc__ = None

    def __init__(
        self,
        comm: MPI.Comm,
        entries: Any,
        tolerance: float = 0,
        *,
        device: DeviceChoice = None,
        progress: Progress = None,
    ) -> None:
        def share() -> _core.SharedMatrix:
            if (triplets := as_triplets(entries)) is None:
                raise DTypeError(
                    "TileMatrix: across ranks, the entries must be Triplets or a sparse matrix of "
                    f"SciPy, but are {type(entries).__name__}"
                )
            return _core.share_entries(self._ranks, triplets, tolerance, device, progress)

        self._ranks = ranks_of("TileMatrix", comm)
        self._shared = together(self._ranks, share)

    @property
    def own(self) -> _tile_matrix.TileMatrix:
        """This rank's rows, in the shape of the whole. All others are zero."""
        return _tile_matrix.from_core(self._shared.own())

    @property
    def rows(self) -> range:
        """Those that this rank holds."""
        return range(*self._shared.rows())

    @property
    def shape(self) -> tuple[int, int]:
        return self.own.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.own.dtype

    @property
    def device(self) -> Device:
        return self.own.device

    @property
    def T(self) -> "TileMatrix":  # noqa: N802
        return self._made_by(self._shared.transposed)

    def norm(self) -> float:
        """The Frobenius norm of the whole."""
        return together(self._ranks, self._shared.norm)

    def trace(self) -> float:
        return together(self._ranks, self._shared.trace)

    def __add__(self, other: "TileMatrix") -> "TileMatrix":
        return self._made_by(lambda: self._shared.plus(unwrap("TileMatrix", "a term", other)))

    def __sub__(self, other: "TileMatrix") -> "TileMatrix":
        return self._made_by(lambda: self._shared.minus(unwrap("TileMatrix", "a term", other)))

    def __mul__(self, factor: float) -> "TileMatrix":
        def scale() -> _core.SharedMatrix:
            if not isinstance(factor, Real):
                raise DTypeError(f"TileMatrix: a factor must be a real number, but is {factor!r}")
            return self._shared.times(float(factor))

        return self._made_by(scale)

    __rmul__ = __mul__

    def __neg__(self) -> "TileMatrix":
        return self * -1

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise DTypeError(
            "a matrix across ranks is no array; use numkiln.mpi, or take its `own` rows"
        )

    def __deepcopy__(self, memo: object) -> "TileMatrix":
        return self

    def __repr__(self) -> str:
        return (
            f"<numkiln.mpi.TileMatrix: {self.shape} of {self.dtype}, with the rows from "
            f"{self.rows.start} up to {self.rows.stop} on {self.device}>"
        )

    def _made_by(self, work: Callable[[], _core.SharedMatrix]) -> "TileMatrix":
        return self._with(together(self._ranks, work))

    def _with(self, shared: _core.SharedMatrix) -> "TileMatrix":
        made = object.__new__(TileMatrix)
        made._ranks, made._shared = self._ranks, shared
        return made


def unwrap(function: str, name: str, matrix: object) -> _core.SharedMatrix:
    if isinstance(matrix, TileMatrix):
        return matrix._shared
    raise DTypeError(
        f"{function}: {name} must be a numkiln.mpi.TileMatrix, but is {type(matrix).__name__}"
    )


def compute(operands: tuple[object, ...], work: Callable[[], tuple[Any, ...]]) -> tuple[Any, ...]:
    """Runs `work` on the ranks of the operands. It gives a matrix or None, and then a report."""
    leader = next((operand for operand in operands if isinstance(operand, TileMatrix)), None)
    if leader is None:
        return work()
    shared, *report = together(leader._ranks, work)
    return None if shared is None else leader._with(shared), *report
