"""The body of a SequenceFile, read one split at a time.

Without blocks, a record is an `i32` length of key and value, an `i32` length of the key, the key and
the value, which is compressed if the file has a codec. A block is a marker, a vint count of records
and four compressed buffers, each after its vint size: key lengths, keys, value lengths, values.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

from nutch_bridge.errors import FormatError
from nutch_bridge.hadoop.codecs import MAX_SIZE, TOO_LARGE, BadUnitError, Codec
from nutch_bridge.hadoop.fs.checksum import open_checked
from nutch_bridge.hadoop.fs.location import File
from nutch_bridge.hadoop.fs.ranges import Read
from nutch_bridge.hadoop.header import MARKER_SIZE, Header, read_header
from nutch_bridge.hadoop.inflate import inflate_values
from nutch_bridge.hadoop.records import SPAN, Extent, Records
from nutch_bridge.hadoop.writable import BROKEN, read_text, read_vint, skip
from nutch_bridge.kernels.jit import Bytes, Rows, as_bytes, kernel, scratch
from nutch_bridge.kernels.memory import i32, same

READ_SIZE = 4 << 20
_MARKER_DISTANCE = 128 << 10  # Hadoop 3 writes a marker every 100 KiB
_MAX_BATCH = 1 << 17
_MAX_BLOCK_RECORDS = MAX_SIZE // 32

# Why the search for records in a buffer stopped.
_READ_MORE, _FINISHED, _BAD_MARKER, _BAD_LENGTH, _TOO_LARGE = range(5)
_CAUSES = {
    _BAD_MARKER: "this sync marker differs from the one in the header: the file is corrupt",
    _BAD_LENGTH: "the lengths in this record contradict each other: the file is corrupt",
    _TOO_LARGE: f"the record here is corrupt or {TOO_LARGE}",
}


@dataclass(frozen=True)
class Split:
    """A byte range. It owns the records that follow each sync marker in it. The header counts as a marker at 0."""

    file: File
    start: int
    end: int
    is_aligned: bool = False
    """Whether a record or block is known to begin at `start`. The split then begins there, and not at a marker."""


def header_of(file: File) -> Header:
    with open_checked(file) as read:
        return read_header(str(file.location), read)


def read_split(split: Split, expected_class: str, extent: Extent = "values") -> Iterator[Records]:
    """The split's records, in batches, with their values inflated as far as `extent` asks."""
    path = str(split.file.location)
    with open_checked(split.file) as read:
        header = read_header(path, read)
        if header.value_class != expected_class:
            raise FormatError(path, 0, f"the values are {header.value_class!r}, not {expected_class}")
        pos = _first_marker(split, header, read)
        needed = 0
        while pos < split.file.size:
            size = max(needed, min(READ_SIZE, max(split.end - pos, 0) + _MARKER_DISTANCE))
            data = read(pos, pos + size)
            if len(data) < needed:
                unit = "block" if header.in_blocks else "record"
                cause = f"the file ends inside a {unit} (needs {needed:,} bytes, has {len(data):,})"
                raise FormatError(path, pos, cause)
            if header.in_blocks:
                used, stopped, needed = yield from _blocks(path, pos, data, split.end - pos, header)
            else:
                used, stopped, needed = yield from _records(path, pos, data, split.end - pos, header, extent)
            pos += used
            if stopped == _FINISHED:
                return
            if stopped != _READ_MORE:
                raise FormatError(path, pos, _CAUSES[stopped])


def _first_marker(split: Split, header: Header, read: Read) -> int:
    """Where the split's records begin, or the end of the file if the split has no records."""
    if split.start == 0:
        return header.size
    if split.is_aligned:
        return split.start
    for start in range(max(split.start, header.size), split.end, _MARKER_DISTANCE):
        end = min(start + _MARKER_DISTANCE, split.end) + MARKER_SIZE - 1
        if (found := bytes(read(start, end)).find(header.marker)) >= 0:
            return start + found
    return split.file.size


Framing = Generator[Records, None, tuple[int, int, int]]
"""Yields the complete records at the start of a buffer.

Returns how many bytes they took, why the search stopped, and the fewest bytes that the next read must bring.
"""


def _records(path: str, offset: int, data: memoryview, stop: int, header: Header, extent: Extent) -> Framing:
    buf = as_bytes(data)
    spans = scratch(min(len(buf) // 9 + 1, _MAX_BATCH), SPAN)
    count, used, stopped, needed = _frame_records(buf, stop, as_bytes(header.marker), spans)
    yield from inflate_values(Records(path, offset, buf, buf, spans[:count], header.codec), extent)
    return used, stopped, needed


@kernel
def _frame_records(buf: Bytes, stop: int, marker: Bytes, spans: Rows) -> tuple[int, int, int, int]:
    """Fill `spans`, up to the first marker at or after `stop`. Returns their count, then what `Framing` returns."""
    count = pos = 0
    while count < len(spans):
        if pos + 8 > len(buf):
            return count, pos, _READ_MORE, 8
        size, key_size = i32(buf, pos), i32(buf, pos + 4)
        if size == -1:
            if pos + MARKER_SIZE > len(buf):
                return count, pos, _READ_MORE, MARKER_SIZE
            if not same(buf, pos, marker, 0, MARKER_SIZE):
                return count, pos, _BAD_MARKER, 0
            if pos >= stop:
                return count, pos, _FINISHED, 0
            pos += MARKER_SIZE
            continue
        if not 0 < key_size <= size:
            return count, pos, _BAD_LENGTH, 0
        if size > MAX_SIZE:
            return count, pos, _TOO_LARGE, 0
        end = pos + 8 + size
        if end > len(buf):
            return count, pos, _READ_MORE, 8 + size
        key_start, key_end = read_text(buf, pos + 8, end)
        if key_end != pos + 8 + key_size:
            return count, pos, _BAD_LENGTH, 0
        span = spans[count]
        span.key_start, span.key_end, span.start, span.end, span.offset = key_start, key_end, key_end, end, pos
        count += 1
        pos = end
    return count, pos, _READ_MORE, 0


def _blocks(path: str, offset: int, data: memoryview, stop: int, header: Header) -> Framing:
    assert header.codec
    buf, start = as_bytes(data), 0
    while start + MARKER_SIZE <= len(buf):
        if data[start : start + MARKER_SIZE] != header.marker:
            return start, _BAD_MARKER, 0
        if start >= stop:
            return start, _FINISHED, 0
        count, pos = read_vint(buf, start + MARKER_SIZE, len(buf))
        units = []
        for _ in range(4):
            size, pos = read_vint(buf, pos, len(buf))
            if not 0 <= size <= MAX_SIZE:
                return start, _TOO_LARGE, 0
            if pos + size > len(buf):
                return start, _READ_MORE, (len(buf) + 1 if pos == BROKEN else pos + size) - start
            units.append(data[pos : pos + size])
            pos += size
        yield _inflate_block(path, offset + start, count, units, header.codec)
        start = pos
    return start, _READ_MORE, MARKER_SIZE


def _inflate_block(path: str, offset: int, count: int, units: list[memoryview], codec: Codec) -> Records:
    try:
        key_sizes, keys, sizes, values = (as_bytes(codec.inflate(unit)) for unit in units)
    except BadUnitError as error:
        raise FormatError(path, offset, str(error)) from error
    if 0 < count <= min(len(key_sizes), len(keys), _MAX_BLOCK_RECORDS):
        spans = scratch(count, SPAN)
        if _frame_block(key_sizes, keys, sizes, len(values), spans):
            return Records(path, offset, keys, values, spans)
    raise FormatError(path, offset, f"this block does not hold the {count:,} records that it announces")


@kernel
def _frame_block(key_sizes: Bytes, keys: Bytes, sizes: Bytes, values_size: int, spans: Rows) -> bool:
    """Whether the four buffers hold exactly as many records as there are spans."""
    key_size_at = key_at = size_at = value_at = 0
    for span in spans:
        key_size, key_size_at = read_vint(key_sizes, key_size_at, len(key_sizes))
        size, size_at = read_vint(sizes, size_at, len(sizes))
        key_start, key_end = read_text(keys, key_at, len(keys))
        if key_end - key_at != key_size:
            return False
        end = skip(value_at, size, values_size)
        span.key_start, span.key_end, span.start, span.end, span.offset = key_start, key_end, value_at, end, 0
        key_at, value_at = key_end, end
    return (key_size_at, key_at, size_at, value_at) == (len(key_sizes), len(keys), len(sizes), values_size)
