"""What changed in a crawl from one run to another."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.crawl import CrawlCatalog
from nutch_bridge.catalog.metrics import CRAWL_METRICS
from nutch_bridge.catalog.run import Run

COUNTS = ("url_count", "fetched_count", "gone_count")


@dataclass(frozen=True)
class Comparison:
    """A host counts while it has a URL. Tables of hosts have the largest first. None means unknown."""

    before: dict[str, Any]
    after: dict[str, Any]
    """Each run's totals, with `hosts_with_urls` and `domains_with_urls`. One that cannot be compared is None."""
    hosts_came: pa.Table | None
    hosts_went: pa.Table | None
    """These two have `hostname` and the COUNTS."""
    movers: pa.Table | None
    """Hosts of both runs that changed: the COUNTS now, and for each a column `NAME_change`."""
    segments_came: list[str] | None
    segments_went: list[str] | None
    unknown: list[str]
    """Why some changes cannot be told."""

    @property
    def totals(self) -> dict[str, tuple[Any, Any]]:
        """Before and after, for each total that differs."""
        return {name: (self.before[name], now) for name, now in self.after.items() if now != self.before[name]}


def compare(before: Run, after: Run) -> Comparison:
    old, new = (run.load(["segments"]) for run in (before, after))
    old_hosts, new_hosts = (with_urls(run.table("hosts", ["hostname", "domain", *COUNTS])) for run in (before, after))
    were, are = _totals(old, old_hosts), _totals(new, new_hosts)
    unknown = [f"{run.name} did not read {gap}" for run in (before, after) for gap in run.coverage.gaps]

    hosts: tuple[pa.Table | None, ...] = (None, None, None)
    if old.coverage.has_all_of("crawldb") == new.coverage.has_all_of("crawldb"):
        hosts = _host_changes(old_hosts.drop_columns("domain"), new_hosts.drop_columns("domain"))
    else:
        unknown.append("Only one of the two runs read the CrawlDb, and the HostDB's counts cannot be compared with it")
        were = dict.fromkeys(were) | {"segment_count": were["segment_count"]}

    came, went = _segments_only_in(new, old), _segments_only_in(old, new)
    if came is None or went is None:
        unknown.append("The two runs did not read the same folder of segments")
        were |= {metric.name: None for metric in CRAWL_METRICS if metric.counts_hosts or metric.needs_segments}
    return Comparison(were, are, hosts[0], hosts[1], hosts[2], came, went, unknown)


def with_urls(sites: pa.Table) -> pa.Table:
    """The hosts or domains that have a URL. The others are only in a segment or in the HostDB."""
    return sites.filter(pc.greater(sites["url_count"], 0))


def _totals(catalog: CrawlCatalog, hosts: pa.Table) -> dict[str, Any]:
    exact = {m.name: catalog.totals[m.name] if catalog.coverage.is_exact(m) else None for m in CRAWL_METRICS}
    return exact | {"hosts_with_urls": len(hosts), "domains_with_urls": pc.count_distinct(hosts["domain"]).as_py()}


def _host_changes(old: pa.Table, new: pa.Table) -> tuple[pa.Table, pa.Table, pa.Table]:
    """The hosts that came, that went, and that changed."""
    rows = pc.index_in(new["hostname"], old["hostname"])
    movers, earlier = new.filter(rows.is_valid()), old.take(rows.drop_null())
    changes = [pc.subtract(movers[name], earlier[name]) for name in COUNTS]
    for name, change in zip(COUNTS, changes, strict=True):
        movers = movers.append_column(f"{name}_change", change)
    moved = pc.max_element_wise(*map(pc.abs, changes))
    went = old.filter(pc.invert(pc.is_in(old["hostname"], new["hostname"])))
    return (
        new.filter(rows.is_null()).sort_by([("url_count", "descending")]),
        went.sort_by([("url_count", "descending")]),
        movers.take(pc.sort_indices(pc.negate(moved))[: pc.sum(pc.greater(moved, 0), min_count=0).as_py()]),
    )


def _segments_only_in(one: CrawlCatalog, other: CrawlCatalog) -> list[str] | None:
    """None if `other` did not look where they are."""
    names, folder = one.segments["segment_name"].to_pylist(), one.sources.segments
    if folder and names and not other.accounts_for(folder, one.sources.crawldb, names):
        return None
    if not folder and other.segments and not one.coverage.has_all_of("listing"):
        return None
    lacking = set(names) - set(other.segments["segment_name"].to_pylist())
    return sorted(filter(other.coverage.has_read_segment, lacking))
