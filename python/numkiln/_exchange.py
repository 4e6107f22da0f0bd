"""The arrays of one call, on their way in and out, where bindings/call.cpp has no short way."""

from ._core import Array
from ._errors import ArgumentError
from ._libraries import library_of
from ._types import AnyArray


class Exchange:
    """One library leads: the work joins its current stream, and the results are of its kind.

    The attributes and methods are read by bindings/call.cpp.
    """

    def __init__(self, function: str, arrays: list[AnyArray], is_search: bool) -> None:
        self._function = function
        self._is_search = is_search
        libraries = [library_of(array) for array in arrays]
        gpus = [library.gpu_of(array) for library, array in zip(libraries, arrays, strict=True)]

        def rank(at: int) -> tuple[bool, int]:
            """Scalars and single points on the CPU may come with arrays on a device."""
            array = arrays[at]
            is_own_on_device = isinstance(array, Array) and str(array.device) != "cpu"
            return gpus[at] is not None or is_own_on_device, libraries[at].priority

        first = max(range(len(arrays)), key=rank)
        self._leader = leader = libraries[first]
        gpu = gpus[first]
        self.stream = 0 if gpu is None else leader.current_stream(gpu)
        self.allocates = leader.allocates
        # Another library could reuse an input's memory while our stream still reads it.
        is_alone = all(at is None or lib is leader for lib, at in zip(libraries, gpus, strict=True))
        self.must_wait_for = None if leader.frees_in_stream_order and is_alone else gpu

    def input(self, name: str, array: AnyArray) -> object:
        label = f"{self._function}: {name}"
        library = library_of(array)
        try:
            values = library.describable(label, library.detach(array) if self._is_search else array)
            return library.export(values, self.stream, library is self._leader)
        except (BufferError, RuntimeError) as error:
            raise ArgumentError(f"{label} must be a dense array with data: {error}") from error

    def output(self, name: str, array: AnyArray) -> object:
        library = library_of(array)
        label = f"{self._function}: {name}"
        library.prepare_output(label, array)
        try:
            return library.export(array, self.stream, library is self._leader)
        except (BufferError, RuntimeError) as error:
            raise ArgumentError(f"{label} must be a dense, writable array: {error}") from error

    def allocate(self, dtype: str, shape: tuple[int, ...], device: str) -> tuple[AnyArray, object]:
        array = self._leader.empty(dtype, shape, device)
        return array, self._leader.export(array, self.stream, True)

    def wrap(self, result: Array) -> AnyArray:
        if self._is_search and result.dtype == "int64":
            return self._leader.wrap_indices(result)
        return self._leader.wrap(result)
