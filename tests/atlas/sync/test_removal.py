"""What is removed, what stays, and when `force` is needed."""

from dataclasses import replace
from datetime import timedelta

import pytest

from nutch_bridge.atlas.errors import GuardError
from nutch_bridge.catalog.coverage import Gap
from nutch_bridge.catalog.crawl import Sources
from nutch_bridge.errors import AtlasError
from tests.atlas.catalogs import SOURCES, catalog_of, numbered
from tests.atlas.cluster import changed, column, live


def test_half_of_the_hosts_may_go_but_more_needs_force(cluster, writes):
    cluster.publish(catalog_of(numbered(range(6))))
    cluster.publish(catalog_of(numbered(range(3))))
    writes.clear()
    wrong = catalog_of(numbered([0, 9]))
    for dry_run in (True, False):
        with pytest.raises(GuardError, match=r"2 of the 3 hosts.*--force") as refusal:
            cluster.publish(wrong, dry_run=dry_run)
    assert writes == []
    assert cluster.publish(wrong, force=True).changes == refusal.value.plan.changes
    assert cluster.edges().keys() == cluster.metrics().keys() == numbered([0, 9]).keys()


def test_a_catalog_older_than_the_last_change_needs_force(cluster, writes):
    newer = catalog_of({"a.org": 2})
    older = catalog_of({"a.org": 1}, scanned_at=newer.scanned_at - timedelta(seconds=1))
    cluster.publish(newer)
    writes.clear()
    with pytest.raises(GuardError, match="Atlas holds a later scan"):
        cluster.publish(older)
    assert writes == []
    cluster.publish(older, force=True)
    assert column(cluster.edges()) == {"a.org": 1}


@pytest.mark.parametrize(
    ("fields", "removed"),
    [
        ({}, {"segments", "host edges", "host metrics"}),
        ({"gaps": [Gap("segments", "no access", "1")]}, set()),
        ({"gaps": [Gap("hostdb", "cut short")]}, {"segments"}),
        ({"sources": replace(SOURCES, crawldb=None, hostdb="/crawl/hostdb")}, {"segments"}),
        ({"sources": replace(SOURCES, segments=None)}, set()),
        ({"sources": replace(SOURCES, segments="/other/segments")}, set()),
        (
            {"sources": Sources("/moved/crawldb/current", segments="/moved/segments")},
            {"segments", "host edges", "host metrics"},
        ),
    ],
    ids=[
        "all was read",
        "an unread segment",
        "an unread HostDB",
        "the HostDB alone",
        "no segments",
        "a wrong -g",
        "a moved crawl",
    ],
)
def test_only_what_the_scan_proves_gone_is_removed(cluster, fields, removed):
    cluster.publish(catalog_of({"a.org": 1, "b.org": 1}, segments=["1"]))
    result = cluster.publish(catalog_of({"a.org": 1}, **fields))
    assert {kind for kind, change in result.changes.items() if change.removed} == removed
    assert ("b.org" in cluster.edges(), "b.org" in cluster.metrics(), "1" in cluster.linked("news", "segments")) == (
        tuple(kind not in removed for kind in ("host edges", "host metrics", "segments"))
    )
    assert bool(result.notes) == (len(removed) < 3)


def test_a_segment_under_hadoops_spelling_of_the_folder_is_removed(cluster):
    cluster.publish(catalog_of({}, segments=["1"], sources=replace(SOURCES, segments="file:/crawl/segments")))
    assert cluster.publish(catalog_of({})).changes["segments"].removed == 1


def test_a_run_without_seeds_keeps_the_seedlist(cluster):
    cluster.publish(catalog_of({}, sources=replace(SOURCES, seeds="/crawl/seeds"), seed_count=4))
    assert changed(cluster.publish(catalog_of({}))) == {}
    assert cluster.entity("nutch_seedlist", "news.seeds")["attributes"]["seedCount"] == 4


def test_remove_takes_out_one_crawl_and_it_can_come_back(cluster, writes):
    hosts = numbered(range(3))
    news = catalog_of(hosts, segments=["1"], sources=replace(SOURCES, seeds="/crawl/seeds"), seed_count=1)
    cluster.publish(news)
    cluster.publish(catalog_of(hosts, crawl_id="research"))
    writes.clear()
    planned = cluster.remove("news", dry_run=True)
    assert writes == []

    done = cluster.remove("news")
    assert (done.changes, done.crawl_url) == (planned.changes, None)
    assert {kind: change.removed for kind, change in done.changes.items()} == (
        {"crawls": 1, "seedlists": 1, "segments": 1, "host edges": 3, "host metrics": 3, "inject processes": 1}
    )
    for type_name, name in [("crawl", "news"), ("seedlist", "news.seeds"), ("segment", "news.1")]:
        assert cluster.entity(f"nutch_{type_name}", name) is None
    host = cluster.entity("nutch_host", "h0.site0.org")
    crawls = host["relationshipAttributes"]["crawls"]
    assert [link["displayText"] for link in crawls if link["relationshipStatus"] == "ACTIVE"] == ["research"]
    assert [link["displayText"] for link in live(host, "metrics")] == ["h0.site0.org (research)"]
    with pytest.raises(AtlasError, match="has no crawl news@"):
        cluster.remove("news")

    cluster.publish(news)
    assert column(cluster.edges()) == column(cluster.metrics()) == hosts
