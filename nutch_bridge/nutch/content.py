"""Content: a page as it was fetched, in a segment's `content`.

An `i32` -1, the URL and the base URL as Text, the `i32` size of the body, then the body, its type
and the headers. Only the size is read, so only the start of a value has to be inflated.
"""

import numpy as np
from numpy.typing import NDArray

from nutch_bridge.hadoop.records import Records
from nutch_bridge.hadoop.writable import read_i32, read_text
from nutch_bridge.kernels.jit import Bytes, Rows, kernel, scratch

CLASS = "org.apache.nutch.protocol.Content"


def body_sizes(records: Records) -> NDArray[np.int64]:
    sizes = scratch(len(records), np.int64)
    if (count := _read_sizes(records.values, records.spans, sizes)) < len(records):
        raise records.error(count, "this Content is corrupt, or from before Nutch 1.0")
    return sizes


@kernel
def _read_sizes(buf: Bytes, spans: Rows, sizes: NDArray[np.int64]) -> int:
    for index in range(len(spans)):
        end = spans[index].end
        version, pos = read_i32(buf, spans[index].start, end)
        pos = read_text(buf, read_text(buf, pos, end)[1], end)[1]
        sizes[index], pos = read_i32(buf, pos, end)
        if version != -1 or pos > end or sizes[index] < 0:
            return index
    return len(spans)
