"""Jobs under mpirun, with one thread on each rank."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, linalg

from .machine import DATA, Machine
from .report import Section, format_time, table

RANKS = 8
ROWS_OF_RANK = 4096
MODEL_BYTES_PER_SECOND = 1e9
MODEL_LATENCY = 5e-6
ON_SEPARATE_CORES = ("--use-hwthread-cpus", "--map-by", "core", "--bind-to", "hwthread")
"""Two ranks share a physical core only if there are too few."""
ONE_THREAD = dict.fromkeys(("NUMKILN_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def run(ranks: int, python: Path, *arguments: object) -> Any:
    """A conda environment has an mpirun of its own."""
    launcher = shutil.which("mpirun", path=f"{python.parent}:{os.environ['PATH']}")
    words = (launcher, *ON_SEPARATE_CORES, "-n", ranks, python, *arguments)
    printed = subprocess.check_output(list(map(str, words)), env=os.environ | ONE_THREAD, text=True)
    return json.loads(printed.splitlines()[-1])


def run_own(ranks: int, *job: object) -> Any:
    return run(ranks, Path(sys.executable), "-m", "mpi4py", "-m", "bench.rank_jobs", *job)


def has_ranks(count: int) -> bool:
    has_mpi = shutil.which("mpirun") is not None and find_spec("mpi4py") is not None
    return has_mpi and len(os.sched_getaffinity(0)) >= count


def measure_fixed_work(machine: Machine) -> Section | None:
    if not has_ranks(RANKS):
        return None
    one, many = (run_own(ranks, "fixed_work") for ranks in (1, RANKS))
    rows = [
        [name, format_time(one[name]), format_time(many[name]), f"**{one[name] / many[name]:.1f}**"]
        for name in one
    ]
    body = table(["Work", "1 rank, ms", f"{RANKS} ranks, ms", "Ratio"], rows)
    return {"text": f"{machine.cpu.name}.\n\n{body}", "chart": None}


def model_table(measured: dict[int, Any]) -> str:
    """The end ranks have one neighbour, so two ranks say nothing of the traffic."""
    counts = [ranks for ranks in measured if ranks > 2]
    work = measured[2]["seconds"]

    def extended(name: str, ranks: int) -> float:
        line = np.polyfit(np.log2(counts), [measured[count][name] for count in counts], 1)
        return float(np.polyval(line, np.ceil(np.log2(ranks))))

    rows = []
    for ranks in (64, 256, 1000):
        sent, exchanges = extended("sent", ranks), extended("exchanges", ranks)
        seconds = work + sent / MODEL_BYTES_PER_SECOND + exchanges * MODEL_LATENCY
        counted = (f"{number:,.0f}" for number in (ranks, ranks * ROWS_OF_RANK, sent, exchanges))
        rows.append([*counted, format_time(seconds), f"{work / seconds:.0%}"])
    return table(["Ranks", "Order", "Bytes sent", "Exchanges", "Time, ms", "Efficiency"], rows)


def measure_growing_work(machine: Machine) -> Section | None:
    if not has_ranks(RANKS):
        return None
    measured = {
        ranks: run_own(ranks, "growing_work", ROWS_OF_RANK)
        for ranks in filter(has_ranks, (2, 4, 8, 16))
    }
    rows = []
    for ranks, found in measured.items():
        counts = (
            ranks,
            ranks * ROWS_OF_RANK,
            found["kept"],
            found["sent"],
            found["exchanges"],
            found["memory"] / 2**20,
        )
        rows.append([*(f"{count:,.0f}" for count in counts), format_time(found["seconds"])])
    header = [
        "Ranks",
        "Order",
        "Kept products",
        "Bytes sent",
        "Exchanges",
        "Memory, MiB",
        "Time, ms",
    ]
    model = f"**A model, not a measurement:**\n\n{model_table(measured)}"
    return {"text": f"{machine.cpu.name}.\n\n{table(header, rows)}\n\n{model}", "chart": None}


def lay_out(molecule: str, folder: Path) -> int:
    """Writes the files that both sides read, and returns the number of occupied orbitals."""
    occupied: int = json.loads((DATA / f"spamm/{molecule}.json").read_text())["occupied"]
    h, s = (io.mmread(DATA / f"spamm/{molecule}_{name}.mtx.gz", spmatrix=False) for name in "HS")
    for name, matrix in (("h.mtx", h), ("s.mtx", s)):
        io.mmwrite(folder / name, matrix, symmetry="general")
    states = linalg.eigh(h.toarray(), s.toarray())[1][:, :occupied]
    np.save(folder / "p.npy", states @ states.T)
    return occupied


def measure_density(machine: Machine) -> Section | None:
    """NUMKILN_NTPOLY_PYTHON is the Python of a conda environment with ntpoly and mpi4py."""
    peer = os.environ.get("NUMKILN_NTPOLY_PYTHON")
    if peer is None or not has_ranks(2) or not (DATA / "spamm").exists():
        return None
    rows = []
    for molecule in ("water100", "alkane150"):
        with tempfile.TemporaryDirectory() as folder:
            occupied = lay_out(molecule, Path(folder))
            for tolerance in (1e-3, 1e-6):
                settings: list[object] = []
                for ranks in (1, 2):
                    ours = run_own(ranks, "density", folder, occupied, tolerance)
                    script = Path(__file__).with_name("ntpoly_job.py")
                    theirs = run(ranks, Path(peer), script, folder, occupied, tolerance, *settings)
                    settings = theirs["settings"]
                    sides = [
                        (format_time(side["seconds"]), f"{side['error']:.0e}")
                        for side in (ours, theirs)
                    ]
                    ratio = f"**{theirs['seconds'] / ours['seconds']:.1f}**"
                    rows.append(
                        [
                            molecule,
                            str(ranks),
                            f"{tolerance:.0e}",
                            *sides[0],
                            *sides[1],
                            theirs["settings"][0],
                            ratio,
                        ]
                    )
    header = [
        "Molecule",
        "Ranks",
        "Allowed error",
        "numkiln, ms",
        "Error",
        "NTPoly, ms",
        "Error",
        "Its method",
        "Ratio",
    ]
    return {"text": f"{machine.cpu.name}.\n\n{table(header, rows)}", "chart": None}
