import os
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt

class Device:
    def __init__(self, text: str, /) -> None: ...
    @property
    def name(self) -> str: ...

class Array:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def device(self) -> Device: ...
    def numpy(self) -> npt.NDArray[Any]: ...
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]: ...
    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

def version() -> str: ...
def devices() -> list[Device]: ...
def asarray(array: object, device: object, writable: bool, /) -> Array: ...
def read(path: str | os.PathLike[str], fields: list[str], /) -> Any: ...
def write(path: str | os.PathLike[str], array: object, /) -> None: ...
def write_triplets(path: str | os.PathLike[str], triplets: object, /) -> None: ...
def check_triplets(triplets: object, /) -> None: ...
def triplets_to_dense(triplets: object, /) -> npt.NDArray[Any]: ...
def add_package_directory(directory: str, /) -> None: ...
def instruction_set() -> str: ...
def set_memory_limit(size: int, binds_cpu: bool, /) -> None: ...
def set_thread_count(count: int, /) -> None: ...
def wait(device: Device, /) -> None: ...
def solve(
    checks: bool,
    a: object,
    b: object,
    assume: object,
    vector: bool,
    orders: object,
    device: object,
    progress: object,
    out: object,
    /,
) -> Any: ...
def lu_factor(
    checks: bool, a: object, orders: object, device: object, progress: object, /
) -> Any: ...
def lu_solve(
    checks: bool,
    lu: object,
    pivots: object,
    b: object,
    trans: object,
    vector: bool,
    orders: object,
    device: object,
    progress: object,
    out: object,
    /,
) -> Any: ...
def cholesky(
    checks: bool, a: object, orders: object, device: object, progress: object, out: object, /
) -> Any: ...
def cholesky_solve(
    checks: bool,
    l: object,
    b: object,
    vector: bool,
    orders: object,
    device: object,
    progress: object,
    out: object,
    /,
) -> Any: ...
def inv(
    checks: bool, a: object, orders: object, device: object, progress: object, out: object, /
) -> Any: ...
def slogdet(a: object, orders: object, device: object, progress: object, /) -> Any: ...
def lstsq(
    checks: bool,
    a: object,
    b: object,
    rcond: object,
    vector: bool,
    orders: object,
    device: object,
    progress: object,
    out: object,
    /,
) -> Any: ...
def evaluate(
    formula: str, variables: object, device: object, progress: object, out: object, /
) -> Any: ...
def measure(
    function: str,
    vectors: tuple[tuple[bool, object], ...],
    device: object,
    progress: object,
    out: object,
    /,
) -> Any: ...
def interp(
    values: object,
    positions: object,
    outside: object,
    device: object,
    progress: object,
    out: object,
    /,
) -> Any: ...
def generate_decay(
    is_exponential: bool, rows: int, columns: int, c: object, v: object, itemsize: int, /
) -> npt.NDArray[Any]: ...
def truncate(
    a: object, threshold: object, device: object, progress: object, out: object, /
) -> Any: ...
def spatial_order(
    coordinates: object, sizes: object, device: object, progress: object, out: object, /
) -> Any: ...

class Program:
    def device(self) -> Device: ...
    def kernels(self) -> list[str]: ...
    def log(self) -> bytes: ...
    def binary(self) -> bytes: ...
    def save(self, path: str | os.PathLike[str], /) -> None: ...
    def run(
        self,
        name: str,
        roles: str,
        values: list[object],
        global_size: list[int],
        local_size: list[int],
        /,
    ) -> None: ...

def build_program(
    is_source: bool, origin: bytes | os.PathLike[str], options: str, device: str, /
) -> Program: ...
def compare(
    actual: object, expected: object, atol: float, rtol: float, /
) -> tuple[int, int, float]: ...

class NeighborIndex:
    def device(self) -> Device: ...
    def method(self) -> str: ...
    def query(
        self,
        has_queries: bool,
        queries: object,
        k: object,
        max_distance: object,
        query_batch: object,
        device: object,
        progress: object,
        /,
    ) -> Any: ...
    def within(
        self,
        has_queries: bool,
        queries: object,
        radius: object,
        limit: object,
        query_batch: object,
        device: object,
        progress: object,
        /,
    ) -> Any: ...

def knn(
    points: object,
    queries: object,
    k: object,
    metric: object,
    box: object,
    method: object,
    max_distance: object,
    batch: object,
    query_batch: object,
    device: object,
    progress: object,
    ranks: Communicator | None,
    /,
) -> Any: ...
def build_index(
    points: object,
    metric: object,
    box: object,
    method: object,
    batch: object,
    device: object,
    progress: object,
    /,
) -> tuple[NeighborIndex, Any]: ...

class TileMatrix:
    def shape(self) -> tuple[int, int]: ...
    def dtype(self) -> str: ...
    def device(self) -> Device: ...
    def tile_count(self) -> int: ...
    def norm(self) -> float: ...
    def trace(self) -> float: ...
    def transposed(self) -> TileMatrix: ...
    def plus(self, other: TileMatrix, /) -> TileMatrix: ...
    def minus(self, other: TileMatrix, /) -> TileMatrix: ...
    def times(self, factor: float, /) -> TileMatrix: ...
    def norms(self) -> npt.NDArray[np.float64]: ...
    def to_triplets(self) -> Any: ...
    def to_dense(self, like: object, out: object, /) -> Any: ...

def tiles_of(
    matrix: object, tolerance: object, device: object, progress: object, /
) -> tuple[TileMatrix, Any]: ...
def tiles_of_entries(
    entries: object, tolerance: object, device: object, progress: object, /
) -> TileMatrix: ...
def spamm(
    a: object,
    b: object,
    tolerance: object,
    threshold: object,
    keep: object,
    dry_run: bool,
    out: object,
    device: object,
    progress: object,
    /,
) -> tuple[Any, ...]: ...
def inverse_sqrt(
    s: object, tolerance: object, device: object, progress: object, /
) -> tuple[Any, ...]: ...
def density_matrix(
    h: object,
    s: object,
    z: object,
    occupied: object,
    tolerance: object,
    device: object,
    progress: object,
    /,
) -> tuple[Any, ...]: ...
def transform(
    is_inverse: bool,
    x: object,
    n: object,
    axis: object,
    norm: object,
    shift_output: bool,
    device: object,
    progress: object,
    out: object,
    /,
) -> Any: ...
def shift(
    is_inverse: bool,
    x: object,
    axes: tuple[object, ...] | None,
    device: object,
    progress: object,
    out: object,
    /,
) -> Any: ...
def backproject(
    collection: tuple[object, ...],
    pixels: object,
    is_grid: bool,
    receivers: object,
    window: object,
    add_to: object,
    accuracy_db: object,
    device: object,
    progress: object,
    out: object,
    ranks: Communicator | None,
    split: object,
    /,
) -> Any: ...

class Communicator:
    def __init__(self, comm: object, /) -> None: ...
    def device(self) -> Device: ...
    def together(self, work: Callable[[], tuple[int, str, int, int] | None], /) -> None: ...
    def traffic(self) -> tuple[int, int]: ...

class SharedMatrix:
    def own(self) -> TileMatrix: ...
    def rows(self) -> tuple[int, int]: ...
    def norm(self) -> float: ...
    def trace(self) -> float: ...
    def transposed(self) -> SharedMatrix: ...
    def plus(self, other: SharedMatrix, /) -> SharedMatrix: ...
    def minus(self, other: SharedMatrix, /) -> SharedMatrix: ...
    def times(self, factor: float, /) -> SharedMatrix: ...
    def spamm(
        self,
        b: SharedMatrix,
        tolerance: object,
        threshold: object,
        keep: object,
        dry_run: bool,
        device: object,
        progress: object,
        /,
    ) -> tuple[Any, ...]: ...
    def inverse_sqrt(
        self, tolerance: object, device: object, progress: object, /
    ) -> tuple[Any, ...]: ...
    def density_matrix(
        self,
        s: SharedMatrix | None,
        z: SharedMatrix | None,
        occupied: object,
        tolerance: object,
        device: object,
        progress: object,
        /,
    ) -> tuple[Any, ...]: ...

def share_entries(
    ranks: Communicator, entries: object, tolerance: object, device: object, progress: object, /
) -> SharedMatrix: ...
