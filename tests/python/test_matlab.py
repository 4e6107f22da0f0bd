"""MATLAB's format, as `read_collection` meets it in Gotcha files."""

import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from collection_checks import assert_bad_file

import numkiln as nk

HEADER = b"MATLAB 5.0".ljust(124) + b"\1\0MI"
STRUCTURE, TEXT, DOUBLES, BYTES, IS_COMPLEX = 2, 4, 6, 8, 0x800


def element(kind, content, overstated=0):
    return struct.pack(">II", kind, len(content) + overstated) + content + bytes(-len(content) % 8)


def shorts(*numbers):
    content = struct.pack(f">{len(numbers)}h", *numbers)
    if len(content) <= 4:
        return struct.pack(">HH", len(content), 3) + content.ljust(4, b"\0")
    return element(3, content)


def matrix(flags, shape, *parts, name=b"", overstated=0):
    head = element(6, struct.pack(">II", flags, 0)) + element(5, struct.pack(">ii", *shape))
    return element(14, head + element(1, name) + b"".join(parts), overstated)


def data(shape=(1, 1), overstated=0, **changes):
    """Big-endian, with doubles that are stored as shorts."""
    fields = {
        "fp": matrix(DOUBLES | IS_COMPLEX, (3, 2), shorts(*range(6)), shorts(*range(-6, 0))),
        "freq": matrix(DOUBLES, (3, 1), shorts(1, 2, 3)),
        **dict.fromkeys(["x", "y", "z", "r0", "th"], matrix(DOUBLES, (1, 2), shorts(-1, 300))),
    } | changes
    names = b"".join(name.encode().ljust(8, b"\0") for name in fields)
    parts = element(5, struct.pack(">i", 8)), element(1, names), *fields.values()
    return matrix(STRUCTURE, shape, *parts, name=b"data", overstated=overstated)


def compressed(variable):
    packed = zlib.compress(variable, 1)
    return struct.pack(">II", 15, len(packed)) + packed


@pytest.fixture
def write(tmp_path):
    def write(*variables, header=HEADER):
        (file := tmp_path / "a.mat").write_bytes(header + b"".join(variables))
        return file

    return write


def assert_holds_data(file):
    collection = nk.read_collection(file)
    assert collection.phase_history.tolist() == [[-6j, 1 - 5j, 2 - 4j], [3 - 3j, 4 - 2j, 5 - 1j]]
    assert collection.frequencies.tolist() == [1, 2, 3]
    assert collection.positions.tolist() == [[-1] * 3, [300] * 3]


@pytest.mark.parametrize("pack", [bytes, compressed])
def test_a_big_endian_file_with_doubles_stored_as_shorts(write, pack):
    assert_holds_data(write(pack(data())))


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("dtype", ["f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_any_numbers_are_read_among_other_variables_and_fields(tmp_path, is_compressed, dtype):
    savemat = pytest.importorskip("scipy.io").savemat
    # With its highest bit set.
    far = 2 ** (8 * int(dtype[1]) - 1) * (1 if dtype[0] == "u" else -1)
    samples, pulses = np.array([[0, 1, 2], [3, 4, far]], dtype), np.array([1, 2, far], dtype)
    fields = {"note": "text", "af": {"inner": [1.5]}, "fp": samples, "freq": pulses[:2]}
    fields |= dict.fromkeys(["x", "y", "z", "r0", "th"], pulses)
    variables = {"before": np.array([[], 1], object), "data": fields, "after": 1}
    savemat(file := tmp_path / "a.mat", variables, do_compression=is_compressed)
    collection = nk.read_collection(file)
    assert collection.phase_history.tolist() == samples.T.tolist()
    assert collection.frequencies.tolist() == [1, 2]
    assert collection.positions.tolist() == [[1] * 3, [2] * 3, [far] * 3]


@pytest.mark.parametrize("pack", [bytes, compressed])
def test_octave_overstates_the_size_of_small_texts(write, pack):
    text = matrix(TEXT, (2, 2), struct.pack(">HH", 4, 16) + b"HVHV", overstated=4)
    assert_holds_data(write(compressed(text), pack(data(pol=text, overstated=4))))


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        (data(shape=(1, 2)), "this has an array of them, of shape (1, 2)"),
        (data().replace(b"data", b"date"), "this has none"),
        (data(x=matrix(DOUBLES, (1, 2), element(99, bytes(8)))), "unknown type 99"),
        (data(x=matrix(DOUBLES, (1, 2), element(9, bytes(7)))), "a number is cut short"),
        (data(x=matrix(DOUBLES, (2**30, 2), shorts(1, 2))), "but 2 numbers"),
        (data(x=matrix(DOUBLES, (-1, -2), shorts(1, 2))), "the shape (-1, -2)"),
        (data(x=matrix(BYTES, (1, 2), shorts(1, 1000))), "int8 has numbers that do not fit"),
        (data(x=matrix(DOUBLES | IS_COMPLEX, (1, 2), shorts(1, 2))), "lacks a part"),
        (data(x=matrix(DOUBLES, (1, 2), shorts(1, 2), shorts(1, 2))), "a part too many"),
        (data() + compressed(data()), "two variables are named data"),
        (compressed(data(overstated=2**31)), "cut short"),
        (compressed(data())[:-1] + b"?", "incorrect data check"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_is_named(write, variable, message):
    assert_bad_file(message, write(variable))


@pytest.mark.parametrize("pack", [bytes, compressed])
def test_a_file_that_is_cut_short_is_refused(write, pack):
    variable = pack(data())
    for length in range(1, len(variable)):
        assert_bad_file("cut short", write(variable[:length]))


def test_damage_behind_the_data_is_ignored(write):
    extents = element(7, struct.pack(">ff", np.inf, 1))
    endless = element(14, element(6, struct.pack(">II", DOUBLES, 0)) + extents + element(1, b"x"))
    for damage in (endless, data()[:20], compressed(data())[:8] + bytes(999)):
        assert_holds_data(write(data(), damage))


def test_a_file_that_ends_in_or_with_its_header_is_refused(write):
    for length in range(len(HEADER) + 1):
        assert_bad_file("", write(header=HEADER[:length]))


@pytest.mark.parametrize("header", [b"MATLAB 7.3", b"# Created by Octave", bytes(20)])
def test_other_formats_come_with_advice(write, header):
    assert_bad_file("save it with -v7", write(header=header))


def test_only_what_is_needed_is_unpacked(write):
    zeros = bytes(2**27)
    other = compressed(matrix(DOUBLES, (2**24, 1), element(9, zeros), name=b"other"))
    too_long = compressed(data() + zeros)
    tracemalloc.start()
    try:
        assert_holds_data(write(other, data()))
        assert_bad_file("longer than it says", write(too_long))
        assert tracemalloc.get_traced_memory()[1] < len(zeros) / 2
    finally:
        tracemalloc.stop()
