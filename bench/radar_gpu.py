"""Backprojection of resident phase history on the GPU."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import numkiln as nk

from .machine import Limits, Machine, optional_module
from .radar_cases import (
    FLOPS_OF_PIXEL,
    Collection,
    Flight,
    checked_decibels,
    exact_pixels,
    textbook_profiles,
)
from .report import Section, format_time, table
from .timing import median_seconds

# A thread sums a pixel in float64.
TEXTBOOK = """
extern "C" __global__ void backproject(
    const double2* __restrict__ profiles, int pulses, int length,
    const double* __restrict__ positions, const double* __restrict__ reference_ranges,
    double cells_per_metre, double radians_per_metre, const double* axis, const double* heights,
    int edge, double2* image) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= edge || column >= edge) return;
  const double x = axis[column], y = axis[row], z = heights[row * edge + column];
  double2 sum{};
  for (int pulse = 0; pulse < pulses; ++pulse) {
    const double* a = positions + 3 * pulse;
    const double dx = x - a[0], dy = y - a[1], dz = z - a[2];
    const double range = sqrt(dx * dx + dy * dy + dz * dz) - reference_ranges[pulse];
    const double place = range * cells_per_metre, below = floor(place), t = place - below;
    const double2* cell = profiles + pulse * (length + 1) + (int(below) & (length - 1));
    const double re = cell[0].x + t * (cell[1].x - cell[0].x);
    const double im = cell[0].y + t * (cell[1].y - cell[0].y);
    double sine, cosine;
    sincospi(range * (radians_per_metre / 3.141592653589793), &sine, &cosine);
    sum.x += re * cosine - im * sine;
    sum.y += re * sine + im * cosine;
  }
  image[row * edge + column] = sum;
}
"""
AIRBORNE = Flight()


@dataclass(frozen=True)
class Case:
    label: str
    flight: Flight = AIRBORNE
    edge: int = 4096
    spacing: float = 0.06
    has_hills: bool = False
    has_receivers: bool = False
    accuracy_db: float = 60


CASES = [
    Case("level"),
    Case("a height for each pixel", has_hills=True),
    Case("pixels every 0.2 m", spacing=0.2),
    Case("the same, with heights", spacing=0.2, has_hills=True),
    Case("pixels every 1 m", spacing=1),
    Case("a separate receiver", has_receivers=True),
    Case("700 km, 150 MHz, every 1 m", Flight(700e3, 150e6), spacing=1),
    Case("20 m, 2 GHz, every 1 cm", Flight(20, 2e9), spacing=0.01),
    Case("80 dB", accuracy_db=80),
    Case("100 dB", accuracy_db=100),
    *(
        Case(f"{edge:,} x {edge:,} pixels, every 0.2 m", edge=edge, spacing=0.2)
        for edge in (1001, 512, 129, 33, 7)
    ),
]


def textbook(collection: Collection, axis: Any, heights: Any) -> Callable[[], Any] | None:
    if (cupy := optional_module("cupy")) is None:
        return None
    kernel = cupy.RawKernel(TEXTBOOK, "backproject")
    own = Collection(*map(cupy.asarray, collection))
    axis, heights = cupy.asarray(axis), cupy.asarray(heights)

    def run() -> Any:
        cells, *rates = textbook_profiles(cupy, cupy.fft, own)
        image = cupy.empty(heights.shape, cupy.complex128)
        sizes = map(np.int32, (len(cells), cells.shape[1] - 1))
        arguments = (cells, *sizes, *own[2:], *rates, axis, heights, np.int32(len(axis)), image)
        kernel((math.ceil(len(axis) / 16),) * 2, (16, 16), arguments)
        return image

    return run


def measure_case(torch: Any, case: Case, limits: Limits | None) -> list[str]:
    collection = Collection(*(torch.from_numpy(part).cuda() for part in case.flight.collection()))
    steps = torch.arange(case.edge, dtype=torch.float64, device="cuda") - case.edge / 2
    axis = case.spacing * steps
    # Slopes of up to 30 degrees.
    heights = (
        case.has_hills * 40 * case.spacing * torch.outer((steps / 90).sin(), (steps / 70).cos())
    )
    grid = nk.Grid(axis, axis, heights if case.has_hills else 0)
    receivers = None
    if case.has_receivers:
        receivers = torch.from_numpy(replace(case.flight, azimuth=1.2).positions()).cuda()
    rows, columns = torch.from_numpy(np.random.default_rng(1).integers(case.edge, size=(2, 64)))
    points = torch.stack([axis[columns], axis[rows], heights[rows, columns]], 1)
    exact = exact_pixels(torch, collection, points, receivers)

    def run(who: str, work: Callable[[], Any], runs: int) -> tuple[float, float]:
        found = torch.from_dlpack(work())[rows, columns]
        decibels = checked_decibels(who, found, exact, collection, case.accuracy_db)
        return median_seconds(work, runs=runs, wait=torch.cuda.synchronize, warm_up=False), decibels

    def ours() -> Any:
        return nk.backproject(*collection, grid, receivers=receivers, accuracy_db=case.accuracy_db)

    seconds, decibels = run("numkiln", ours, 5)
    comparable = case.accuracy_db <= 60 and not case.has_receivers
    peer = textbook(collection, axis, heights) if comparable else None
    ratio = f"**{run('the textbook', peer, 3)[0] / seconds:.1f}**" if peer else ""
    rate = case.edge**2 * case.flight.pulses / seconds
    share = f"{FLOPS_OF_PIXEL * rate / limits.flops_per_second:.0%}" if limits else ""
    return [
        case.label,
        f"{decibels:.0f}",
        format_time(seconds),
        f"**{rate / 1e9:,.0f}**",
        ratio,
        share,
    ]


def measure(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None or (torch := machine.torch) is None:
        return None
    limits = machine.gpu_limits(2**28)
    header = ["Case", "Reached, dB", "Time, ms", "Billion a second", "Ratio", "Of limit"]
    body = table(header, [measure_case(torch, case, limits) for case in CASES])
    return {"text": f"{gpu.name}: {limits}.\n\n{body}", "chart": None}
