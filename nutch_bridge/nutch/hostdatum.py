"""HostDatum: the value in a HostDB.

`f32` score, `i64` time of the last DNS check, the homepage as Text, eight counters, the metadata.
The counters are `i32` up to Nutch 1.15 and `i64` since, and no version byte tells which. So both
widths are tried, and the right one makes the metadata end exactly where the record ends.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.hadoop.records import Records
from nutch_bridge.hadoop.writable import BROKEN, read_text
from nutch_bridge.kernels.jit import Bytes, Rows, kernel, scratch, subroutine, wide
from nutch_bridge.kernels.memory import f32, i32, i64
from nutch_bridge.kernels.strings import gather, to_text, unless_empty
from nutch_bridge.nutch import metadata
from nutch_bridge.nutch.metadata import OPAQUE, Stack, open_map, skip_items
from nutch_bridge.urls import without_login

CLASS = "org.apache.nutch.hostdb.HostDatum"

COUNTERS = (
    "dns_failures",
    "connection_failures",
    "unfetched",
    "fetched",
    "not_modified",
    "redir_temp",
    "redir_perm",
    "gone",
)
_COUNTER_COUNT = len(COUNTERS)
_MAX_COUNT = 1 << 48  # `i32` counters that are misread as `i64` give larger numbers than this

HOST_DATUM = np.dtype(
    [
        ("counters", np.int64, _COUNTER_COUNT),
        ("last_check", np.int64),
        ("score", np.float32),
        ("homepage_start", np.int32),
        ("homepage_end", np.int32),
        ("metadata_start", np.int32),
    ]
)


def decode(records: Records) -> Rows:
    """A HOST_DATUM for each record."""
    datums = scratch(len(records), HOST_DATUM)
    count, position = _decode(records.values, records.spans, datums, metadata.new_stack())
    if count < len(records):
        raise records.error(count, f"this HostDatum cannot be read: {metadata.describe(position)}")
    return datums


def homepages(records: Records, datums: Rows) -> pa.StringArray:
    """Each host's homepage without its login, or null if the host has no homepage."""
    urls = unless_empty(to_text(gather(records.values, datums["homepage_start"], datums["homepage_end"])))
    suspects = pc.match_substring_regex(urls, "@")
    cleaned = [without_login(url) for url in urls.filter(suspects).to_pylist()]
    return pc.replace_with_mask(urls, suspects, pa.array(cleaned, pa.string()))


@kernel
def _decode(buf: Bytes, spans: Rows, datums: Rows, stack: Stack) -> tuple[int, int]:
    """Returns how many records were decoded and, if the next failed, its position for `metadata.describe`."""
    for index in range(len(spans)):
        start, end, datum = wide(spans[index].start), wide(spans[index].end), datums[index]
        homepage, pos = read_text(buf, start + 12, end)
        width = 8
        wide_end = _read_tail(buf, pos, end, width, datum.counters, stack)
        if wide_end != end:
            width = 4
            narrow_end = _read_tail(buf, pos, end, width, datum.counters, stack)
            if narrow_end != end:
                return index, max(wide_end, narrow_end)
        datum.score, datum.last_check = f32(buf, start), i64(buf, start + 4)
        datum.homepage_start, datum.homepage_end = homepage, pos
        datum.metadata_start = pos + width * _COUNTER_COUNT
    return len(spans), 0


@subroutine
def _read_tail(buf: Bytes, pos: int, end: int, width: int, counters: Rows, stack: Stack) -> int:
    """Read counters of this width, and return the end of the metadata that follows them."""
    map_at = pos + width * _COUNTER_COUNT
    if map_at > end:
        return BROKEN
    for index in range(_COUNTER_COUNT):
        counters[index] = i64(buf, pos + 8 * index) if width == 8 else i32(buf, pos + 4 * index)
        if not 0 <= counters[index] < _MAX_COUNT:
            return BROKEN
    entries, pos = open_map(buf, map_at, end)
    pos = skip_items(buf, map_at, pos, end, 2 * entries, stack)
    return end if pos == OPAQUE else pos
