"""What the numbers mean, on records that are made for the purpose."""

import math

import pytest

from nutch_bridge import HostSelection, scan
from nutch_bridge.catalog.metrics import STATUS_METRICS
from tests import truth
from tests.synthetic import NOW_MS, datum, host_datum, protocol_status, write_crawldb, write_hostdb
from tests.truth import CRAWLS, NOW


def hosts_of(crawl, **options):
    return {row["hostname"]: row for row in scan(crawl, "x", now=NOW, **options).hosts.to_pylist()}


def one_host(tmp_path, *datums):
    return hosts_of(write_crawldb(tmp_path, {f"http://a.com/{n}": d for n, d in enumerate(datums)}))["a.com"]


def test_every_status_has_its_count(tmp_path):
    host = one_host(tmp_path, *(datum(status) for status in (*range(1, 10), 0x21)))
    assert [host[metric.name] for metric in STATUS_METRICS] == [2, 1, 1, 1, 1, 1, 1, 1, 1]


def test_scores_that_are_not_finite_are_unknown(tmp_path):
    assert one_host(tmp_path, datum(score=math.nan), datum(score=math.inf))["max_score"] is None
    assert one_host(tmp_path, datum(score=math.nan), datum(score=-2.5))["max_score"] == -2.5


def test_the_last_fetch_is_a_past_success(tmp_path):
    past = NOW_MS - 5000
    host = one_host(tmp_path, datum(2, fetched=past), datum(2, fetched=NOW_MS + 1), datum(3), datum(1), datum(5))
    assert host["last_fetch_time"].timestamp() * 1000 == past


def test_inherited_and_stale_metadata_is_not_counted(tmp_path):
    def replied(code, outcome):
        return {"nutch.protocol.code": code, "_rs_": 9, "_pst_": protocol_status(outcome)}

    crawl = write_crawldb(
        tmp_path,
        {
            "http://a.com/redirect-target": datum(1, metadata=replied("301", 12)),
            "http://a.com/timed-out": datum(1, retries=1, metadata=replied("200", 16)),
            "http://a.com/now-denied": datum(3, metadata=replied("404", 18)),
            "http://a.com/busy": datum(1, retries=1, metadata=replied("503", 16)),
        },
    )
    catalog = scan(crawl, "x")
    assert catalog.breakdowns == {"http_code": {"503": 1}, "content_type": {}, "response_ms": {}}
    assert (catalog.totals["retry_count"], catalog.totals["robots_denied_count"]) == (2, 1)


def test_metadata_of_every_class_is_stepped_over(tmp_path):
    values = {
        "nested": {"_rs_": 1, "deeper": {"x": protocol_status(1)}},
        "bytes": (0x83, b"\0\0\0\2hi"),
        "md5": (0x88, bytes(16)),
        "null": (0x89, b""),
        "vlong": (0x8F, b"\x8e\1\0"),
        "double": ("org.apache.hadoop.io.DoubleWritable", bytes(8)),
        "own": ("com.example.Plugin", b"\x8c\1anything"),
        "_rs_": 40,
    }
    assert one_host(tmp_path, datum(metadata=values))["avg_response_ms"] == 40


def test_metadata_that_plugins_hide_is_reported(tmp_path):
    own = ("com.example.Plugin", b"opaque")
    crawl = write_crawldb(tmp_path, {"http://a.com/": datum(metadata={"_rs_": 7, "a": own, "b": own, "c": "d"})})
    catalog = scan(crawl, "x")
    assert (catalog.totals["fetched_count"], catalog.totals["avg_response_ms"]) == (1, 7)
    assert "hide part of the metadata of 1 URL." in catalog.notes[0]


def test_spellings_of_a_host_are_one_host(tmp_path):
    urls = ["http://BÜCHER.de/", "http://bücher.de./", "https://u:p@bücher.de:8443/", "ftp://bücher.de?x"]
    (host,) = hosts_of(write_crawldb(tmp_path, dict.fromkeys(urls, datum()))).values()
    assert (host["hostname"], host["url_count"], host["protocol"]) == ("bücher.de", 4, "https")


def test_a_scheme_that_gave_a_page_is_the_protocol(tmp_path):
    crawl = write_crawldb(tmp_path, {"http://a.com/": datum(2), "https://a.com/": datum(1)})
    assert hosts_of(crawl)["a.com"]["protocol"] == "http"


def test_urls_without_a_host_are_counted_and_sampled_without_secrets(tmp_path):
    urls = ["http:/a.com/?token=1", "http://me:se/cret@b.com/", "file:///docs", "http://[zz]/", "http://c.com/"]
    catalog = scan(write_crawldb(tmp_path, dict.fromkeys(urls, datum())), "x")
    assert [catalog.totals[name] for name in ("url_count", "hostless_url_count", "host_count")] == [5, 4, 1]
    assert catalog.hostless_samples == ("file:///docs", "http://[zz]/", "http://b.com/", "http:/a.com/")


@pytest.mark.parametrize("width", ["i", "q"])
def test_the_hostdb_adds_what_the_crawldb_lacks(width, tmp_path):
    write_crawldb(tmp_path, {"http://both.com/": datum(), "http://crawldb.com/": datum()})
    metadata = {"avg._rs_": 1.5, "count": (0x86, bytes(8))}
    hostdb = {
        "both.com": host_datum(fetched=9, dns=2, homepage="http://me:secret@both.com/", width=width),
        "hostdb.com.": host_datum(fetched=4, unfetched=1, width=width, metadata=metadata),
        "left.com": host_datum(dns=1, width=width),
    }
    catalog = scan(write_hostdb(tmp_path, hostdb), "x")
    rows = catalog.hosts.select(["hostname", "fetched_count", "dns_failures", "homepage_url"]).to_pylist()
    assert [tuple(row.values()) for row in rows] == [
        ("both.com", 1, 2, "http://both.com/"),
        ("crawldb.com", 1, None, None),
        ("hostdb.com", 0, 0, None),
    ]
    assert catalog.totals["url_count"] == 2
    assert catalog.notes[-2].startswith("The HostDB's counts differ for 1 host.")
    assert catalog.notes[-1].startswith("The HostDB still counts URLs on 1 host")
    assert hosts_of(tmp_path, host_source="crawldb").keys() == {"both.com", "crawldb.com"}


def test_a_stale_hostdb_changes_no_count():
    hosts = hosts_of(CRAWLS / "news-round4", hostdb=CRAWLS / "news-round2/hostdb/current")
    for host, counts in truth.host_counts("news-round4").items():
        assert {name: hosts[host][name] for name in counts} == counts


def test_a_host_that_only_segments_hold_has_pages_but_no_urls():
    tracker = hosts_of(CRAWLS / "news-round4")["tracker.adnetwork.test"]
    assert f"text/html:{tracker['segment_page_count']}|" in truth.hostdb("news-round4")[tracker["hostname"]]["metadata"]
    assert tracker["url_count"] == 0


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (HostSelection(), {"a.com", "copy.b.org", "www.b.org"}),
        (HostSelection("attempted"), {"a.com", "copy.b.org", "www.b.org", "gone.org", "retry.org"}),
        (HostSelection("all", exclude_domains=("org",)), {"a.com", "linked.com"}),
        (HostSelection(min_fetched=2), {"a.com"}),
        (HostSelection(include_domains=("B.org",), exclude_domains=("copy.b.org",)), {"www.b.org"}),
    ],
)
def test_selection(selection, expected, tmp_path):
    records = {"a.com/1": datum(2), "a.com/2": datum(6), "copy.b.org/": datum(7), "www.b.org/": datum(2)}
    records |= {"gone.org/": datum(3), "retry.org/": datum(1, retries=1), "linked.com/": datum(1)}
    hosts = scan(write_crawldb(tmp_path, {f"http://{url}": d for url, d in records.items()}), "x").hosts
    assert set(hosts.filter(selection.mask(hosts))["hostname"].to_pylist()) == expected
