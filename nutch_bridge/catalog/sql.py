"""SQL over the local catalog, through DuckDB."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import fs

from nutch_bridge.catalog.metrics import CRAWL_METRICS, SCHEMAS, TIME
from nutch_bridge.catalog.run import Run
from nutch_bridge.catalog.store import Store
from nutch_bridge.errors import BridgeError, UsageError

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
    ]
)


def query(
    store: Store, sql: str, crawl_ids: Sequence[str] = (), *, history: bool = False, threads: int | None = None
) -> tuple[pa.Table, list[str]]:
    """The result, and what the tables lack.

    The tables hold each crawl's newest run, or with `history` all that have tables. `runs` holds every run.
    """
    every, chosen, lacking = [], [], []
    with store.reading():
        for crawl_id in crawl_ids or store.crawl_ids():
            every += store.history(crawl_id)
            used = list(islice(store.with_tables(crawl_id), None if history else 1))
            chosen += used
            lacking += store.passed_over(crawl_id, min(used, key=lambda run: run.name, default=None))
            lacking += [f"{crawl_id}, run {run.name}, did not read {gap}" for run in used for gap in run.coverage.gaps]
        return _execute(sql, chosen, every, threads), lacking


def _execute(sql: str, chosen: list[Run], every: list[Run], threads: int | None) -> pa.Table:
    # No extension is downloaded, and no Python variable passes for a table.
    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "python_enable_replacements": False}
    if threads:
        settings["threads"] = threads
    with duckdb.connect(config=settings) as database:
        database.execute("SET TimeZone = 'UTC'")
        for name in SCHEMAS:
            database.register(name, _dataset(name, chosen))
        database.register("runs", pa.Table.from_pylist(list(map(_row, every)), _RUNS))
        try:
            result = database.sql(sql)
            return pa.table({}) if result is None else result.project("*").to_arrow_table()
        except (duckdb.ProgrammingError, duckdb.DataError) as error:
            raise UsageError(f"{error}\nThe tables are {', '.join(SCHEMAS)} and runs.") from error
        except duckdb.Error as error:
            raise BridgeError(str(error)) from error


def _dataset(name: str, runs: list[Run]) -> ds.Dataset:
    return ds.FileSystemDataset.from_paths(
        [str(run.path_of(name)) for run in runs],
        pa.schema([*_KEYS, *SCHEMAS[name]]),
        ds.ParquetFileFormat(page_checksum_verification=True),
        fs.LocalFileSystem(),
        partitions=[(ds.field("crawl_id") == run.record["crawl_id"]) & (ds.field("run") == run.name) for run in runs],
    )


def _row(run: Run) -> dict[str, Any]:
    return run.headline | run.totals | {"seed_count": run.record.get("seed_count")}
