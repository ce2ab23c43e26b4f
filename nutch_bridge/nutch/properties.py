"""Nutch's class Metadata, which holds a page's HTTP headers, or the meta tags and findings of its parse.

An `i32` count of names. Each name is a Text, followed by an `i32` count of values and those values as Text.
"""

import numpy as np

from nutch_bridge.hadoop.writable import BROKEN, read_i32, read_text
from nutch_bridge.kernels.jit import Bytes, Rows, subroutine

PROPERTY = np.dtype([(name, np.int32) for name in ("record", "is_tag", "name_start", "name_end", "start", "end")])
"""One value, with its name. It is a header unless it is a tag."""


@subroutine
def read_properties(buf: Bytes, pos: int, end: int, record: int, is_tag: int, out: Rows, count: int) -> tuple[int, int]:
    """Put the values behind the `count` in `out`, as far as they fit. Returns where they end, and the new count."""
    names, pos = read_i32(buf, pos, end)
    while names > 0 and pos < end:
        name_start, name_end = read_text(buf, pos, end)
        values, pos = read_i32(buf, name_end, end)
        while values > 0 and pos < end:
            start, pos = read_text(buf, pos, end)
            if count < len(out):
                row = out[count]
                row.record, row.is_tag, row.name_start, row.name_end = record, is_tag, name_start, name_end
                row.start, row.end = start, pos
            count, values = count + 1, values - 1
        if values:
            return BROKEN, count
        names -= 1
    return (BROKEN if names else pos), count
