"""Devices, and arrays that stay on one."""

from . import _core
from ._core import Array, Device
from ._libraries import library_of
from ._types import AnyArray


def devices() -> list[Device]:
    """The devices that are present: the CPU, then those of CUDA, then those of OpenCL."""
    return _core.devices()


def asarray(x: AnyArray, *, device: Device | str | None = None) -> Array:
    """A numkiln.Array of `x`: a view if it is on `device` already, else a copy there."""
    return _core.asarray(x, device, library_of(x).is_writable(x))
