"""How much of a crawl a scan has read.

There are three answers: yes, no and unknown. Code that says "none", "gone" or 0, and code that removes or clears
something, asks the coverage first.
"""

from dataclasses import dataclass, replace
from typing import Literal

from nutch_bridge.catalog.metrics import Metric

State = Literal["read", "absent", "ignored", "unread"]
"""A source is `absent` if the scan looked and it is not there, `ignored` if the scan was not asked to look, and
`unread` if it is there but could not be read."""


@dataclass(frozen=True)
class Gap:
    """A part of the crawl that the scan should have read, and could not."""

    source: Literal["hostdb", "segments"]
    reason: str
    segment: str | None = None
    """None if the gap is the whole source."""
    outputs: tuple[str, ...] = ()
    """The segment's unread outputs, such as `crawl_fetch`. Empty if the gap is the whole segment."""

    @property
    def name(self) -> str:
        return f"segment {self.segment}" if self.segment else self.source

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


@dataclass(frozen=True)
class Coverage:
    sources: dict[str, State]
    """The state of `crawldb`, `hostdb`, `segments`, `seeds`, and of the segments' `content` and `parse_data`."""
    gaps: tuple[Gap, ...] = ()
    segments_folder: str | None = None
    """Where the scan looked for segments, whether or not that folder exists."""

    def with_gap(self, gap: Gap) -> Coverage:
        return replace(self, gaps=(*self.gaps, gap))

    def with_states(self, **states: State) -> Coverage:
        return replace(self, sources=self.sources | states)

    @property
    def blind_spots(self) -> list[str]:
        """Each part of the crawl that could hold a host that the catalog lacks, with the reason."""
        ignored = [name for name in ("crawldb", "segments") if self.sources[name] == "ignored"]
        return [*(f"{name}: the import was not asked to read this" for name in ignored), *map(str, self.gaps)]

    def has_all_of(self, source: str) -> bool:
        """Whether nothing is left to read of a source, of one output of the segments, or of their `listing`."""
        if source in ("crawldb", "hostdb", "seeds"):
            return self._is_settled(source)
        gaps = [gap for gap in self.gaps if gap.source == "segments"]
        is_hit = any(source == "segments" or source in gap.outputs or not gap.outputs for gap in gaps)
        return self._is_settled("segments") and self._is_settled(source) and not is_hit

    def is_exact(self, metric: Metric) -> bool:
        """Whether the metric counts all that it should. If not, a value is only a bound, and null hides one."""
        return all(self.has_all_of(source) for source in metric.sources) and not (metric.counts_hosts and self.gaps)

    def has_read_segment(self, name: str) -> bool:
        """Whether the catalog knows all that a segment of this name holds. It may be that there is no such segment."""
        return self._is_settled("segments") and all(gap.segment != name for gap in self.gaps)

    def _is_settled(self, source: str) -> bool:
        return self.sources.get(source, "read") in ("read", "absent")
