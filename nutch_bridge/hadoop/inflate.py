"""Inflating the values of a RECORD-compressed file, each of which is a stream of its own.

Calling a library from Python costs more than inflating a small stream, and holds the GIL. So for zlib
and gzip, in which segments are stored, a kernel calls the system's zlib. Other codecs are rare by record
and are inflated from Python, as is zlib on a machine without that library.
"""

import ctypes
import ctypes.util
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from nutch_bridge.errors import CrawlError
from nutch_bridge.hadoop.codecs import MAX_SIZE, BadUnitError, Codec
from nutch_bridge.hadoop.records import Extent, Records
from nutch_bridge.kernels.jit import Bytes, Rows, as_bytes, kernel, scratch, wide
from nutch_bridge.kernels.memory import call_c

_BATCH_SIZE = 2 << 20
_START_SIZE = 512  # how much of a value counts as its start, beyond two copies of the key
_LARGE = 1000  # stored bytes, from which the faster isal repays a call from Python

# zlib's `z_stream` on a 64-bit Unix is 14 words. A caller sets these four.
_STREAM_WORDS = 14
_NEXT_IN, _AVAIL_IN, _NEXT_OUT, _AVAIL_OUT = 0, 1, 3, 4
_FINISH, _STREAM_END = 4, 1


def inflate_values(stored: Records, extent: Extent = "values") -> Iterator[Records]:
    """The same records, inflated as far as `extent` asks, in batches of bounded size. No batch is empty."""
    if not (codec := stored.codec) or extent == "keys" or not len(stored):
        yield from [stored] if len(stored) else []
        return
    is_large = extent == "values" and (stored.spans["end"] - stored.spans["start"]).mean() > _LARGE
    zlib = _system_zlib() if codec.window_bits and not is_large else None
    limit = _START_SIZE if extent == "value starts" else MAX_SIZE
    while len(stored):
        # The kernel gives no records if the first value is broken, or too large for a batch.
        batch = (zlib and _with_zlib(zlib, stored, codec.window_bits, limit)) or _one_by_one(stored, codec)
        yield replace(batch, codec=None)
        stored = replace(stored, spans=stored.spans[len(batch) :])


def _one_by_one(stored: Records, codec: Codec) -> Records:
    units, raw, offsets = stored.values.data, bytearray(), [0]
    for start, end in stored.spans[["start", "end"]].tolist():
        try:
            raw += codec.inflate(units[start:end])
        except BadUnitError as error:
            raise stored.error(len(offsets) - 1, str(error)) from error
        offsets.append(len(raw))
        if len(raw) >= _BATCH_SIZE:
            break
    spans = stored.spans[: len(offsets) - 1]
    spans["start"], spans["end"] = offsets[:-1], offsets[1:]
    return replace(stored, values=as_bytes(raw), spans=spans)


def _with_zlib(zlib: ctypes.CDLL, stored: Records, window_bits: int, limit: int) -> Records:
    reset, inflate = (ctypes.cast(call, ctypes.c_void_p).value or 0 for call in (zlib.inflateReset, zlib.inflate))
    stream, raw = np.zeros(_STREAM_WORDS, np.int64), scratch(_BATCH_SIZE, np.uint8)
    address = ctypes.c_void_p(stream.ctypes.data)
    if zlib.inflateInit2_(address, window_bits, b"1", stream.nbytes):
        raise CrawlError("the system's zlib cannot be started")
    try:
        count = _inflate(stored.values, stored.spans, limit, raw, stream, reset, inflate)
    finally:
        zlib.inflateEnd(address)
    return replace(stored, values=as_bytes(raw), spans=stored.spans[:count])


@cache
def _system_zlib() -> ctypes.CDLL | None:
    with suppress(OSError):
        return ctypes.CDLL(name) if (name := ctypes.util.find_library("z")) else None
    return None


@kernel
def _inflate(
    stored: Bytes, spans: Rows, limit: int, raw: Bytes, stream: NDArray[np.int64], reset: int, inflate: int
) -> int:
    """Inflate values into `raw` and point their spans there. Returns the count before one fails or does not fit."""
    used = 0
    for index in range(len(spans)):
        span = spans[index]
        call_c(reset, stream.ctypes.data, 0)
        stream[_NEXT_IN], stream[_AVAIL_IN] = wide(stored.ctypes.data) + span.start, span.end - span.start
        wanted = limit + 2 * (span.key_end - span.key_start)
        room = min(wanted, len(raw) - used)
        stream[_NEXT_OUT], stream[_AVAIL_OUT] = wide(raw.ctypes.data) + used, room
        whole = call_c(inflate, stream.ctypes.data, _FINISH) == _STREAM_END and not stream[_AVAIL_IN]
        size = room - stream[_AVAIL_OUT]
        if not whole and size < wanted:
            return index
        span.start = used
        span.end = used = used + size
    return len(spans)
