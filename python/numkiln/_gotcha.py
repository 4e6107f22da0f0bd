"""The MATLAB files of AFRL's Gotcha data set, each a degree of one circle around the scene."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from ._collection import (
    Collection,
    PulseChoice,
    Reals,
    choose_channel,
    choose_pulses,
    file_error,
    reading,
)
from ._errors import ArgumentError
from ._matlab import STRUCTURE, find_variable, read_structure

# Only its name tells a file's pass and polarisation.
NAME = re.compile(r"data_3dsar_pass(?P<pass>\d+)_az\d+_(?P<channel>[HV]{2})\.mat", re.IGNORECASE)
PULSE_FIELDS = ("x", "y", "z", "r0", "th")
FIELDS = ("fp", "freq", *PULSE_FIELDS)
# In degrees. The files of a whole circle are evenly spaced to well within this.
SMALLEST_GAP = 0.5


@dataclass(frozen=True)
class Sector:
    """The pulses of one file."""

    path: Path
    phase_history: npt.NDArray[np.complex64]
    frequencies: Reals
    positions: Reals
    reference_ranges: Reals
    middle_degrees: float
    width_degrees: float


def files_in(folder: Path) -> list[Path]:
    """Those with Gotcha's names, or if there is none, every `.mat` file."""
    with reading(folder):
        files = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".mat")
    files = [path for path in files if NAME.fullmatch(path.name)] or files
    if not files:
        raise file_error(folder, "a folder must hold .mat files, but this one has none")
    passes = sorted(set(map(pass_of, files)))
    if len(passes) > 1:
        raise ArgumentError(
            f"read_collection: a folder must hold one pass, but {folder} has passes {passes}; "
            "give a list of the files to join"
        )
    return files


def read_gotcha(files: list[Path], channel: str | int | None, pulses: PulseChoice) -> Collection:
    source = files[0] if len(files) == 1 else files[0].parent
    chosen_channel = choose_channel(channel, sorted(set(map(channel_of, files))), source)
    files = [path for path in files if channel_of(path) == chosen_channel]
    sectors = []
    for number in sorted(set(map(pass_of, files))):
        sectors += along_circle([read_sector(path) for path in files if pass_of(path) == number])

    lengths = [len(sector.positions) for sector in sectors]
    chosen = choose_pulses(pulses, sum(lengths))
    frequencies = frequencies_by_sector(sectors)
    used = np.repeat(np.arange(len(sectors)), lengths)[chosen]
    first = frequencies[used[0] if used.size > 0 else 0]
    shared = (frequencies[np.unique(used)] == first).all()
    return Collection(
        phase_history=np.concatenate([sector.phase_history for sector in sectors])[chosen],
        frequencies=first if shared else frequencies[used],
        positions=np.concatenate([sector.positions for sector in sectors])[chosen],
        reference_ranges=np.concatenate([sector.reference_ranges for sector in sectors])[chosen],
        receivers=None,
        origin=None,
        axes=None,
        pulse_count=sum(lengths),
    )


def pass_of(path: Path) -> int:
    named = NAME.fullmatch(path.name)
    return int(named["pass"]) if named else 0


def channel_of(path: Path) -> str:
    named = NAME.fullmatch(path.name)
    return named["channel"].upper() if named else "unnamed"


def read_sector(path: Path) -> Sector:
    with reading(path):
        fields = read_fields(path)
        x, y, z, r0, azimuths = (fields[name].ravel().astype(np.float64) for name in PULSE_FIELDS)
        return Sector(
            path=path,
            phase_history=np.ascontiguousarray(fields["fp"].T, np.complex64),
            frequencies=fields["freq"].ravel().astype(np.float64),
            positions=np.stack([x, y, z], axis=1),
            reference_ranges=r0,
            middle_degrees=azimuths[len(azimuths) // 2] % 360,
            width_degrees=np.ptp(np.unwrap(azimuths, period=360)),
        )


def read_fields(path: Path) -> dict[str, npt.NDArray[Any]]:
    with path.open("rb") as file:
        if file.read(10) == b"MATLAB 7.3":
            raise file_error(path, "MATLAB's format 7.3 is not supported; save it with -v7")
        file.seek(0)
        data = find_variable(file.read(), b"data")
    rule = f"a Gotcha file has one structure 'data' with {', '.join(FIELDS)}"
    if data is None or data.kind != STRUCTURE:
        raise file_error(path, f"{rule}; this has none")
    if set(data.shape) != {1}:
        raise file_error(path, f"{rule}; this has an array of them, of shape {data.shape}")
    found = read_structure(data, FIELDS)
    if missing := [name for name in FIELDS if name not in found]:
        raise file_error(path, f"{rule}; this lacks {', '.join(missing)}")

    fields = {}
    for name in FIELDS:
        if (given := found[name]) is None:
            raise file_error(path, f"data.{name} must hold numbers")
        fields[name] = given
    shape = fields["fp"].shape
    if len(shape) != 2 or 0 in shape:
        raise file_error(path, f"data.fp must be samples by pulses, but has shape {shape}")
    for name, values in fields.items():
        if values.dtype.kind not in ("iufc" if name == "fp" else "iuf"):
            raise file_error(path, f"data.{name} cannot be of type {values.dtype}")
        if not np.isfinite(values).all():
            raise file_error(path, f"data.{name} must be finite, but has NaN or infinity")
        if name == "fp" and np.abs([values.real, values.imag]).max() > np.finfo(np.float32).max:
            raise file_error(path, "data.fp must be within the range of complex64")
        length = shape[0] if name == "freq" else shape[1]
        if name != "fp" and values.size != length:
            raise file_error(
                path, f"data.{name} must have {length} values, like data.fp, but has {values.size}"
            )
    return fields


def along_circle(sectors: list[Sector]) -> list[Sector]:
    """In order of azimuth from the widest gap on, so that an arc across 0 stays in one piece."""
    sectors = sorted(sectors, key=lambda sector: sector.middle_degrees)
    middles = [sector.middle_degrees for sector in sectors]
    steps = np.diff(middles, prepend=middles[-1] - 360)
    for index, sector in enumerate(sectors):
        if steps[index] <= min(sector.width_degrees / 2, SMALLEST_GAP):
            raise ArgumentError(
                "read_collection: the files of a pass must differ in azimuth, but "
                f"{sectors[index - 1].path} and {sector.path} overlap"
            )
    start = int(steps.argmax()) if steps.max() > steps[0] + SMALLEST_GAP else 0
    return sectors[start:] + sectors[:start]


def frequencies_by_sector(sectors: list[Sector]) -> Reals:
    first = sectors[0]
    for sector in sectors:
        if len(sector.frequencies) != len(first.frequencies):
            raise ArgumentError(
                "read_collection: files that are joined must have pulses of one length, but "
                f"{first.path} has {len(first.frequencies)} samples and {sector.path} has "
                f"{len(sector.frequencies)}; read them apart and add their images"
            )
    return np.stack([sector.frequencies for sector in sectors])
