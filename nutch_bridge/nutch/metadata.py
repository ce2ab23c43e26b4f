"""The MapWritable in which a CrawlDatum or HostDatum keeps its metadata.

First come the classes for which Hadoop has no fixed id: a count byte, then for each class an id byte,
a `u16` length and its name. An `i32` count of entries follows. An entry is a key and a value, each
after the id of its class. Values carry no length, so the end of a foreign value (a value of a
plugin's own class) can only be found by searching for the rest of the map.
"""

import numpy as np

from nutch_bridge.hadoop.writable import BROKEN, read_i32, read_text, read_vint, skip, skip_strings
from nutch_bridge.kernels.jit import Bytes, Rows, as_bytes, subroutine, wide
from nutch_bridge.kernels.memory import i8, spells, u8, u16

# The kinds of value: Hadoop's fixed ids, then our own numbers for classes that are declared by name.
BOOLEAN, BYTES, FLOAT, INT, LONG, MAP, MD5, NULL = range(0x82, 0x8A)
SORTED_MAP, TEXT, VINT, VLONG = 0x8B, 0x8C, 0x8E, 0x8F
PROTOCOL_STATUS, DOUBLE, SHORT, BYTE, FOREIGN = range(0x90, 0x95)

_PROTOCOL_STATUS = as_bytes(b"org.apache.nutch.protocol.ProtocolStatus")
_DOUBLE = as_bytes(b"org.apache.hadoop.io.DoubleWritable")
_SHORT = as_bytes(b"org.apache.hadoop.io.ShortWritable")
_BYTE = as_bytes(b"org.apache.hadoop.io.ByteWritable")

_SIZES = np.full(256, -1)
_SIZES[[NULL, BOOLEAN, BYTE, SHORT, FLOAT, INT, LONG, DOUBLE, MD5]] = 0, 1, 1, 2, 4, 4, 8, 8, 16

STATUS_ARGS_AT = 10
"""A ProtocolStatus is a version byte, a code byte, an `i64` time and a string array."""

MAX_DEPTH = 32
_MAX_SEARCH = 1 << 20  # steps spent on finding the end of a foreign value

# Like BROKEN, these are returned in place of a position.
OPAQUE = BROKEN + 1  # a foreign value whose end was not found: the entries after it are unknown
TOO_DEEP = BROKEN + 2

Stack = Rows
_LEVEL = np.dtype([("map_at", np.int64), ("left", np.int64)])


def new_stack() -> Stack:
    """Room to walk nested maps: for each level, where its map starts and how many items are left."""
    return np.empty(MAX_DEPTH, _LEVEL)


@subroutine
def open_map(buf: Bytes, pos: int, end: int) -> tuple[int, int]:
    """The number of entries, and where the first starts."""
    if pos >= end:
        return 0, BROKEN
    classes = u8(buf, pos)
    pos += 1
    for _ in range(classes):
        pos = skip(pos + 3, u16(buf, pos + 1), end) if pos + 3 <= end else BROKEN
    count, pos = read_i32(buf, pos, end)
    return (count, pos) if 0 <= 2 * count <= end - pos else (0, BROKEN)


@subroutine
def next_entry(buf: Bytes, map_at: int, pos: int, end: int, left: int, stack: Stack) -> tuple[int, int, int, int, int]:
    """Read one entry, which `left` more entries follow.

    Returns the start and end of the key's text, then the value's kind, start and end.
    """
    if pos < end and u8(buf, pos) == TEXT:
        key_start, key_end = read_text(buf, pos + 1, end)
        pos = key_end
    else:
        key_start = key_end = pos
        pos = skip_items(buf, map_at, pos, end, wide(1), stack)
    if pos >= end:
        return 0, 0, NULL, 0, max(pos, BROKEN)
    kind = _kind(buf, map_at, u8(buf, pos))
    if kind == FOREIGN or kind == MAP:  # noqa: SIM109
        after = _skip_composite(buf, map_at, pos, end, left, stack)
    else:
        after = _skip_plain(buf, kind, pos + 1, end)
    return key_start, key_end, kind, pos + 1, after


@subroutine
def _kind(buf: Bytes, map_at: int, class_id: int) -> int:
    if class_id < 0x80:
        return _declared_kind(buf, map_at, class_id)
    if class_id in (0x81, 0x8A, 0x8D, SORTED_MAP):  # arrays, objects and sorted maps
        return FOREIGN
    return class_id if class_id <= VLONG else 0


@subroutine
def _declared_kind(buf: Bytes, map_at: int, class_id: int) -> int:
    pos = map_at + 1
    for _ in range(u8(buf, map_at)):
        start = pos + 3
        end = start + u16(buf, pos + 1)
        if u8(buf, pos) == class_id:
            if spells(buf, start, end, _PROTOCOL_STATUS):
                return PROTOCOL_STATUS
            if spells(buf, start, end, _DOUBLE):
                return DOUBLE
            if spells(buf, start, end, _SHORT):
                return SHORT
            return BYTE if spells(buf, start, end, _BYTE) else FOREIGN
        pos = end
    return 0


@subroutine
def _skip_plain(buf: Bytes, kind: int, pos: int, end: int) -> int:
    if kind == TEXT:
        return read_text(buf, pos, end)[1]
    if kind == PROTOCOL_STATUS:
        return skip_strings(buf, pos + STATUS_ARGS_AT, end)
    if kind == VINT or kind == VLONG:  # noqa: SIM109
        return read_vint(buf, pos, end)[1]
    size = _SIZES[kind]
    if kind == BYTES:
        size, pos = read_i32(buf, pos, end)
    return skip(pos, size, end)


@subroutine
def skip_items(buf: Bytes, map_at: int, pos: int, end: int, items: int, stack: Stack) -> int:
    """Skip `items` items, nested maps included. A key is one item, and a value is another."""
    depth = 0
    while items or depth:
        if not items:
            depth -= 1
            map_at, items = stack[depth].map_at, stack[depth].left
            continue
        if pos >= end:
            return BROKEN
        kind = _kind(buf, map_at, u8(buf, pos))
        items -= 1
        if kind == FOREIGN:
            return OPAQUE
        if kind != MAP:
            pos = _skip_plain(buf, kind, pos + 1, end)
        elif depth == MAX_DEPTH:
            return TOO_DEEP
        else:
            stack[depth].map_at, stack[depth].left = map_at, items
            depth += 1
            map_at = pos + 1
            entries, pos = open_map(buf, map_at, end)
            items = 2 * entries
    return pos


@subroutine
def _skip_composite(buf: Bytes, map_at: int, pos: int, end: int, left: int, stack: Stack) -> int:
    """Skip a map or a foreign value. A foreign value ends where `left` entries would exactly fill the rest."""
    after = skip_items(buf, map_at, pos, end, wide(1), stack)
    if after != OPAQUE:
        return after
    if not left:
        return end
    budget = _MAX_SEARCH
    for guess in range(pos + 1, end):
        if u8(buf, guess) == TEXT:
            if skip_items(buf, map_at, guess, end, 2 * left, stack) == end:
                return guess
            budget -= end - guess
            if budget < 0:
                break
    return OPAQUE


@subroutine
def read_integer(buf: Bytes, kind: int, start: int, end: int) -> int:
    """A value that is an int, a long or a Text of digits; otherwise -1."""
    value = 0
    if kind == INT or kind == LONG:  # noqa: SIM109
        value = i8(buf, start)
        for pos in range(start + 1, end):
            value = value << 8 | u8(buf, pos)
        return value
    if kind != TEXT or not 1 < end - start < 16:
        return -1
    for pos in range(start + 1, end):
        if not 48 <= u8(buf, pos) <= 57:
            return -1
        value = 10 * value + u8(buf, pos) - 48
    return value


def describe(position: int) -> str:
    """Why a map that stopped at this position cannot be read."""
    if position == TOO_DEEP:
        return f"its metadata is nested deeper than the limit of {MAX_DEPTH}"
    return "its fields do not fit its length: the file is corrupt"
