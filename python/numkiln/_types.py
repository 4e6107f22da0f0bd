"""Names for the types that signatures share."""

from collections.abc import Callable
from typing import Any, TypeAlias

from ._core import Device

AnyArray: TypeAlias = Any
"""An array of numkiln, NumPy, PyTorch, CuPy or JAX, or what NumPy can make one of."""

AnyMatrix: TypeAlias = Any
"""An array, a TileMatrix, Triplets, or a sparse matrix of SciPy."""

DeviceChoice: TypeAlias = Device | str | list[Device] | list[str] | tuple[Device | str, ...] | None
"""None for the device of the inputs, "auto", a device such as "cpu", "cuda:1" or "opencl", or a
list of devices that share the work."""

Progress: TypeAlias = Callable[[float], bool | None] | None
"""Is given the share done, up to 1. Returning False, or raising, stops the call."""
