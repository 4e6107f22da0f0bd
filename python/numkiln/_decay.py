"""Making and preparing matrices whose entries decay away from the diagonal."""

from numbers import Integral
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _core
from ._errors import DTypeError
from ._libraries import library_of
from ._triplets import matrix_shape
from ._types import AnyArray, DeviceChoice, Progress


def exponential_decay(
    shape: int | tuple[int, int], *, c: float = 1, v: float, dtype: npt.DTypeLike = np.float64
) -> npt.NDArray[Any]:
    """The NumPy matrix c * v**|i - j|, computed in double and then rounded.

    `shape` is an order, or (rows, columns). `dtype` is float16, float32 or float64.
    """
    return _generate("exponential_decay", shape, c, v, dtype)


def algebraic_decay(
    shape: int | tuple[int, int], *, c: float = 1, v: float, dtype: npt.DTypeLike = np.float64
) -> npt.NDArray[Any]:
    """The NumPy matrix c / (|i - j|**v + 1), computed in double and then rounded.

    `shape` is an order, or (rows, columns). `dtype` is float16, float32 or float64.
    """
    return _generate("algebraic_decay", shape, c, v, dtype)


def truncate(
    a: AnyArray,
    *,
    threshold: float,
    device: DeviceChoice = None,
    progress: Progress = None,
    out: AnyArray | None = None,
) -> AnyArray:
    """`a` with 0 for each entry that is smaller in magnitude than `threshold`. NaN stays.

    Args:
        a: float16, float32 or float64, of any shape.
        threshold: Is not rounded to the array's type. An entry of just this size stays.
        device: Where to run. The result comes back to the device of `a`.
        progress: Is given the share done. Returning False cancels.
        out: Receives the result. It may be `a`.
    """
    return _core.truncate(a, threshold, device, progress, out)


def spatial_order(
    coordinates: AnyArray,
    sizes: AnyArray | None = None,
    *,
    device: DeviceChoice = None,
    progress: Progress = None,
    out: AnyArray | None = None,
) -> AnyArray:
    """The rows of a matrix, as int64, in the order of their sites along a Hilbert curve.

    `a[order][:, order]` then has the entries of near sites in few tiles. Sites at one place go by
    their index.

    Args:
        coordinates: (n, d), with d from 1 to 3. The result is of its kind, and on its device.
        sizes: How many rows each site has, which may be 0. They stay together and in order.
            Without it, each site has one.
        device: Only the CPU has this operation, and is used wherever the coordinates are.
        progress: Is given the share done. Returning False cancels.
        out: Receives the result.
    """
    # This refuses a tensor that requires a gradient, which the binding would detach.
    plain = library_of(coordinates).describable("spatial_order: coordinates", coordinates)
    return _core.spatial_order(plain, sizes, device, progress, out)


def _generate(function: str, shape: Any, c: float, v: float, dtype: Any) -> npt.NDArray[Any]:
    rows, columns = matrix_shape(function, (shape, shape) if isinstance(shape, Integral) else shape)
    try:
        known = np.dtype(dtype)
    except TypeError:
        known = np.dtype(object)
    if known not in (np.float16, np.float32, np.float64):
        raise DTypeError(f"{function}: dtype must be float16, float32 or float64, but is {dtype!r}")
    is_exponential = function == "exponential_decay"
    return _core.generate_decay(is_exponential, rows, columns, c, v, known.itemsize)
