"""The catalog's tables as Parquet, in a file or in memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from nutch_bridge.catalog.metrics import SCHEMAS
from nutch_bridge.errors import CatalogError


def read_table(source: Path | pa.Buffer, name: str, columns: Sequence[str] | None = None) -> pa.Table:
    """A column that is newer than the file is null."""
    wanted = [SCHEMAS[name].field(column) for column in columns or SCHEMAS[name].names]
    with naming(source, "read"), pq.ParquetFile(source, page_checksum_verification=True) as file:
        present = file.schema_arrow.names
        stored = file.read([field.name for field in wanted if field.name in present])
        found = dict(zip(stored.column_names, stored.columns, strict=True))
        arrays = [found[f.name] if f.name in found else pa.nulls(len(stored), f.type) for f in wanted]
        return pa.table(arrays, pa.schema(wanted))


def write_table(table: pa.Table, sink: Any, compression: str = "snappy") -> None:
    pq.write_table(
        table, sink, compression=compression, use_dictionary=False, write_statistics=False, write_page_checksum=True
    )


@contextmanager
def naming(path: Path, action: str) -> Iterator[None]:
    """Turn whatever goes wrong with a file of the catalog into an error that names it."""
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise CatalogError(f"the local catalog at {path} cannot be {action}: {error}") from error
