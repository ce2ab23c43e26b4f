"""ParseData, version 5: what the parser found in a page, in a segment's `parse_data`.

The version byte. A ParseStatus: its own version byte 2, the major code byte, the `i16` minor code and a string array.
The title as Text, the outlinks, the headers, and the tags.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nutch_bridge.hadoop.records import Records
from nutch_bridge.hadoop.writable import read_text, skip_strings
from nutch_bridge.kernels.jit import Bytes, Rows, kernel, scratch, wide
from nutch_bridge.kernels.memory import u8, u16
from nutch_bridge.nutch.links import LINK, UNREADABLE, read_links
from nutch_bridge.nutch.metadata import Stack, new_stack
from nutch_bridge.nutch.properties import PROPERTY, read_properties

CLASS = "org.apache.nutch.parse.ParseData"

STATUS_NAMES = {0: "notparsed", (SUCCESS := 1): "success", 2: "failed"}
META_REFRESH = 100
"""A minor code of success. The status's first argument is the target."""

_VERSIONS = 0x0502
_MAJOR_AT, _MINOR_AT, _ARGS_AT = 2, 3, 5
_PARSE = np.dtype([(name, np.int32) for name in ("major", "minor", "args_start", "args_end", "start", "end")])


@dataclass(frozen=True)
class Parses:
    rows: Rows
    """For each record: its status, and the range of its title."""
    properties: Rows
    outlinks: Rows


def decode(records: Records, *, with_outlinks: bool = True) -> Parses:
    rows = scratch(len(records), _PARSE)
    arguments = records.values, records.spans, new_stack(), rows
    done, links, properties = _decode(*arguments, np.empty(0, LINK), np.empty(0, PROPERTY))
    if done < len(records):
        successes(records)
        raise records.error(done, f"this ParseData cannot be read: {UNREADABLE}")
    parses = Parses(rows, records.room_for(properties, PROPERTY), records.room_for(links * with_outlinks, LINK))
    _decode(*arguments, parses.outlinks, parses.properties)
    return parses


def successes(records: Records) -> NDArray[np.bool_]:
    """For each record, whether the parse succeeded. The start of a value is enough for that."""
    starts = records.spans["start"]
    is_wrong = records.spans["end"] - starts < _ARGS_AT
    if not is_wrong.any():
        is_wrong = records.values[starts].astype(int) << 8 | records.values[starts + 1] != _VERSIONS
    if is_wrong.any():
        raise records.error(int(is_wrong.argmax()), "this ParseData is corrupt, or from before Nutch 1.0")
    return np.asarray(records.values[starts + _MAJOR_AT] == SUCCESS)


@kernel
def _decode(buf: Bytes, spans: Rows, stack: Stack, rows: Rows, links: Rows, properties: Rows) -> tuple[int, int, int]:
    """Returns how many records were decoded, and how many links and properties they have."""
    link_count = property_count = 0
    for index in range(len(spans)):
        start, end, row = wide(spans[index].start), wide(spans[index].end), rows[index]
        if end - start < _ARGS_AT or u16(buf, start) != _VERSIONS:
            return index, 0, 0
        row.major, row.minor = u8(buf, start + _MAJOR_AT), u16(buf, start + _MINOR_AT)
        args_end = skip_strings(buf, start + _ARGS_AT, end)
        title_start, title_end = read_text(buf, args_end, end)
        row.args_start, row.args_end, row.start, row.end = start + _ARGS_AT, args_end, title_start, title_end
        for is_old in range(2):
            pos, links_now = read_links(buf, title_end, end, is_old, stack, index, links, link_count)
            properties_now = property_count
            for is_tag in range(2):
                pos, properties_now = read_properties(buf, pos, end, index, is_tag, properties, properties_now)
            if pos == end:
                break
        else:
            return index, 0, 0
        link_count, property_count = links_now, properties_now
    return len(spans), link_count, property_count
