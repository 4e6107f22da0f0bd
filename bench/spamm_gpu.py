"""Products of resident GPU matrices with decay."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

import numkiln as nk

from .decay_cases import BANDED, LATTICE, ORDER, envelope, require_within, sweep_table
from .machine import Machine
from .report import Section, format_time, table
from .timing import median_seconds

TYPES = ("float16", "float32", "float64")
SPLIT_PRODUCTS = 6


def seconds_of(torch: Any, work: Callable[[], object]) -> float:
    once = median_seconds(work, runs=1, wait=torch.cuda.synchronize)
    runs = 3 if once > 0.05 else 11
    return median_seconds(work, runs=runs, wait=torch.cuda.synchronize, warm_up=False)


class Operands:
    """Two matrices, and their dense product by cuBLAS."""

    def __init__(self, torch: Any, kind: str, dtype: str, order: int = ORDER) -> None:
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.manual_seed(0)
        with torch.device("cuda"):
            decay = envelope(torch, kind, order)
        self._torch = torch
        self.a, self.b = ((torch.randn_like(decay) * decay).to(getattr(torch, dtype)) for _ in "ab")
        self.exact = self.a.double() @ self.b.double()
        self.norm = float(self.exact.norm())
        # float64 has no better reference here, so its rounding is estimated.
        self.rounding = self.error_of(self.a @ self.b) or self.norm * 2.0**-53 * math.sqrt(order)
        self.dense_seconds = seconds_of(torch, lambda: self.a @ self.b)

    def error_of(self, c: Any) -> float:
        return float((c.double() - self.exact).norm())

    def run(self, **rule: Any) -> tuple[float, float, nk.SpammReport]:
        """The seconds, the relative error and the report."""
        c, report = nk.spamm(self.a, self.b, **rule)
        error = self.error_of(c)
        require_within(error, report.error_bound, self.rounding)
        seconds = seconds_of(self._torch, lambda: nk.spamm(self.a, self.b, **rule))
        return seconds, error / self.norm, report


def measure(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None or (torch := machine.torch) is None:
        return None
    source = torch.rand(2**28, device="cuda")
    copy_rate = 2 * source.nbytes / seconds_of(torch, source.clone)
    rows = []
    for kind, order, shares in (
        (BANDED, ORDER, (1, 0.25, 0.05)),
        (LATTICE, ORDER, (0.05,)),
        (BANDED, 16_001, (0.05,)),
    ):
        for dtype in TYPES:
            operands = Operands(torch, kind, dtype, order)
            if dtype == "float16" and (kind, order) == (BANDED, ORDER):
                half_seconds = operands.dense_seconds
            at_full_rate = operands.dense_seconds
            if dtype == "float32":
                at_full_rate = SPLIT_PRODUCTS * half_seconds * (order / ORDER) ** 3
            for keep in shares:
                seconds, error, report = operands.run(keep=keep)
                by_tolerance = operands.run(tolerance=report.error_bound)[0] if keep < 1 else None
                least = max(keep * at_full_rate, 3 * operands.a.nbytes / copy_rate)
                rows.append(
                    [
                        f"{kind}, {keep:.0%}" + ("" if order == ORDER else f", order {order:,}"),
                        dtype,
                        f"{error:.0e}",
                        format_time(seconds),
                        format_time(by_tolerance) if by_tolerance else "",
                        format_time(operands.dense_seconds),
                        f"**{operands.dense_seconds / seconds:.3g}**",
                        f"{least / seconds:.0%}",
                    ]
                )
    header = ["Products kept", "Type", "Error", "By keep, ms", "By tolerance, ms", "cuBLAS, ms"]
    body = table([*header, "Ratio", "Of limit"], sorted(rows, key=lambda row: row[1]))
    title = f"{gpu.name}: copy {copy_rate / 1e9:,.0f} GB/s. PyTorch {torch.__version__}."
    return {"text": f"{title}\n\n{body}", "chart": None}


def measure_sweep(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None or (torch := machine.torch) is None:
        return None

    def times(dtype: str, order: int, keep: float) -> tuple[float, float]:
        operands = Operands(torch, BANDED, dtype, order)
        return operands.run(keep=keep)[0], operands.dense_seconds

    body = sweep_table(TYPES, (257, 1000, 2047, 2048, 2049, 4000, 8193), times)
    return {"text": f"{gpu.name}. PyTorch {torch.__version__}.\n\n{body}", "chart": None}


def truncated_at_error(operands: Operands, error: float, both: bool) -> tuple[Any, Any]:
    """a, and b too if `both`, truncated just so much that their product has at least that error."""
    low, high = -30.0, 0.0
    for _ in range(10):
        middle = (low + high) / 2
        a, b = (nk.truncate(x, threshold=2**middle) for x in (operands.a, operands.b))
        c, _ = nk.spamm(a, b if both else operands.b, tolerance=error / 100)
        low, high = (middle, high) if operands.error_of(c) < error else (low, middle)
    a, b = (nk.truncate(x, threshold=2**high) for x in (operands.a, operands.b))
    return a, b if both else operands.b


def sparse_seconds(torch: Any, operands: Operands, error: float) -> tuple[float, float]:
    """Of cuSPARSE's faster product, and of PyTorch's own in blocks. Converting is not timed."""

    def seconds(left: Any, right: Any) -> float:
        try:
            found = operands.error_of((left @ right).to_dense())
        except RuntimeError:  # it lacks the resources
            return math.inf
        require_within(found, 1.2 * error, operands.rounding)
        return median_seconds(
            lambda: left @ right, runs=3, wait=torch.cuda.synchronize, warm_up=False
        )

    most_terms = 4e9  # beyond this, SpGEMM has no room for its work
    a, b = truncated_at_error(operands, error, both=False)
    by_rows, by_blocks = seconds(a.to_sparse_csr(), b), seconds(a.to_sparse_bsr((32, 32)), b)
    a, b = truncated_at_error(operands, error, both=True)
    if (a != 0).sum(0).double() @ (b != 0).sum(1).double() < most_terms:
        by_rows = min(by_rows, seconds(a.to_sparse_csr(), b.to_sparse_csr()))
    return by_rows, by_blocks


def measure_against_error(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None or (torch := machine.torch) is None:
        return None
    curves: dict[str, list[tuple[float, float]]] = {}
    rows = []
    for kind in (BANDED, LATTICE):
        operands = Operands(torch, kind, "float32")
        ours = curves[kind] = []
        theirs = curves[f"cuSPARSE, {kind}"] = []
        for digits in range(6):
            seconds, error, report = operands.run(tolerance=operands.norm * 10.0**-digits)
            ours.append((error, operands.dense_seconds / seconds))
            if digits % 2 == 0:
                continue
            peer, blocks = sparse_seconds(torch, operands, error * operands.norm)
            theirs.append((error, operands.dense_seconds / peer))
            figures = [f"1e-{digits}", f"{error:.1e}", f"{report.kept / report.products:.1%}"]
            times = [
                *map(format_time, (seconds, peer, blocks)),
                f"**{min(peer, blocks) / seconds:.1f}**",
            ]
            rows.append([kind, *figures, *times])
    header = ["Matrices", "Tolerance", "Error", "Kept", "numkiln, ms", "cuSPARSE, ms", "BSR, ms"]
    return {
        "text": f"{gpu.name}. PyTorch {torch.__version__}.\n\n{table([*header, 'Ratio'], rows)}",
        "chart": {
            "title": f"spamm in float32 on {gpu.name}",
            "x_label": "relative error",
            "y_label": "times cuBLAS",
            "log_x": True,
            "curves": curves,
        },
    }


def random_band(order: int, half_width: int) -> nk.Triplets:
    offsets = np.arange(-half_width, half_width + 1)
    rows = np.repeat(np.arange(order), len(offsets))
    # The entries past either end fall on the first and last columns, and add up there.
    columns = (np.arange(order)[:, None] + offsets).ravel()
    values = np.random.default_rng(0).random(len(rows), np.float32)
    return nk.Triplets((order, order), rows, columns.clip(0, order - 1, out=columns), values)


def measure_growth(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None:
        return None
    rows = []
    times = []
    for order in (100_000, 1_000_000):
        a = nk.TileMatrix(random_band(order, 256), device=gpu)
        multiply = functools.partial(nk.spamm, a, a, tolerance=1e-6)
        c, report = multiply()
        ones = np.ones((order, 1), np.float32)
        sums = functools.partial(nk.spamm, tolerance=0)
        column = nk.asarray(ones, device=gpu)
        np.testing.assert_allclose(
            sums(c, column).c.numpy(), sums(a, sums(a, column).c).c.numpy(), rtol=1e-5
        )
        counts = [f"{count:,}" for count in (order, a.tile_count, report.kept)]
        del c
        times.append(median_seconds(multiply, runs=9))
        rows.append([*counts, format_time(times[-1]), f"**{times[-1] / times[0]:.1f}**"])
    body = table(["Order", "Tiles", "Products kept", "numkiln, ms", "Times the first"], rows)
    return {"text": f"{gpu.name}.\n\n{body}", "chart": None}
