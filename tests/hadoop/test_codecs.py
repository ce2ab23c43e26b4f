"""Values that are inflated together come out as they do one by one."""

import random
import struct

import cramjam
import numpy as np
import pyarrow as pa
import pytest

from nutch_bridge import read_crawldb
from nutch_bridge.errors import FormatError
from nutch_bridge.hadoop.codecs import CODECS, PACKAGE
from tests.synthetic import datum, sequence_file, write


def framed(compress):
    """As Hadoop writes it, in chunks of at most `step` raw bytes."""

    def frame(raw, step=1 << 30):
        chunks = (bytes(compress(raw[at : at + step])) for at in range(0, len(raw), step))
        return struct.pack(">i", len(raw)) + b"".join(struct.pack(">i", len(chunk)) + chunk for chunk in chunks)

    return frame


COMPRESS = {
    "SnappyCodec": framed(cramjam.snappy.compress_raw),
    "Lz4Codec": framed(lambda raw: cramjam.lz4.compress_block(raw, store_size=False)),
    "ZStandardCodec": lambda raw: bytes(cramjam.zstd.compress(raw)),
}
PAGES = [(f"http://a.com/{n}", datum(score=n, metadata={"k": "v" * n})) for n in range(50)]


def scores(folder, codec, compress, pages=PAGES):
    path = write(folder / "data", sequence_file(pages, codec=PACKAGE + codec, compress=compress))
    return read_crawldb(path).read_all()["score"].to_pylist()


@pytest.mark.parametrize("codec", COMPRESS)
def test_values_of_any_size(codec):
    rng = random.Random(1)
    sizes = [1, 2, 127, 128, 129, 16_383, 16_384, 70_000, (1 << 21) - 1, 1 << 21, *rng.choices(range(1, 300), k=200)]
    values = [(rng.randbytes(rng.randint(1, 40)) * size)[:size] for size in sizes]
    units = pa.array(map(COMPRESS[codec], values), pa.binary())
    assert CODECS[PACKAGE + codec].inflate_all(units, np.empty(8 << 20, np.uint8)).to_pylist() == values


@pytest.mark.parametrize("codec", ["SnappyCodec", "Lz4Codec"])
def test_values_of_several_chunks(codec, tmp_path):
    assert scores(tmp_path, codec, lambda raw: COMPRESS[codec](raw, 60)) == list(range(50))


@pytest.mark.parametrize("codec", COMPRESS)
def test_values_that_outgrow_a_batch(codec, tmp_path):
    pages = [(f"http://a.com/{n}", datum(score=n, metadata={"k": "v" * (1 << 20)})) for n in range(20)]
    assert scores(tmp_path, codec, COMPRESS[codec], pages) == list(range(20))


@pytest.mark.parametrize("codec", COMPRESS)
def test_a_broken_value_is_named(codec, tmp_path):
    def compress(raw):
        return COMPRESS[codec](raw)[: -3 if raw == PAGES[30][1] else None]

    with pytest.raises(FormatError, match="cannot be inflated") as caught:
        scores(tmp_path, codec, compress)
    assert (tmp_path / "data").read_bytes()[caught.value.offset + 9 :].startswith(b"http://a.com/30")
