"""The numeric fields of one structure in a MATLAB file of level 5, as `save -v6` and `-v7` write.

SciPy reads these too, but a damaged file can crash it, and the process with it.
"""

import zlib
from collections.abc import Collection, Iterator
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


class Element(NamedTuple):
    kind: int
    content: memoryview
    byte_order: str

    def parts(self) -> Iterator["Element"]:
        rest = self.content
        while rest:
            kind, size = map(int, np.frombuffer(rest, self.byte_order + "u4", 2))
            start = 8
            if kind >> 16:  # up to four bytes share the tag
                kind, size, start = kind & 0xFFFF, kind >> 16, 4
            if start + size > (len(rest) if start == 8 else 8):
                raise ValueError("an element is cut short")
            yield Element(kind, rest[start : start + size], self.byte_order)
            end = start + size
            rest = rest[end if kind == COMPRESSED else end + -end % 8 :]

    def numbers(self) -> Numbers:
        if self.kind not in STORED_TYPES:
            raise ValueError(f"numbers have the unknown type {self.kind}")
        return np.frombuffer(self.content, self.byte_order + STORED_TYPES[self.kind])


class Matrix:
    def __init__(self, element: Element) -> None:
        self.parts = element.parts()
        flags, extents, name = islice(self.parts, 3)
        self.flags = int(flags.numbers()[0])
        self.kind = self.flags & 0xFF
        self.shape = tuple(map(int, extents.numbers()))
        self.name = bytes(name.content)

    def values(self) -> Numbers | None:
        """None unless it holds numbers."""
        if self.kind not in NUMERIC_CLASSES:
            return None
        if min(self.shape) < 0:
            raise ValueError(f"a matrix has the shape {self.shape}")
        real, *imaginary = (
            part.numbers().astype(NUMERIC_CLASSES[self.kind]).reshape(self.shape, order="F")
            for part in islice(self.parts, 2)
        )
        if bool(imaginary) != bool(self.flags & IS_COMPLEX):
            raise ValueError("a matrix has the wrong number of parts")
        if not imaginary:
            return real
        values = real.astype(np.result_type(real, np.complex64))
        values.imag = imaginary[0]
        return values

    def fields(self) -> Iterator[tuple[str, Element]]:
        length, names = islice(self.parts, 2)
        for name, element in zip(
            np.frombuffer(names.content, f"S{int(length.numbers()[0])}"), self.parts, strict=True
        ):
            yield name.split(b"\0")[0].decode("latin-1"), element


def variables_in(content: bytes) -> Iterator[Matrix]:
    byte_order = BYTE_ORDERS.get(content[HEADER_BYTES - 2 : HEADER_BYTES])
    if byte_order is None:
        raise ValueError("the header has no byte order")
    for element in Element(0, memoryview(content)[HEADER_BYTES:], byte_order).parts():
        if element.kind == COMPRESSED:
            (element,) = Element(
                0, memoryview(zlib.decompress(element.content)), byte_order
            ).parts()
        if element.kind != MATRIX:
            raise ValueError(f"a variable has the unknown type {element.kind}")
        yield Matrix(element)


def read_structure(content: bytes, name: str, wanted: Collection[str]) -> dict[str, Numbers | None]:
    """The wanted fields that it has, with None for those that hold no numbers.

    It is empty if there is no single structure of that name. Damage raises any kind of error.
    """
    for matrix in variables_in(content):
        if matrix.name == name.encode() and matrix.kind == STRUCTURE and set(matrix.shape) == {1}:
            return {
                field: Matrix(element).values() if element.content else np.empty((0, 0))
                for field, element in matrix.fields()
                if field in wanted
            }
    return {}
