"""Hadoop's compression codecs. A unit is what is compressed as a whole: a RECORD's value or a BLOCK's buffer."""

import bz2
from collections.abc import Callable
from compression import zstd
from dataclasses import dataclass
from typing import Any

import cramjam
from isal import isal_zlib

PACKAGE = "org.apache.hadoop.io.compress."

MAX_SIZE = 256 << 20
"""The limit for a record and for a buffer of a block, stored or inflated. Nutch writes blocks of about 1 MiB."""
TOO_LARGE = f"larger than the limit of {MAX_SIZE >> 20} MiB"


class BadUnitError(ValueError):
    """A unit cannot be inflated. The caller adds the file and the offset."""


@dataclass(frozen=True)
class Codec:
    name: str
    _inflate: Callable[[memoryview], Any]
    window_bits: int = 0
    """The number that selects this format in zlib, or 0 if zlib cannot read the format."""

    def inflate(self, unit: memoryview) -> Any:
        """The unit's raw bytes, in a buffer."""
        try:
            return self._inflate(unit)
        except (BadUnitError, OSError, isal_zlib.error, zstd.ZstdError, cramjam.DecompressionError) as error:  # type: ignore[misc]
            raise BadUnitError(f"the {self.name} data cannot be inflated: {error}") from error


def _stream(decompressor: Callable[[], Any], *, may_repeat: bool = False) -> Callable[[memoryview], bytes]:
    """For codecs in which a unit is exactly one compressed stream or, if it `may_repeat`, a series of them."""

    def inflate(unit: memoryview) -> bytes:
        pieces, room = list[bytes](), MAX_SIZE
        while unit or not pieces:
            stream = decompressor()
            pieces.append(stream.decompress(unit, room + 1))
            if (room := room - len(pieces[-1])) < 0:
                raise BadUnitError(f"it is {TOO_LARGE}")
            if not stream.eof or ((unit := stream.unused_data) and not may_repeat):
                raise BadUnitError("it does not end where its length says")
        return b"".join(pieces)

    return inflate


def _frames(inflate_into: Callable[[memoryview, memoryview], int]) -> Callable[[memoryview], bytearray]:
    """For codecs in which a unit is a series of frames.

    A frame is an `i32` raw length, then chunks until that length is reached. A chunk starts with its `i32` stored size.
    """

    def inflate(unit: memoryview) -> bytearray:
        raw, done, pos = bytearray(), 0, 0
        while pos < len(unit):
            size = int.from_bytes(unit[pos : pos + 4])
            pos += 4
            if done < len(raw):
                done += inflate_into(unit[pos : pos + size], memoryview(raw)[done:])
                pos += size
            elif done + size <= MAX_SIZE:
                raw += bytes(size)
            else:
                raise BadUnitError(f"it is {TOO_LARGE}")
        if done < len(raw) or pos > len(unit):
            raise BadUnitError("it ends inside a frame")
        return raw

    return inflate


def _lz4_into(chunk: memoryview, out: memoryview) -> int:
    # Without `output_len`, cramjam looks for a size prefix, which Hadoop does not write.
    return int(cramjam.lz4.decompress_block_into(chunk, out, output_len=len(out)))


_ZLIB = Codec("zlib", _stream(lambda: isal_zlib.decompressobj(15)), 15)

CODECS = {
    PACKAGE + "DefaultCodec": _ZLIB,
    PACKAGE + "DeflateCodec": _ZLIB,
    PACKAGE + "GzipCodec": Codec("gzip", _stream(lambda: isal_zlib.decompressobj(31)), 31),
    PACKAGE + "BZip2Codec": Codec("bzip2", _stream(bz2.BZ2Decompressor)),
    PACKAGE + "SnappyCodec": Codec("snappy", _frames(cramjam.snappy.decompress_raw_into)),
    PACKAGE + "Lz4Codec": Codec("lz4", _frames(_lz4_into)),
    PACKAGE + "ZStandardCodec": Codec("zstd", _stream(zstd.ZstdDecompressor, may_repeat=True)),
}
