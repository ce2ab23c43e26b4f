"""Where a crawl's files and indexes are."""

from dataclasses import dataclass

from nutch_bridge.catalog.crawl import Index
from nutch_bridge.catalog.store import Store
from nutch_bridge.settings.values import StrPath


@dataclass(frozen=True)
class Whereabouts:
    path: StrPath | None
    """The crawl directory or its CrawlDb. The HostDB, the LinkDb and the segments are beside it, unless given."""
    hostdb: StrPath | None = None
    linkdb: StrPath | None = None
    segments: StrPath | None = None
    seeds: StrPath | None = None
    nutch_conf: StrPath | None = None
    indexes: tuple[Index, ...] = ()
    """Every index that the crawl is declared to feed, or once was."""
    crawl_id: str | None = None
    faults: tuple[str, ...] = ()
    """Why the crawl may be in other places too."""


def whereabouts(store: Store, crawl_id: str) -> Whereabouts:
    """Each place is the newest that an import was given, since a manual import may leave out a flag."""
    newest = next(store.with_tables(crawl_id), None)
    faults = store.passed_over(crawl_id, newest)
    # A newer run without tables was refused as the wrong directory, or failed before it had read anything.
    runs = [run for run in store.history(crawl_id) if run.totals and newest and run.name <= newest.name]
    places: dict[str, str] = {}
    indexes: dict[tuple[str, str | None], Index] = {}
    for record in (run.record for run in reversed(runs)):
        given = record["sources"] | {"nutch_conf": record.get("nutch_conf")}
        places |= {name: place for name, place in given.items() if place}
        for index in record["indexes"] or ():
            indexes[index["name"], index["location"]] = Index(index["name"], index["kind"], index["location"])
    if "crawldb" not in places:
        faults.append(f"No import of {crawl_id} has read a CrawlDb, so its place is unknown. Name it with -d")
    path = places.pop("crawldb", None)
    return Whereabouts(path, **places, indexes=tuple(indexes.values()), crawl_id=crawl_id, faults=tuple(faults))
