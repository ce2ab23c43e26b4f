"""For any crawl and any part of it made unreadable, the bridge loses nothing and denies nothing that is there.

Planning is pure, so a dictionary holds what Atlas would.
"""

import os
import random
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from nutch_bridge import scan
from nutch_bridge.atlas.keys import CrawlKeys
from nutch_bridge.atlas.sync.desired import desired_items
from nutch_bridge.atlas.sync.guards import departures, objection, with_segments_elsewhere
from nutch_bridge.atlas.sync.observed import Stored
from nutch_bridge.atlas.sync.plan import diff
from nutch_bridge.catalog.comparison import compare
from nutch_bridge.catalog.holdings import holdings
from nutch_bridge.catalog.store import Store
from tests.atlas.catalogs import catalog_of
from tests.report.catalogs import save
from tests.synthetic import NOW_MS, datum, host_datum, write, write_crawldb, write_hostdb, write_segment

NAMES = CrawlKeys("news", "primary")
HOSTS = [f"h{number}.org" for number in range(8)]


def planned(catalog, atlas):
    catalog = with_segments_elsewhere(catalog, NAMES, atlas)
    desired = desired_items(catalog, catalog.hosts, NAMES, edge_metrics=True)
    leaving = departures(catalog, NAMES, {item.key for item in desired}, atlas)
    return diff(desired, atlas, leaving), leaving


def synced(catalog, atlas):
    plan, _ = planned(catalog, atlas)
    after = dict(atlas)
    for key, step in plan.items():
        attributes = after.pop(key).attributes if key in after else {}
        if step.action != "removed":
            after[key] = Stored(str(key), attributes | step.item.attributes)
    return after


def random_crawl(folder, chance):
    def some(most):
        return chance.sample(HOSTS, chance.randint(1, most))

    def fetched(status):
        return datum(status, fetched=NOW_MS - chance.randint(1, 10**6), metadata={"nutch.protocol.code": "404"})

    write_crawldb(folder, {f"http://{host}/": fetched(chance.choice([1, 2, 3])) for host in some(4)})
    write_hostdb(folder, {host: host_datum(fetched=1, dns=chance.randint(0, 2)) for host in some(3)})
    for number in range(chance.randint(1, 3)):
        pages = {f"http://{host}/": NOW_MS - chance.randint(1, 10**6) for host in some(3)}
        write_segment(folder / f"segments/2027010100000{number}", pages, listed=list(pages)[:1])


def spoil(crawl, chance):
    """Makes one part unreadable, and gives the keywords with which `scan` must then be called."""
    segment = chance.choice(sorted((crawl / "segments").glob("*/")) or [crawl / "absent"])
    file = chance.choice(sorted(path for path in crawl.glob("[hs]*/**/*") if path.is_file()))
    match chance.choice(["busy", "empty", "cut", "garbage", "no fetch", "broken link", "options", "options"]):
        case "busy":
            write(segment / "_temporary/0", b"")
        case "empty":
            file.write_bytes(b"")
        case "cut":
            os.truncate(file, max(file.stat().st_size - 3, 0))
        case "garbage":
            file.write_bytes(b"garbage")
        case "no fetch":
            shutil.rmtree(segment / "crawl_fetch", ignore_errors=True)
        case "broken link":
            shutil.rmtree(segment, ignore_errors=True)
            segment.symlink_to(crawl / "unmounted" / segment.name)
        case _:
            return chance.choice([{"with_bytes": False}, {"segments": write(crawl / "other/.keep", b"").parent}])
    return {}


@pytest.mark.parametrize("seed", range(150))
def test_nothing_is_lost_or_denied(seed, tmp_path):
    chance, crawl, store = random.Random(seed), tmp_path / "crawl", Store(tmp_path / "catalog")
    random_crawl(crawl, chance)
    whole = scan(crawl, "news", with_bytes=True)
    save(store, whole)
    atlas, held = synced(whole, {}), {host: holdings(store, host)[0]["news"] for host in HOSTS}
    assert whole.coverage.blind_spots == []

    options = {"with_bytes": True} | spoil(crawl, chance) | (spoil(crawl, chance) if seed % 3 == 0 else {})
    partial = with_segments_elsewhere(scan(crawl, "news", **options), NAMES, atlas)
    save(store, partial)

    after = synced(partial, atlas)
    assert after.keys() == atlas.keys()
    about_the_scan = ("coverage", "publishedHostCount", "unreadParts", "unknownMetrics", "state")
    for key, stored in atlas.items():
        kept = {name: value for name, value in stored.attributes.items() if name not in about_the_scan}
        assert {name: after[key].attributes[name] for name in kept} == kept, key
    plan, leaving = planned(partial, atlas)
    assert objection(partial, NAMES, plan, atlas, leaving, datetime.now(UTC)) == ""

    rows = {row["hostname"]: row for row in whole.hosts.to_pylist()}
    for row in [] if "segments" in options else partial.hosts.to_pylist():  # a scan counts the folder that it is given
        assert [name for name, value in row.items() if value == 0 != rows[row["hostname"]][name]] == []
    for host in HOSTS:
        found = holdings(store, host)[0]["news"]
        assert found.unread or (found.hosts, found.segments) == (held[host].hosts, held[host].segments)
        assert found.clear_segments <= held[host].clear_segments
    newer, older = store.with_tables("news")
    for changes in (compare(older, newer), compare(newer, older)):
        assert not any((changes.segments_came, changes.segments_went, changes.hosts_came, changes.hosts_went))
        assert [pair for pair in changes.totals.values() if None not in pair] == []


@pytest.mark.parametrize(
    ("later", "is_refused"),
    [
        ({"a.org": (2, 1000), "b.org": (1, 500)}, True),
        ({"a.org": (3, 1000), "b.org": (1, 500)}, False),
        ({"a.org": (2, 3000), "b.org": (1, 500)}, False),
        ({"b.org": (1, 500)}, False),
    ],
    ids=["an old copy", "a deleted segment", "a later round", "a takedown"],
)
def test_which_catalogs_look_like_an_old_copy(later, is_refused):
    def catalog(hosts):
        return catalog_of(
            {name: {"fetched_count": count, "last_fetch_time": at} for name, (count, at) in hosts.items()}
        )

    atlas = synced(catalog({"a.org": (3, 2000), "b.org": (1, 500)}), {})
    plan, leaving = planned(catalog(later), atlas)
    assert ("old copy" in objection(catalog(later), NAMES, plan, atlas, leaving, datetime.now(UTC))) == is_refused


def test_segments_that_an_earlier_release_left_behind_at_a_move_go():
    catalog = catalog_of({}, segments=["2"])
    atlas = synced(catalog, {})
    old = NAMES.segment("1")
    atlas[old] = Stored("old", {"segmentName": "1", "path": "/before/segments/1"})
    assert old in synced(catalog, atlas)
    atlas[NAMES.crawl] = replace(atlas[NAMES.crawl], attributes=atlas[NAMES.crawl].attributes | {"coverage": None})
    assert old not in synced(catalog, atlas)
