"""Reading text, on one thread."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import numkiln as nk

from .machine import Machine, Numbers
from .report import Section, table
from .timing import median_seconds

ROWS = 1_000_000


def lines(row: str, values: Numbers) -> str:
    return (f"{row}\n" * len(values)) % tuple(values.ravel().tolist())


def files() -> Iterator[tuple[str, str, str, Numbers]]:
    """A label, an ending, the text, and what it holds."""
    rng = np.random.default_rng(0)
    exact = rng.uniform(-1000, 1000, (ROWS, 3))
    short = exact.round(4)
    small = rng.integers(0, 256, (ROWS // 20, 128))
    points = lines("%.4f %.4f %.4f", short)
    yield "17 digits", ".csv", lines("%r,%r,%r", exact), exact
    yield "4 decimals", ".csv", lines("%.4f,%.4f,%.4f", short), short
    yield "whole numbers up to 255", ".csv", lines(",".join(["%d"] * 128), small), small
    german = lines("Punkt;%.4f;%.4f;%.4f\r", short).replace(".", ",")
    yield "labels, decimal commas, CRLF", ".csv", f"Name;x;y;z\r\n{german}", short
    yield "as `numpy.savetxt` writes", ".txt", lines("%.18e %.18e %.18e", exact), exact
    yield "atoms", ".xyz", f"{ROWS}\n\n{lines('C %12.4f %12.4f %12.4f', short)}", short
    properties = "".join(f"property float {axis}\n" for axis in "xyz")
    header = f"ply\nformat ascii 1.0\nelement vertex {ROWS}\n{properties}end_header\n"
    yield "float32", ".ply", header + points, short.astype(np.float32)
    header = f"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS {ROWS}\nDATA ascii\n"
    yield "float32", ".pcd", header + points, short.astype(np.float32)
    entries = np.column_stack([rng.integers(1, ROWS, (ROWS, 2)), exact[:, 0]])
    header = f"%%MatrixMarket matrix coordinate real general\n{ROWS} {ROWS} {ROWS}\n"
    yield "17 digits", ".mtx", header + lines("%d %d %r", entries), exact[:, 0]


def measure(machine: Machine) -> Section:
    def measure_file(path: Path, label: str, text: str, expected: Numbers) -> list[str]:
        size = path.write_bytes(text.encode())
        found = nk.read(path)
        if not np.array_equal(found.values if isinstance(found, nk.Triplets) else found, expected):
            raise AssertionError(f"numkiln is wrong on {path.suffix}, {label}")
        seconds = median_seconds(lambda: nk.read(path), runs=5)
        return [f"`{path.suffix}`", label, f"{size / 1e6:.0f}", f"**{size / seconds / 1e6:,.0f}**"]

    with tempfile.TemporaryDirectory() as folder:
        rows = [
            measure_file(Path(folder, f"a{ending}"), label, text, values)
            for label, ending, text, values in files()
        ]
    body = table(["Format", "Numbers", "MB", "MB/s"], rows)
    return {"text": f"{machine.cpu.name}.\n\n{body}", "chart": None}
