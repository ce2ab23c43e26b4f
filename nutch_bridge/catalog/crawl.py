"""What a scan knows about a crawl."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from nutch_bridge.catalog.coverage import Coverage
from nutch_bridge.catalog.segment_hosts import SegmentHosts
from nutch_bridge.errors import UsageError

MAX_NAME = 240


@dataclass(frozen=True)
class Sources:
    """Where the numbers came from, as URIs or absolute paths without user info. A source that was not read is None."""

    crawldb: str | None = None
    hostdb: str | None = None
    segments: str | None = None
    seeds: str | None = None


@dataclass(frozen=True)
class Index:
    """An index that a crawl is declared to feed. An index from `--index` has only a name."""

    name: str
    kind: str | None = None
    location: str | None = None
    columns: tuple[tuple[str, str], ...] = ()
    """Each field of Nutch's document, with a field of the index that it goes to."""


@dataclass(frozen=True)
class Agent:
    """How the crawler presents itself, by Nutch's configuration. None means that a setting is not there."""

    name: str | None = None
    url: str | None = None
    robots_agents: str | None = None
    """The other names that the crawler obeys in a robots.txt."""
    robots_allowlist: str | None = None
    """The hosts whose robots.txt it ignores."""


@dataclass(frozen=True)
class CrawlCatalog:
    """One crawl at one moment, rolled up. The tables follow `metrics.SCHEMAS`, sorted by name."""

    crawl_id: str
    scanned_at: datetime
    """When the scan began, in UTC."""
    sources: Sources
    coverage: Coverage
    totals: dict[str, Any]
    """A value or None for each of `metrics.CRAWL_METRICS`, by name."""
    hosts: pa.Table = field(repr=False)
    domains: pa.Table = field(repr=False)
    segments: pa.Table = field(repr=False)
    by_segment: SegmentHosts = field(repr=False)
    """The table `segment_hosts`, in pieces."""
    seed_count: int | None = None
    troubled_seeds: dict[str, str] = field(default_factory=dict, repr=False)
    """The status of some seeds that gave no page, by URL. A seed that is not in the CrawlDb is `absent`."""
    indexes: tuple[Index, ...] | None = None
    """Every index that the crawl feeds. None if no index was declared to this scan."""
    agent: Agent | None = None
    nutch_conf: str | None = None
    """The path of Nutch's conf directory."""
    breakdowns: dict[str, dict[str, int]] = field(default_factory=dict, repr=False)
    """URLs of the whole CrawlDb by `http_code`, `content_type` and `response_ms`; seeds by `seed_status`; pages in the
    segments by `language` and `unparsed_type`."""
    hostless_samples: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """What an operator should know about the numbers."""

    @property
    def segment_hosts(self) -> pa.Table:
        return self.by_segment.whole()

    @property
    def skipped(self) -> tuple[str, ...]:
        """What was found but could not be read, and why. With any, the catalog is incomplete."""
        return tuple(map(str, self.coverage.gaps))

    @property
    def has_own_segments(self) -> bool:
        """Whether the segments that were read are those beside the CrawlDb."""
        return self.sources.segments == f"{_crawl_folder(self.sources.crawldb or '')}/segments"

    def accounts_for(self, folder: str, crawldb: str | None, segment_names: Iterable[str]) -> bool:
        """Whether this scan can tell what became of the segments that an earlier import found in `folder`.

        It can if it looked in the same folder, or if it read the folder to which the crawl has moved. A move shows in
        another directory for the CrawlDb, which was then at `crawldb`, or in one of the segments being found again.
        """
        if self.coverage.segments_folder and _plain(self.coverage.segments_folder) == _plain(folder):
            return self.coverage.sources["segments"] in ("read", "absent")
        then, now = (path and _crawl_folder(path) for path in (crawldb, self.sources.crawldb))
        is_found_again = not set(segment_names).isdisjoint(self.segments["segment_name"].to_pylist())
        return self.coverage.sources["segments"] == "read" and (is_found_again or bool(then and now and then != now))


def _crawl_folder(crawldb: str) -> str:
    return re.sub("/(current|old)$", "", _plain(crawldb)).rpartition("/")[0]


def _plain(path: str) -> str:
    """Hadoop, and so the Java bridge, writes a local path as `file:/crawl`."""
    return re.sub(r"^file:/+", "/", path).rstrip("/")


def check_name(what: str, name: str) -> None:
    """Refuse a crawl id, cluster or index name that could not be told apart in a folder's or an entity's name."""
    if not name or name != name.strip() or not name.isprintable():
        raise UsageError(f"the {what} {name!r} is empty, is padded with spaces or has a control character")
    if len(quote(name, safe="")) > MAX_NAME:
        raise UsageError(f"the {what} is longer than the limit of {MAX_NAME} characters, once URL-encoded")
