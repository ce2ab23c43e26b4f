"""Arrow's arrays of strings, to and from ranges of bytes."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nutch_bridge.kernels.jit import Bytes, Rows, as_bytes, kernel, scratch
from nutch_bridge.kernels.memory import copy

Positions = NDArray[np.int32]
type Strings = pa.BinaryArray | pa.StringArray

MAX_BYTES = (1 << 31) - 1
"""The most that the values of one array can take together: about 100 million host names."""


def layout_of(values: Strings) -> tuple[Bytes, Positions]:
    """An array's bytes and offsets. Value i runs from `offsets[i]` up to `offsets[i + 1]`."""
    if not len(values):
        return as_bytes(b""), np.zeros(1, np.int32)
    _, offsets, data = values.buffers()
    return as_bytes(data or b""), np.frombuffer(offsets, np.int32, len(values) + 1, 4 * values.offset)


def from_layout(text: Bytes, offsets: Positions, kind: Any = None) -> Strings:
    """The reverse of `layout_of`, with no copy. Binary, unless another `kind` is given."""
    return pa.Array.from_buffers(
        kind or pa.binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(text)]
    )


def gather(buf: Bytes, starts: Positions, ends: Positions) -> pa.BinaryArray:
    """Copy ranges of a buffer into an array."""
    offsets = np.zeros(len(starts) + 1, np.int32)
    np.cumsum(ends - starts, out=offsets[1:])
    text = scratch(offsets[-1], np.uint8)
    _gather(buf, np.ascontiguousarray(starts), offsets, text)
    return from_layout(text, offsets)


@kernel
def _gather(buf: Bytes, starts: Positions, offsets: Positions, text: Bytes) -> None:
    for index in range(len(starts)):
        copy(buf, starts[index], text, offsets[index], offsets[index + 1] - offsets[index])


def with_nulls(values: pa.Array, is_null: NDArray[np.bool_]) -> pa.Array:
    """The values, with null where `is_null` says so. The array must have a plain type, no nulls and no offset."""
    assert not values.offset
    valid = pa.py_buffer(np.packbits(~is_null, bitorder="little"))
    return pa.Array.from_buffers(values.type, len(values), [valid, *values.buffers()[1:]])


def unless_empty(values: Strings) -> Strings:
    """With null for each value that has no bytes."""
    return with_nulls(values, np.diff(layout_of(values)[1]) == 0)


def to_text(raw: pa.BinaryArray) -> pa.StringArray:
    """UTF-8 as Hadoop's Text reads it: a bad sequence becomes U+FFFD."""
    try:
        return raw.cast(pa.string())
    except pa.ArrowInvalid:
        return pa.array([value and value.decode(errors="replace") for value in raw.to_pylist()], pa.string())


def texts(buf: Bytes, ranges: Rows, name: str = "") -> pa.StringArray:
    """The text of each range. Its bounds are the fields `NAME_start` and `NAME_end`, or `start` and `end`."""
    start, end = (f"{name}_{bound}" if name else bound for bound in ("start", "end"))
    return to_text(gather(buf, ranges[start], ranges[end]))


def offsets_of(owners: Positions, count: int) -> Positions:
    """The offsets of `count` lists, from the number of the list that each item is in."""
    return np.append(0, np.bincount(owners, minlength=count).cumsum()).astype(np.int32)
