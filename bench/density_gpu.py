"""The density matrix of an insulator, against diagonalising it."""

import math
from typing import Any

import numkiln as nk

from .decay_cases import insulator, insulator_energy
from .machine import Machine
from .report import Section, format_time, table
from .timing import median_seconds

LATTICES = [
    (4, 4, 4),
    (8, 8, 4),
    (8, 8, 8),
    (16, 8, 8),
    (16, 16, 8),
    (16, 16, 16),
    (32, 16, 16),
    (32, 32, 16),
]
ENERGY_ACCURACY = 1e-7


def measure_lattice(torch: Any, edges: tuple[int, int, int]) -> list[str]:
    order = math.prod(edges)
    rows, columns, values = (torch.asarray(part, device="cuda") for part in insulator(edges))
    h = torch.zeros(order, order, dtype=torch.float64, device="cuda")
    h.index_put_((rows, columns), values, accumulate=True)
    energy = insulator_energy(edges)

    def purify(tolerance: float) -> nk.DensityResult:
        return nk.density_matrix(h, occupied=order // 2, tolerance=tolerance)

    def seconds_at(tolerance: float) -> float:
        return median_seconds(lambda: purify(tolerance), runs=5, wait=torch.cuda.synchronize)

    def energy_error(tolerance: float) -> float:
        return abs(float((purify(tolerance).p * h).sum()) / energy - 1)

    states = torch.linalg.eigh(h).eigenvectors[:, : order // 2]
    peer = median_seconds(
        lambda: torch.linalg.eigh(h), runs=3, wait=torch.cuda.synchronize, warm_up=False
    )
    loosest = next(10.0**-n for n in range(1, 9) if energy_error(10.0**-n) <= ENERGY_ACCURACY)
    for tolerance in (loosest, 1e-6):
        if not (error := float((purify(tolerance).p - states @ states.T).norm())) <= tolerance:
            raise AssertionError(f"an error of {error} exceeds the tolerance {tolerance}")
    ours = seconds_at(loosest)
    return [
        f"{order:,}",
        f"{loosest:.0e}",
        f"{energy_error(loosest):.0e}",
        *map(format_time, (ours, peer)),
        f"**{peer / ours:.1f}**",
        f"{peer / seconds_at(1e-6):.1f}",
    ]


def measure(machine: Machine) -> Section | None:
    if (gpu := machine.gpu) is None or (torch := machine.torch) is None:
        return None
    header = ["Order", "Tolerance", "Error of the energy", "numkiln, ms", "eigh, ms", "Ratio"]
    body = table([*header, "Ratio at 1e-6"], [measure_lattice(torch, edges) for edges in LATTICES])
    return {"text": f"{gpu.name}. PyTorch {torch.__version__}.\n\n{body}", "chart": None}
