"""CrawlDatum, version 7: the value in a CrawlDb, in `crawl_generate` and in `crawl_fetch`.

Version and status bytes, `i64` fetch time, retries byte, `i32` interval in seconds, `f32` score,
`i64` modified time, a length byte and the signature, then a flag byte and, if set, the metadata.
"""

from typing import Any

import numpy as np

from nutch_bridge.hadoop.records import Records
from nutch_bridge.hadoop.writable import BROKEN, read_text
from nutch_bridge.kernels.jit import Bytes, Rows, as_bytes, kernel, scratch, subroutine, wide
from nutch_bridge.kernels.memory import f32, i8, i32, i64, spells, u8
from nutch_bridge.nutch import metadata
from nutch_bridge.nutch.metadata import (
    OPAQUE,
    PROTOCOL_STATUS,
    TEXT,
    Stack,
    next_entry,
    open_map,
    read_integer,
)

CLASS = "org.apache.nutch.crawl.CrawlDatum"
_VERSION = 7
_SIGNATURE_AT = 28

STATUS_NAMES = {
    (DB_UNFETCHED := 0x01): "db_unfetched",
    (DB_FETCHED := 0x02): "db_fetched",
    (DB_GONE := 0x03): "db_gone",
    (DB_REDIR_TEMP := 0x04): "db_redir_temp",
    (DB_REDIR_PERM := 0x05): "db_redir_perm",
    (DB_NOTMODIFIED := 0x06): "db_notmodified",
    (DB_DUPLICATE := 0x07): "db_duplicate",
    (DB_ORPHAN := 0x08): "db_orphan",
    (DB_PARSE_FAILED := 0x09): "db_parse_failed",
    (FETCH_SUCCESS := 0x21): "fetch_success",
    (FETCH_RETRY := 0x22): "fetch_retry",
    (FETCH_REDIR_TEMP := 0x23): "fetch_redir_temp",
    (FETCH_REDIR_PERM := 0x24): "fetch_redir_perm",
    (FETCH_GONE := 0x25): "fetch_gone",
    (FETCH_NOTMODIFIED := 0x26): "fetch_notmodified",
    0x41: "signature",
    0x42: "injected",
    (LINKED := 0x43): "linked",
    0x44: "parse_metadata",
    (PARSE_FAILED := 0x45): "parse_failed",
}

ROBOTS_DENIED = 18
"""A code of ProtocolStatus."""
REFUSALS = (11, 14, 17)
"""The codes of ProtocolStatus for a reply of gone, not found and access denied."""

DATUM = np.dtype(
    [
        ("fetch_time", np.int64),
        ("modified_time", np.int64),
        ("generated_time", np.int64),
        ("fetch_interval", np.int32),
        ("score", np.float32),
        ("response_ms", np.int32),
        ("content_type_start", np.int32),
        ("content_type_end", np.int32),
        ("protocol_args_start", np.int32),
        ("protocol_args_end", np.int32),
        ("signature_start", np.int32),
        ("signature_end", np.int32),
        ("http_code", np.int16),
        ("protocol_code", np.int16),
        ("status", np.uint8),
        ("retries", np.uint8),
        ("opaque", np.bool_),  # a plugin's value hides the rest of the metadata
    ],
    align=True,
)
"""A decoded CrawlDatum. A field that comes from the metadata is -1 if the metadata lacks it."""

_PST, _RS, _NGT = as_bytes(b"_pst_"), as_bytes(b"_rs_"), as_bytes(b"_ngt_")
_CODE, _CONTENT_TYPE = as_bytes(b"nutch.protocol.code"), as_bytes(b"Content-Type")


def decode(records: Records) -> Rows:
    """A DATUM for each record."""
    datums = scratch(len(records), DATUM)
    count, position = _decode(records.values, records.spans, datums, metadata.new_stack())
    if count == len(records):
        return datums
    span = records.spans[count]
    if span["start"] < span["end"] and (version := records.values[span["start"]]) != _VERSION:
        age = ", from before Nutch 1.0" if 0 < version < _VERSION else ""
        raise records.error(count, f"this is CrawlDatum version {version}{age}; only {_VERSION} can be read")
    raise records.error(count, f"this CrawlDatum cannot be read: {metadata.describe(position)}")


@kernel
def _decode(buf: Bytes, spans: Rows, datums: Rows, stack: Stack) -> tuple[int, int]:
    """Returns how many records were decoded and, if the next failed, its position for `metadata.describe`."""
    for index in range(len(spans)):
        pos, end, datum = wide(spans[index].start), wide(spans[index].end), datums[index]
        if end - pos <= _SIGNATURE_AT or u8(buf, pos) != _VERSION:
            return index, BROKEN
        datum.status = u8(buf, pos + 1)
        datum.fetch_time = i64(buf, pos + 2)
        datum.retries = u8(buf, pos + 10)
        datum.fetch_interval = i32(buf, pos + 11)
        datum.score = f32(buf, pos + 15)
        datum.modified_time = i64(buf, pos + 19)
        datum.signature_start = pos + _SIGNATURE_AT
        datum.signature_end = pos = pos + _SIGNATURE_AT + max(i8(buf, pos + 27), 0)
        datum.protocol_code = datum.http_code = datum.response_ms = datum.generated_time = -1
        datum.content_type_start = datum.content_type_end = datum.protocol_args_start = datum.protocol_args_end = 0
        pos = _read_metadata(buf, pos + 1, end, datum, stack) if pos < end and u8(buf, pos) else pos + 1
        datum.opaque = pos == OPAQUE
        if pos != end and pos != OPAQUE:
            return index, pos
    return len(spans), 0


@subroutine
def _read_metadata(buf: Bytes, map_at: int, end: int, datum: Any, stack: Stack) -> int:
    left, pos = open_map(buf, map_at, end)
    while left:
        left -= 1
        key, key_end, kind, start, pos = next_entry(buf, map_at, pos, end, left, stack)
        if pos > end:
            break
        if kind == PROTOCOL_STATUS and spells(buf, key, key_end, _PST):
            datum.protocol_code = u8(buf, start + 1)
            datum.protocol_args_start, datum.protocol_args_end = start + metadata.STATUS_ARGS_AT, pos
        elif kind == TEXT and spells(buf, key, key_end, _CONTENT_TYPE):
            datum.content_type_start, datum.content_type_end = read_text(buf, start, pos)
        elif spells(buf, key, key_end, _RS):
            datum.response_ms = min(read_integer(buf, kind, start, pos), 0x7FFF_FFFF)
        elif spells(buf, key, key_end, _CODE):
            code = read_integer(buf, kind, start, pos)
            datum.http_code = code if 0 < code < 1000 else -1
        elif spells(buf, key, key_end, _NGT):
            datum.generated_time = read_integer(buf, kind, start, pos)
    return pos
