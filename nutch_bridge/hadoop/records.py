"""A batch of records with Text keys, as positions in two buffers."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from nutch_bridge.errors import FormatError
from nutch_bridge.hadoop.codecs import Codec
from nutch_bridge.kernels.jit import Bytes, Rows, scratch
from nutch_bridge.kernels.strings import gather

MAX_ITEMS = 1 << 23
"""The limit for the links, or the headers and tags, in one batch. A batch has a few MiB, or else one record."""

SPAN = np.dtype([(name, np.int32) for name in ("key_start", "key_end", "start", "end", "offset")])
"""Where a record's key and value are in their buffers. Its place in the file is `Records.offset + offset`."""

Extent = Literal["keys", "value starts", "values"]
"""How much of each record a caller will look at. The rest of a value may be left compressed."""


@dataclass(frozen=True)
class Records:
    path: str
    offset: int
    keys: Bytes
    values: Bytes
    spans: Rows
    codec: Codec | None = None
    """Set while each value is still compressed."""

    def __len__(self) -> int:
        return len(self.spans)

    def error(self, index: int, cause: str) -> FormatError:
        return FormatError(self.path, self.offset + int(self.spans["offset"][index]), cause)

    def key_bytes(self, rows: slice = slice(None)) -> pa.BinaryArray:
        return gather(self.keys, self.spans["key_start"][rows], self.spans["key_end"][rows])

    def only(self, wanted: Any) -> Records:
        """The records for which an array of booleans is true."""
        return replace(self, spans=self.spans[np.asarray(wanted)])

    def room_for(self, items: int, dtype: np.dtype[Any]) -> Rows:
        """An array for the items of the lists in these records."""
        if items > MAX_ITEMS:
            raise self.error(0, f"the records here have more than the limit of {MAX_ITEMS:,} links or headers")
        return scratch(items, dtype)
