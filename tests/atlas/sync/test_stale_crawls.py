"""Crawls that were copied, moved or cleaned up, imported as an operator would."""

import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from nutch_bridge import HostSelection, scan
from nutch_bridge.atlas.errors import GuardError
from tests import truth
from tests.atlas.catalogs import catalog_of
from tests.atlas.cluster import changed, column
from tests.synthetic import copy_crawl, write, write_crawldb

TRACKER = "tracker.adnetwork.test"  # only two segments of round 4 hold it
FEW = HostSelection(include_domains=(TRACKER, "example.edu"))


@pytest.fixture
def crawl(cluster, tmp_path):
    """Round 4, which is in Atlas."""
    folder = copy_crawl("news-round4", tmp_path)
    publish(cluster, folder, with_bytes=True)
    return folder


def publish(cluster, folder, force=False, **options):
    return cluster.publish(scan(folder, "news", **options), selection=FEW, force=force)


def test_segments_that_are_being_written_cost_atlas_nothing(cluster, crawl):
    before = cluster.metrics(), cluster.edges()
    for segment in (crawl / "segments").iterdir():
        write(segment / "_temporary/0", b"")
        shutil.rmtree(segment / "crawl_generate")
    assert changed(publish(cluster, crawl)).keys() == {"crawls updated", "segments updated"}
    assert (cluster.metrics(), cluster.edges()) == before
    assert before[0][TRACKER]["storedBytes"] > 0
    stored = cluster.entity("nutch_crawl", "news")["attributes"]
    assert "20270102151926" in stored["unreadParts"]
    assert "segmentPageCount" in stored["unknownMetrics"]


@pytest.mark.parametrize("options", [{}, {"host_source": "hostdb"}, {"host_source": "crawldb"}])
def test_what_an_import_was_not_asked_to_read_stays(cluster, crawl, options):
    before = cluster.metrics()
    publish(cluster, crawl, **options)
    for name in ("storedBytes", "clientErrorCount", "connectionFailures", "lastFetchTime"):
        assert column(cluster.metrics(), name) == column(before, name)


@pytest.mark.parametrize("has_segments", [True, False])
def test_an_old_copy_needs_force(cluster, crawl, tmp_path, writes, has_segments):
    old = copy_crawl("news-round2", tmp_path / "backup")
    if not has_segments:
        shutil.rmtree(old / "segments")
    writes.clear()
    with pytest.raises(GuardError, match="an old copy of the crawl"):
        publish(cluster, old)
    assert writes == []
    publish(cluster, old, force=True)
    expected = truth.host_counts("news-round2")["www.example.edu"]["fetched_count"]
    assert cluster.edges()["www.example.edu"]["fetchedCount"] == expected


def test_a_crawldb_that_lost_every_url_needs_force(cluster, crawl):
    shutil.rmtree(crawl / "crawldb")
    with pytest.raises(GuardError, match="no URLs, and Atlas has 1,813"):
        publish(cluster, write_crawldb(crawl, {}))


def test_a_scan_from_the_future_needs_force_and_bars_no_later_one(cluster):
    future = catalog_of({"a.org": 1}, scanned_at=datetime.now(UTC) + timedelta(days=1))
    with pytest.raises(GuardError, match="in the future"):
        cluster.publish(future)
    cluster.publish(future, force=True)
    cluster.publish(catalog_of({"a.org": 2}))
    with pytest.raises(GuardError, match="in the future"):
        cluster.publish(future)
    assert column(cluster.edges()) == {"a.org": 2}


def test_segments_go_with_their_folder(cluster, crawl):
    shutil.rmtree(crawl / "segments")
    assert publish(cluster, crawl).undone == ()
    assert cluster.linked("news", "segments") == {}
    assert TRACKER not in cluster.edges()


@pytest.mark.parametrize("moved", ["crawl", "segments"])
def test_after_a_move_atlas_has_the_segments_of_the_new_place(cluster, crawl, tmp_path, moved):
    oldest, *others = sorted(truth.segments("news-round4"))
    shutil.rmtree(crawl / "segments" / oldest)
    if moved == "crawl":
        result = publish(cluster, crawl.rename(tmp_path / "new"))
    else:
        result = publish(cluster, crawl, segments=(crawl / "segments").rename(tmp_path / "new"))
    assert (result.undone, sorted(cluster.linked("news", "segments"))) == ((), others)


def test_two_crawls_whose_segments_spell_one_name_keep_one_each(cluster):
    catalogs = [catalog_of({}, crawl_id="a", segments=["b.1"]), catalog_of({}, crawl_id="a.b", segments=["1"])]
    for catalog in catalogs:
        cluster.publish(catalog)
    assert [list(cluster.linked(name, "segments")) for name in ("a", "a.b")] == [["b.1"], ["1"]]
    assert [changed(cluster.publish(catalog)) for catalog in catalogs] == [{}, {}]
    cluster.remove("a")
    assert changed(cluster.publish(catalogs[1])) == {}
    emptied = replace(catalogs[1], segments=catalogs[1].segments[:0])
    assert changed(cluster.publish(emptied))["segments removed"] == 1
