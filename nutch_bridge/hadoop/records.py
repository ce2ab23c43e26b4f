"""A batch of records with Text keys, as positions in two buffers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from nutch_bridge.errors import FormatError
from nutch_bridge.kernels.jit import Bytes, Rows
from nutch_bridge.kernels.strings import gather

MAX_SIZE = 256 << 20
"""The limit for a record and for a buffer of a block, stored or inflated. Nutch writes blocks of about 1 MiB."""
TOO_LARGE = f"larger than the limit of {MAX_SIZE >> 20} MiB"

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

    def __len__(self) -> int:
        return len(self.spans)

    def error(self, index: int, cause: str) -> FormatError:
        return FormatError(self.path, self.offset + int(self.spans["offset"][index]), cause)

    def key_bytes(self, rows: slice = slice(None)) -> pa.BinaryArray:
        return gather(self.keys, self.spans["key_start"][rows], self.spans["key_end"][rows])
