"""Ranged reads that are verified against a `.crc` file, where there is one.

That file is `crc\\0`, an `i32` chunk size, then a CRC-32 of each chunk of the data file.
"""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from nutch_bridge.errors import FormatError
from nutch_bridge.hadoop.fs.location import File
from nutch_bridge.hadoop.fs.ranges import Read, open_ranges
from nutch_bridge.kernels.jit import Bytes, as_bytes, kernel
from nutch_bridge.kernels.memory import u32

_HEADER = struct.Struct(">4si")
_MAX_CHUNK = 1 << 20


@contextmanager
def open_checked(file: File) -> Iterator[Read]:
    """Open a file for reads that give its true bytes or fail."""
    with open_ranges(file) as read:
        if file.checksums is None:
            yield read
            return
        with open_ranges(file.checksums) as read_checksums:
            chunk = _chunk_size(file, file.checksums, read_checksums(0, _HEADER.size))

            def read_checked(start: int, end: int) -> memoryview:
                end = min(end, file.size)
                first, last = start // chunk, -(-end // chunk)
                data = read(first * chunk, last * chunk)
                stored = read_checksums(_HEADER.size + 4 * first, _HEADER.size + 4 * last)
                if (bad := _first_mismatch(data, stored, chunk)) is not None:
                    cause = f"the bytes do not match their checksum in .{file.location.name}.crc"
                    raise FormatError(str(file.location), first * chunk + bad, cause)
                return data[start - first * chunk : end - first * chunk]

            yield read_checked


def _chunk_size(file: File, checksums: File, header: memoryview) -> int:
    magic, chunk = _HEADER.unpack(bytes(header).ljust(_HEADER.size))
    if magic != b"crc\0" or not 0 < chunk <= _MAX_CHUNK:
        raise FormatError(str(checksums.location), 0, "this is not the header of a checksum file")
    covered = (checksums.size - _HEADER.size) // 4 * chunk
    if not covered - chunk < file.size <= covered:
        cause = (
            f"the file has {file.size:,} bytes, but {checksums.location.name} was written for "
            f"{max(covered - chunk + 1, 0):,} to {covered:,}: one of them was cut short or changed"
        )
        raise FormatError(str(file.location), min(file.size, covered), cause)
    return int(chunk)


def _first_mismatch(data: memoryview, stored: memoryview, chunk: int) -> int | None:
    """The offset of the first bad chunk. For speed, the full chunks are first checked together, as one CRC."""
    whole = len(data) // chunk
    intact = isal_zlib.crc32(data[: whole * chunk]) == _combine(as_bytes(stored), whole, _shift_table(chunk))
    for index in range(whole if intact else 0, len(stored) // 4):
        if zlib.crc32(data[index * chunk : (index + 1) * chunk]).to_bytes(4) != stored[4 * index :][:4]:
            return index * chunk
    return None


@cache
def _shift_table(chunk: int) -> NDArray[np.int64]:
    """For each byte of a CRC and each value of that byte: its effect on the CRC after one more chunk.

    A CRC is linear, so the effects of the four bytes can be combined with XOR.
    """
    zeros = bytes(chunk)
    shifted = [isal_zlib.crc32(zeros, value << 8 * byte) for byte in range(4) for value in range(256)]
    return np.array(shifted, np.int64) ^ isal_zlib.crc32(zeros)


@kernel
def _combine(stored: Bytes, count: int, shift: NDArray[np.int64]) -> int:
    """The CRC of `count` chunks together, from the stored CRC of each."""
    crc = 0
    for index in range(count):
        before, crc = crc, u32(stored, 4 * index)
        for byte in range(4):
            crc ^= shift[256 * byte + (before >> 8 * byte & 255)]
    return crc
