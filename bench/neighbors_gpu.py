"""Searches of resident GPU arrays, with the build."""

from collections.abc import Callable
from typing import Any

import numkiln as nk

from .machine import Machine, optional_module
from .neighbor_cases import MILLION, Case, lidar, sweep, uniform
from .report import Section, format_time, table
from .timing import median_seconds


def by_products(torch: Any, points: Any, queries: Any, k: int) -> Any:
    """The expanded form, less the norms of the queries, which change no order."""
    scores = torch.addmm(points.square().sum(1), queries, points.T, alpha=-2)
    return scores.argmin(1) if k == 1 else scores.topk(k, largest=False).indices


def seconds_of(torch: Any, case: Case, who: str, search: Callable[[], Any]) -> float:
    """The host waits for each call, since one search is all that most programs have to queue."""
    case.check(who, torch.from_dlpack(search()).cpu().numpy())
    once = median_seconds(search, runs=1, wait=torch.cuda.synchronize, warm_up=False)
    return median_seconds(search, runs=3 if once > 0.1 else 25, wait=torch.cuda.synchronize)


def measure_case(torch: Any, case: Case) -> list[str]:
    points = torch.from_numpy(case.points).cuda()
    queries = None if case.queries is None else torch.from_numpy(case.queries).cuda()
    ours = seconds_of(torch, case, "numkiln", lambda: nk.knn(points, queries, case.k).indices)
    if queries is not None:
        who = "PyTorch"
        peer = seconds_of(torch, case, who, lambda: by_products(torch, points, queries, case.k))
    elif "LiDAR" in case.label:  # these stand beside the uniform million
        return [case.label, format_time(ours), "", "", ""]
    elif spatial := optional_module("cupyx.scipy.spatial"):
        who = "CuPy"
        rows = optional_module("cupy").from_dlpack(points)
        peer = seconds_of(
            torch, case, who, lambda: spatial.KDTree(rows).query(rows, case.peer_k)[1]
        )
    else:
        return [case.label, format_time(ours), "CuPy", "missing", ""]
    torch.cuda.empty_cache()
    return [case.label, format_time(ours), who, format_time(peer), f"**{peer / ours:.1f}**"]


def measure(machine: Machine) -> Section | None:
    if machine.torch is None:
        return None
    cases = [
        uniform(machine, 3, 2**10, 2**20),
        uniform(machine, 16, 2**10, 2**20),
        uniform(machine, 128, 10_000, 2**18, 10),
        uniform(machine, 3, None, MILLION, 16),
        uniform(machine, 3, None, 10 * MILLION, 16),
        *lidar()[1:],
        uniform(machine, 5, 1000, 999_999, 4),
        uniform(machine, 16, 2**10, 2**20, dtype="float64"),
        uniform(machine, 100, 10_000, 250_000, 100),
        uniform(machine, 768, 4096, 100_000, 10),
        uniform(machine, 128, 1, MILLION, 10),
        uniform(machine, 3, None, MILLION, 16, "float64"),
        uniform(machine, 3, None, MILLION, 50),
    ]
    if tiled := lidar()[1:2]:
        rows = tiled[0].points
        cases.append(Case("1,024 in the tiled LiDAR scan", rows, rows[::977] + 0.01, 1))
    return report(machine, cases)


def measure_sweep(machine: Machine) -> Section | None:
    return report(machine, sweep(machine, 4000, 200_000)) if machine.torch else None


def report(machine: Machine, cases: list[Case]) -> Section | None:
    if (gpu := machine.gpu) is None:
        return None
    torch = machine.torch
    header = ["Queries in points x dimension", "numkiln, ms", "Peer", "Peer, ms", "Ratio"]
    body = table(header, [measure_case(torch, case) for case in cases])
    return {"text": f"{gpu.name}. PyTorch {torch.__version__}.\n\n{body}", "chart": None}
