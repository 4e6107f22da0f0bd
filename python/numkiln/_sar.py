"""Synthetic-aperture radar images. Lengths are in metres, and frequencies in hertz."""

from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._errors import ArgumentError
from ._types import AnyArray, DeviceChoice, Progress

Window: TypeAlias = Literal["hann", "hamming", "taylor"] | AnyArray | None


@dataclass(frozen=True, eq=False)
class Grid:
    """Pixel [i, j] lies at `origin + x[j] * axes[0] + y[i] * axes[1] + z[i, j] * axes[2]`."""

    x: AnyArray
    """The coordinate of each column, with any spacing."""
    y: AnyArray
    """That of each row."""
    z: float | AnyArray = 0.0
    """One height, or an array that broadcasts to the image."""
    _: KW_ONLY
    origin: AnyArray = (0.0, 0.0, 0.0)
    axes: AnyArray = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
    """Three rows, such as east, north and up in Earth-centred coordinates."""

    def __post_init__(self) -> None:
        if isinstance(self.z, Real):
            object.__setattr__(self, "z", float(self.z))
        object.__setattr__(self, "origin", tuple(_numbers("origin", self.origin, (3,))))
        object.__setattr__(self, "axes", tuple(map(tuple, _numbers("axes", self.axes, (3, 3)))))


def _numbers(name: str, given: Any, shape: tuple[int, ...]) -> Any:
    try:
        # tolist also fetches from a GPU.
        values = np.asarray(given.tolist() if hasattr(given, "tolist") else given)
    except (TypeError, ValueError):
        values = np.asarray(None)
    if values.shape != shape or values.dtype.kind not in "iuf":
        raise ArgumentError(f"Grid: {name} must be real with shape {shape}, but is {given!r}")
    return values.astype(np.float64).tolist()


def backproject(
    phase_history: AnyArray,
    frequencies: AnyArray,
    positions: AnyArray,
    reference_ranges: AnyArray,
    pixels: Grid | AnyArray,
    *,
    receivers: AnyArray | None = None,
    window: Window = None,
    add_to: AnyArray | None = None,
    accuracy_db: float = 60,
    device: DeviceChoice = None,
    progress: Progress = None,
    out: AnyArray | None = None,
) -> AnyArray:
    """The complex image: at each pixel, the sum over pulses p and samples k of

        phase_history[p, k] * exp(4j * pi * frequencies[k] * (range[p] - reference_ranges[p]) / c)

    where range[p] is the distance from positions[p] to the pixel. Arrays on the CPU go with those
    on a GPU, where the result then is.

    Args:
        phase_history: (pulses, samples). It is read in blocks, so it may be a mapped file.
        frequencies: (samples,) or (pulses, samples), evenly spaced or nearly so.
        positions: (pulses, 3), of the antenna.
        reference_ranges: (pulses,), the range at which each pulse has zero phase.
        pixels: A Grid, or any positions (..., 3).
        receivers: (pulses, 3). With them, a range is half the path from `positions` over the
            pixel to here.
        window: The name of a taper across both frequencies and pulses, or real weights that
            broadcast to the phase history.
        add_to: A complex image that the result is added to in place, and which is returned. A
            call that fails leaves it as it was.
        accuracy_db: From 20 to 100: the least ratio of RMS level to RMS error, over the whole
            scene. Beside a bright reflector, the error is so far below that one's peak.
    """
    return _core.backproject(
        (phase_history, frequencies, positions, reference_ranges),
        pixels,
        isinstance(pixels, Grid),
        receivers,
        window,
        add_to,
        accuracy_db,
        device,
        progress,
        out,
        None,
        "pulses",
    )
