"""Matrices that store only the tiles that matter."""

from numbers import Real
from typing import Any, NoReturn

import numpy as np
import numpy.typing as npt

from . import _core
from ._core import Device
from ._errors import DTypeError
from ._triplets import Triplets, as_triplets
from ._types import AnyArray, DeviceChoice, Progress

_LIKE_NUMPY = np.empty(1, np.int32)


class Untestable:
    """Python's defaults, truth and identity, would pass for answers about the elements."""

    __slots__ = ()
    __hash__ = object.__hash__

    def __bool__(self) -> NoReturn:
        raise DTypeError(
            "a TileMatrix has no truth value and no ==; test a norm, as (a - b).norm()"
        )

    def __eq__(self, other: object) -> NoReturn:
        self.__bool__()


class TileMatrix(Untestable):
    """A real, finite matrix that stores only some of its 32 x 32 tiles, with their norms.

    It owns its data, never changes, and stays on its device. It has `+`, `-`, and `*` by a number;
    `spamm` multiplies two.

    Args:
        matrix: A dense array, a sparse matrix of SciPy, Triplets, or another TileMatrix.
        tolerance: The smallest tiles are dropped, as long as together they have at most this
            Frobenius norm.
        device: Where it stays, by default where `matrix` is.
    """

    __slots__ = ("_like", "_tiles")
    # NumPy then leaves `number * matrix` to this class.
    __array_ufunc__ = None

    def __init__(
        self,
        matrix: Any,
        tolerance: float = 0,
        *,
        device: DeviceChoice = None,
        progress: Progress = None,
    ) -> None:
        if (entries := as_triplets(matrix)) is not None:
            self._tiles = _core.tiles_of_entries(entries, tolerance, device, progress)
            self._like: AnyArray = _LIKE_NUMPY
        else:
            self._tiles, like = _core.tiles_of(unwrap(matrix), tolerance, device, progress)
            self._like = matrix._like if like is None else like

    @property
    def shape(self) -> tuple[int, int]:
        return self._tiles.shape()

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._tiles.dtype())

    @property
    def device(self) -> Device:
        return self._tiles.device()

    @property
    def tile_count(self) -> int:
        """The tiles that are not zero."""
        return self._tiles.tile_count()

    @property
    def norms(self) -> npt.NDArray[np.float64]:
        """The Frobenius norm of every tile, as a new dense matrix."""
        return self._tiles.norms()

    @property
    def T(self) -> "TileMatrix":  # noqa: N802
        return self._with(self._tiles.transposed())

    def norm(self) -> float:
        """The Frobenius norm."""
        return self._tiles.norm()

    def trace(self) -> float:
        return self._tiles.trace()

    def to_dense(self, *, out: AnyArray | None = None) -> AnyArray:
        """Of the kind and on the device of the array that it was made from; else NumPy's."""
        return self._tiles.to_dense(self._like if out is None else out, out)

    def to_triplets(self) -> Triplets:
        """The entries that are not zero, row by row."""
        entries: Triplets = self._tiles.to_triplets()
        return entries

    def to_scipy(self) -> Any:
        """The same as a `scipy.sparse.csr_array`. SciPy lacks float16, which becomes float32."""
        return self.to_triplets().to_scipy().tocsr()

    def __add__(self, other: "TileMatrix") -> "TileMatrix":
        if not isinstance(other, TileMatrix):
            return NotImplemented
        return self._with(self._tiles.plus(other._tiles))

    def __sub__(self, other: "TileMatrix") -> "TileMatrix":
        if not isinstance(other, TileMatrix):
            return NotImplemented
        return self._with(self._tiles.minus(other._tiles))

    def __mul__(self, factor: float) -> "TileMatrix":
        if not isinstance(factor, Real):
            return NotImplemented
        return self._with(self._tiles.times(float(factor)))

    __rmul__ = __mul__

    def __neg__(self) -> "TileMatrix":
        return self * -1

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise DTypeError(
            "a TileMatrix is no array, and may not fit in one; call to_dense() or to_triplets()"
        )

    def __deepcopy__(self, memo: object) -> "TileMatrix":
        return self

    def __repr__(self) -> str:
        return (
            f"<numkiln.TileMatrix: {self.shape} of {self.dtype} in {self.tile_count} tiles "
            f"on {self.device}>"
        )

    def _with(self, tiles: _core.TileMatrix) -> "TileMatrix":
        return from_core(tiles, self._like)


def from_core(tiles: _core.TileMatrix, like: AnyArray = _LIKE_NUMPY) -> TileMatrix:
    made = object.__new__(TileMatrix)
    made._tiles, made._like = tiles, like
    return made


def as_operand(matrix: Any) -> Any:
    """A TileMatrix of a sparse matrix; anything else as it is."""
    entries = as_triplets(matrix)
    return matrix if entries is None else TileMatrix(entries)


def unwrap(operand: Any) -> Any:
    """What `_core` takes."""
    return operand._tiles if isinstance(operand, TileMatrix) else operand


def wrap(result: Any, first_operand: Any) -> Any:
    """What `_core` gave. It is a tile matrix only if the operands are."""
    return first_operand._with(result) if isinstance(result, _core.TileMatrix) else result
