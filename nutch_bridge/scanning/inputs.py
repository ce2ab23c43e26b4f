"""Finding and listing what a scan reads.

An unreadable input is an error if the user named it. If it was only found beside the CrawlDb, it is a coverage gap.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from nutch_bridge.catalog.coverage import Coverage, Gap, State
from nutch_bridge.errors import CrawlError, UsageError
from nutch_bridge.hadoop.fs.location import Location, listing
from nutch_bridge.nutch import crawldatum, hostdatum
from nutch_bridge.nutch.layout import Database, crawl_directory, open_database
from nutch_bridge.nutch.segments import Segment, find_segments

HostSource = Literal["auto", "hostdb", "crawldb"]


@dataclass(frozen=True)
class Inputs:
    crawldb: Database | None
    hostdb: Database | None
    hostdb_required: bool
    segments: list[Segment]
    coverage: Coverage
    """The scan's coverage, provided that everything listed can be read."""

    @property
    def databases(self) -> dict[str, Database]:
        return {kind: db for kind, db in (("crawldb", self.crawldb), ("hostdb", self.hostdb)) if db}


def find_inputs(path: Location, hostdb: Location | None, segments: Location | None, host_source: HostSource) -> Inputs:
    if host_source == "crawldb" and hostdb:
        raise UsageError("a HostDB was given, but the host source 'crawldb' ignores it")
    listing(path, deep=False)
    crawl = crawl_directory(path)
    states: dict[str, State] = dict.fromkeys(("crawldb", "hostdb", "segments"), "ignored")
    gaps: list[Gap] = []

    def find[T](name: Literal["hostdb", "segments"], given: Location | None, read: Callable[[Location], T]) -> T | None:
        if not (place := given or (crawl and crawl / name)):
            return None
        try:
            found = read(place) if given or place.exists() else None
        except CrawlError as error:
            if given:
                raise
            states[name] = "unread"
            gaps.append(Gap(name, str(error)))
            return None
        states[name] = "absent" if found is None else "read"
        return found

    crawldb = hosts = None
    if host_source == "hostdb":
        hostdb = hostdb or (crawl or path) / "hostdb"
    else:
        crawldb, states["crawldb"] = open_database(path, "crawldb", crawldatum.CLASS), "read"
    if host_source != "crawldb":
        hosts = find("hostdb", hostdb, lambda place: open_database(place, "hostdb", hostdatum.CLASS))
    found, unknown = find("segments", segments, find_segments) or ([], {})
    gaps += [Gap("segments", reason, name) for name, reason in unknown.items()]
    folder = segments or (crawl and crawl / "segments")
    return Inputs(
        crawldb, hosts, hostdb is not None, found, Coverage(states, tuple(gaps), str(folder) if folder else None)
    )
