"""The values of an Arrow array as JSON, a column at a time, which is many times faster than the json module.

`query` prints through this module, so it must not import numba.
"""

import binascii
import json
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TOO_LARGE = "as JSON, one batch of rows is larger than the limit of 2 GiB"

_COMMON_ESCAPES = {"\\": r"\\", '"': r"\"", "\n": r"\n"}
_RARE_ESCAPES = r"[\x00-\x09\x0b-\x1f\x7f-\x9f]"
_SIGNS_OF_ESCAPES = b'"\\\x7f\xc2'  # in UTF-8, U+0080 to U+009F start with C2
_YEAR_0, _YEAR_10000 = pa.array([-62_167_219_200_000, 253_402_300_800_000], pa.int64())


def members(rows: pa.RecordBatch) -> Iterator[tuple[str, pa.Array]]:
    """Each column, after the text that precedes its value in a JSON object."""
    for index, name in enumerate(rows.column_names):
        yield f"{',' if index else '{'}{json.dumps(name)}:", rows.column(index)


def end_to_end(text: pa.StringArray) -> memoryview:
    """The bytes of all values, with no copy."""
    if not len(text):
        return memoryview(b"")
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return memoryview(data or b"").cast("B")[bounds[0] : bounds[-1]]


def iso_times(times: pa.TimestampArray) -> pa.StringArray:
    """In UTC, to the millisecond. A year outside 0000 to 9999 has a sign and nine digits."""
    millis = times.cast(pa.timestamp("ms", times.type.tz), safe=False).view(pa.int64())
    is_far = pc.or_(pc.less(millis, _YEAR_0), pc.greater_equal(millis, _YEAR_10000))
    text = pc.if_else(is_far, _YEAR_0, millis).view(pa.timestamp("ms")).cast(pa.string())
    text = pc.binary_replace_slice(pc.binary_replace_slice(text, 10, 11, "T"), 23, 23, "Z")
    if not is_far.true_count:
        return text
    far = np.datetime_as_string(np.maximum(millis.filter(is_far).to_numpy(), 1 - 2**63).view("M8[ms]"))  # -2**63 is NaT
    return pc.replace_with_mask(text, is_far, pa.array(f"{int(time[:-19]):+010}{time[-19:]}Z" for time in far))


def unquoted(values: pa.Array) -> tuple[pa.StringArray, bool]:
    """Each value's text, and whether the texts need quotes.

    Bytes become hex, times become ISO 8601 in UTC, and NaN and infinity become null.
    """
    kind = values.type
    if kind == pa.json_():
        return values.storage, False
    if pa.types.is_string(kind):
        return _escaped(values), True
    if pa.types.is_binary(kind):
        return _hex(values), True
    if pa.types.is_timestamp(kind):
        return iso_times(values), True
    if pa.types.is_floating(kind):
        return pc.if_else(pc.is_finite(values), values, pa.scalar(None, kind)).cast(pa.string()), False
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_boolean(kind):
        return values.cast(pa.string()), False
    # Lists, dates and the like, which only a query makes.
    plain = json.loads(json.dumps(values.to_pylist(), default=str), parse_constant=lambda _: None)
    return pa.array(map(json.dumps, plain), pa.string()), False


def _escaped(text: pa.StringArray) -> pa.StringArray:
    raw = bytes(end_to_end(text))
    if np.frombuffer(raw, np.uint8).min(initial=0x20) >= 0x20 and not any(sign in raw for sign in _SIGNS_OF_ESCAPES):
        return text
    rare = pc.match_substring_regex(text, _RARE_ESCAPES).fill_null(False)
    escapes = [json.dumps(value)[1:-1].replace("\x7f", r"\u007f") for value in text.filter(rare).to_pylist()]
    for sign, escape in _COMMON_ESCAPES.items():
        text = pc.replace_substring(text, sign, escape) if sign.encode() in raw else text
    return pc.replace_with_mask(text, rare, pa.array(escapes, pa.string())) if escapes else text


def _hex(values: pa.BinaryArray) -> pa.StringArray:
    valid, offsets, data = values.buffers()
    doubled = [
        valid,
        pa.py_buffer(2 * np.frombuffer(offsets, np.int32)),
        pa.py_buffer(binascii.hexlify(data or b"")),
    ]
    return pa.Array.from_buffers(pa.string(), len(values), doubled, offset=values.offset)
