"""Writes records as JSON Lines or Parquet."""

from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

import pyarrow as pa
lazy import pyarrow.parquet as pq

from nutch_bridge.hadoop.records import Records
from nutch_bridge.kernels.jsontext import lines
from nutch_bridge.records.selection import Selection
from nutch_bridge.records.sources import Source, Sources
from nutch_bridge.records.streams import stream
from nutch_bridge.records.tables import TABLES

Done = Callable[[int, int], None] | None

_ROW_GROUP_BYTES = 32 << 20


def write_lines(sources: Sources, selection: Selection, sink: BinaryIO, threads: int | None, done: Done = None) -> None:
    def convert(records: Records, source: Source) -> memoryview:
        return lines(TABLES[sources.value_class].convert(records, source))

    sink.writelines(stream(sources.found, convert, selection, threads, done))


def write_parquet(
    sources: Sources, selection: Selection, sink: BinaryIO, threads: int | None, done: Done = None
) -> None:
    table = TABLES[sources.value_class]
    with pq.ParquetWriter(sink, table.schema(sources.in_segments)) as writer:
        for group in _row_groups(stream(sources.found, table.convert, selection, threads, done)):
            writer.write_table(group)


def _row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """The writer keeps a summary of each row group in memory, so a large dump must not have one for each batch."""
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        if (size := size + batch.nbytes) >= _ROW_GROUP_BYTES:
            yield pa.Table.from_batches(group)
            group, size = [], 0
    if group:
        yield pa.Table.from_batches(group)
