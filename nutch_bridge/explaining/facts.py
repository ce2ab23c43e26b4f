"""What a crawl's records say of one page."""

import json
import math
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.explaining.evidence import Evidence
from nutch_bridge.hadoop.records import Records
from nutch_bridge.nutch import content, crawldatum, parsedata
from nutch_bridge.nutch.normalizer import normalize
from nutch_bridge.nutch.signals import AI_OPT_OUT, NOINDEX, Signals
from nutch_bridge.records.metadata_json import PROTOCOL_STATUSES
from nutch_bridge.records.selection import Selection
from nutch_bridge.records.sources import Source
from nutch_bridge.records.tables import TABLES

type Row = dict[str, Any]

_LAST_TIME = 253_402_300_799_999
"""In epoch milliseconds: the end of the year 9999, where Python's times end."""


@dataclass(frozen=True)
class Record:
    """A URL's record in the CrawlDb, or an attempt to fetch it."""

    url: str
    status: str
    time: datetime | None
    """In the CrawlDb, when the URL is next due. In a segment, when the attempt ended."""
    reply: str | None
    """What the last attempt met, such as `HTTP 404` or `denied by robots.txt`."""
    redirect: str | None
    content_type: str | None
    retries: int
    score: float | None
    signature: str | None
    segment_name: str | None = None


@dataclass(frozen=True)
class Parse:
    segment_name: str
    status: str
    """`success`, `failed`, `notparsed`; or `missing` if the segment was parsed and has no parse of the page."""
    message: str | None = None
    title: str | None = None
    language: str | None = None
    noindex: bool | None = None
    ai_opt_out: bool | None = None
    signals: tuple[str, ...] = ()
    """The headers and meta tags that have a rule for any agent."""
    redirect: str | None = None
    outlink_count: int | None = None


def records_of(evidence: Evidence, name: str, *urls: str) -> list[Record]:
    """Oldest first."""
    found = [record for batch in evidence.read(name, as_records, Selection(urls)) for record in batch]
    return sorted(found, key=lambda record: (record.segment_name or "", record.time is not None, record.time))


def as_records(records: Records, source: Source) -> list[Record]:
    batch = TABLES[crawldatum.CLASS].convert(records, source)
    times = batch["fetch_time"]
    is_usable = pc.and_(pc.greater_equal(times.cast(pa.int64()), 0), pc.less_equal(times.cast(pa.int64()), _LAST_TIME))
    batch = batch.drop_columns(["fetch_time", "modified_time"]).append_column(
        "time", pc.if_else(is_usable, times, None)
    )
    return list(map(_record, batch.to_pylist()))


def reply_of(protocol_status: int | None, http_code: int | None) -> str | None:
    if protocol_status == crawldatum.ROBOTS_DENIED:
        return "denied by robots.txt"
    if http_code:
        return f"HTTP {http_code}"
    return None if protocol_status is None else PROTOCOL_STATUSES.get(protocol_status, "unknown").replace("_", " ")


def _record(row: Row) -> Record:
    status = json.loads(row["metadata"]).get("_pst_")
    argument = next(iter(status.get("args", ())), None) if isinstance(status, dict) else None
    reply = reply_of(row["protocol_status"], row["http_code"])
    # A redirect's target starts out with the metadata of its source.
    if row["status"] == "linked" or (row["status"] == "db_unfetched" and not row["retries"]):
        reply = None
    return Record(
        url=row["url"],
        status=row["status"],
        time=row["time"],
        reply=f"exception: {argument}" if reply == "exception" and argument else reply,
        redirect=_spelled(argument) if "_redir_" in row["status"] else None,
        content_type=row["content_type"] if reply else None,
        retries=row["retries"],
        score=float(f"{row['score']:.7g}") if math.isfinite(row["score"]) else None,
        signature=row["signature"] and row["signature"].hex(),
        segment_name=row.get("segment_name"),
    )


def parse_of(evidence: Evidence, url: str, attempts: list[Record]) -> Parse | None:
    """The parse of the newest copy of the page in a parsed segment. Without a good parse, `content` has the headers."""

    def parses(records: Records, source: Source) -> list[Parse]:
        signals = Signals(records, parsedata.decode(records).properties)
        rows = TABLES[parsedata.CLASS].convert(records, source).to_pylist()
        return [_parse(row, _said(evidence, signals, index)) for index, row in enumerate(rows)]

    def stored(records: Records, source: Source) -> tuple[Row, Row]:
        page = TABLES[content.CLASS].convert(records, source).to_pylist()[-1]
        return page, _said(evidence, Signals(records, content.decode(records)[1]), len(records) - 1)

    found = {
        parse.segment_name: parse for batch in evidence.read("parse_data", parses, Selection([url])) for parse in batch
    }
    parsed = {source.segment_name for source in evidence.sources("parse_data")}
    fetched = {attempt.segment_name for attempt in attempts if attempt.status in ("fetch_success", "parse_failed")}
    if not (newest := max(filter(None, found.keys() | fetched & parsed), default=None)):
        return None
    parse = found.get(newest, Parse(newest, "missing") if evidence.has_read("parse_data") else None)
    if parse and parse.status != "success":
        parse = replace(parse, noindex=None, ai_opt_out=None)
        sources = [source for source in evidence.sources("content") if source.segment_name == newest]
        for page, said in evidence.read("content", stored, Selection([url]), sources):
            cause = "the page was cut at Nutch's size limit" if _is_truncated(page) else None
            parse = replace(
                parse, message=parse.message or cause, **{name: value for name, value in said.items() if value}
            )
    return parse


def _parse(row: Row, said: Row) -> Parse:
    argument = next(iter(row["status_args"]), None)
    return Parse(
        row["segment_name"],
        row["status"],
        message=None if row["status"] == "success" else argument,
        title=row["title"] or None,
        language=row["language"],
        redirect=_spelled(argument) if row["minor_code"] == parsedata.META_REFRESH else None,
        outlink_count=len(row["outlinks"]),
        **said,
    )


def _said(evidence: Evidence, signals: Signals, index: int) -> dict[str, Any]:
    verdicts = signals.verdicts(evidence.agents)
    statements = (found[1:] for found in signals.statements() if found[0] == index)
    lines = (f"{'meta tag' if is_tag else 'header'} {name}: {value}" for is_tag, name, value in statements)
    return {name: verdicts[name][index].as_py() for name in (NOINDEX, AI_OPT_OUT)} | {
        "signals": tuple(dict.fromkeys(lines))
    }


def _is_truncated(page: Row) -> bool:
    headers = {name.lower(): values[-1].strip() for name, values in json.loads(page["headers"]).items()}
    length = headers.get("content-length", "")
    return headers.get("http.content.truncated") == "true" or (length.isdecimal() and float(length) > page["size"])


def _spelled(url: str | None) -> str | None:
    return url and (normalize(url) or url)
