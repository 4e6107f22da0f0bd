"""The ranks of a communicator of mpi4py, and errors that reach them all."""

import functools
from collections.abc import Callable
from typing import TypeVar

from . import _core
from ._errors import (
    ArgumentError,
    CancelledError,
    DeviceError,
    DTypeError,
    Error,
    LinAlgError,
)

try:
    from mpi4py import MPI
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("numkiln.mpi needs mpi4py: pip install mpi4py") from missing

__all__ = ["MPI", "ranks_of", "together"]

Result = TypeVar("Result")

_KINDS: tuple[type[BaseException] | tuple[type[BaseException], ...], ...] = (
    BaseException,
    ValueError,
    TypeError,
    DeviceError,
    MemoryError,
    OSError,
    (CancelledError, KeyboardInterrupt),
    LinAlgError,
)
"""In the order of runtime::Failure::Kind. The last that fits counts."""


@functools.cache
def _key() -> int:
    return MPI.Comm.Create_keyval()


def ranks_of(function: str, comm: MPI.Comm) -> _core.Communicator:
    """Made on first use, and kept with `comm`."""
    if not isinstance(comm, MPI.Comm):
        raise DTypeError(f"{function}: comm must be a communicator of mpi4py, but is {comm!r}")
    if not MPI.Is_initialized() or MPI.Is_finalized() or comm == MPI.COMM_NULL or comm.Is_inter():
        raise ArgumentError(f"{function}: comm must be a live communicator of one group")
    ranks = comm.Get_attr(_key())
    if not isinstance(ranks, _core.Communicator):
        ranks = _core.Communicator(comm)
        comm.Set_attr(_key(), ranks)
    return ranks


def _describe(error: BaseException) -> tuple[int, str, int, int]:
    kind = max(place for place, kind in enumerate(_KINDS) if isinstance(error, kind))
    text = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
    numbers = (error.info, error.system) if isinstance(error, LinAlgError) else (0, 0)
    return kind, text.encode(errors="backslashreplace").decode(), *numbers


def together(ranks: _core.Communicator, work: Callable[[], Result]) -> Result:
    """If `work` raises on one rank, all raise the same error."""
    results: list[Result] = []
    failures: list[BaseException] = []

    def attempt() -> tuple[int, str, int, int] | None:
        try:
            results.append(work())
        except BaseException as error:
            failures.append(error)
            return _describe(error)
        return None

    try:
        ranks.together(attempt)
    except Error as shared:
        cause = failures.pop() if failures else None
        if cause is not None and not isinstance(cause, Exception):
            raise cause from None
        raise shared from (None if isinstance(cause, Error) else cause)
    return results.pop()
