"""Radar collections in files: the result, the choice of reader, and what the readers share."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from ._errors import ArgumentError, Error, FileError, OutOfMemoryError

Reals: TypeAlias = npt.NDArray[np.float64]
Indices: TypeAlias = npt.NDArray[np.int64]
PulseChoice: TypeAlias = slice | Sequence[int] | npt.NDArray[np.integer[Any]] | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Collection:
    """P pulses of K samples, as `backproject` takes them. Lengths are in metres."""

    phase_history: npt.NDArray[np.complex64]
    """(P, K). A scatterer appears as exp(-4j pi f (range - reference range) / c)."""
    frequencies: Reals
    """In hertz: (K,) if the pulses share them, else (P, K)."""
    positions: Reals
    """(P, 3): the transmitter, from the scene's reference point, with z up."""
    reference_ranges: Reals
    """(P,): the range at which a pulse has zero phase."""
    receivers: Reals | None
    """(P, 3), or None if they equal `positions`."""
    origin: Reals | None
    """(3,): the reference point in Earth-centred coordinates. None if the file does not say."""
    axes: Reals | None
    """(3, 3): the rows east, north and up. A point p lies at `origin + p @ axes` on Earth."""
    pulse_count: int
    """The pulses of the whole channel, however many were read."""


def read_collection(
    path: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    channel: str | int | None = None,
    pulses: PulseChoice = None,
) -> Collection:
    """Reads phase history from a frequency-domain CPHD file, or from Gotcha's `.mat` files.

    `path` is a file, or a folder or list of `.mat` files, which are joined in order of azimuth.
    CPHD needs the extra `numkiln[cphd]`.

    `channel` is a name or an index, and is needed if there are several. Gotcha's channels are its
    polarisations. `pulses` is a slice, a range or an array of indices, and selects as in NumPy.
    Only those pulses of a CPHD file are read, and all parts of a file come in the same frame.
    """
    if isinstance(channel, bool) or not isinstance(channel, str | Integral | None):
        raise ArgumentError(
            f"read_collection: channel must be a name or an index, but is {channel!r}"
        )
    paths = _as_paths(path)
    try:
        return _read(paths, channel, pulses)
    except MemoryError as error:
        raise OutOfMemoryError(
            f"read_collection: {paths[0]} does not fit in memory; read fewer pulses or files"
        ) from error


def _read(paths: list[Path], channel: str | int | None, pulses: PulseChoice) -> Collection:
    formats = [_format_of(path) for path in paths]
    if formats == ["CPHD"]:
        try:
            from ._cphd import read_cphd
        except ImportError as error:
            raise ImportError(
                "read_collection: CPHD needs sarkit, and Python 3.11 or later: "
                "pip install 'numkiln[cphd]'"
            ) from error
        return read_cphd(paths[0], channel, pulses)

    for path, kind in zip(paths, formats, strict=True):
        if len(paths) > 1 and kind != "MATLAB":
            raise ArgumentError(
                f"read_collection: only .mat files can be joined, but {path} is a {kind}"
                + (" file" if kind == "CPHD" else "")
            )
    from ._gotcha import files_in, read_gotcha

    return read_gotcha(files_in(paths[0]) if formats == ["folder"] else paths, channel, pulses)


def _as_paths(path: Any) -> list[Path]:
    try:
        paths = [Path(one) for one in ([path] if isinstance(path, str | os.PathLike) else path)]
    except TypeError:
        paths = []
    if not paths:
        raise ArgumentError(
            f"read_collection: path must be a file, a folder or a list of files, but is {path!r}"
        )
    return paths


def _format_of(path: Path) -> str:
    with reading(path):
        if path.is_dir():
            return "folder"
        with path.open("rb") as file:
            start = file.read(8)
    for name in "CPHD", "MATLAB":
        if start.startswith(name.encode()):
            return name
    advice = "; save it with -v7" if path.suffix.lower() == ".mat" else ""
    raise file_error(path, f"it must be a CPHD or MATLAB file, but starts with {start!r}{advice}")


def file_error(path: Path, cause: str) -> FileError:
    return FileError(f"read_collection: {path}: {cause}")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blames the file for a failure: on damage, the readers raise errors of any type."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None)
        cause = cause or f"the file is damaged ({type(error).__name__}: {error})"
        raise file_error(path, cause) from error


def choose_channel(channel: str | int | None, names: list[str], source: Path) -> str:
    if channel is None:
        if len(names) == 1:
            return names[0]
    elif isinstance(channel, str):
        if channel in names:
            return channel
    elif -len(names) <= channel < len(names):
        return names[channel]
    raise ArgumentError(
        f"read_collection: channel must be one of {names} for {source}, or an index into them, "
        f"but is {channel!r}"
    )


def choose_pulses(pulses: PulseChoice, count: int) -> Indices:
    """The indices from 0 of the chosen ones among `count` pulses."""
    try:
        if pulses is None or isinstance(pulses, slice):
            return np.arange(*(pulses or slice(None)).indices(count), dtype=np.int64)
        # A range that is far too long must not be spelled out.
        indices = np.asarray(pulses[: 2 * count + 1] if isinstance(pulses, range) else pulses)
    except (TypeError, ValueError):
        indices = np.asarray(None)
    if indices.ndim != 1 or (indices.size > 0 and indices.dtype.kind not in "iu"):
        raise ArgumentError(
            "read_collection: pulses must be a slice, a range or a vector of integers, "
            f"but is {pulses!r}"
        )
    outside = indices[(indices < -count) | (indices >= count)]
    if outside.size > 0:
        raise ArgumentError(
            f"read_collection: pulses must be among the {count} that there are, "
            f"but one is {outside[0]}"
        )
    return indices.astype(np.int64) % count
