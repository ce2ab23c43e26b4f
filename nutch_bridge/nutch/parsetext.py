"""ParseText, version 2: a page's text, in a segment's `parse_text`. The version byte, then a Text."""

import pyarrow as pa

from nutch_bridge.hadoop.records import Records
from nutch_bridge.hadoop.writable import read_text
from nutch_bridge.kernels.jit import Bytes, Rows, kernel, wide
from nutch_bridge.kernels.memory import u8
from nutch_bridge.kernels.strings import texts

CLASS = "org.apache.nutch.parse.ParseText"
_VERSION = 2


def decode(records: Records) -> pa.StringArray:
    spans = records.spans.copy()
    if (done := _find_texts(records.values, spans)) < len(records):
        raise records.error(done, "this ParseText is corrupt, or from before Nutch 1.0")
    return texts(records.values, spans)


@kernel
def _find_texts(buf: Bytes, spans: Rows) -> int:
    """Narrow each span to its text. Returns how many records were decoded."""
    for index in range(len(spans)):
        start, end = wide(spans[index].start), wide(spans[index].end)
        spans[index].start, pos = read_text(buf, start + 1, end)
        if pos != end or u8(buf, start) != _VERSION:
            return index
    return len(spans)
