"""Crawls that Nutch wrote, imported one after another and compared with Nutch's own dumps."""

import dataclasses
import json
import shutil
from types import SimpleNamespace

import pytest

from nutch_bridge import HostSelection, scan
from tests import truth
from tests.atlas.cluster import Cluster, changed, column, live

ON_THE_EDGE = {
    "fetchedCount": "fetched_count",
    "unfetchedCount": "unfetched_count",
    "goneCount": "gone_count",
    "redirTempCount": "redir_temp_count",
    "redirPermCount": "redir_perm_count",
}
ON_THE_ENTITY = ON_THE_EDGE | {
    "urlCount": "url_count",
    "duplicateCount": "duplicate_count",
    "notModifiedCount": "not_modified_count",
}
TRACKER = "tracker.adnetwork.test"  # filtered out of round 4's CrawlDb, but still in two of its segments


def advance(folder, crawl):
    """Make the folder hold another round, as Nutch would."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(truth.CRAWLS / crawl, folder)


def scanned(folder, crawl_id="news", **options):
    return scan(folder, crawl_id, seeds=folder / "seeds", now=truth.NOW, **options)


@pytest.fixture(scope="module")
def history(extended_atlas, tmp_path_factory):
    """news-round2, then research, then news-round4. Tests leave it as it is."""
    cluster, folder = Cluster(extended_atlas), tmp_path_factory.mktemp("history") / "news"
    advance(folder, "news-round2")
    cluster.publish(scanned(folder))
    cluster.publish(scanned(truth.CRAWLS / "research", "research"))
    advance(folder, "news-round4")
    planned = cluster.publish(scanned(folder), dry_run=True)
    done = cluster.publish(scanned(folder))
    return SimpleNamespace(cluster=cluster, folder=folder, planned=planned, done=done)


def fetched_hosts(*crawls):
    counts = [item for crawl in crawls for item in truth.host_counts(crawl).items()]
    return {host for host, count in counts if count["fetched_count"] + count["duplicate_count"]}


@pytest.mark.parametrize(("crawl_id", "rounds"), [("news", ["news-round2", "news-round4"]), ("research", ["research"])])
def test_edges_and_metrics_equal_nutchs_dump(history, crawl_id, rounds):
    dump = truth.host_counts(rounds[-1])
    hosts = fetched_hosts(*rounds)
    for found, names in [
        (history.cluster.edges(crawl_id), ON_THE_EDGE),
        (history.cluster.metrics(crawl_id), ON_THE_ENTITY),
    ]:
        for attribute, name in names.items():
            assert column(found, attribute) == {host: dump.get(host, {}).get(name, 0) for host in hosts}


def test_failures_and_scores_equal_nutchs_dumps(history):
    edges, hostdb = history.cluster.edges(), truth.hostdb("news-round4")
    assert column(edges, "connectionFailures") == {host: int(hostdb[host]["cnxFail"]) for host in edges}
    scores = [r["score"] for r in truth.records("news-round4") if "//docs.example.org/" in r["url"]]
    assert edges["docs.example.org"]["maxScore"] == max(scores)
    assert column(history.cluster.edges("research"), "dnsFailures")["docs.example.org"] is None


def test_the_crawl_has_its_totals_seeds_and_page(history):
    crawl = history.cluster.entity("nutch_crawl", "news")
    for attribute, name in ON_THE_ENTITY.items():
        assert crawl["attributes"][attribute] == sum(column(truth.host_counts("news-round4"), name).values())
    assert crawl["attributes"]["lastChangeTime"] == truth.NOW.timestamp() * 1000
    assert history.done.crawl_url.endswith(f"/index.html#!/detailPage/{crawl['guid']}")
    seedlist = history.cluster.entity("nutch_seedlist", "news.seeds")
    assert seedlist["attributes"]["seedPath"] == str(history.folder / "seeds")
    assert [link["displayText"] for link in live(crawl, "seedlist")] == ["news-seeds"]


def test_the_segments_are_those_that_nutch_lists(history):
    listed = truth.segments("news-round4")
    assert history.cluster.linked("news", "segments").keys() == listed.keys()
    assert history.done.changes["segments"].samples["removed"] == [f"news.20270102151905@{history.cluster.name}"]
    for name, (generated, *_) in listed.items():
        segment = history.cluster.entity("nutch_segment", f"news.{name}")["attributes"]
        assert segment["generatedCount"] == generated
        assert 0 < segment["generatedTime"] < truth.NOW.timestamp() * 1000


def test_a_shared_host_has_its_domain_and_a_row_for_each_crawl(history):
    host = history.cluster.entity("nutch_host", "docs.example.org")
    assert {end: sorted(link["displayText"] for link in live(host, end)) for end in ("domain", "metrics")} == {
        "domain": ["example.org"],
        "metrics": ["docs.example.org (news)", "docs.example.org (research)"],
    }


def test_metrics_can_be_summed_in_a_search(history):
    query = (
        f'nutch_host_metrics where crawlId="research" and clusterName="{history.cluster.name}" '
        'and __state="ACTIVE" groupby(domainName) select domainName as name, sum(fetchedCount)'
    )
    rows = history.cluster.server.get("/search/dsl", {"query": query})["attributes"]["values"]
    assert dict(rows) == truth.fetched_by_domain("research")


def test_the_real_run_does_what_the_dry_run_said(history):
    assert history.planned == dataclasses.replace(history.done, dry_run=True)
    assert changed(history.done)["hosts created"] > 0
    assert json.loads(json.dumps(dataclasses.asdict(history.done)))["changes"]["segments"]["removed"] == 1


def test_a_repeat_sends_no_write(history, writes):
    later = truth.NOW.replace(hour=17)
    for catalog in (scanned(history.folder), scanned(truth.CRAWLS / "research", "research")):
        assert changed(history.cluster.publish(dataclasses.replace(catalog, scanned_at=later))) == {}
    assert writes == []


def test_a_dry_run_sends_no_write(cluster, writes):
    result = cluster.publish(scanned(truth.CRAWLS / "research", "research"), dry_run=True)
    assert result.changes["hosts"].created == len(fetched_hosts("research"))
    assert (writes, result.crawl_url) == ([], None)


def test_a_narrower_selection_changes_nothing(history, writes):
    selection = HostSelection(min_fetched=50, include_domains=("example.org",))
    assert changed(history.cluster.publish(scanned(history.folder), selection=selection)) == {}
    assert writes == []


def removals(result):
    return {name: count for name, count in changed(result).items() if name.endswith("removed")}


def test_a_wrong_segments_folder_removes_nothing(history, tmp_path):
    result = history.cluster.publish(scanned(history.folder, segments=tmp_path), dry_run=True)
    assert removals(result) == {}
    assert any(str(history.folder / "segments") in reason for reason in result.undone)
    assert not changed(result).keys() & {"host edges updated", "host metrics updated"}


def test_a_host_leaves_with_its_last_segment_unless_a_part_is_damaged(cluster, tmp_path):
    folder = tmp_path / "news"
    advance(folder, "news-round2")
    cluster.publish(scanned(folder), selection=HostSelection(include_domains=(TRACKER, "example.org")))
    advance(folder, "news-round4")
    for segment in ("20270102151926", "20270102151952", "20270102152022"):
        shutil.rmtree(folder / "segments" / segment)
    part = folder / "hostdb/current/part-r-00000"
    whole = part.read_bytes()

    part.write_bytes(whole[:-20])
    assert removals(cluster.publish(scanned(folder), selection=HostSelection(min_fetched=10**6))) == {
        "segments removed": 2
    }
    assert TRACKER in cluster.edges()

    part.write_bytes(whole)
    result = cluster.publish(scanned(folder), selection=HostSelection(min_fetched=10**6))
    assert removals(result) == {"host edges removed": 1, "host metrics removed": 1}
    assert TRACKER not in cluster.edges().keys() | cluster.metrics().keys()
    assert cluster.entity("nutch_host", TRACKER)["status"] == "ACTIVE"
