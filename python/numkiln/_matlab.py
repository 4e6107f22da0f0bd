"""The numeric fields of one structure in a MATLAB file of level 5, as `save -v6` and `-v7` write.

SciPy reads these too, but a damaged file can crash it, and the process with it. Here,
damage raises ValueError or zlib's error.
"""

import math
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

Numbers = npt.NDArray[Any]

HEADER_BYTES = 128
BYTE_ORDERS = {b"IM": "<", b"MI": ">"}
# The kinds of element.
MATRIX, COMPRESSED = 14, 15
STORED_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 12: "i8", 13: "u8"}
STORED_TYPES |= {7: "f4", 9: "f8"}
# The classes of matrix. Its numbers may be stored in a narrower type.
STRUCTURE = 2
NUMERIC_CLASSES = dict(enumerate(["f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"], 6))
IS_COMPLEX = 0x800
TAG_BYTES = 8
# A piece unpacks to at most 17 MB, and Ctrl-C is seen between two.
PACKED_PIECE_BYTES = 2**14
# Enough of a variable to hold its name.
HEAD_BYTES = 2**16


def tag_of(content: memoryview | bytearray, byte_order: str) -> tuple[int, int]:
    """The kind and the size."""
    if len(content) < TAG_BYTES:
        raise ValueError("an element is cut short")
    kind, size = np.frombuffer(content, byte_order + "u4", 2)
    return int(kind), int(size)


class Element(NamedTuple):
    kind: int
    content: memoryview
    byte_order: str

    def parts(self) -> Iterator["Element"]:
        rest = self.content
        while rest:
            kind, size = tag_of(rest, self.byte_order)
            start = TAG_BYTES
            if kind >> 16:  # up to four bytes share the tag
                kind, size, start = kind & 0xFFFF, kind >> 16, 4
            room = min(len(rest), TAG_BYTES) if start < TAG_BYTES else len(rest)
            # Octave overstates the size of some small arrays of text, and of what holds them.
            if start + size > room + (4 if kind == MATRIX else 0):
                raise ValueError("an element is cut short")
            yield Element(kind, rest[start : start + size], self.byte_order)
            end = start + size
            rest = rest[end if kind == COMPRESSED else end + -end % 8 :]

    def numbers(self) -> Numbers:
        if self.kind not in STORED_TYPES:
            raise ValueError(f"numbers have the unknown type {self.kind}")
        dtype = np.dtype(self.byte_order + STORED_TYPES[self.kind])
        if len(self.content) % dtype.itemsize:
            raise ValueError("a number is cut short")
        return np.frombuffer(self.content, dtype)

    def number(self) -> int:
        if (numbers := self.numbers()).size == 0 or numbers.dtype.kind == "f":
            raise ValueError("an integer is missing")
        return int(numbers[0])


class Matrix:
    def __init__(self, element: Element) -> None:
        if element.kind != MATRIX:
            raise ValueError(f"a matrix has the unknown type {element.kind}")
        self.parts = element.parts()
        flags, extents, name = self.take(3)
        self.flags = flags.number()
        self.kind = self.flags & 0xFF
        self.shape = tuple(map(int, extents.numbers()))
        self.name = bytes(name.content)

    def take(self, count: int) -> list[Element]:
        if len(parts := list(islice(self.parts, count))) < count:
            raise ValueError("a matrix lacks a part")
        return parts

    def values(self) -> Numbers | None:
        """None unless it holds numbers."""
        if self.kind not in NUMERIC_CLASSES:
            return None
        real, *imaginary = map(self.shaped, self.take(2 if self.flags & IS_COMPLEX else 1))
        if next(self.parts, None):
            raise ValueError("a matrix has a part too many")
        if not imaginary:
            return real
        values = real.astype(np.result_type(real, np.complex64))
        values.imag = imaginary[0]
        return values

    def shaped(self, part: Element) -> Numbers:
        stored = part.numbers()
        if min(self.shape, default=-1) < 0 or math.prod(self.shape) != stored.size:
            raise ValueError(f"a matrix has the shape {self.shape}, but {stored.size} numbers")
        with np.errstate(all="ignore"):
            values = stored.astype(NUMERIC_CLASSES[self.kind])
            if not np.array_equal(values, stored, equal_nan=True):
                raise ValueError(f"a matrix of {values.dtype} has numbers that do not fit")
        return values.reshape(self.shape, order="F")

    def fields(self) -> Iterator[tuple[str, Element]]:
        length, names = self.take(2)
        if (step := length.number()) < 1 or len(names.content) % step:
            raise ValueError("the name of a field is cut short")
        for at in range(0, len(names.content), step):
            name = bytes(names.content[at : at + step]).split(b"\0")[0]
            yield name.decode("latin-1"), self.take(1)[0]
        if next(self.parts, None):
            raise ValueError("a structure has a field without a name")


def unpacked_pieces(packed: memoryview) -> Iterator[bytes]:
    stream = zlib.decompressobj()
    for at in range(0, len(packed), PACKED_PIECE_BYTES):
        yield stream.decompress(packed[at : at + PACKED_PIECE_BYTES])
        if stream.eof:
            return
    raise ValueError("a compressed variable is cut short")


def unpack_if_named(packed: Element, name: bytes) -> Matrix | None:
    """Memory is taken for what the stream holds, and never for more than it claims."""
    pieces, content = unpacked_pieces(packed.content), bytearray()

    def unpack_up_to(length: int) -> bool:
        """Whether there is so much."""
        while len(content) < length and (piece := next(pieces, None)) is not None:
            content.extend(piece)
        return len(content) >= length

    unpack_up_to(HEAD_BYTES)
    kind, size = tag_of(content, packed.byte_order)
    head = memoryview(content[TAG_BYTES:HEAD_BYTES])
    if Matrix(Element(kind, head, packed.byte_order)).name != name:
        return None
    # Padding is shorter than a tag.
    if unpack_up_to(TAG_BYTES + size + TAG_BYTES):
        raise ValueError("a compressed variable is longer than it says")
    return Matrix(next(Element(0, memoryview(content), packed.byte_order).parts()))


def find_variable(content: bytes, name: bytes) -> Matrix | None:
    byte_order = BYTE_ORDERS.get(content[HEADER_BYTES - 2 : HEADER_BYTES])
    if byte_order is None:
        raise ValueError("the header has no byte order")
    variables = (
        unpack_if_named(element, name) if element.kind == COMPRESSED else Matrix(element)
        for element in Element(0, memoryview(content)[HEADER_BYTES:], byte_order).parts()
    )
    named = (matrix for matrix in variables if matrix and matrix.name == name)
    first, second = next(named, None), None
    # Damage behind it is no reason to refuse it.
    with suppress(ValueError, OverflowError, zlib.error):
        second = next(named, None)
    if second:
        raise ValueError(f"two variables are named {name.decode()}")
    return first


def read_structure(matrix: Matrix, wanted: Collection[str]) -> dict[str, Numbers | None]:
    """The wanted fields that it has, with None for those that hold no numbers."""
    return {
        field: Matrix(element).values() if element.content else np.empty((0, 0))
        for field, element in matrix.fields()
        if field in wanted
    }
