"""Arrays in files."""

import os
from collections.abc import Iterable, Sequence, Set
from numbers import Integral
from typing import Any

from . import _core
from ._errors import ArgumentError
from ._tile_matrix import TileMatrix
from ._triplets import as_triplets
from ._types import AnyArray


def read(path: str | os.PathLike[str], *, fields: Sequence[str | int] | None = None) -> Any:
    """Reads a NumPy array, or Triplets from a Matrix Market file in coordinate form.

    The name's ending gives the format: `.npy`, `.ply`, `.pcd`, `.bin` (KITTI), `.las`, `.xyz`,
    `.extxyz`, `.csv`, `.tsv`, `.txt`, `.fvecs`, `.bvecs`, `.ivecs` or `.mtx`, each also with `.gz`.
    A file that is damaged or ambiguous raises FileError.

    `fields` lists the columns to read from a file of points or text, by name or, in a table, by
    position from 0. The default is x, y and z, or every column of a table without them.
    """
    return _core.read(checked_path("read", path), [] if fields is None else _spell(fields))


def write(path: str | os.PathLike[str], array: AnyArray) -> None:
    """Writes an array from any device, in a format of `read`.

    `.pcd`, `.bin`, `.las` and `.extxyz` are only read.

    A `.png` takes uint8 of shape (height, width) or (height, width, 3).

    Triplets, a TileMatrix or a sparse matrix of SciPy go into `.mtx` as entries, and into any other
    format as the dense matrix.

    A value that the format cannot hold exactly is an error. The file appears whole or not at all.
    """
    path = checked_path("write", path)
    triplets = array.to_triplets() if isinstance(array, TileMatrix) else as_triplets(array)
    if triplets is None:
        _core.write(path, array)
    else:
        _core.write_triplets(path, triplets)


def checked_path(function: str, path: str | os.PathLike[str]) -> str | os.PathLike[str]:
    if not isinstance(path, str | bytes | os.PathLike):
        raise ArgumentError(
            f"{function}: the first argument must be a path, but has type {type(path).__name__}"
        )
    return path


def _spell(fields: object) -> list[str]:
    listed = []
    if isinstance(fields, Iterable) and not isinstance(fields, str | bytes | Set):
        listed = list(fields)
    if not listed or any(isinstance(f, bool) or not isinstance(f, str | Integral) for f in listed):
        raise ArgumentError(f"read: fields must be a list of names or positions, but is {fields!r}")
    return [str(field) for field in listed]
