"""How the time and the memory of each operation grow with its job."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .jobs import JOBS
from .machine import Machine
from .report import Section, format_time, table
from .timing import median_seconds

USUAL_SIZE = 10**7


def kilobytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def bytes_and_seconds(name: str, size: int) -> tuple[int, float]:
    """The bytes are what the first call adds to its process at most, its result included."""
    JOBS[name](size // 1000, "cpu")()
    call = JOBS[name](size, "cpu")
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = kilobytes("VmRSS")
    call()
    return 1024 * (kilobytes("VmHWM") - before), median_seconds(call, runs=3)


def in_new_process(name: str, size: int) -> tuple[int, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(bytes_and_seconds, name, size).result()


def measure(machine: Machine) -> Section:
    rows = []
    for name in JOBS:
        usual_bytes, usual = in_new_process(name, USUAL_SIZE)
        large_bytes, large = in_new_process(name, 10 * USUAL_SIZE)
        times = format_time(usual), format_time(large), f"**{large / usual:.1f}**"
        rows.append([name, *times, f"{usual_bytes / 2**20:,.0f}", f"{large_bytes / 2**20:,.0f}"])
    header = ["Job", "Usual, ms", "Ten times, ms", "Ratio", "Usual, MiB", "Ten times, MiB"]
    return {"text": f"{machine.cpu.name}.\n\n{table(header, rows)}", "chart": None}
