"""The formulas and the geometry that are measured, each written for numkiln and for its peers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import numkiln as nk

from .machine import Numbers

TEN = "(x*y + 0.3*z) / (1 + x*x) - sqrt(abs(y - z))"
TEN_WITH_FUNCTIONS = "exp(-x*x) * cos(0.3*y) + z / (1 + y*y)"


@dataclass(frozen=True)
class Case:
    label: str
    arrays: tuple[Numbers, ...]
    ours: Callable[..., Any]
    peer: Callable[..., Any]
    """Takes NumPy or PyTorch, and then the arrays."""
    formula: str | None = None
    compiled_too: bool = False
    """Whether torch.compile is a peer."""


def sine(xp: Any, x: Any, y: Any) -> Any:
    return xp.sin(x + y)


def ten(xp: Any, x: Any, y: Any, z: Any) -> Any:
    return (x * y + 0.3 * z) / (1 + x * x) - xp.sqrt(xp.abs(y - z))


def ten_with_functions(xp: Any, x: Any, y: Any, z: Any) -> Any:
    return xp.exp(-x * x) * xp.cos(0.3 * y) + z / (1 + y * y)


def formula_case(
    label: str, formula: str, peer: Callable[..., Any], *arrays: Numbers, main: bool = False
) -> Case:
    def ours(*given: Any) -> Any:
        return nk.evaluate(formula, dict(zip("xyz", given, strict=False)))

    return Case(label, arrays, ours, peer, formula, main)


def formula_cases(numbers: Numbers, count: int) -> Iterator[Case]:
    """`numbers` has 3 `count` float32 in (0, 1), and `count` is a square."""
    x, y, z = numbers.reshape(3, count)
    yield formula_case("sine", "sin(x + y)", sine, 1000 * x, 1000 * y, main=True)
    yield formula_case("ten operations", TEN, ten, x, y, z, main=True)
    edge = math.isqrt(count)
    grids = x.reshape(edge, edge), y.reshape(edge, edge)
    yield formula_case("ten, z a row", TEN, ten, *grids, z[:edge], main=True)

    # Their neighbours, at a quarter of the size.
    x, y, z = numbers[: 3 * count // 4].reshape(3, -1)
    edge //= 2
    odd = [array[: (edge - 1) ** 2].reshape(edge - 1, -1) for array in (x, y)]
    yield formula_case("ten, z a row of odd length", TEN, ten, *odd, z[: edge - 1])
    narrow = [array[: x.size // 3 * 3].reshape(-1, 3) for array in (x, y)]
    yield formula_case("ten, z a row of 3", TEN, ten, *narrow, z[:3])
    squares = [array.reshape(edge, edge) for array in (x, y, z)]
    yield formula_case("ten, z transposed", TEN, ten, squares[0], squares[1], squares[2].T)
    yield formula_case("ten with exp and cos", TEN_WITH_FUNCTIONS, ten_with_functions, x, y, z)
    wide = [1000 * array.astype("float64") for array in (x, y)]
    yield formula_case("sine, float64", "sin(x + y)", sine, *wide)
    pairs = [array.view("complex64") for array in (x, y)]
    yield formula_case("complex64", "x * conj(y) + x", lambda xp, x, y: x * xp.conj(y) + x, *pairs)
    octets = [array.view("uint8") for array in (x, y)]
    choice = "where(x > y, x - y, y)"
    yield formula_case("uint8", choice, lambda xp, x, y: xp.where(x > y, x - y, y), *octets)


def length(xp: Any, v: Any) -> Any:
    return xp.linalg.norm(v, axis=-1)


def dot(*coordinates: Any) -> Any:
    a, b = coordinates[:3], coordinates[-3:]
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cosine(xp: Any, a: Any, b: Any) -> Any:
    return (a * b).sum(-1) / (length(xp, a) * length(xp, b))


def interpolate(xp: Any, values: Any, positions: Any) -> Any:
    low = xp.floor(positions)
    index = xp.asarray(low, dtype=xp.int32)
    first = values[index]
    return first + (positions - low) * (values[index + 1] - first)


def interpolate_rows(xp: Any, values: Any, positions: Any) -> Any:
    low = xp.floor(positions)
    index = xp.asarray(low, dtype=xp.int64)
    take = np.take_along_axis if xp is np else xp.take_along_dim
    first = take(values, index, -1)
    return first + (positions - low) * (take(values, index + 1, -1) - first)


def geometry_cases(numbers: Numbers, count: int) -> Iterator[Case]:
    """On `count` points; `numbers` has at least 8 times as many."""
    a, b = numbers[: 6 * count].reshape(2, count, 3)
    planes = tuple(numbers[: 6 * count].reshape(6, count))
    point = (0.25, 0.5, 2.0)

    def on_planes(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *c: function(nk.Planes(*c[:3]), nk.Planes(*c[3:]))

    def between(xp: Any, *c: Any) -> Any:
        return xp.sqrt(dot(*(p - q for p, q in zip(c[:3], c[3:], strict=True))))

    yield Case("`distance`", (a, b), nk.distance, lambda xp, a, b: length(xp, a - b))
    yield Case("`distance`, planes", planes, on_planes(nk.distance), between)
    yield Case(
        "`distance`, to a point",
        (a,),
        lambda a: nk.distance(a, nk.Planes(*point)),
        lambda xp, a: between(xp, *a.T, *point),
    )
    yield Case("`norm`", (a,), nk.norm, length)
    yield Case(
        "`norm`, planes",
        planes[:3],
        lambda *c: nk.norm(nk.Planes(*c)),
        lambda xp, *c: xp.sqrt(dot(*c)),
    )
    yield Case("`cos_angle`", (a, b), nk.cos_angle, cosine)
    yield Case(
        "`cos_angle`, planes",
        planes,
        on_planes(nk.cos_angle),
        lambda xp, *c: dot(*c) / xp.sqrt(dot(*c[:3]) * dot(*c[3:])),
    )
    for dimension in (2, 8, 128):
        rows = numbers[: 4 * count].reshape(-1, dimension)
        yield Case(f"`norm`, {dimension} coordinates", (rows,), nk.norm, length)

    values, jitter = numbers[: 2 * count].reshape(2, -1, 4096)
    resampled = (np.arange(4096, dtype="float32") + jitter) * np.float32(0.999)
    yield Case("`interp`, resampling rows", (values, resampled), nk.interp, interpolate_rows)
    scattered = numbers[: 2 * count] * np.float32(4094)
    yield Case("`interp`, at random in 4,096", (values[0], scattered), nk.interp, interpolate)
