"""Small catalogs made to order, for cases that no sample crawl has."""

from datetime import UTC, datetime

import pyarrow as pa

from nutch_bridge.catalog.coverage import Coverage
from nutch_bridge.catalog.crawl import CrawlCatalog, Sources
from nutch_bridge.catalog.metrics import CRAWL_METRICS, SCHEMAS
from nutch_bridge.catalog.segment_hosts import SegmentHosts

SOURCES = Sources(crawldb="/crawl/crawldb/current", segments="/crawl/segments")


def catalog_of(hosts, *, crawl_id="news", segments=(), state="parsed", sources=SOURCES, gaps=(), **fields):
    """`hosts` maps each name to its fetched count, or to its columns."""
    rows = [_host(name, given) for name, given in sorted(hosts.items())]
    segment_rows = [{"segment_name": name, "path": f"{sources.segments}/{name}", "state": state} for name in segments]
    totals = {"url_count": sum(row["url_count"] for row in rows), "host_count": len(rows)}
    return CrawlCatalog(
        crawl_id=crawl_id,
        sources=sources,
        coverage=coverage_of(sources, gaps),
        totals=dict.fromkeys(metric.name for metric in CRAWL_METRICS) | totals,
        hosts=pa.Table.from_pylist(rows, SCHEMAS["hosts"]),
        domains=SCHEMAS["domains"].empty_table(),
        segments=pa.Table.from_pylist(segment_rows, SCHEMAS["segments"]),
        by_segment=SegmentHosts(),
        **{"scanned_at": datetime.now(UTC)} | fields,
    )


def coverage_of(sources, gaps=()):
    """A HostDB that was not read is absent. The other sources were not asked for."""
    states = {name: "read" if place else "ignored" for name, place in vars(sources).items()}
    states |= {
        "hostdb": "read" if sources.hostdb else "absent",
        "content": states["segments"],
        "parse_data": states["segments"],
    }
    states |= {gap.source: "unread" for gap in gaps if not gap.segment}
    return Coverage(states, tuple(gaps), sources.segments)


def numbered(numbers, fetched=1):
    """Hosts for `catalog_of`, three to a domain."""
    return {f"h{number}.site{number // 3}.org": fetched for number in numbers}


def _host(hostname, given):
    columns = given if isinstance(given, dict) else {"fetched_count": given}
    usual = {"domain": ".".join(hostname.split(".")[-2:]), "protocol": "http", "unfetched_count": 1}
    row = {"hostname": hostname, "fetched_count": 1} | usual | columns
    return {"url_count": row["fetched_count"] + row["unfetched_count"]} | row
