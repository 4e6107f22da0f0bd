"""Carries the library's messages over mpi4py, and its errors to every rank."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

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

__all__ = ["MPI", "Transport", "ranks_of", "together"]

Result = TypeVar("Result")
Messages = list[tuple[int, memoryview]]

_MOST_BYTES = 2**30
"""MPI counts in an int."""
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


class Transport:
    """It works on a duplicate of the communicator, so no message meets one of the program's."""

    def __init__(self, comm: MPI.Comm) -> None:
        self._own = comm.Dup()
        self.rank, self.size = comm.Get_rank(), comm.Get_size()

    def __del__(self, is_finalized: Callable[[], bool] = MPI.Is_finalized) -> None:
        if not is_finalized():
            self._own.Free()

    def exchange(self, sends: Messages, receives: Messages) -> None:
        if MPI.Is_finalized():
            raise ArgumentError("mpi: this call comes after MPI.Finalize")
        starts: tuple[tuple[Any, Messages], ...] = (
            (self._own.Irecv, receives),
            (self._own.Isend, sends),
        )
        requests = [
            start((view[first : first + _MOST_BYTES], MPI.BYTE), rank, 0)
            for start, messages in starts
            for rank, view in messages
            for first in range(0, len(view), _MOST_BYTES)
        ]
        MPI.Request.Waitall(requests)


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
        ranks = _core.Communicator(Transport(comm))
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
