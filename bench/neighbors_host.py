"""Searches of arrays in host memory, with the build: on one core, and with the whole machine."""

import functools
import math
import os
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np

import numkiln as nk
from numkiln import _core

from .blas import blas_kernels
from .machine import Machine, limited_to, optional_module
from .neighbor_cases import MILLION, SHAPES, Case, lidar, sweep, uniform
from .neighbors_gpu import by_products
from .report import Section, format_time, table
from .timing import median_seconds, medians_in_turn

Search = Callable[[], Any]
"""Returns the indices."""

PEERS_FOR_ANY_K = ["FAISS", "nanoflann", "pykdtree", "SciPy"]
CPU_PEERS = [*PEERS_FOR_ANY_K, "Plain loop"]
PYKDTREE_DIMENSIONS = 127


def cpu_peers(machine: Machine, case: Case, threads: int) -> dict[str, Search]:
    points, queries, k = case.points, case.peer_queries, case.peer_k
    # With few queries, larger leaves save more of the build than they cost.
    leaf = 128 if len(points) > 8 * len(queries) else 16
    native = machine.module("neighbor_peers")

    def call_native(function: Any) -> Any:
        shape = len(queries), k
        indices = np.empty(shape, np.uint32)
        function(points, queries, np.empty(shape, np.float32), indices, threads)
        return indices

    peers: dict[str, Search] = {}
    if (faiss := optional_module("faiss")) and len(points) * len(queries) < 2e9:
        faiss.omp_set_num_threads(threads)
        # By default it keeps the expanded form, which is several times faster, for larger searches.
        faiss.cvar.distance_compute_blas_threshold = 0 if len(queries) > 1 else 2**30
        peers["FAISS"] = lambda: faiss.knn(queries, points, k)[1]
    if hasattr(native, "nanoflann"):
        peers["nanoflann"] = lambda: call_native(native.nanoflann)
    if (pykdtree := optional_module("pykdtree.kdtree")) and points.shape[1] <= PYKDTREE_DIMENSIONS:
        peers["pykdtree"] = lambda: pykdtree.KDTree(points, leafsize=leaf).query(queries, k)[1]
    if spatial := optional_module("scipy.spatial"):
        tree = functools.partial(
            spatial.KDTree, points, leaf, compact_nodes=False, balanced_tree=False
        )
        workers = threads if len(queries) > 1 else 1
        peers["SciPy"] = lambda: tree().query(queries, k, workers=workers)[1]
    if native and k == 1:
        peers["Plain loop"] = lambda: call_native(native.plain_loop)
    return peers


def time_all(case: Case, ours: Search, peers: dict[str, Search], in_turn: bool) -> dict[str, float]:
    """A peer that is far behind the fastest, or takes seconds, is not timed again."""
    seconds = {}
    for who, search in {"numkiln": ours, **peers}.items():
        found: list[Any] = []
        seconds[who] = median_seconds(lambda: found.append(search()), runs=1, warm_up=False)  # noqa: B023
        case.check(who, found[0])
        if seconds[who] < 0.5 or who in ("numkiln", "PyTorch"):
            seconds[who] = median_seconds(search, runs=3, warm_up=False)
    fastest = min((seconds[who] for who in peers), default=seconds["numkiln"])
    close = [who for who in peers if seconds[who] < min(2 * fastest, 2)]
    rivals = {"numkiln": ours, **{who: peers[who] for who in close}}
    runs, calls = 5 if fastest > 0.1 else 15, math.ceil(0.005 / fastest)
    if in_turn:
        medians = medians_in_turn(list(rivals.values()), runs=runs, calls=calls)
    else:  # the idle threads of one library would spin in the turn of the next
        medians = [median_seconds(work, runs=3 * runs, calls=calls) for work in rivals.values()]
    return seconds | dict(zip(rivals, medians, strict=True))


def rows_and_mean(timings: dict[str, dict[str, float]], peers: list[str]) -> list[list[str]]:
    """The mean is of the first ten cases: the listed shapes, or a sweep's dimensions."""
    rows, ratios = [], []
    for label, seconds in timings.items():
        ratios.append(
            min((seconds[who] for who in peers if who in seconds), default=math.nan)
            / seconds["numkiln"]
        )
        times = [format_time(seconds[who]) if who in seconds else "" for who in ["numkiln", *peers]]
        rows.append([label, *times, f"**{ratios[-1]:.1f}**"])
    mean = statistics.geometric_mean(ratios[: len(SHAPES)])
    rows.insert(len(SHAPES), ["Geometric mean", *[""] * (len(peers) + 1), f"**{mean:.1f}**"])
    return rows


def report(heading: str, timings: dict[str, dict[str, float]], peers: list[str]) -> Section:
    heading += blas_kernels("FAISS")
    if missing := [who for who in peers if not any(who in times for times in timings.values())]:
        heading += f" Missing: {', '.join(missing)}."
    header = ["Queries in points x dimension", "numkiln, ms", *peers, "Ratio"]
    return {"text": f"{heading}\n\n{table(header, rows_and_mean(timings, peers))}", "chart": None}


def ours_on(case: Case, device: str | None) -> Search:
    points, queries, k = case.points, case.queries, case.k
    return lambda: nk.knn(points, queries, k, device=device).indices


def measure_one_core(machine: Machine) -> Section:
    cases = [uniform(machine, *shape) for shape in SHAPES]
    cases += [*lidar()[:2], uniform(machine, 3, None, MILLION, 16)]
    return on_one_core(machine, cases, CPU_PEERS)


def measure_sweep(machine: Machine) -> Section:
    return on_one_core(machine, sweep(machine, 500, 30_000), PEERS_FOR_ANY_K)


def on_one_core(machine: Machine, cases: list[Case], peers: list[str]) -> Section:
    with limited_to(1):
        timings = {
            case.label: time_all(case, ours_on(case, None), cpu_peers(machine, case, 1), True)
            for case in cases
        }
    heading = f"One core of {machine.cpu.name}, with {_core.instruction_set()}."
    return report(heading, timings, peers)


def measure_whole_machine(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None or (torch := machine.torch) is None:
        return None
    threads = len(os.sched_getaffinity(0))

    def peers_of(case: Case) -> dict[str, Search]:
        def through_gpu() -> Any:
            points, queries = (torch.from_numpy(x).cuda() for x in (case.points, case.queries))
            return by_products(torch, points, queries, 1).cpu().numpy()

        return {"PyTorch": through_gpu, **cpu_peers(machine, case, threads)}

    cases = [uniform(machine, *shape) for shape in SHAPES]
    with limited_to(threads):
        timings = {
            case.label: time_all(case, ours_on(case, "auto"), peers_of(case), False)
            for case in cases
        }
    heading = f"{gpu.name}, and {threads} cores of {machine.cpu.name}."
    return report(heading, timings, ["PyTorch", *CPU_PEERS])


def measure_threads(machine: Machine) -> Section:
    threads = len(os.sched_getaffinity(0))
    cases = [uniform(machine, 16, 2**10, 2**20), uniform(machine, 128, 4096, 2**16, 10)]
    rows = []
    for case in [*cases, uniform(machine, 3, None, MILLION, 16)]:
        case.check("numkiln", ours_on(case, None)())
        times = []
        for count in (1, threads):
            with limited_to(count):
                times.append(median_seconds(ours_on(case, None), runs=3 if count == 1 else 15))
        rows.append([case.label, *map(format_time, times), f"**{times[0] / times[1]:.1f}**"])
    header = ["Queries in points x dimension", "1 thread, ms", f"{threads} threads, ms", "Ratio"]
    return {"text": f"{machine.cpu.name}.\n\n{table(header, rows)}", "chart": None}
