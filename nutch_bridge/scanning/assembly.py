"""From a reading to the catalog: the tables, the totals, and what to tell the operator."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import pyarrow.compute as pc

from nutch_bridge.catalog.crawl import CrawlCatalog, Sources
from nutch_bridge.catalog.metrics import COUNT, HOST_DETAILS, HOST_METRICS, LANGUAGES, UNPARSED_TYPES
from nutch_bridge.errors import CrawlError
from nutch_bridge.nutch.seeds import Seeds
from nutch_bridge.scanning import crawldb_summary
from nutch_bridge.scanning.host_tables import FROM_HTTP_CODES, SEGMENT_COLUMNS, Hosts, count_differing
from nutch_bridge.scanning.languages import Languages
from nutch_bridge.scanning.parse_summary import UNPARSED_TYPE
from nutch_bridge.scanning.reading import Reading
from nutch_bridge.scanning.seed_tracking import seed_statuses
from nutch_bridge.scanning.summary import Summary, commonest
from nutch_bridge.wording import counted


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
    languages = Languages()
    for piece in reading.by_segment.pieces([*SEGMENT_COLUMNS, LANGUAGES.name], threads) if has_segments else ():
        combined.add_segments(piece)
        languages.add(piece)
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
    breakdowns = {name: crawldb.breakdown(name) for name in ("http_code", "content_type", "response_ms") if crawldb}
    if totals["parse_success_count"] is not None:
        hosts, domains, breakdowns["language"] = languages.with_commonest(hosts, domains)
        breakdowns[UNPARSED_TYPE] = _unparsed_types(reading)
        totals["language"] = next(iter(breakdowns["language"]), None)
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
        by_segment=reading.by_segment,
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


def _unparsed_types(reading: Reading) -> dict[str, int]:
    types = Counter[str]()
    for item in pc.list_flatten(reading.segments[UNPARSED_TYPES.name]).to_pylist():
        types[item["name"]] += item["pages"]
    return commonest(types.items())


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
