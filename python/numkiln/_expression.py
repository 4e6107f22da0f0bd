"""Formulas on arrays, and the geometry of points. Each runs on the CPU, CUDA and OpenCL."""

from collections.abc import Mapping

import numpy as np

from . import _core
from ._types import AnyArray, DeviceChoice, Progress


def evaluate(
    formula: str,
    variables: Mapping[str, AnyArray] | None = None,
    *,
    device: DeviceChoice = None,
    progress: Progress = None,
    out: AnyArray | None = None,
) -> AnyArray:
    """The value of a formula such as "sin(x + y)", in one pass over memory.

    Precedence, broadcasting and promotion are NumPy's.

    Args:
        formula: Arithmetic, comparisons, `where` and the usual functions.
        variables: Arrays and numbers by name. A new value for a number compiles nothing.
        device: Where to run. The result comes back to the device of the arrays.
        progress: Is given the share done. Returning False cancels.
        out: Receives the result. It may be one of the variables.
    """
    return _core.evaluate(formula, variables, device, progress, out)


class Planes:
    """Points whose coordinates are held apart: `Planes(x, y, z)`, of arrays or numbers."""

    __slots__ = ("coordinates",)

    def __init__(self, *coordinates: AnyArray) -> None:
        self.coordinates = coordinates


def _tagged(points: AnyArray | Planes) -> tuple[bool, object]:
    return (True, points.coordinates) if isinstance(points, Planes) else (False, points)


def distance(
    a: AnyArray | Planes,
    b: AnyArray | Planes,
    *,
    device: DeviceChoice = None,
    progress: Progress = None,
    out: AnyArray | None = None,
) -> AnyArray:
    """The Euclidean distance over the last axis. The other axes broadcast."""
    return _core.measure("distance", (_tagged(a), _tagged(b)), device, progress, out)


def norm(
    v: AnyArray | Planes,
    *,
    device: DeviceChoice = None,
    progress: Progress = None,
    out: AnyArray | None = None,
) -> AnyArray:
    """The Euclidean length over the last axis. It overflows only if the result does."""
    return _core.measure("norm", (_tagged(v),), device, progress, out)


def cos_angle(
    a: AnyArray | Planes,
    b: AnyArray | Planes,
    *,
    device: DeviceChoice = None,
    progress: Progress = None,
    out: AnyArray | None = None,
) -> AnyArray:
    """The cosine between vectors, over the last axis: within [-1, 1], or NaN for a zero vector."""
    return _core.measure("cos_angle", (_tagged(a), _tagged(b)), device, progress, out)


def interp(
    values: AnyArray,
    positions: AnyArray,
    *,
    outside: complex = 0,
    device: DeviceChoice = None,
    progress: Progress = None,
    out: AnyArray | None = None,
) -> AnyArray:
    """Interpolates `values` (..., n) linearly at the fractional indices `positions` (..., m).

    The leading axes broadcast. A position below 0 or above n - 1 gives `outside`.
    """
    if isinstance(outside, np.generic):
        outside = outside.item()
    return _core.interp(values, positions, outside, device, progress, out)
