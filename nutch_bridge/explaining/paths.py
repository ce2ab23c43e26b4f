"""Follows links backwards from a page, to the pages that link to it and on to a seed.

The LinkDb answers by look-up, but by default has no links within a host. Those are only in the segments' parses. A page
is found through a page of an earlier segment, so one pass from the newest segment to the oldest usually finds a path.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.explaining.evidence import Evidence
from nutch_bridge.explaining.links import Link, as_links, links_in
from nutch_bridge.kernels.string_index import ABSENT, StringIndex
from nutch_bridge.records.selection import Selection
from nutch_bridge.records.sources import Source
from nutch_bridge.records.streams import EVERYTHING

MOST_INLINKS = 10_000
_MOST_PAGES, _MOST_LOOK_UPS = 100_000, 200
_PASSES, _LINKDB_STEPS = 3, 4


@dataclass
class Backtrack:
    """Without seeds, a path starts at a page of the oldest segment."""

    evidence: Evidence
    url: str
    inlinks: set[Link] = field(default_factory=set)
    _onward: dict[str, Link] = field(default_factory=dict)
    """For each page from which the URL can be reached, the first step."""
    _first_steps: list[Link] = field(default_factory=list)

    def search(self, *, with_path: bool) -> list[Link] | None:
        """Collects the inlinks, and returns the shortest path that it came across."""
        evidence, frontier = self.evidence, [self.url]
        for _ in range(_LINKDB_STEPS if with_path and evidence.seeds else 1):
            known = len(self._onward)
            self._follow("linkdb", evidence.sources("linkdb"), Selection(frontier))
            if self._first_steps or not (frontier := list(self._onward)[known : known + _MOST_LOOK_UPS]):
                break
        for _ in range(_PASSES if evidence.may_scan else 0):
            known = len(self._onward)
            self._follow_segments()
            if self._first_steps or not with_path or len(self._onward) == known:
                break
        return min(map(self._path_from, self._first_steps), key=lambda path: (len(path), path), default=None)

    def _follow_segments(self) -> None:
        outputs = [(name, source) for name in ("parse_data", "crawl_fetch") for source in self.evidence.sources(name)]
        for name, source in sorted(outputs, key=lambda output: output[1].segment_name or "", reverse=True):
            self._follow(name, [source], is_oldest=source.segment_name == oldest_segment(self.evidence))

    def _follow(
        self, name: str, sources: Iterable[Source], selection: Selection = EVERYTHING, *, is_oldest: bool = False
    ) -> None:
        reached, seeds = StringIndex(pa.array([self.url, *self._onward])), self.evidence.seeds
        for rows in self.evidence.read(
            name,
            lambda records, _: links_in(name, records, lambda urls: reached.find(urls) != ABSENT),
            selection,
            [*sources],
        ):
            is_start = seeds.find(rows["source"].combine_chunks()) != ABSENT if seeds else np.full(len(rows), is_oldest)
            self._first_steps += as_links(rows.filter(is_start)[: _MOST_PAGES - len(self._first_steps)])
            direct = rows.filter(pc.field("target") == self.url)
            self.inlinks.update(as_links(direct[: MOST_INLINKS - len(self.inlinks)]))
            for link in as_links(rows[: _MOST_PAGES - len(self._onward)]):
                if link.source != self.url:
                    self._onward.setdefault(link.source, link)

    def _path_from(self, first: Link) -> list[Link]:
        path = [first]
        while path[-1].target != self.url:
            path.append(self._onward[path[-1].target])
        return path


def oldest_segment(evidence: Evidence) -> str | None:
    """The oldest that was fetched."""
    return min((source.segment_name or "" for source in evidence.sources("crawl_fetch")), default=None)
