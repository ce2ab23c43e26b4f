"""A row of metrics for each name. Kernels count into the rows, which then become Arrow columns.

Every field is a 64-bit word for which 0 means "nothing yet", so a new row needs no preparation.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nutch_bridge.catalog.metrics import COUNT, CRAWL_METRICS, HOST_DETAILS, REAL, SEGMENT_METRICS, TIME
from nutch_bridge.kernels.jit import Rows, kernel, scratch, subroutine, wide
from nutch_bridge.kernels.string_index import ABSENT, Numbers, StringIndex, with_room
from nutch_bridge.kernels.strings import Strings, with_nulls

Words = NDArray[np.int64]

_METRICS = {metric.name: metric for metric in (*CRAWL_METRICS, *HOST_DETAILS, *SEGMENT_METRICS)}
_WAYS = {"sum": (_SUM := 0), "max": (_MAX := 1), "min": (_MIN := 2)}
_STEP = np.dtype([("source", np.int64), ("target", np.int64), ("way", np.int64)])
_YEAR_10000 = 253_402_300_800_000
_SIGN, _EXPONENT, _ALL_BITS = 0x8000_0000, 0x7F80_0000, 0xFFFF_FFFF


def row_type(*names: str) -> np.dtype[np.void]:
    """A metric is merged as it is declared. Any other field is summed, except that a `*_rank` keeps its maximum."""
    return np.dtype([(name, np.int64) for name in names])


class Tally:
    """A row for each name. Its memory follows the number of names, however often they recur."""

    def __init__(self, row: np.dtype[np.void]) -> None:
        self.names = StringIndex()
        self._rows = np.zeros(0, row)

    def __len__(self) -> int:
        return len(self.names)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_rows": self.rows}

    @property
    def rows(self) -> Rows:
        """In the order of the names' numbers. A view, until the next name is added."""
        return self._rows[: len(self.names)]

    def place(self, names: Strings) -> Numbers:
        """The number of each name's row. A new name gets a new row."""
        numbers = self.names.add(names)
        self._rows = with_room(self._rows, len(self.names))
        return numbers

    def add(self, names: Strings, rows: Rows) -> None:
        numbers = self.place(names)
        merge(rows, numbers, self.rows)

    def only(self, wanted: NDArray[np.bool_]) -> Tally:
        """A copy with some of the rows."""
        some = Tally(self._rows.dtype)
        some.add(self.names.array().filter(wanted), self.rows[wanted])
        return some


def merge(rows: Rows, numbers: Numbers, into: Rows) -> None:
    """Merge `rows[i]` into `into[numbers[i]]`, skipping ABSENT. Only fields that both have are merged."""
    _merge(_words(rows), rows.itemsize // 8, numbers, _words(into), into.itemsize // 8, _steps(rows.dtype, into.dtype))


def merged(rows: Rows, numbers: Numbers, count: int) -> Rows:
    """`count` new rows. Row n merges the rows whose number is n."""
    into = np.zeros(count, rows.dtype)
    merge(rows, numbers, into)
    return into


@cache
def _steps(source: Any, target: Any) -> Rows:
    def way(name: str) -> int:
        return _WAYS[(name in _METRICS and _METRICS[name].merge) or ("max" if name.endswith("_rank") else "sum")]

    shared = [name for name in source.names if name in target.names]
    return np.array([(source.fields[name][1] // 8, target.fields[name][1] // 8, way(name)) for name in shared], _STEP)


def _words(rows: Rows) -> Words:
    return rows.view(np.int64)


@kernel
def _merge(source: Words, source_width: int, numbers: Numbers, target: Words, target_width: int, steps: Rows) -> None:
    for index in range(len(numbers)):
        if numbers[index] == ABSENT:
            continue
        for step in steps:
            value = source[np.uint64(index * source_width + step.source)]
            at = np.uint64(numbers[index] * target_width + step.target)
            if step.way == _SUM:
                target[at] += value
            else:
                target[at] = max(target[at], value) if step.way == _MAX else earliest(target[at], value)


@subroutine
def earliest(known: int, time: int) -> int:
    return time if 0 < time < (known or _YEAR_10000) else known


@subroutine
def latest(known: int, time: int) -> int:
    return time if known < time < _YEAR_10000 else known


@subroutine
def real_word(real: np.float32) -> int:
    """A positive integer that sorts as the float does, or 0 for NaN and infinity."""
    bits = wide(np.float32(real).view(np.uint32))
    return 0 if bits & _EXPONENT == _EXPONENT else bits ^ (_ALL_BITS if bits & _SIGN else _SIGN)


def to_columns(rows: Rows, order: Numbers, names: Iterable[str] | None = None) -> dict[str, pa.Array]:
    """The rows listed in `order` as Arrow columns. A time or a float that is unknown becomes null."""
    fields: Any = rows.dtype.fields
    names = list(fields if names is None else names)
    words = scratch(len(names) * len(order), np.int64)
    _transpose(_words(rows), rows.itemsize // 8, order, np.array([fields[name][1] // 8 for name in names]), words)
    return {name: _column(name, values) for name, values in zip(names, words.reshape(len(names), -1), strict=True)}


def _column(name: str, words: Words) -> pa.Array:
    kind = _METRICS[name].type if name in _METRICS else COUNT
    if kind == REAL:
        bits = words ^ np.where(words & _SIGN, _SIGN, _ALL_BITS)
        return with_nulls(pa.array(bits.astype(np.uint32).view(np.float32)), words == 0)
    return with_nulls(pa.array(words, kind), words == 0) if kind == TIME else pa.array(words)


@kernel
def _transpose(rows: Words, width: int, order: Numbers, fields: Words, columns: Words) -> None:
    for index in range(len(order)):
        for column in range(len(fields)):
            columns[np.uint64(column * len(order) + index)] = rows[np.uint64(order[index] * width + fields[column])]


def null_for_zero(counts: pa.Array, is_inexact: Any) -> pa.Array:
    return pc.if_else(pc.and_(is_inexact, pc.equal(counts, 0)), None, counts)


def to_rows(columns: dict[str, pa.Array | pa.ChunkedArray]) -> Rows:
    """Rows from Arrow columns of counts and times."""
    rows = np.empty(len(next(iter(columns.values()))), row_type(*columns))
    for name, values in columns.items():
        rows[name] = values.cast(COUNT).fill_null(0)
    return rows
