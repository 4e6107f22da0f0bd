"""The arrays of one call, on their way in and out, when they are not all plain NumPy arrays."""

from ._core import Array
from ._errors import ArgumentError
from ._libraries import library_of
from ._types import AnyArray


class Exchange:
    """One library leads: the work joins its current stream, and the results are of its kind.

    The attributes and methods are read by bindings/call.cpp.
    """

    def __init__(self, function: str, inputs: list[AnyArray], out: AnyArray | None) -> None:
        self._function = function
        arrays = inputs if out is None else [*inputs, out]
        libraries = [library_of(array) for array in arrays]
        priorities = [library.priority for library in libraries]
        first = priorities.index(max(priorities))
        self._leader = leader = libraries[first]
        gpu = leader.gpu_of(arrays[first])
        self.stream = 0 if gpu is None else leader.current_stream(gpu)
        self.allocates = leader.allocates
        # Another library could reuse an input's memory while our stream still reads it.
        self.must_wait = gpu is not None and not (
            leader.frees_in_stream_order and libraries.count(leader) == len(libraries)
        )

    def input(self, name: str, array: AnyArray) -> object:
        label = f"{self._function}: {name}"
        library = library_of(array)
        try:
            values = library.describable(label, array)
            return library.export(values, self.stream, library is self._leader)
        except (BufferError, RuntimeError) as error:
            raise ArgumentError(f"{label} must be a dense array with data: {error}") from error

    def output(self, array: AnyArray) -> object:
        library = library_of(array)
        label = f"{self._function}: out"
        library.prepare_output(label, array)
        try:
            return library.export(array, self.stream, library is self._leader)
        except (BufferError, RuntimeError) as error:
            raise ArgumentError(f"{label} must be a dense, writable array: {error}") from error

    def allocate(self, dtype: str, shape: tuple[int, ...], device: str) -> tuple[AnyArray, object]:
        array = self._leader.empty(dtype, shape, device)
        return array, self._leader.export(array, self.stream, True)

    def wrap(self, result: Array) -> AnyArray:
        return self._leader.wrap(result)
