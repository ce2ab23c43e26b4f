"""However a scan is divided, it gives one catalog."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nutch_bridge import scan
from nutch_bridge.hadoop import inflate, sequencefile
from nutch_bridge.scanning import tasks
from tests import synthetic, truth
from tests.truth import CRAWLS, NOW


@pytest.fixture(scope="module")
def crawls(tmp_path_factory):
    """Two real ones, and the same URLs in files with a marker every few records."""
    folder = tmp_path_factory.mktemp("dense")
    records = [(r["url"], synthetic.datum(r["statusCode"], score=r["score"])) for r in truth.records("research")]
    records += [(f"file:/{number}", synthetic.datum()) for number in range(20)]
    blocks = b"".join(synthetic.block(records[n : n + 50]) for n in range(0, len(records), 50))
    paths = [
        CRAWLS / "news-round4",
        CRAWLS / "codecs/zlib-record",
        synthetic.write(folder / "plain", synthetic.sequence_file(records)),
        synthetic.write(folder / "record", synthetic.sequence_file(records, codec=synthetic.ZLIB)),
        synthetic.write(folder / "block", synthetic.header(codec=synthetic.ZLIB, blocks=True) + blocks),
    ]
    return [(path, scan(path, "x", threads=1, now=NOW)) for path in paths]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(which=st.integers(0, 4), pieces=st.integers(1, 150), read_size=st.integers(1, 60), threads=st.integers(1, 8))
def test_any_splits_and_threads(crawls, which, pieces, read_size, threads):
    path, whole = crawls[which]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "SPLIT_SIZE", (path.stat().st_size if path.is_file() else 900_000) // pieces)
        patch.setattr(sequencefile, "READ_SIZE", read_size * (37 if path.is_file() else 997))
        patch.setattr(inflate, "_BATCH_SIZE", read_size * 150)
        assert scan(path, "x", threads=threads, now=NOW) == whole
