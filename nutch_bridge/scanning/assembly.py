"""From a reading to the catalog: the tables, the totals, and what to tell the operator."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import pyarrow.compute as pc

from nutch_bridge.catalog.crawl import CrawlCatalog, Sources
from nutch_bridge.catalog.metrics import COUNT, HOST_DETAILS, HOST_METRICS
from nutch_bridge.errors import CrawlError
from nutch_bridge.nutch.seeds import Seeds
from nutch_bridge.scanning import crawldb_summary
from nutch_bridge.scanning.host_tables import FROM_HTTP_CODES, Hosts, count_differing
from nutch_bridge.scanning.reading import Reading
from nutch_bridge.scanning.seed_tracking import seed_statuses
from nutch_bridge.scanning.summary import Summary
from nutch_bridge.wording import counted

MAX_CONTENT_TYPES, LONGEST_CONTENT_TYPE = 200, 255
OTHER_TYPES = "(others)"


def assemble(
    crawl_id: str, started: datetime, reading: Reading, seeds: Seeds | None, threads: int | None
) -> CrawlCatalog:
    """Changes `reading`: to save memory, the other sources are added into the CrawlDb's tally."""
    inputs, crawldb, hostdb = reading.inputs, reading.crawldb, reading.hostdb
    coverage = reading.coverage.with_states(seeds="read" if seeds else "ignored")
    has_segments = coverage.sources["segments"] == "read"
    notes = list(_source_notes(crawldb, hostdb))
    combined = Hosts(crawldb.hosts, _counted_by(crawldb)) if crawldb else Hosts()
    combined.inexact = frozenset(
        metric.name
        for metric in (*HOST_METRICS, *HOST_DETAILS)
        if metric.type == COUNT and not coverage.is_exact(metric)
    )
    if hostdb and (added := combined.add_hosts(hostdb.hosts)) and crawldb:
        notes.append(f"The HostDB still counts URLs on {counted(added, 'host')} for which the CrawlDb has none.")
    if hostdb and not crawldb:
        combined.add_counts(hostdb.hosts)
    if has_segments:
        combined.add_segments(reading.segment_hosts)
    if hostdb:
        combined.add_details(hostdb)
    hosts, domains, totals = combined.tables(threads)
    totals |= {
        "host_count": len(hosts),
        "domain_count": len(domains),
        "segment_count": len(reading.segments) if has_segments else None,
        "hostless_url_count": totals["url_count"] - pc.sum(domains["url_count"], min_count=0).as_py(),
    }
    _refuse_fetch_output(reading, totals)
    breakdowns = _breakdowns(crawldb) if crawldb else {}
    troubled_seeds: dict[str, str] = {}
    if seeds and crawldb:
        breakdowns["seed_status"], troubled_seeds = seed_statuses(seeds, crawldb.seeds)
    places = (crawldb and inputs.crawldb, hostdb and inputs.hostdb)
    sources = (
        *(db and db.location for db in places),
        has_segments and coverage.segments_folder,
        seeds and seeds.location,
    )
    return CrawlCatalog(
        crawl_id=crawl_id,
        scanned_at=started,
        sources=Sources(*(str(place) if place else None for place in sources)),
        coverage=coverage,
        totals=totals,
        hosts=hosts,
        domains=domains,
        segments=reading.segments,
        segment_hosts=reading.segment_hosts,
        seed_count=None if seeds is None else len(seeds.urls),
        troubled_seeds=troubled_seeds,
        breakdowns=breakdowns,
        hostless_samples=tuple(sorted(crawldb.hostless)) if crawldb else (),
        notes=(*notes, *(seeds.notes if seeds else ())),
    )


def _counted_by(crawldb: Summary) -> set[str]:
    return set(crawldb_summary.COUNTED) - (FROM_HTTP_CODES if _has_no_codes(crawldb) else set())


def _has_no_codes(crawldb: Summary) -> bool:
    """Whether URLs were tried, but none has an HTTP code. A 5xx then cannot be told from a time-out."""
    rows = crawldb.hosts.rows
    untried = rows["unfetched_count"].sum() - rows["retry_count"].sum()
    return rows["url_count"].sum() > untried and all(name != "http_code" for name, _ in crawldb.breakdowns)


def _refuse_fetch_output(reading: Reading, totals: dict[str, Any]) -> None:
    """A segment's `crawl_fetch` has the same classes as a CrawlDb, so only the statuses tell them apart."""
    if reading.inputs.crawldb and 0 < totals["other_status_count"] == totals["url_count"]:
        raise CrawlError(
            f"{reading.inputs.crawldb.location} is not a CrawlDb: no record has a CrawlDb's status. "
            "It may be a segment's crawl_fetch or crawl_parse"
        )


def _breakdowns(crawldb: Summary) -> dict[str, dict[str, int]]:
    breakdowns: dict[str, Counter[str]] = {name: Counter() for name in ("http_code", "content_type", "response_ms")}
    for (name, value), count in sorted(crawldb.breakdowns.items(), key=lambda item: (-item[1], item[0])):
        if count and name in breakdowns:
            # Web servers make up content types, so there is no end to their number or their length.
            is_kept = len(breakdowns[name]) < MAX_CONTENT_TYPES and len(value) <= LONGEST_CONTENT_TYPE
            breakdowns[name][value if is_kept or name != "content_type" else OTHER_TYPES] += count
    return {name: dict(counts) for name, counts in breakdowns.items()}


def _source_notes(crawldb: Summary | None, hostdb: Summary | None) -> Iterator[str]:
    if not crawldb:
        yield "The counts are the HostDB's, which may lag the CrawlDb and counts no duplicates or orphans."
    elif opaque := crawldb.breakdowns[crawldb_summary.OPAQUE]:
        yield (
            f"A plugin's own classes hide part of the metadata of {counted(opaque, 'URL')}. Statuses are "
            "exact; HTTP codes, robots denials, content types and response times may be missing."
        )
    if crawldb and _has_no_codes(crawldb):
        yield "The CrawlDb has no HTTP codes, which Nutch stores since 1.11. The 4xx and 5xx counts are unknown."
    if crawldb and hostdb and (differing := count_differing(hostdb.hosts, crawldb.hosts)):
        yield f"The HostDB's counts differ for {counted(differing, 'host')}. The catalog has the CrawlDb's counts."
