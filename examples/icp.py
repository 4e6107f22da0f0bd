"""Aligns one point cloud to another by point-to-plane ICP, and prints the 4 x 4 transform.

python examples/icp.py source.ply target.ply [--device cuda]

The clouds must overlap, and start within about --reach of their places.
"""

import argparse
from typing import Any

import numpy as np
import numpy.typing as npt

import numkiln as nk

Matrix = npt.NDArray[Any]


def thinned(points: Matrix, spacing: float) -> Matrix:
    """One point for each cube, or the dense ground near a scanner would outvote all else."""
    points = points[np.isfinite(points).all(axis=1)].astype(np.float64)
    _, first = np.unique(np.floor(points / spacing), axis=0, return_index=True)
    return points[first]


def normals_of(points: Matrix, index: nk.NeighborIndex) -> Matrix:
    """The direction in which each point's neighbourhood is thinnest."""
    around = points[index.query(k=16).indices]
    around -= around.mean(axis=1, keepdims=True)
    return np.linalg.eigh(around.transpose(0, 2, 1) @ around).eigenvectors[:, :, 0]


def motion(turn: Matrix, shift: Matrix) -> Matrix:
    """For a small turn. Cayley's formula makes an exact rotation of it."""
    half = np.cross(np.eye(3), turn / 2)
    transform = np.eye(4)
    transform[:3, :3] = nk.solve(np.eye(3) - half, np.eye(3) + half)
    transform[:3, 3] = shift
    return transform


def align(source: Matrix, target: Matrix, reach: float, device: str) -> Matrix:
    index = nk.NeighborIndex(target, device=device)
    normals = normals_of(target, index)
    transform = np.eye(4)
    for _ in range(50):
        moved = source @ transform[:3, :3].T + transform[:3, 3]
        nearest = index.query(moved, max_distance=reach).indices[:, 0]
        moved, nearest = moved[nearest >= 0], nearest[nearest >= 0]

        # The small turn and shift that best bring each point onto its partner's plane.
        across = normals[nearest]
        gaps = np.sum((target[nearest] - moved) * across, axis=1)
        slopes = np.hstack([np.cross(moved, across), across])
        weighted = slopes.T / (1 + (10 * gaps / reach) ** 2)  # a large gap is likely a wrong pair
        step = nk.solve(weighted @ slopes, weighted @ gaps)
        transform = motion(step[:3], step[3:]) @ transform
        if np.abs(step).max() < 1e-6:
            break
    return transform


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("target")
    parser.add_argument("--spacing", type=float, default=0.1, help="of the points that are kept")
    parser.add_argument("--reach", type=float, default=1.0, help="the longest pair")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    source, target = (
        thinned(nk.read(path), options.spacing) for path in (options.source, options.target)
    )
    for row in align(source, target, options.reach, options.device):
        print(*(f"{value:10.6f}" for value in row))


if __name__ == "__main__":
    main()
