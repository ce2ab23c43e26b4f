"""Crawls with more hosts than one import should write."""

import logging
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest

from nutch_bridge import HostSelection
from nutch_bridge.catalog.crawl import Index
from tests.atlas.catalogs import catalog_of
from tests.atlas.cluster import changed, column
from tests.cli.program import run
from tests.rigs.proxy import running_proxy
from tests.truth import CRAWLS, host_counts

HOSTS = {f"site{number}.org": number for number in range(1, 41)}


@pytest.fixture
def out_of_time_after(monkeypatch):
    """Makes a progress function under which the time is up as soon as a stage has done one request."""
    clock = SimpleNamespace(now=0.0)
    for module in ("rest.pacing", "sync.job", "sync.planning"):
        monkeypatch.setattr(f"nutch_bridge.atlas.{module}.time", SimpleNamespace(monotonic=lambda: clock.now))

    def progress_for(last_stage):
        def progress(stage, done, total):
            clock.now += 1000 if stage == last_stage and done else 0

        return {"progress": progress, "time_limit": timedelta(seconds=10)}

    return progress_for


def coverage(cluster):
    crawl = cluster.entity("nutch_crawl", "news")["attributes"]
    return crawl["coverage"], crawl["publishedHostCount"], crawl["unpublishedHostCount"]


def test_top_hosts_adds_the_largest_and_keeps_those_that_were(cluster):
    cluster.publish(catalog_of(HOSTS), selection=HostSelection(top_hosts=2))
    assert column(cluster.edges()) == {"site40.org": 40, "site39.org": 39}
    assert coverage(cluster)[1:] == (2, 38)
    cluster.publish(catalog_of(HOSTS | {"site1.org": 99, "site39.org": 38}), selection=HostSelection(top_hosts=2))
    assert column(cluster.edges()) == {"site1.org": 99, "site40.org": 40, "site39.org": 38}


def test_a_time_limit_leaves_the_totals_and_the_largest_hosts_and_the_next_import_goes_on(cluster, out_of_time_after):
    result = cluster.publish(catalog_of(HOSTS, segments=["1"]), **out_of_time_after("Writing hosts"))
    largest = {host: size for host, size in HOSTS.items() if size > 16}
    assert column(cluster.edges()) == column(cluster.metrics()) == largest
    assert cluster.entity("nutch_crawl", "news")["attributes"]["urlCount"] == sum(HOSTS.values()) + 40
    assert coverage(cluster) == ("unfinished", 24, 16)
    assert changed(result) == {"crawls created": 1, "segments created": 1} | {
        f"{kind} created": 24 for kind in ("domains", "hosts", "host edges", "host metrics")
    }
    assert result.undone == ("The time limit was reached with 64 changes left. Later imports make them.",)

    assert cluster.publish(catalog_of(HOSTS, segments=["1"])).undone == ()
    assert column(cluster.edges()) == column(cluster.metrics()) == HOSTS
    assert coverage(cluster)[1:] == (40, 0)


def test_a_slow_read_of_atlas_does_not_use_up_the_time_limit(cluster, out_of_time_after):
    assert cluster.publish(catalog_of({"a.org": 1}), **out_of_time_after("Looking up names in Atlas")).undone == ()
    assert column(cluster.edges()) == {"a.org": 1}


def test_under_a_time_limit_the_edge_that_is_most_wrong_goes_first(cluster, out_of_time_after):
    cluster.publish(catalog_of({"large.org": 100, "small.org": 1}))
    cluster.publish(catalog_of({"large.org": 101, "small.org": 9}), **out_of_time_after("Updating host edges"))
    assert column(cluster.edges()) == {"large.org": 100, "small.org": 9}


def test_the_flags(cluster):
    command = ["import", "-c", "news", "-d", CRAWLS / "news-round4"]
    stopped = run(*command, "--time-limit", "0s", code=3)
    assert "time limit" in stopped.stderr
    assert cluster.edges() == {}
    run(*command, "--top-hosts", "1", "--time-limit", "10 Min")
    counts = host_counts("news-round4")
    assert list(cluster.edges()) == [max(counts, key=lambda host: counts[host]["fetched_count"])]
    assert "10m" in run(*command, "--time-limit", "10", code=2).stderr


def test_a_large_crawl_is_never_read_with_its_relationships(cluster, monkeypatch):
    monkeypatch.setattr("nutch_bridge.atlas.sync.members._LARGE", 5)
    hosts, indexes = dict(list(HOSTS.items())[:8]), (Index("pages"),)
    cluster.publish(catalog_of(hosts, segments="12", indexes=indexes))
    assert changed(cluster.publish(catalog_of(hosts, segments="12", indexes=indexes))) == {}
    del hosts["site1.org"]
    with running_proxy(cluster.server.url) as proxy:
        proxy.fault, replies = lambda request, relay: replies.append(reply := relay(request)) or reply, []
        behind = replace(cluster, server=replace(cluster.server, url=proxy.url))
        result = behind.publish(catalog_of(hosts | {"site2.org": 50}, segments="2", indexes=()), force=True)
        assert column(cluster.edges()) == column(cluster.metrics()) == hosts | {"site2.org": 50}
        assert {changed(result)[f"{kind} removed"] for kind in ("segments", "host edges", "index processes")} == {1}
        assert changed(behind.remove("news"))["host edges removed"] == 7
    assert [reply for reply in replies if b'"hostMetrics":[' in reply.body and b'"segments":[' in reply.body] == []


def test_a_large_plan_says_its_size_and_time_before_it_is_written(cluster, caplog):
    with caplog.at_level(logging.INFO):
        cluster.publish(catalog_of({f"site{number}.org": 1 for number in range(8000)}), dry_run=True)
    assert "The plan changes 24,001 entities and 8,000 edges, which takes about 3 min" in caplog.text
