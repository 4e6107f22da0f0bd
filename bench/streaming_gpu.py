"""Host data that streams through a GPU under a limit of a quarter of its size."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import numkiln as nk
from numkiln import _core

from .machine import Machine
from .radar_cases import Flight
from .report import Section, format_time, table
from .timing import median_seconds

DATA_BYTES = 2**31


@dataclass(frozen=True)
class Work:
    name: str
    large: list[Any]
    """The inputs that stream, on the GPU."""
    prepare: Callable[..., Callable[[], Any]]
    """Gives the call for those inputs, wherever they are."""
    tolerance: float = 0


def solves(torch: Any, order: int) -> Work:
    count = DATA_BYTES // (4 * order * (order + 1))
    a = torch.rand(count, order, order, device="cuda") + order * torch.eye(order, device="cuda")

    def prepare(a: Any, b: Any) -> Callable[[], Any]:
        x = torch.empty_like(b, pin_memory=b.is_pinned())
        return lambda: nk.solve(a, b, device="cuda", out=x)

    return Work(f"solve, order {order}", [a, torch.rand(count, order, 1, device="cuda")], prepare)


def searches(torch: Any, dimension: int, count: int) -> Work:
    def prepare(points: Any) -> Callable[[], Any]:
        queries = all_queries.to(points.device)
        return lambda: nk.knn(points, queries, 10, device="cuda").distances

    all_queries = torch.rand(count, dimension)
    points = torch.rand(DATA_BYTES // (4 * dimension), dimension, device="cuda")
    return Work(f"knn, {count:,} queries, dimension {dimension}", [points], prepare)


def images(torch: Any, side: int) -> Work:
    flight = Flight(pulses=DATA_BYTES // (8 * 4096), samples=4096)
    frequencies = 9.6e9 + flight.bandwidth * (np.arange(flight.samples) / flight.samples - 0.5)
    geometry = frequencies, flight.positions(), np.full(flight.pulses, flight.range)
    axis = 0.1 * (np.arange(side) - side / 2)

    def prepare(samples: Any) -> Callable[[], Any]:
        return lambda: nk.backproject(samples, *geometry, nk.Grid(axis, axis), device="cuda")

    samples = torch.randn(flight.pulses, flight.samples, dtype=torch.complex64, device="cuda")
    return Work(f"backproject, {side:,} x {side:,}", [samples], prepare, tolerance=2e-3)


@contextlib.contextmanager
def memory_limit(size: int) -> Iterator[None]:
    _core.set_memory_limit(size, False)
    try:
        yield
    finally:
        _core.set_memory_limit(0, False)


def measure_work(torch: Any, work: Work) -> list[str]:
    def seconds(call: Callable[[], object]) -> float:
        return median_seconds(call, runs=3, wait=torch.cuda.synchronize, warm_up=False)

    def copy_and_stream(inputs: list[Any]) -> tuple[float, float]:
        call = work.prepare(*inputs)
        with memory_limit(DATA_BYTES // 4):
            if not (call().cuda() - expected).norm() <= work.tolerance * expected.norm():
                raise AssertionError(f"{work.name}: streaming has changed the result")
            streamed = seconds(call)
        pairs = list(zip(work.large, inputs, strict=True))
        return seconds(lambda: [to.copy_(host) for to, host in pairs]), streamed

    on_gpu = work.prepare(*work.large)
    expected = on_gpu().clone()
    resident = seconds(on_gpu)
    pinned = [torch.empty(x.shape, dtype=x.dtype, pin_memory=True).copy_(x) for x in work.large]
    transfer, from_pinned = copy_and_stream(pinned)
    plain, from_ordinary = copy_and_stream([torch.empty_like(x).copy_(x) for x in pinned])
    return [
        work.name,
        *map(format_time, (resident, transfer, from_pinned)),
        f"**{from_pinned / max(resident, transfer):.2f}**",
        *map(format_time, (plain, from_ordinary)),
        f"**{plain / from_ordinary:.1f}**",
    ]


def measure(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None or (torch := machine.torch) is None:
        return None
    works: list[Callable[[], Work]] = [
        lambda: solves(torch, 8),
        lambda: solves(torch, 128),
        lambda: searches(torch, 128, 1000),
        lambda: searches(torch, 128, 30_000),
        lambda: searches(torch, 3, 1000),
        lambda: images(torch, 256),
        lambda: images(torch, 1024),
    ]
    header = ["Work", "Resident, ms", "Transfer, ms", "From pinned, ms", "Over the longer"]
    header += ["cudaMemcpy, ms", "From ordinary, ms", "Ratio"]
    body = table(header, [measure_work(torch, make()) for make in works])
    return {"text": f"{gpu.name}, with {machine.cpu.name}.\n\n{body}", "chart": None}
