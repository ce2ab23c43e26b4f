"""Reads a crawl's files for an explanation. What cannot be read is noted, and the rest is still read."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from nutch_bridge.errors import CrawlError
from nutch_bridge.hadoop.records import Records
from nutch_bridge.kernels.string_index import StringIndex
from nutch_bridge.nutch.segments import Segment
from nutch_bridge.nutch.signals import Agents
from nutch_bridge.progress import Progress
from nutch_bridge.records.selection import Selection
from nutch_bridge.records.sources import CrawlFiles, Source
from nutch_bridge.records.streams import EVERYTHING, stream


@dataclass
class Evidence:
    files: CrawlFiles
    seeds: StringIndex | None
    agents: Agents
    may_scan: bool
    threads: int | None
    progress: Progress
    _sources: dict[str, list[Source]] = field(default_factory=dict)
    _failures: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def unread(self) -> list[str]:
        return list(dict.fromkeys(reason for reasons in self._failures.values() for reason in reasons))

    def has_read(self, *names: str) -> bool:
        """Whether all that was asked of these sources could be read."""
        return not any(self._failures[name] for name in names)

    def sources(self, name: str) -> list[Source]:
        """Newest first. A crawl need not have a LinkDb or segments."""
        if name not in self._sources:
            self._sources[name] = []
            try:
                if self.files.has(name):
                    sources = self.files.sources(name)
                    self._sources[name] = sources.found[::-1]
                    self._failures[name] += sources.unread
            except CrawlError as error:
                self._failures[name].append(str(error))
        return self._sources[name]

    def segments(self) -> list[Segment]:
        return self.files.segments[0] if self.sources("crawl_generate") or self.sources("crawl_fetch") else []

    def read[T](
        self,
        name: str,
        convert: Callable[[Records, Source], T],
        selection: Selection = EVERYTHING,
        only: Sequence[Source] | None = None,
    ) -> Iterator[T]:
        """As `stream`, over each of the sources of that name."""
        for source in self.sources(name) if only is None else only:
            done = partial(self._advance, name, source)
            try:
                yield from stream([source], convert, selection, 1 if selection.urls else self.threads, done)
            except CrawlError as error:
                self._failures[name].append(str(error))

    def _advance(self, name: str, source: Source, done: int, total: int) -> None:
        sources = self.sources(name)
        later = sum((other.segment_name or "") > (source.segment_name or "") for other in sources)
        self.progress(f"Searching {name}", 100 * later + 100 * done // max(total, 1), 100 * len(sources))
