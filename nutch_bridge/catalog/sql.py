"""SQL over the local catalog, through DuckDB."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import fs

from nutch_bridge.catalog.metrics import CRAWL_METRICS, SCHEMAS, TIME
from nutch_bridge.catalog.run import WHOLE_TABLES, Run
from nutch_bridge.catalog.setup_changes import AGENT_COLUMNS, agent_of
from nutch_bridge.catalog.store import Store
from nutch_bridge.errors import BridgeError, CatalogError, UsageError

MEMORY_LIMIT = "2GB"
"""For a query over a crawl's files. DuckDB moves what does not fit to a temporary folder."""
_BATCH_ROWS, _BATCH_PAGES = 1 << 16, 1 << 11
"""Fewer rows go in a batch if each may be a whole page."""
_KEYS = [("crawl_id", pa.string()), ("run", pa.string())]
_RUNS = pa.schema(
    [
        *_KEYS,
        ("started_at", TIME),
        ("outcome", pa.string()),
        ("seconds", pa.float64()),
        ("error", pa.string()),
        ("seed_count", pa.int64()),
        *((metric.name, metric.type) for metric in CRAWL_METRICS),
        *((name, pa.string()) for name in AGENT_COLUMNS),
        ("indexes", pa.list_(pa.struct(dict.fromkeys(("name", "kind", "location"), pa.string())))),
    ]
)


@dataclass(frozen=True)
class Answer:
    schema: pa.Schema
    batches: Iterator[pa.RecordBatch]
    lacking: list[str]
    """What the catalog's tables lack."""
    runs: list[Run]
    """Those whose tables it rests on."""


@contextmanager
def query(
    store: Store,
    sql: str,
    crawl_ids: Sequence[str] = (),
    *,
    history: bool = False,
    threads: int | None = None,
    streams: Mapping[str, Any] | None = None,
) -> Iterator[Answer]:
    """The result, which can be read until the block ends. `streams` are further tables, as Arrow streams.

    The catalog's tables hold each crawl's newest run, or with `history` all that have tables. `runs` holds every run.
    """
    every, chosen, lacking = [], [], []
    needs_catalog = not streams or re.search(rf"\b({'|'.join(SCHEMAS)}|runs)\b", sql, re.IGNORECASE)
    with store.reading():
        for crawl_id in (crawl_ids or store.crawl_ids()) if needs_catalog else ():
            # The table `runs` takes seconds to fill for a long history, so it is whole only if the query names it.
            every += store.history(crawl_id, None if re.search(r"\bruns\b", sql, re.IGNORECASE) else 1)
            used = list(islice(store.with_tables(crawl_id), None if history else 1))
            if store.until and not used:
                lacking.append(f"{crawl_id} has no run with tables that early")
            chosen += used
            lacking += store.passed_over(crawl_id, min(used, key=lambda run: run.name, default=None))
            lacking += [f"{crawl_id}, run {run.name}, did not read {gap}" for run in used for gap in run.coverage.gaps]
        if store.until and needs_catalog and not every:
            raise CatalogError(f"the local catalog has no run at or before {store.until:%F %T} UTC")
        tables = {name: _dataset(name, chosen) for name in SCHEMAS}
        tables |= {"runs": pa.Table.from_pylist(list(map(_row, every)), _RUNS), **(streams or {})}
        with _database(tables, threads, is_bounded=bool(streams)) as database:
            with _errors_named(tables):
                result = database.sql(sql)
                size = _BATCH_PAGES if streams else _BATCH_ROWS
                reader = pa.table({}).to_reader() if result is None else result.project("*").arrow(size)
            batches = _batches(reader, tables)
            first = list(islice(batches, 1))  # most errors come now, before anything is printed
            yield Answer(reader.schema, chain(first, batches), lacking, chosen)


@contextmanager
def _database(tables: Mapping[str, Any], threads: int | None, is_bounded: bool) -> Iterator[duckdb.DuckDBPyConnection]:
    # No extension is downloaded, and no Python variable passes for a table.
    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "python_enable_replacements": False}
    settings |= {"threads": threads} if threads else {}
    settings |= {"memory_limit": MEMORY_LIMIT} if is_bounded else {}
    with (
        TemporaryDirectory(prefix="nutch-bridge-") as spill,
        duckdb.connect(config=settings | {"temp_directory": spill}) as database,
    ):
        database.execute("SET TimeZone = 'UTC'")
        for name, table in tables.items():
            database.register(name, table)
        yield database


def _batches(reader: pa.RecordBatchReader, tables: Collection[str]) -> Iterator[pa.RecordBatch]:
    with _errors_named(tables):
        yield from filter(len, reader)


@contextmanager
def _errors_named(tables: Collection[str]) -> Iterator[None]:
    try:
        yield
    except (duckdb.ProgrammingError, duckdb.DataError) as error:
        *others, last = tables
        raise UsageError(f"{error}\nThe tables are {', '.join(others)} and {last}.") from error
    except (duckdb.Error, OSError) as error:  # Arrow's reader turns DuckDB's errors into OSError
        raise BridgeError(str(error)) from error


def _dataset(name: str, runs: list[Run]) -> ds.Dataset:
    def files(run: Run) -> Iterable[Path]:
        return [run.path_of(name)] if name in WHOLE_TABLES else run.by_segment().files.values()

    keys = [(ds.field("crawl_id") == run.record["crawl_id"]) & (ds.field("run") == run.name) for run in runs]
    partitions = {str(file): key for run, key in zip(runs, keys, strict=True) for file in files(run)}
    return ds.FileSystemDataset.from_paths(
        list(partitions),
        pa.schema([*_KEYS, *SCHEMAS[name]]),
        ds.ParquetFileFormat(page_checksum_verification=True),
        fs.LocalFileSystem(),
        partitions=list(partitions.values()),
    )


def _row(run: Run) -> dict[str, Any]:
    return (
        run.headline | run.totals | agent_of(run) | {name: run.record.get(name) for name in ("seed_count", "indexes")}
    )
