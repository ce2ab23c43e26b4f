"""Lists of links: the Inlinks that are a LinkDb's values, and the outlinks inside a ParseData.

An `i32` count, then for each link its other end and its anchor as Text. Outlinks since Nutch 1.8 and inlinks since 1.21
go on with a flag byte and, if it is set, a MapWritable. No version byte tells which, so both layouts are tried, and
the right one ends exactly where the record ends.
"""

import numpy as np

from nutch_bridge.hadoop.records import Records
from nutch_bridge.hadoop.writable import BROKEN, read_i32, read_text
from nutch_bridge.kernels.jit import Bytes, Rows, kernel, subroutine, wide
from nutch_bridge.kernels.memory import u8
from nutch_bridge.nutch.metadata import Stack, new_stack, open_map, skip_items

CLASS = "org.apache.nutch.crawl.Inlinks"
UNREADABLE = "it is corrupt, or a link's metadata has a value of a plugin's own class"

_RANGES = [f"{name}_{bound}" for name in ("url", "anchor", "metadata") for bound in ("start", "end")]
LINK = np.dtype([(name, np.int32) for name in ("record", *_RANGES)])


def decode(records: Records) -> Rows:
    """A LINK for each inlink."""
    arguments = records.values, records.spans, new_stack()
    done, count = _decode(*arguments, np.empty(0, LINK))
    if done < len(records):
        raise records.error(done, f"this list of inlinks cannot be read: {UNREADABLE}")
    links = records.room_for(count, LINK)
    _decode(*arguments, links)
    return links


@kernel
def _decode(buf: Bytes, spans: Rows, stack: Stack, links: Rows) -> tuple[int, int]:
    """Returns how many records were decoded, and how many links they have."""
    count = 0
    for index in range(len(spans)):
        start, end = wide(spans[index].start), wide(spans[index].end)
        for is_old in range(2):
            pos, total = read_links(buf, start, end, is_old, stack, index, links, count)
            if pos == end:
                break
        else:
            return index, count
        count = total
    return len(spans), count


@subroutine
def read_links(
    buf: Bytes, pos: int, end: int, is_old: int, stack: Stack, record: int, links: Rows, count: int
) -> tuple[int, int]:
    """Put a list's links behind the `count` in `links`, as far as they fit. Returns its end and the new count."""
    left, pos = read_i32(buf, pos, end)
    while left > 0 and pos < end:
        url_start, url_end = read_text(buf, pos, end)
        anchor_start, anchor_end = read_text(buf, url_end, end)
        map_at = pos = anchor_end
        if not is_old:
            if pos >= end or u8(buf, pos) > 1:
                return BROKEN, count
            map_at = pos = pos + 1
            if u8(buf, anchor_end):
                entries, pos = open_map(buf, map_at, end)
                pos = skip_items(buf, map_at, pos, end, 2 * entries, stack)
        if count < len(links):
            link = links[count]
            link.record, link.url_start, link.url_end = record, url_start, url_end
            link.anchor_start, link.anchor_end = anchor_start, anchor_end
            link.metadata_start, link.metadata_end = map_at, pos
        count, left = count + 1, left - 1
    return (BROKEN if left else pos), count
