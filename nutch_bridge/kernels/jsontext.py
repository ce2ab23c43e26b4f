"""Columns of JSON values, joined into lines, lists and objects. A kernel does so much faster than Arrow."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.errors import BridgeError
from nutch_bridge.kernels.jit import Bytes, as_bytes, kernel, scratch, subroutine, wide
from nutch_bridge.kernels.jsonvalues import TOO_LARGE, end_to_end, members, unquoted
from nutch_bridge.kernels.memory import copy, u8
from nutch_bridge.kernels.strings import MAX_BYTES, Positions, from_layout, layout_of

type Json = pa.ExtensionArray
"""An array of JSON texts."""

_NULL = as_bytes(b"null")
_QUOTE = ord('"')


def joined(*pieces: str | pa.Array) -> Json:
    """For each row, join the pieces: a string as it is, and an array's value as JSON."""
    literals, columns = [""], []
    for piece in pieces:
        if isinstance(piece, str):
            literals[-1] += piece
        else:
            columns.append(unquoted(_unnested(piece)))
            literals.append("")
    texts, quoted = zip(*columns, strict=True)
    around, rows = layout_of(pa.array(literals, pa.string())), len(texts[0])
    size = sum(len(end_to_end(text)) for text in texts) + rows * (len(around[0]) + len(texts) * len(_NULL))
    if size > MAX_BYTES:
        raise BridgeError(TOO_LARGE)
    values, offsets, out = pa.concat_arrays(texts), scratch(rows + 1, np.int32), scratch(size, np.uint8)
    is_null = np.unpackbits(as_bytes(values.is_null().buffers()[1]), bitorder="little")
    _join(*around, *layout_of(values), is_null, np.array(quoted, np.uint8), offsets, out)
    return _as_json(from_layout(out[: offsets[-1]], offsets, pa.string()))


def _unnested(values: pa.Array) -> pa.Array:
    """Lists and structs, which must not be null, as JSON."""
    if pa.types.is_struct(values.type):
        return objects(pa.RecordBatch.from_struct_array(values))
    if pa.types.is_list(values.type):
        items = _unnested(values.values)
        return grouped(items if items.type == pa.json_() else joined(items), values.offsets.to_numpy(), "[]")
    return values


@kernel
def _join(
    literals: Bytes,
    literal_offsets: Positions,
    text: Bytes,
    text_offsets: Positions,
    is_null: Bytes,
    quoted: Bytes,
    offsets: Positions,
    out: Bytes,
) -> None:
    """`text` holds the values column after column. In a row, each value follows a literal, and a literal ends it."""
    rows = len(offsets) - 1
    at = offsets[0] = 0
    for row in range(rows):
        for column in range(len(quoted)):
            at = _append(literals, literal_offsets, column, out, at)
            index = column * rows + row
            if u8(is_null, index):
                copy(_NULL, 0, out, at, len(_NULL))
                at += len(_NULL)
            elif u8(quoted, column):
                end = _append(text, text_offsets, index, out, at + 1)
                out[at] = out[end] = _QUOTE
                at = end + 1
            else:
                at = _append(text, text_offsets, index, out, at)
        at = offsets[row + 1] = _append(literals, literal_offsets, len(quoted), out, at)


@subroutine
def _append(text: Bytes, offsets: Positions, index: int, out: Bytes, at: int) -> int:
    start, end = wide(offsets[np.uint64(index)]), wide(offsets[np.uint64(index + 1)])
    copy(text, start, out, at, end - start)
    return at + end - start


def objects(rows: pa.RecordBatch, after: str = "") -> Json:
    """An object for each row."""
    return joined(*(piece for member in members(rows) for piece in member), "}", after)


def lines(rows: pa.RecordBatch) -> memoryview:
    """JSON Lines."""
    return end_to_end(objects(rows, after="\n").storage)


def grouped(items: Json, offsets: Positions, brackets: str) -> Json:
    """Lists or objects, by their `brackets`. Group i has the items from `offsets[i]` up to `offsets[i + 1]`."""
    inside = pc.binary_join(pa.ListArray.from_arrays(offsets, items.storage), pa.scalar(",", pa.string()))
    return joined(brackets[0], _as_json(inside), brackets[1])


def _as_json(text: pa.StringArray) -> Json:
    return pa.ExtensionArray.from_storage(pa.json_(), text)
