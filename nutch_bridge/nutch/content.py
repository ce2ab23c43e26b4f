"""Content: a page as it was fetched, in a segment's `content`.

An `i32` -1, the URL and the base URL as Text, the `i32` size of the body, the body, its type as Text, and the headers.
"""

import numpy as np
from numpy.typing import NDArray

from nutch_bridge.hadoop.records import Records
from nutch_bridge.hadoop.writable import read_i32, read_text, skip
from nutch_bridge.kernels.jit import Bytes, Rows, kernel, scratch, wide
from nutch_bridge.nutch.properties import PROPERTY, read_properties

CLASS = "org.apache.nutch.protocol.Content"

_CORRUPT = "this Content is corrupt, or from before Nutch 1.0"
_PAGE = np.dtype([(name, np.int32) for name in ("base_start", "base_end", "start", "size", "type_start", "type_end")])


def body_sizes(records: Records) -> NDArray[np.int64]:
    """The start of a value is enough for this."""
    return _pages(records)["size"].astype(np.int64)


def decode(records: Records) -> tuple[Rows, Rows]:
    """For each record, the ranges of its base URL, body and type. Then a PROPERTY for each header."""
    pages = _pages(records)
    done, count = _read_ends(records.values, records.spans, pages, np.empty(0, PROPERTY))
    if done < len(records):
        raise records.error(done, _CORRUPT)
    headers = records.room_for(count, PROPERTY)
    _read_ends(records.values, records.spans, pages, headers)
    return pages, headers


def _pages(records: Records) -> Rows:
    pages = scratch(len(records), _PAGE)
    if (done := _read_starts(records.values, records.spans, pages)) < len(records):
        raise records.error(done, _CORRUPT)
    return pages


@kernel
def _read_starts(buf: Bytes, spans: Rows, pages: Rows) -> int:
    for index in range(len(spans)):
        end, page = wide(spans[index].end), pages[index]
        version, pos = read_i32(buf, wide(spans[index].start), end)
        page.base_start, pos = read_text(buf, read_text(buf, pos, end)[1], end)
        page.base_end = pos
        page.size, pos = read_i32(buf, pos, end)
        page.start = pos
        if version != -1 or pos > end or page.size < 0:
            return index
    return len(spans)


@kernel
def _read_ends(buf: Bytes, spans: Rows, pages: Rows, headers: Rows) -> tuple[int, int]:
    count = 0
    for index in range(len(spans)):
        end, page = wide(spans[index].end), pages[index]
        page.type_start, pos = read_text(buf, skip(wide(page.start), wide(page.size), end), end)
        page.type_end = pos
        pos, count = read_properties(buf, pos, end, index, wide(0), headers, count)
        if pos != end:
            return index, 0
    return len(spans), count
