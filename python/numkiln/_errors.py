"""The exceptions. Each is also the built-in or NumPy one that existing code would catch."""

import numpy as np


class Error(Exception):
    """The base of numkiln's errors. A message names the function, the rule and what came."""


class ArgumentError(Error, ValueError):
    """A shape, an option or a value breaks a rule of the function."""


class DTypeError(Error, TypeError):
    """An array has an element type that the function does not take."""


class DeviceError(Error, RuntimeError):
    """A device is absent, is the wrong one, or failed."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out. The library stays usable."""


class FileError(Error, OSError):
    """A file cannot be read or written, or is not what its name says."""


class CancelledError(Error):
    """The progress callback asked to stop."""


class LinAlgError(Error, np.linalg.LinAlgError):
    """A system of a batch has no solution. If several fail, this is the first."""

    system: int
    """Its position in the batch, counted in row-major order from 0."""
    info: int
    """What the function's `_ex` twin reports for it."""
