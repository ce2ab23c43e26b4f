"""The catalog of each sample crawl equals what Nutch's own tools print."""

from collections import Counter, defaultdict
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

from nutch_bridge import BridgeError, read_crawldb, scan
from nutch_bridge.catalog.metrics import SCHEMAS, STATUS_METRICS
from tests import truth
from tests.truth import COUNT_COLUMNS, CRAWLS, NOW

RECENT = ["news-round2", "news-round4", "research"]
CODECS = [f"{c}-{m}" for c in ("zlib", "gzip", "bzip2", "snappy", "lz4", "zstd") for m in ("record", "block")]
OTHERS = Path(__file__).parents[3] / "shared/crawls"


def by_host(catalog):
    return {row["hostname"]: row for row in catalog.hosts.to_pylist()}


@pytest.mark.parametrize("crawl", [*RECENT, "nutch-1.15", "nutch-1.20"])
def test_counts_by_host(crawl):
    catalog = scan(CRAWLS / crawl, "x", now=NOW)
    counts = {host: {c: row[c] for c in COUNT_COLUMNS} for host, row in by_host(catalog).items() if row["url_count"]}
    assert counts == truth.host_counts(crawl)
    assert catalog.totals["url_count"] == sum(host["url_count"] for host in counts.values())
    assert catalog.totals["url_count"] == sum(catalog.totals[metric.name] for metric in STATUS_METRICS)
    assert {name: getattr(catalog, name).schema for name in SCHEMAS} == SCHEMAS
    assert not catalog.skipped


@pytest.mark.parametrize("crawl", RECENT)
def test_fetched_by_domain(crawl):
    domains = scan(CRAWLS / crawl, "x", now=NOW).domains.to_pylist()
    assert {d["domain"]: d["fetched_count"] for d in domains if d["fetched_count"]} == truth.fetched_by_domain(crawl)


@pytest.mark.parametrize("crawl", RECENT)
def test_scores_times_and_metadata(crawl, tmp_path):
    records = defaultdict(list)
    for record in truth.records(crawl):
        records[urlsplit(record["url"]).hostname].append(record)
    catalog = scan(CRAWLS / crawl, "x", segments=tmp_path, now=NOW)
    types = Counter()
    for host, row in by_host(catalog).items():
        pages = [r for r in records[host] if r["statusName"] in ("db_fetched", "db_notmodified", "db_duplicate")]
        fetches = [truth.dump_time(crawl, r["fetchTime"]) - timedelta(seconds=r["retryIntervalSeconds"]) for r in pages]
        times = [r["metadata"]["_rs_"] for r in pages]
        codes = [r["metadata"].get("nutch.protocol.code", "") for r in records[host]]
        types.update(r["metadata"]["Content-Type"] for r in pages)
        assert row["max_score"] == np.float32(max(r["score"] for r in records[host]))
        assert (row["last_fetch_time"] and row["last_fetch_time"].replace(microsecond=0)) == max(fetches, default=None)
        assert row["avg_response_ms"] == (pytest.approx(np.mean(times)) if times else None)
        assert row["robots_denied_count"] == sum(
            "robots_denied" in r["metadata"].get("_pst_", "") for r in records[host]
        )
        assert row["client_error_count"] == sum(code.startswith("4") for code in codes)
        assert row["server_error_count"] == sum(code.startswith("5") for code in codes)
    assert catalog.breakdowns["content_type"] == types
    assert sum(catalog.breakdowns["response_ms"].values()) == types.total()
    assert catalog.breakdowns["http_code"]["301"] == catalog.totals["redir_perm_count"]


@pytest.mark.parametrize("crawl", RECENT)
def test_read_crawldb_gives_the_dump(crawl):
    ours = read_crawldb(CRAWLS / crawl).read_all().sort_by("url").to_pylist()
    for row, record in zip(ours, sorted(truth.records(crawl), key=lambda r: r["url"]), strict=True):
        metadata = record["metadata"]
        assert (row["url"], row["hostname"]) == (record["url"], urlsplit(record["url"]).hostname)
        assert (row["status"], row["retries"]) == (record["statusName"], record["retriesSinceFetch"])
        assert (row["score"], row["fetch_interval"]) == (np.float32(record["score"]), record["retryIntervalSeconds"])
        assert row["fetch_time"].replace(microsecond=0) == truth.dump_time(crawl, record["fetchTime"])
        assert (row["signature"].hex() if row["signature"] else "null") == record["signature"]
        assert (row["content_type"], row["response_ms"]) == (metadata.get("Content-Type"), metadata.get("_rs_"))
        assert str(row["http_code"]) == metadata.get("nutch.protocol.code", "None")


@pytest.mark.parametrize("codec", CODECS)
def test_every_codec_gives_the_same_records(codec):
    plain = read_crawldb(CRAWLS / "news-round4").read_all()
    assert read_crawldb(CRAWLS / "codecs" / codec).read_all().sort_by("url") == plain.sort_by("url")


@pytest.mark.parametrize("crawl", ["news-round4", "hostdb-dns", "nutch-1.15", "nutch-1.20"])
def test_hostdb_alone(crawl, tmp_path):
    hosts = by_host(scan(CRAWLS / crawl, "x", host_source="hostdb", segments=tmp_path))
    expected = {host: row for host, row in truth.hostdb(crawl).items() if int(row["numRecords"])}
    assert hosts.keys() == expected.keys()
    for host, row in expected.items():
        ours = hosts[host]
        assert ours["url_count"] == int(row["numRecords"])
        assert ours["fetched_count"] == int(row["fetched"]) + int(row["notModified"])
        assert (ours["unfetched_count"], ours["gone_count"]) == (int(row["unfetched"]), int(row["gone"]))
        assert (ours["redir_temp_count"], ours["redir_perm_count"]) == (int(row["redirTemp"]), int(row["redirPerm"]))
        assert (ours["dns_failures"], ours["connection_failures"]) == (int(row["dnsFail"]), int(row["cnxFail"]))
        assert ours["homepage_url"] == (row["homepage"] or None)
        assert ours["duplicate_count"] is ours["last_fetch_time"] is None


@pytest.mark.skipif(not OTHERS.is_dir(), reason="other people's crawls are not beside the checkout")
class TestOtherPeoplesCrawls:
    @pytest.mark.parametrize(
        ("crawl", "expected"),
        [
            ("nutch-testdata", {"url_count": 10, "fetched_count": 4, "redir_perm_count": 6, "hostless_url_count": 1}),
            ("nutch-1.7", {"url_count": 167, "fetched_count": 56, "unfetched_count": 111, "segment_count": 12}),
            ("nutch-2020", {"url_count": 662, "fetched_count": 10, "unfetched_count": 652, "segment_count": 8}),
            ("bare-files/crawldb_data", {"url_count": 8}),
        ],
    )
    def test_totals(self, crawl, expected):
        catalog = scan(OTHERS / crawl, "x")
        assert {name: catalog.totals[name] for name in expected} == expected
        assert not catalog.skipped

    @pytest.mark.parametrize(
        ("crawl", "cause"),
        [
            ("nutch-0.8", "SequenceFile version 3, from before Nutch 1.0"),
            ("bare-files/linkdb_data", "this is a LinkDb"),
            ("bare-files/crawl_fetch_data", "is not a CrawlDb"),
        ],
    )
    def test_refusals(self, crawl, cause):
        with pytest.raises(BridgeError, match=cause):
            scan(OTHERS / crawl, "x")
