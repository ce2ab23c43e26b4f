"""The values of files that are compressed by record."""

import ctypes.util
import struct
import zlib

import cramjam
import pytest

from nutch_bridge import read_crawldb
from nutch_bridge.errors import FormatError
from nutch_bridge.hadoop import inflate
from nutch_bridge.hadoop.codecs import PACKAGE
from tests.synthetic import datum, sequence_file, write


def framed(compress):
    """As Hadoop writes it, in chunks of at most `step` raw bytes."""

    def frame(raw, step=1 << 30):
        chunks = (bytes(compress(raw[at : at + step])) for at in range(0, len(raw), step))
        return struct.pack(">i", len(raw)) + b"".join(struct.pack(">i", len(chunk)) + chunk for chunk in chunks)

    return frame


COMPRESS = {
    "DefaultCodec": zlib.compress,
    "SnappyCodec": framed(cramjam.snappy.compress_raw),
    "Lz4Codec": framed(lambda raw: cramjam.lz4.compress_block(raw, store_size=False)),
    "ZStandardCodec": lambda raw: bytes(cramjam.zstd.compress(raw)),
}
PAGES = [(f"http://a.com/{n}", datum(score=n, metadata={"k": "v" * n})) for n in range(50)]


def scores(folder, codec, compress, pages=PAGES):
    path = write(folder / "data", sequence_file(pages, codec=PACKAGE + codec, compress=compress))
    return read_crawldb(path).read_all()["score"].to_pylist()


@pytest.mark.parametrize("found", [None, "libz.so.missing"])
def test_zlib_is_read_without_the_system_library(found, monkeypatch, tmp_path):
    monkeypatch.setattr(ctypes.util, "find_library", lambda _: found)
    monkeypatch.setattr(inflate, "_system_zlib", inflate._system_zlib.__wrapped__)  # forgets an earlier search
    monkeypatch.delattr(inflate, "_inflate")  # Python itself may be linked to zlib, which would hide the lack
    assert scores(tmp_path, "DefaultCodec", zlib.compress) == list(range(50))


def test_a_corrupt_snappy_record_never_gets_its_neighbours_bytes(tmp_path):
    pages = [("http://a.com/1", datum(score=1)), ("http://a.com/2", datum(score=2))]
    size = len(pages[1][1])
    # The raw size, then one instruction: copy that many bytes from as far back, which is the previous record.
    chunk = bytes([size, (size - 1) << 2 | 2, size, 0])

    def compress(raw):
        return struct.pack(">ii", size, len(chunk)) + chunk if raw == pages[1][1] else COMPRESS["SnappyCodec"](raw)

    with pytest.raises(FormatError, match="snappy data cannot be inflated"):
        scores(tmp_path, "SnappyCodec", compress, pages)


@pytest.mark.parametrize("codec", ["SnappyCodec", "Lz4Codec"])
def test_values_of_several_chunks(codec, tmp_path):
    assert scores(tmp_path, codec, lambda raw: COMPRESS[codec](raw, 60)) == list(range(50))


@pytest.mark.parametrize("codec", COMPRESS)
def test_values_that_outgrow_a_batch(codec, tmp_path):
    pages = [(f"http://a.com/{n}", datum(score=n, metadata={"k": "v" * (n << 18)})) for n in range(12)]
    assert scores(tmp_path, codec, COMPRESS[codec], pages) == list(range(12))


@pytest.mark.parametrize("codec", COMPRESS)
def test_a_broken_value_is_named(codec, tmp_path):
    def compress(raw):
        return COMPRESS[codec](raw)[: -3 if raw == PAGES[30][1] else None]

    with pytest.raises(FormatError, match="cannot be inflated") as caught:
        scores(tmp_path, codec, compress)
    assert (tmp_path / "data").read_bytes()[caught.value.offset + 9 :].startswith(b"http://a.com/30")
