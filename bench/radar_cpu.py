"""Backprojection on the CPU, against a textbook loop."""

import ctypes
import os
from collections.abc import Callable

import numpy as np

import numkiln as nk
from numkiln import _core

from .machine import DATA, Limits, Machine, Numbers, address, limited_to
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

EDGE = 512
FILES = ("phase_history", "frequencies", "antenna_positions", "r0")


class Image:
    """A square grid, and the exact sum at some of its pixels."""

    def __init__(self, collection: Collection, edge: int, spacing: float) -> None:
        self.collection = collection
        self.axis = spacing * (np.arange(edge) - edge / 2)
        self._some = rows, columns = tuple(np.random.default_rng(1).integers(edge, size=(2, 32)))
        points = np.stack([self.axis[columns], self.axis[rows], np.zeros(len(rows))], 1)
        self._exact = exact_pixels(np, collection, points)

    def ours(self, accuracy_db: int = 60) -> Numbers:
        grid = nk.Grid(self.axis, self.axis)
        return np.asarray(nk.backproject(*self.collection, grid, accuracy_db=accuracy_db))

    def textbook(self, machine: Machine) -> Numbers:
        import scipy.fft

        cells, *rates = textbook_profiles(np, scipy.fft, self.collection)
        image = np.zeros((len(self.axis),) * 2, np.complex128)
        machine.function("textbook_radar", "backproject", None)(
            address(cells),
            *map(ctypes.c_int64, (len(cells), cells.shape[1] - 1)),
            *map(address, self.collection[2:]),
            *map(ctypes.c_double, rates),
            address(self.axis),
            ctypes.c_int64(len(self.axis)),
            address(image),
        )
        return image

    def run(self, who: str, work: Callable[[], Numbers], least_db: int) -> tuple[float, float]:
        """The seconds on one thread, and the decibels."""
        decibels = checked_decibels(who, work()[self._some], self._exact, self.collection, least_db)
        with limited_to(1):
            return median_seconds(work, runs=5, warm_up=False), decibels

    def ratio(self, machine: Machine, seconds: float) -> str:
        peer, _ = self.run("the textbook", lambda: self.textbook(machine), 60)
        return f"**{peer / seconds:.1f}**"


def measure_case(
    machine: Machine, collection: Collection, limits: Limits, spacing: float, accuracy_db: int
) -> list[str]:
    image = Image(collection, EDGE, spacing)
    seconds, decibels = image.run("numkiln", lambda: image.ours(accuracy_db), accuracy_db)
    together = median_seconds(lambda: image.ours(accuracy_db), runs=9)
    flops = FLOPS_OF_PIXEL * EDGE**2 * len(collection.positions)
    # The textbook takes the frequencies as even, which fails at higher accuracy or further out.
    is_comparable = accuracy_db == 60 and spacing <= 0.2
    return [
        f"every {spacing} m, {accuracy_db} dB",
        f"{decibels:.0f}",
        format_time(seconds),
        image.ratio(machine, seconds) if is_comparable else "",
        f"{flops / limits.flops_per_second / seconds:.0%}",
        format_time(together),
        f"{seconds / together:.1f}",
    ]


def load_collection() -> tuple[str, Collection]:
    if (folder := DATA / "gotcha").exists():
        return "Gotcha", Collection(*(np.load(folder / f"{name}.npy") for name in FILES))
    return "Simulated", Flight(pulses=469, samples=424).collection()


def measure(machine: Machine) -> Section:
    source, collection = load_collection()
    limits = machine.cpu_limits(2**27)
    cases = [(0.2, 60), (0.5, 60), (2, 60), (0.2, 80), (0.2, 100)]
    rows = [measure_case(machine, collection, limits, *case) for case in cases]
    header = ["Pixels", "Reached, dB", "Time, ms", "Ratio", "Of limit"]
    body = table([*header, f"{len(os.sched_getaffinity(0))} threads, ms", "Speed-up"], rows)
    title = f"{machine.cpu.name}, {_core.instruction_set()}. One core: {limits}. {source} data."
    return {"text": f"{title}\n\n{body}", "chart": None}


def measure_sweep(machine: Machine) -> Section:
    source, collection = load_collection()
    rows = []
    for edge in (1, 7, 16, 33, 64, 100, 257):
        image = Image(collection, edge, 0.2)
        seconds, decibels = image.run("numkiln", image.ours, 60)
        figures = f"{decibels:.0f}", format_time(seconds), image.ratio(machine, seconds)
        rows.append([f"{edge} x {edge}", *figures])
    body = table(["Pixels", "Reached, dB", "Time, ms", "Ratio"], rows)
    title = f"One core of {machine.cpu.name}, with {_core.instruction_set()}. {source} data."
    return {"text": f"{title}\n\n{body}", "chart": None}
