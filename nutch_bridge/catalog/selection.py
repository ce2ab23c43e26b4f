"""Which hosts are added to Atlas. A host that is already linked to the crawl is kept current regardless."""

from dataclasses import dataclass
from functools import reduce
from typing import Literal, get_args

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.errors import UsageError
from nutch_bridge.sites import is_under, site_name

HostRule = Literal["fetched", "attempted", "all"]

_PAGES = ("fetched_count", "duplicate_count", "parse_failed_count")
PAGE_COLUMNS = (*_PAGES, "segment_page_count")
_FAILURES = ("gone_count", "redir_temp_count", "redir_perm_count", "retry_count")


@dataclass(frozen=True)
class HostSelection:
    """A host is selected if it passes every condition."""

    hosts: HostRule = "fetched"
    min_fetched: int = 0
    include_domains: tuple[str, ...] = ()
    """If any are given, only hosts at or under these names."""
    exclude_domains: tuple[str, ...] = ()
    top_hosts: int | None = None
    """If given, only this many of the hosts that pass the other conditions: those with the most pages."""

    def __post_init__(self) -> None:
        if self.hosts not in get_args(HostRule):
            raise UsageError(f"hosts must be fetched, attempted or all, not {self.hosts!r}")
        if self.top_hosts is not None and self.top_hosts < 1:
            raise UsageError(f"top_hosts must be 1 or more, not {self.top_hosts}")
        for site in (*self.include_domains, *self.exclude_domains):
            site_name(site)

    def mask(self, hosts: pa.Table) -> pa.ChunkedArray:
        """For each row of a catalog's `hosts`, whether it is selected."""
        pages = pages_of(hosts)
        selected = pc.greater_equal(pages, max(self.min_fetched, int(self.hosts == "fetched")))
        if self.hosts == "attempted":
            selected = pc.and_(selected, pc.greater(pc.add(pages, _sum(hosts, _FAILURES)), 0))
        if self.include_domains:
            selected = pc.and_(selected, is_under(hosts["hostname"], self.include_domains))
        if self.exclude_domains:
            selected = pc.and_not(selected, is_under(hosts["hostname"], self.exclude_domains))
        if self.top_hosts:
            largest = largest_first(hosts.filter(selected))[: self.top_hosts]
            selected = pc.is_in(hosts["hostname"], largest["hostname"])
        return selected


def largest_first(hosts: pa.Table) -> pa.Table:
    """By pages, then by URLs, then by name."""
    sizes = pa.table({"pages": pages_of(hosts), "urls": hosts["url_count"], "name": hosts["hostname"]})
    return hosts.take(pc.sort_indices(sizes, [("pages", "descending"), ("urls", "descending"), ("name", "ascending")]))


def pages_of(hosts: pa.Table) -> pa.ChunkedArray:
    """By the CrawlDb or by the segments, whichever has more. It needs the PAGE_COLUMNS."""
    return pc.max_element_wise(_sum(hosts, _PAGES), _sum(hosts, ("segment_page_count",)))


def _sum(hosts: pa.Table, columns: tuple[str, ...]) -> pa.ChunkedArray:
    return reduce(pc.add, (hosts[column].fill_null(0) for column in columns))
