"""The header of a SequenceFile, version 6.

`SEQ`, the version byte; key class and value class as Text; a byte each for "compressed" and "in
blocks"; the codec class, if compressed; an `i32` count of Text pairs; the file's 16 sync bytes.
"""

from dataclasses import dataclass

from nutch_bridge.errors import FormatError
from nutch_bridge.hadoop.codecs import CODECS, Codec
from nutch_bridge.hadoop.fs.ranges import Read
from nutch_bridge.hadoop.writable import BROKEN, read_i32, read_text
from nutch_bridge.kernels.jit import as_bytes

MARKER_SIZE = 20
_VERSION = 6
_TEXT = "org.apache.hadoop.io.Text"
_MAX_SIZE = 16 << 10


@dataclass(frozen=True)
class Header:
    value_class: str
    codec: Codec | None
    in_blocks: bool
    marker: bytes
    """The sync marker: an `i32` -1, then the sync bytes. It precedes each block, or recurs between records."""
    size: int


def read_header(path: str, read: Read) -> Header:
    data = bytes(read(0, _MAX_SIZE))
    buf, pos = as_bytes(data), 0

    def take(start: int, end: int) -> bytes:
        nonlocal pos
        if end > len(data):
            raise FormatError(path, pos, "the SequenceFile header is cut short or damaged")
        pos = end
        return data[start:end]

    def text() -> str:
        return take(*read_text(buf, pos, len(data))).decode(errors="replace")

    if not data.startswith(b"SEQ"):
        found = f"it starts with {data[:8]!r}" if data else "it is empty"
        raise FormatError(path, 0, f"this is not a Hadoop SequenceFile: {found}")
    if (version := take(3, 4)[0]) != _VERSION:
        age = ", from before Nutch 1.0" if version < _VERSION else ""
        raise FormatError(path, 3, f"this is SequenceFile version {version}{age}; only {_VERSION} can be read")
    if (key_class := text()) != _TEXT:
        raise FormatError(path, 4, f"the keys are {key_class!r}, not {_TEXT}")
    value_class = text()
    compressed, in_blocks = take(pos, pos + 2)
    codec, codec_at = None, pos
    if compressed and not (codec := CODECS.get(codec_class := text())):
        known = ", ".join(dict.fromkeys(codec.name for codec in CODECS.values()))
        raise FormatError(path, codec_at, f"the codec {codec_class!r} is not one of those supported: {known}")
    pairs, after = read_i32(buf, pos, len(data))
    take(pos, after if pairs >= 0 and compressed >= in_blocks else BROKEN)
    for _ in range(2 * pairs):
        text()
    marker = b"\xff" * 4 + take(pos, pos + 16)
    return Header(value_class, codec, bool(in_blocks), marker, pos)
