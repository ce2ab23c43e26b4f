"""Catalogs built directly in Arrow, for crawls too large or too odd to have on disk."""

from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.crawl import CrawlCatalog
from nutch_bridge.catalog.metrics import STATUS_METRICS, TIME, conform
from nutch_bridge.catalog.recording import recording
from nutch_bridge.catalog.segment_hosts import SegmentHosts
from nutch_bridge.scanning.host_tables import Hosts
from nutch_bridge.scanning.tally import to_rows
from tests.atlas.catalogs import SOURCES, coverage_of
from tests.synthetic import NOW_MS
from tests.truth import NOW

SMALL_AND_SLOW = "slow.tiny.example"


def catalog_of(columns, segments=0, gaps=(), **fields):
    """`columns` are `hostname`, and the counts and times of `hosts` that are known."""
    columns = {name: pa.array(values) for name, values in columns.items()}
    names = columns.pop("hostname")
    combined = Hosts(known={*columns, *(metric.name for metric in STATUS_METRICS)})
    combined.tally.add(names, to_rows(columns))
    hosts, domains, totals = combined.tables()
    counts = {"host_count": len(hosts), "domain_count": len(domains), "segment_count": segments}
    made = [NOW - timedelta(hours=hours) for hours in range(segments, 0, -1)]
    rows = {"segment_name": [f"{time:%Y%m%d%H%M%S}" for time in made], "state": ["generated"] * segments}
    return CrawlCatalog(
        crawl_id="news",
        scanned_at=NOW,
        totals=totals | counts | {"hostless_url_count": 0},
        hosts=hosts,
        domains=domains,
        segments=conform(rows | {"generated_time": made}, "segments"),
        by_segment=SegmentHosts(),
        sources=SOURCES,
        coverage=coverage_of(SOURCES, gaps),
        **fields,
    )


def large_catalog(size, seed=0):
    """A few large hosts and a long tail, with every column of the host table known."""
    random = np.random.default_rng(seed)
    fetched, unfetched, gone = (random.pareto(1.1, (3, size)) * [[20], [40], [2]]).astype(np.int64)
    mean_ms = random.lognormal(5.5, 0.8, size).astype(np.int64)
    fetched[0], unfetched[0], gone[0], mean_ms[0] = 1, 0, 0, 900_000
    numbers = np.arange(1, size)
    domains = pc.binary_join_element_wise("some-publisher-", pa.array(numbers // 3).cast(pa.string()), ".com", "")
    names = pc.binary_join_element_wise("www", pa.array(numbers % 3).cast(pa.string()), ".", domains, "")
    columns = {
        "hostname": pa.concat_arrays([pa.array([SMALL_AND_SLOW]), names]),
        "url_count": fetched + unfetched + gone,
        "fetched_count": fetched,
        "unfetched_count": unfetched,
        "gone_count": gone,
        "robots_denied_count": gone // 3,
        "server_error_count": gone // 4,
        "retry_count": unfetched // 50,
        "response_count": fetched,
        "response_ms_total": fetched * mean_ms,
        "stored_bytes": fetched * random.integers(5_000, 90_000, size),
        "last_fetch_time": pa.array(NOW_MS - random.integers(0, 10**9, size), TIME, mask=fetched == 0),
    }
    return catalog_of(columns, segments=60)


def save(store, catalog):
    with recording(store, catalog.crawl_id) as record:
        record.save(catalog)
        record.end("done")
