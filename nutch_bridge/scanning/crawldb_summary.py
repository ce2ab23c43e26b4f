"""From a CrawlDb's records to counts by host."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from nutch_bridge.catalog.metrics import PARSE_COUNTS, RESPONSE_FLOORS, STATUS_METRICS
from nutch_bridge.hadoop.records import Records
from nutch_bridge.kernels.jit import Bytes, Rows, kernel, scratch, subroutine, wide
from nutch_bridge.kernels.memory import same
from nutch_bridge.kernels.string_index import Numbers, StringIndex
from nutch_bridge.kernels.strings import layout_of, to_text
from nutch_bridge.nutch import crawldatum as nutch
from nutch_bridge.nutch.hosts import PROTOCOLS, HostRuns, host_runs
from nutch_bridge.scanning.hostdb_summary import FAILURES, RECORDS
from nutch_bridge.scanning.seed_tracking import sightings
from nutch_bridge.scanning.segment_summary import DOUBTS
from nutch_bridge.scanning.summary import Summary, first_few
from nutch_bridge.scanning.tally import Tally, Words, latest, real_word, row_type
from nutch_bridge.urls import without_secrets

COUNTED = (
    "url_count",
    *(metric.name for metric in STATUS_METRICS),
    "not_modified_count",
    "retry_count",
    "robots_denied_count",
    "client_error_count",
    "server_error_count",
    "response_count",
    "response_ms_total",
    "max_score",
    "last_fetch_time",
    "protocol_rank",
    UNCODED := "uncoded_count",  # URLs whose server replied, but whose HTTP code was not stored
)
_FROM_SEGMENTS = ("first_fetch_time", "segment_page_count", "segment_count", "stored_bytes", *DOUBTS.values())
HOST_ROW = row_type(*COUNTED, *FAILURES, RECORDS, *_FROM_SEGMENTS, *(metric.name for metric in PARSE_COUNTS))
"""Has fields for the other sources too, so that they can be added without copying the CrawlDb's tally."""

OPAQUE = ("metadata", "opaque")
"""The key in a summary's breakdowns that counts the URLs whose metadata is partly hidden by a plugin's classes."""

_TYPE = np.dtype([("start", np.int32), ("end", np.int32), ("urls", np.int32)])
_TYPES_COMPARED = 32
_FETCHED_RANK = len(PROTOCOLS)  # a scheme that gave a page outranks any that did not


def summarize_crawldb(batches: Iterable[Records], now: int, seeds: StringIndex | None) -> Summary:
    """`now` is in epoch milliseconds; a fetch cannot have happened after it."""
    summary = Summary(Tally(HOST_ROW))
    breakdowns = summary.breakdowns
    codes, responses = np.zeros(1000, np.int64), np.zeros(RESPONSE_FLOORS[-1] + 1, np.int64)
    for records in batches:
        datums, hosts = nutch.decode(records), host_runs(records)
        numbers, types = summary.hosts.place(hosts.names), scratch(len(records), _TYPE)
        listed, opaque = _count(
            records.values, datums, hosts.runs, numbers, now, summary.hosts.rows, codes, responses, types
        )
        for start, end, count in types[:listed].tolist():
            breakdowns["content_type", records.values[start:end].tobytes().decode(errors="replace")] += count
        breakdowns[OPAQUE] += opaque
        summary.hostless = first_few(summary.hostless | _hostless_urls(records, hosts))
        if seeds is not None and len(found := sightings(seeds, records, datums)):
            summary.seeds.append(found)
    for code in codes.nonzero()[0].tolist():
        breakdowns["http_code", str(code)] = int(codes[code])
    for floor, count in zip(RESPONSE_FLOORS, np.add.reduceat(responses, RESPONSE_FLOORS).tolist(), strict=True):
        breakdowns["response_ms", str(floor)] = count
    return summary


def _hostless_urls(records: Records, hosts: HostRuns) -> set[str]:
    runs = hosts.runs[np.diff(layout_of(hosts.names)[1]) == 0]
    if not len(runs):
        return set()
    rows = np.concatenate([np.arange(first, stop) for first, stop in runs[["first", "stop"]].tolist()])
    return set(map(without_secrets, to_text(records.key_bytes().take(rows)).to_pylist()))


@kernel
def _count(
    values: Bytes,
    datums: Rows,
    runs: Rows,
    numbers: Numbers,
    now: int,
    rows: Rows,
    codes: Words,
    responses: Words,
    types: Rows,
) -> tuple[int, int]:
    """Count each run of URLs into its host's row, `rows[numbers[run]]`, and into the histograms.

    Returns how many entries of `types` were filled, and how many datums were opaque.
    """
    listed = opaque = 0
    for index in range(len(runs)):
        run, row = runs[index], rows[numbers[index]]
        row.url_count += run.stop - run.first
        rank = wide(run.protocol)
        for position in range(run.first, run.stop):
            datum = datums[np.uint64(position)]
            opaque += datum.opaque
            row.max_score = max(row.max_score, real_word(datum.score))
            if _has_own_code(datum):
                codes[datum.http_code] += 1
                row.client_error_count += 400 <= datum.http_code < 500
                row.server_error_count += 500 <= datum.http_code < 600
            row.uncoded_count += _lacks_code(datum)
            if not _count_status(row, datum):
                continue
            rank = _FETCHED_RANK + run.protocol
            fetched = datum.fetch_time - 1000 * datum.fetch_interval
            if fetched <= now:
                row.last_fetch_time = latest(row.last_fetch_time, fetched)
            if datum.response_ms >= 0:
                row.response_count += 1
                row.response_ms_total += datum.response_ms
                responses[min(datum.response_ms, len(responses) - 1)] += 1
            start, end = wide(datum.content_type_start), wide(datum.content_type_end)
            if start < end:
                listed += _count_type(values, start, end, types, wide(listed))
        row.protocol_rank = max(row.protocol_rank, rank)
    return listed, opaque


@subroutine
def _count_type(values: Bytes, start: int, end: int, types: Rows, listed: int) -> bool:
    """Count a content type in one of the first entries of `types`, or else append it. Returns whether it is new."""
    for index in range(listed):
        known = types[index]
        if known.end - known.start == end - start and same(values, start, values, wide(known.start), end - start):
            known.urls += 1
            return False
        if index == _TYPES_COMPARED:
            break
    types[listed].start, types[listed].end, types[listed].urls = start, end, 1
    return True


@subroutine
def _count_status(row: Any, datum: Any) -> bool:
    """Count the URL under its status. Returns whether its last fetch gave a page."""
    status = datum.status
    if status == nutch.DB_UNFETCHED:
        row.unfetched_count += 1
        row.retry_count += datum.retries > 0
    elif status == nutch.DB_FETCHED or status == nutch.DB_NOTMODIFIED:
        row.fetched_count += 1
        row.not_modified_count += status == nutch.DB_NOTMODIFIED
        return True
    else:
        row.gone_count += status == nutch.DB_GONE
        row.robots_denied_count += (status == nutch.DB_GONE) & (datum.protocol_code == nutch.ROBOTS_DENIED)
        row.redir_temp_count += status == nutch.DB_REDIR_TEMP
        row.redir_perm_count += status == nutch.DB_REDIR_PERM
        row.duplicate_count += status == nutch.DB_DUPLICATE
        row.orphan_count += status == nutch.DB_ORPHAN
        row.parse_failed_count += status == nutch.DB_PARSE_FAILED
        row.other_status_count += (status < nutch.DB_UNFETCHED) | (status > nutch.DB_PARSE_FAILED)
    return bool(status == nutch.DB_DUPLICATE)


@subroutine
def _lacks_code(datum: Any) -> bool:
    """Whether the URL has had a reply, and its HTTP code is not known. Nutch stores the code since 1.11."""
    if datum.http_code >= 0:
        return False
    if datum.status == nutch.DB_GONE:
        return bool(datum.opaque or datum.protocol_code in nutch.REFUSALS)
    return bool(nutch.DB_FETCHED <= datum.status <= nutch.DB_DUPLICATE)


@subroutine
def _has_own_code(datum: Any) -> bool:
    """Whether the HTTP code is the reply to this URL's last attempt.

    A redirect target inherits its source's metadata, and an attempt with no reply, such as a
    time-out or a robots denial, keeps the previous attempt's code.
    """
    if datum.http_code < 0 or datum.protocol_code == nutch.ROBOTS_DENIED:
        return False
    if datum.retries > 0:
        return bool(datum.http_code != 200 and not 300 <= datum.http_code < 400)
    return datum.status not in (nutch.DB_UNFETCHED, nutch.DB_ORPHAN)
