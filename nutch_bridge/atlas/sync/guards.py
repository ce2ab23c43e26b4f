"""What a scan proves to be gone, and which plans are probably mistakes."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

import pyarrow.compute as pc

from nutch_bridge.atlas.keys import EDGE, INDEX_PROCESS, METRICS, SEGMENT, CrawlKeys, Key
from nutch_bridge.atlas.sync.desired import epoch_ms
from nutch_bridge.atlas.sync.observed import Observed
from nutch_bridge.atlas.sync.plan import Plan, writes
from nutch_bridge.catalog.coverage import Gap
from nutch_bridge.catalog.crawl import CrawlCatalog
from nutch_bridge.catalog.run import CLOCK_TOLERANCE


def with_segments_elsewhere(catalog: CrawlCatalog, names: CrawlKeys, observed: Observed) -> CrawlCatalog:
    """The catalog, with a gap for each folder in which Atlas has segments and the scan did not look."""
    coverage = catalog.coverage
    for folder in _unseen_folders(catalog, names, observed) if coverage.sources["segments"] != "unread" else ():
        reason = (
            f"Atlas has segments in {folder or 'an unknown folder'}, which was not read. "
            "Name that folder with --segments or, if those segments are gone, delete them in Atlas"
        )
        coverage = coverage.with_gap(Gap("segments", reason))
    return replace(catalog, coverage=coverage)


def departures(catalog: CrawlCatalog, names: CrawlKeys, desired: Collection[Key], observed: Observed) -> list[Key]:
    """What Atlas has, and the scan proves to have left the crawl."""
    coverage, unseen = catalog.coverage, _unseen_folders(catalog, names, observed)

    def has_left(key: Key) -> bool:
        attributes = observed[key].attributes
        if key.type == SEGMENT:
            return _folder(attributes.get("path")) not in unseen and coverage.has_read_segment(
                attributes["segmentName"]
            )
        if key.type in (EDGE, METRICS):
            return not coverage.blind_spots
        if key == names.inject_process:
            return names.seedlist not in observed and names.seedlist not in desired
        return key.type == INDEX_PROCESS and catalog.indexes is not None

    return [key for key in observed if key not in desired and has_left(key)]


def objection(
    catalog: CrawlCatalog, names: CrawlKeys, plan: Plan, observed: Observed, leaving: list[Key], now: datetime
) -> str:
    """Why the plan needs `--force`, or nothing. `now` is the time by Atlas's clock."""
    if catalog.scanned_at > now + CLOCK_TOLERANCE:
        stamp = _time(epoch_ms(catalog.scanned_at))
        return f"This scan is stamped {stamp}, which is in the future: Atlas's clock says {_time(epoch_ms(now))}."
    if names.crawl not in observed or not writes(plan):
        return ""
    stored = observed[names.crawl].attributes
    last_change, ours = stored.get("lastChangeTime") or 0, plan[names.crawl].item.attributes
    # Two machines that import one round at the same time have the same totals, whichever of them began first.
    is_same_round = last_change <= epoch_ms(catalog.scanned_at + CLOCK_TOLERANCE) and all(
        ours.get(name) in (None, stored.get(name)) for name in ("urlCount", "fetchedCount", "segmentCount")
    )
    if epoch_ms(catalog.scanned_at) < last_change <= epoch_ms(now + CLOCK_TOLERANCE) and not is_same_round:
        return (
            f"This catalog was scanned at {_time(epoch_ms(catalog.scanned_at))}, and Atlas holds a later scan, "
            f"of {_time(stored['lastChangeTime'])}."
        )
    # An edge that is left only for the index writer's sake went in an earlier run.
    gone = {key for key in leaving if plan[key].action == "unchanged"}
    hosts = sum(key.type == EDGE and key not in gone for key in observed)
    going = sum(key.type == EDGE and key not in gone for key in leaving)
    if going * 2 > hosts:
        return (
            f"{going:,} of the {hosts:,} hosts that Atlas has for {names.crawl.qualified_name} would be removed. "
            "This may be the wrong directory or crawl id."
        )
    if stored.get("urlCount") and not catalog.totals["url_count"]:
        return f"This crawl has no URLs, and Atlas has {stored['urlCount']:,} for {names.crawl.qualified_name}."
    return _lost_fetches(catalog, names, observed)


def _lost_fetches(catalog: CrawlCatalog, names: CrawlKeys, observed: Observed) -> str:
    """Notices an old copy of the crawl: for a host that it still holds, Atlas knows a fetch after its newest.

    Without the segment of that fetch, or if Atlas has it from the Java bridge, the two times do not mean the same.
    Then some host must also have fewer fetched URLs than in Atlas.
    """
    newest, in_segments = (pc.max(table["last_fetch_time"]).value or 0 for table in (catalog.hosts, catalog.segments))
    hosts = catalog.hosts.select(["hostname", "fetched_count"]).filter(pc.greater(catalog.hosts["url_count"], 0))
    in_atlas = {key.qualified_name.removesuffix(f"@{names.cluster}") for key in observed if key.type == EDGE}
    latest, has_fewer = 0, False
    for hostname, fetched in zip(*(column.to_pylist() for column in hosts.columns), strict=True):
        if hostname in in_atlas:
            stored = observed[names.edge(hostname)].attributes
            if stored.get("fetchedCount") is None and names.metrics(hostname) in observed:  # --no-edge-metrics
                stored = observed[names.metrics(hostname)].attributes
            if (time := stored.get("lastFetchTime") or 0) <= epoch_ms(catalog.scanned_at):
                latest = max(latest, time)
            has_fewer |= fetched < (stored.get("fetchedCount") or 0)
    is_ours = observed[names.crawl].attributes.get("lastChangeTime")
    is_certain = is_ours and 0 < newest <= in_segments and catalog.coverage.has_all_of("crawl_fetch")
    if latest > newest and (has_fewer or is_certain):
        ours = f"whose last fetch was at {_time(newest)}" if newest else "which has no fetch"
        return f"This looks like an old copy of the crawl, {ours}. Atlas has a fetch of {_time(latest)}."
    return ""


def _unseen_folders(catalog: CrawlCatalog, names: CrawlKeys, observed: Observed) -> list[str]:
    """The folders of Atlas's segments for which the scan cannot account."""
    folders = defaultdict(list)
    for key, stored in observed.items():
        if key.type == SEGMENT:
            folders[_folder(stored.attributes.get("path"))].append(stored.attributes["segmentName"])
    crawl = observed[names.crawl].attributes if names.crawl in observed else {}
    # A crawl without `coverage` may have moved under a release that kept the old segments beside the new ones.
    if not crawl.get("coverage") and catalog.has_own_segments and catalog.sources.segments in folders:
        return []
    return sorted(f for f in folders if not catalog.accounts_for(f, crawl.get("crawldbPath"), folders[f]))


def _folder(path: str | None) -> str:
    return (path or "").rstrip("/").rpartition("/")[0]


def _time(epoch_milliseconds: int) -> str:
    return f"{datetime.fromtimestamp(epoch_milliseconds / 1000, UTC):%F %T} UTC"
