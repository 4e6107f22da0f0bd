"""Arrays in files."""

import os
from typing import Any

import numpy.typing as npt

from . import _core
from ._types import AnyArray


def read(path: str | os.PathLike[str]) -> npt.NDArray[Any]:
    """Reads an array. The name's ending gives the format: `.npy`."""
    return _core.read(path)


def write(path: str | os.PathLike[str], array: AnyArray) -> None:
    """Writes an array from any device. The file appears whole or not at all."""
    _core.write(path, array)
