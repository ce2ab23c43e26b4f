"""A CrawlDb's records as Arrow batches."""

import numpy as np
import pyarrow as pa

from nutch_bridge.hadoop.fs.location import StrPath, locate
from nutch_bridge.hadoop.records import Records
from nutch_bridge.kernels.jit import Rows
from nutch_bridge.kernels.strings import gather, to_text, unless_empty, with_nulls
from nutch_bridge.nutch import crawldatum
from nutch_bridge.nutch.hosts import host_runs
from nutch_bridge.records.sources import Source, sources_at
from nutch_bridge.records.streams import stream

TIME = pa.timestamp("ms", "UTC")
_STATUSES = pa.array([crawldatum.STATUS_NAMES.get(code, "unknown") for code in range(256)])

SCHEMA = pa.schema(
    {
        "url": pa.string(),
        "hostname": pa.string(),
        "status": pa.string(),
        "status_code": pa.uint8(),
        "fetch_time": TIME,
        "modified_time": TIME,
        "retries": pa.uint8(),
        "fetch_interval": pa.int32(),
        "score": pa.float32(),
        "signature": pa.binary(),
        "protocol_status": pa.int16(),
        "http_code": pa.int16(),
        "content_type": pa.string(),
        "response_ms": pa.int32(),
    }
)


def read_crawldb(
    path: StrPath, *, hdfs_client: str = "auto", s3_endpoint: str | None = None, threads: int | None = None
) -> pa.RecordBatchReader:
    """Stream a CrawlDb's records as they are stored, part by part, in bounded memory.

    `path` is the crawl directory, its `crawldb` or `crawldb/current`. `fetch_time` is when a URL
    is next due, and a redirect target that was never fetched carries its source's metadata.
    """
    sources = sources_at(locate(path, hdfs_client, s3_endpoint), "crawldb")
    return pa.RecordBatchReader.from_batches(SCHEMA, stream(sources.found, to_batch, threads=threads))


def to_batch(records: Records, _: Source) -> pa.RecordBatch:
    return pa.record_batch(datum_columns(records, crawldatum.decode(records)), SCHEMA)


def key_columns(records: Records) -> list[pa.Array]:
    """`url` and `hostname`."""
    return [to_text(records.key_bytes()), unless_empty(host_runs(records).of_each_record())]


def datum_columns(records: Records, datums: Rows) -> list[pa.Array]:
    """The columns of SCHEMA."""

    def number(field: str, missing: int) -> pa.Array:
        values = np.ascontiguousarray(datums[field])
        return with_nulls(pa.array(values), values == missing)

    def ranges(field: str) -> pa.BinaryArray:
        return unless_empty(gather(records.values, datums[f"{field}_start"], datums[f"{field}_end"]))

    return [
        *key_columns(records),
        _STATUSES.take(datums["status"]),
        datums["status"],
        datums["fetch_time"],
        number("modified_time", 0).cast(TIME),
        datums["retries"],
        datums["fetch_interval"],
        datums["score"],
        ranges("signature"),
        number("protocol_code", -1),
        number("http_code", -1),
        to_text(ranges("content_type")),
        number("response_ms", -1),
    ]
