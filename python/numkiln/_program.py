"""A user's own OpenCL kernels, and a check of what they give."""

import operator
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import _core
from ._core import Device
from ._errors import ArgumentError
from ._files import checked_path
from ._types import AnyArray

_SIZE_LIMIT = 2**63


@dataclass(frozen=True)
class _Marked:
    role: str
    value: object


def output(array: AnyArray) -> object:
    """Marks an argument of `Program.run` as an array that the kernel writes, and may read first."""
    return _Marked("o", array)


def local_memory(nbytes: int) -> object:
    """The argument of `Program.run` for a `__local` pointer."""
    return _Marked("l", _whole("local_memory: nbytes", nbytes))


def _whole(label: str, number: int) -> int:
    if not hasattr(number, "__index__") or abs(operator.index(number)) >= _SIZE_LIMIT:
        raise ArgumentError(f"{label} takes integers below 2**63, but has {number!r}")
    return operator.index(number)


def _extents(name: str, size: int | Sequence[int] | None) -> list[int]:
    if size is None:
        return []
    return [_whole(f"run: {name}", n) for n in np.ravel(size).tolist()]


def _records_as_bytes(value: object) -> object:
    """A structured scalar or array stands for a struct, or an array of them."""
    if not isinstance(value, np.ndarray | np.void) or not value.dtype.names:
        return value
    if value.dtype.hasobject:
        raise ArgumentError("run: a structured array must hold no Python objects")
    return np.asarray(value)[..., None].view("uint8")


class Program:
    """An OpenCL program, built for one device. A failed build raises with the compiler's log.

    Args:
        source: OpenCL C as a str, or a Path to it.
        binary: What `save` wrote, or a binary of the device's own tools: a path, or its bytes.
        options: For the compiler, such as "-D N=4".
        device: An OpenCL device.
    """

    def __init__(
        self,
        *,
        source: str | os.PathLike[str] | None = None,
        binary: bytes | str | os.PathLike[str] | None = None,
        options: str = "",
        device: Device | str | None = None,
    ) -> None:
        given = binary if source is None else source
        if given is None or (source is not None and binary is not None):
            raise ArgumentError("Program: give either source or binary")
        if not isinstance(options, str):
            raise ArgumentError(f"Program: options must be a str, but is {options!r}")
        origin: bytes | Path
        if isinstance(source, str):
            origin = source.encode(errors="replace")
        else:
            origin = (
                Path(given) if isinstance(given, str | os.PathLike) else bytes(memoryview(given))
            )
        place = "opencl" if device is None else str(device)
        self._program = _core.build_program(source is not None, origin, options, place)

    @property
    def device(self) -> Device:
        return self._program.device()

    @property
    def kernels(self) -> list[str]:
        """Their names, sorted."""
        return self._program.kernels()

    @property
    def log(self) -> str:
        """The compiler's warnings."""
        return self._program.log().decode(errors="replace")

    @property
    def binary(self) -> bytes:
        """The driver's binary alone, for other OpenCL software."""
        return self._program.binary()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the binary with a checksum and the kernels' parameters, whole or not at all."""
        self._program.save(checked_path("save", path))

    def run(
        self,
        name: str,
        *arguments: object,
        global_size: int | Sequence[int] | None = None,
        local_size: int | Sequence[int] | None = None,
    ) -> None:
        """Runs a kernel, and returns when it is done.

        Args:
            name: That of the kernel.
            arguments: Arrays on any device, `output(array)`, numbers and `local_memory(nbytes)`.
            global_size: One to three extents. By default, the size that every array has.
            local_size: It must divide the global size. By default, the driver chooses.
        """
        marked = [a if isinstance(a, _Marked) else _Marked("i", a) for a in arguments]
        self._program.run(
            str(name),
            "".join(argument.role for argument in marked),
            [_records_as_bytes(argument.value) for argument in marked],
            _extents("global_size", global_size),
            _extents("local_size", local_size),
        )


@dataclass(frozen=True)
class Comparison:
    """It is true if every element passed."""

    mismatches: int
    first: int
    """The row-major position of the first mismatch, or -1."""
    largest_error: float

    def __bool__(self) -> bool:
        return self.mismatches == 0


def compare(
    actual: AnyArray, expected: AnyArray, *, atol: float = 0, rtol: float = 0
) -> Comparison:
    """Checks |actual - expected| <= atol + rtol |expected| for every element. A NaN fails."""
    return Comparison(*_core.compare(actual, expected, float(atol), float(rtol)))
