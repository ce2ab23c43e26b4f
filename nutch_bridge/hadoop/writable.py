"""Hadoop's encodings of lengths and text.

A reader returns the position after the value, or `BROKEN` if the value does not fit before `end`. A reader
that is given `BROKEN` returns `BROKEN`, so a decoder needs to check only once, after its last field.
"""

from nutch_bridge.kernels.jit import Bytes, subroutine
from nutch_bridge.kernels.memory import i8, i32, u8

BROKEN = 1 << 60


@subroutine
def skip(pos: int, size: int, end: int) -> int:
    """The position after the next `size` bytes."""
    return pos + size if 0 <= size <= end - pos else BROKEN


@subroutine
def read_i32(buf: Bytes, pos: int, end: int) -> tuple[int, int]:
    """An `i32` and the position after it."""
    return (i32(buf, pos), pos + 4) if pos + 4 <= end else (0, BROKEN)


@subroutine
def read_vint(buf: Bytes, pos: int, end: int) -> tuple[int, int]:
    """A vint and the position after it.

    A first byte of -112 or more is the value itself. From -113 to -120, the value follows in 1 to 8 bytes.
    From -121 to -128, the value's complement follows in 1 to 8 bytes.
    """
    if pos >= end:
        return 0, BROKEN
    first = i8(buf, pos)
    if first >= -112:
        return first, pos + 1
    after = skip(pos + 1, (-113 - first) % 8 + 1, end)
    value = 0
    while pos + 1 < after <= end:
        pos += 1
        value = value << 8 | u8(buf, pos)
    return (~value if first < -120 else value), after


@subroutine
def read_text(buf: Bytes, pos: int, end: int) -> tuple[int, int]:
    """Where the bytes of a Text start and end. A Text is a vint length, then that many bytes."""
    size, start = read_vint(buf, pos, end)
    return start, skip(start, size, end)


@subroutine
def skip_strings(buf: Bytes, pos: int, end: int) -> int:
    """The position after a string array: an `i32` count, then strings that each have an `i32` length. -1 is null."""
    count, pos = read_i32(buf, pos, end)
    while count > 0 and pos <= end:
        size, pos = read_i32(buf, pos, end)
        pos = skip(pos, 0 if size == -1 else size, end)
        count -= 1
    return pos
