"""A job for each operation, whose work is in proportion to its size. The tests use them too."""

from collections.abc import Callable
from typing import Any

import numpy as np

import numkiln as nk

Call = Callable[[], Any]
Job = Callable[[int, str], Call]
"""From a size, roughly in elements, and a device that the host's arrays travel to."""


def uniform(*shape: int) -> Any:
    return np.random.default_rng(0).random(shape, np.float32)


def systems(operation: Callable[..., Any], *, has_b: bool = False) -> Job:
    def make(size: int, device: str) -> Call:
        a = uniform(size // 36 + 1, 6, 6) + 6 * np.eye(6, dtype=np.float32)
        arguments = (a, a[..., :1].copy()) if has_b else (a,)
        return lambda: operation(*arguments, device=device)

    return make


def solve_by_factors(a: Any, b: Any, device: str) -> Any:
    return nk.lu_solve(*nk.lu_factor(a, device=device), b, device=device)


def formula(size: int, device: str) -> Call:
    variables = {"x": uniform(size), "y": uniform(size)}
    return lambda: nk.evaluate("sin(x + y) * x", variables, device=device)


def distance(size: int, device: str) -> Call:
    a, b = uniform(2, size // 3 + 1, 3)
    return lambda: nk.distance(a, b, device=device)


def interp(size: int, device: str) -> Call:
    values, positions = uniform(1000), 999 * uniform(size)
    return lambda: nk.interp(values, positions, device=device)


def tree_search(size: int, device: str) -> Call:
    points = uniform(size // 30 + 9, 3)
    return lambda: nk.knn(points, k=8, method="tree", device=device)


def scan(size: int, device: str) -> Call:
    points = uniform(size // 64 + 9, 64)
    return lambda: nk.knn(points, points[:64], k=8, method="scan", device=device)


def radius_search(size: int, device: str) -> Call:
    points = uniform(size // 30 + 9, 3)
    radius = (2 / len(points)) ** (1 / 3)
    return lambda: nk.NeighborIndex(points, device=device).within(radius=radius)


def chain(order: int, device: str) -> nk.TileMatrix:
    """Sites of alternating energy, so that it has a gap at half filling."""
    sites = np.arange(order)
    rows, columns = np.r_[sites, sites[1:], sites[:-1]], np.r_[sites, sites[:-1], sites[1:]]
    values = np.r_[4.0 * (-1) ** sites, np.ones(2 * order - 2)]
    return nk.TileMatrix(nk.Triplets((order, order), rows, columns, values), device=device)


def product(size: int, device: str) -> Call:
    matrix = chain(size // 100 + 2, device)
    return lambda: nk.spamm(matrix, matrix, tolerance=1e-6)


def density(size: int, device: str) -> Call:
    occupied = size // 2000 + 1
    h = chain(2 * occupied, device)
    return lambda: nk.density_matrix(h, occupied=occupied, tolerance=1e-4 * occupied**0.5)


def site_order(size: int, device: str) -> Call:
    sites = uniform(size // 30 + 1, 3)
    return lambda: nk.spatial_order(sites)


def transform(size: int, device: str) -> Call:
    x = uniform(size // 256 + 1, 256).astype(np.complex64)
    return lambda: nk.fft(x, device=device)


def arc(pulses: int, samples: int) -> tuple[Any, Any, Any]:
    """The frequencies, positions and ranges of a flight that resolves about 0.3 m."""
    turn = np.linspace(-0.03, 0.03, pulses)
    positions = 5e3 * np.stack([np.cos(turn), np.sin(turn), np.full(pulses, 0.6)], axis=1)
    return np.linspace(9.3e9, 9.9e9, samples), positions, np.linalg.norm(positions, axis=1)


def radar(size: int, device: str, pulses: int = 16) -> Call:
    collection = uniform(pulses, 32).astype(np.complex64), *arc(pulses, 32)
    axis = np.linspace(-3, 3, int(size**0.5) // 2 + 1)
    return lambda: nk.backproject(*collection, nk.Grid(axis, axis), device=device)


JOBS: dict[str, Job] = {
    "solve": systems(nk.solve, has_b=True),
    "lu_factor, lu_solve": systems(solve_by_factors, has_b=True),
    "cholesky": systems(nk.cholesky),
    "cholesky_solve": systems(nk.cholesky_solve, has_b=True),
    "inv": systems(nk.inv),
    "slogdet": systems(nk.slogdet),
    "lstsq": systems(nk.lstsq, has_b=True),
    "evaluate": formula,
    "distance": distance,
    "interp": interp,
    "knn by tree": tree_search,
    "knn by scan": scan,
    "within": radius_search,
    "spamm": product,
    "density_matrix": density,
    "spatial_order": site_order,
    "fft": transform,
    "backproject": radar,
}
