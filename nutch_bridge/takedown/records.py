"""Searches a crawl's records and seeds. Values are inflated only where they hold links."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nutch_bridge.errors import CrawlError
from nutch_bridge.hadoop.fs.location import File, Location, listing
from nutch_bridge.hadoop.mapfile import read_part
from nutch_bridge.hadoop.records import SPAN, Extent, Records
from nutch_bridge.kernels.jit import Rows, scratch
from nutch_bridge.kernels.strings import to_text
from nutch_bridge.nutch import links, parsedata
from nutch_bridge.nutch.hosts import as_keys, host_names, host_runs
from nutch_bridge.nutch.layout import Database
from nutch_bridge.nutch.seeds import read_seeds
from nutch_bridge.progress import Progress
from nutch_bridge.records.sources import CLASSES
from nutch_bridge.scanning.tasks import ScanContext, Task, make_tasks, threads_for
from nutch_bridge.takedown import remedies
from nutch_bridge.takedown.files import measure
from nutch_bridge.takedown.findings import MAX_EXAMPLES, Hit, Place
from nutch_bridge.takedown.subjects import Matcher, Matches, Subject
from nutch_bridge.threads import map_in_order

_HELD_BY_KEY = ("crawldb", "content", "parse_data", "parse_text")
"""Elsewhere, a record under a site's URL holds nothing that came from the site."""
_WITH_LINKS = ("linkdb", "parse_data")


def search_files(
    to_read: Sequence[tuple[Place, Database]], matcher: Matcher, threads: int | None, progress: Progress
) -> None:
    """Read every record once, and add the hits and faults to the places."""

    def search(task: Task) -> Place:
        found = Place("", task.kind, task.source)
        extent: Extent = "values" if task.kind in _WITH_LINKS else "keys"
        try:
            for records in read_part(task.part, task.start, task.end, CLASSES[task.kind], extent):
                for subject, hit in _hits(task.kind, records, matcher):
                    found.note(subject.name, hit)
        except CrawlError as error:
            found.fault = str(error)
        return found

    work = [(p, task) for p, db in to_read for task in make_tasks(p.location, p.kind, db.parts, ScanContext())]
    tasks = [task for _, task in work]
    done, total = 0, sum(task.end - task.start for task in tasks)
    for (place, task), found in zip(work, map_in_order(search, tasks, threads_for(tasks, threads)), strict=True):
        place.fault = place.fault or found.fault
        for name, hit in found.hits.items():
            place.note(name, hit)
        progress("Searching the files", done := done + task.end - task.start, total)
    for place, database in to_read:
        try:
            database.require_unchanged()
        except CrawlError as error:
            place.fault = str(error)


def search_seeds(crawl: str, location: Location, matcher: Matcher) -> Place:
    place = Place(crawl, "seeds", str(location))
    try:
        found, seeds = listing(location, deep=False), read_seeds(location)
    except CrawlError as error:
        return replace(place, fault=str(error))
    entries = [found] if isinstance(found, File) else found.visible().values()
    measure(place, [entry for entry in entries if isinstance(entry, File)])
    lines: dict[str, None] = {}
    for subject, rows in _matches(as_keys(seeds.urls), matcher):
        urls = list(map(seeds.printable, rows))
        place.note(subject.name, Hit(len(urls), examples=urls[:MAX_EXAMPLES]))
        lines |= dict.fromkeys(urls)
    return replace(place, remedy=remedies.for_seeds(location, list(lines)))


def _hits(kind: str, records: Records, matcher: Matcher) -> Iterator[tuple[Subject, Hit]]:
    if kind == "hostdb":
        names = host_names(records.key_bytes())
        yield from ((subject, _hit(records, rows, False)) for subject, rows in matcher.in_hosts(names))
        return
    yield from ((subject, _hit(records, rows, kind in _HELD_BY_KEY)) for subject, rows in _matches(records, matcher))
    if kind in _WITH_LINKS:
        # An inlink was read from the page that it names, anchor text and all. An outlink only points there.
        is_inlink = kind == "linkdb"
        ends = _link_ends(records, links.decode(records) if is_inlink else parsedata.decode(records).outlinks)
        yield from ((subject, _hit(ends, rows, is_inlink)) for subject, rows in _matches(ends, matcher))


def _matches(urls: Records, matcher: Matcher) -> Matches:
    if matcher.has_pages:
        yield from matcher.in_urls(urls.key_bytes())
    if matcher.has_sites:
        hosts = host_runs(urls)
        for subject, runs in matcher.in_hosts(hosts.names):
            first, sizes = hosts.runs["first"][runs], (hosts.runs["stop"] - hosts.runs["first"])[runs]
            yield subject, np.repeat(first - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())


def _link_ends(records: Records, rows: Rows) -> Records:
    """The other end of each link, as a key."""
    spans = scratch(len(rows), SPAN)
    spans["key_start"], spans["key_end"] = rows["url_start"], rows["url_end"]
    return replace(records, keys=records.values, spans=spans)


def _hit(urls: Records, rows: NDArray[np.int64], is_held: bool) -> Hit:
    first: pa.StringArray = to_text(replace(urls, spans=urls.spans[rows[:MAX_EXAMPLES]]).key_bytes())
    return Hit(len(rows) * is_held, len(rows) * (not is_held), first.to_pylist())
