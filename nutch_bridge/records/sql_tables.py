"""A crawl's records as tables for DuckDB, which read their files only when a query asks for rows."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa

from nutch_bridge.errors import BridgeError
from nutch_bridge.progress import Progress
from nutch_bridge.records.sources import CLASSES, DATABASES, CrawlFiles
from nutch_bridge.records.streams import stream
from nutch_bridge.records.tables import LINKS, TABLES

NAMES = {"urls": "crawldb", "fetches": "crawl_fetch", "parses": "parse_data", "texts": "parse_text"}
NAMES |= {"contents": "content", "links": "linkdb"}


@dataclass
class Reading:
    """What the tables of one query share."""

    crawl: CrawlFiles
    threads: int | None
    progress: Progress
    unread: list[str] = field(default_factory=list)
    """What the tables that were read lack."""
    errors: list[BridgeError] = field(default_factory=list)
    open_streams: ExitStack = field(default_factory=ExitStack)

    @property
    def tables(self) -> dict[str, Any]:
        return {table: _Table(self, name) for table, name in NAMES.items()}


@dataclass(frozen=True)
class _Table:
    """Gives a new stream each time, so that a query can read a table twice."""

    reading: Reading
    name: str

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        table = LINKS if self.name == "linkdb" else TABLES[CLASSES[self.name]]
        batches = self.reading.open_streams.enter_context(closing(self._batches(table.convert)))
        reader = pa.RecordBatchReader.from_batches(table.schema(self.name not in DATABASES), batches)
        return reader.__arrow_c_stream__(requested_schema)

    def _batches(self, convert: Any) -> Generator[pa.RecordBatch]:
        reading = self.reading
        try:
            sources = reading.crawl.sources(self.name)
            reading.unread += [reason for reason in sources.unread if reason not in reading.unread]
            done = partial(reading.progress, f"Reading {self.name}")
            yield from stream(sources.found, convert, threads=reading.threads, done=done)
        except BridgeError as error:
            reading.errors.append(error)
            raise


@contextmanager
def reading_tables(crawl: CrawlFiles, threads: int | None, progress: Progress) -> Iterator[Reading]:
    """DuckDB wraps an error from a table in one of its own, with a traceback. This raises the original."""
    reading = Reading(crawl, threads, progress)
    try:
        with reading.open_streams:
            yield reading
    except BridgeError:
        if reading.errors:
            raise reading.errors[0] from None
        raise
