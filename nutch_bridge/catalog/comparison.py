"""What changed in a crawl from one run to another."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.crawl import CrawlCatalog
from nutch_bridge.catalog.metrics import CRAWL_METRICS
from nutch_bridge.catalog.run import Run

COUNTS = ("url_count", "fetched_count", "gone_count")


@dataclass(frozen=True)
class Comparison:
    """Only hosts with at least one URL are compared. In every field, None means unknown."""

    before: dict[str, Any]
    after: dict[str, Any]
    """Each run's totals, plus `hosts_with_urls` and `domains_with_urls`. A total is None if it cannot be compared."""
    hosts_came: pa.Table | None
    hosts_went: pa.Table | None
    """The hosts of only one run, most URLs first, with `hostname` and the COUNTS."""
    movers: pa.Table | None
    """The hosts whose COUNTS changed, largest rise or fall first. Each count has a column `NAME_change` too."""
    segments_came: list[str] | None
    segments_went: list[str] | None
    unknown: list[str]
    """The reasons why some changes are unknown."""

    @property
    def totals(self) -> dict[str, tuple[Any, Any]]:
        """Before and after, for each total that differs."""
        return {name: (self.before[name], now) for name, now in self.after.items() if now != self.before[name]}


def compare(before: Run, after: Run) -> Comparison:
    old, new = (run.load(["segments"]) for run in (before, after))
    old_hosts, new_hosts = (_with_urls(run.table("hosts", ["hostname", *COUNTS])) for run in (before, after))
    old_totals, new_totals = _totals(before), _totals(after)
    unknown = [f"{run.name} did not read {gap}" for run in (before, after) for gap in run.coverage.gaps]

    hosts: tuple[pa.Table | None, ...] = (None, None, None)
    if old.coverage.has_all_of("crawldb") == new.coverage.has_all_of("crawldb"):
        hosts = _host_changes(old_hosts, new_hosts)
    else:
        unknown.append("Only one of the two runs read the CrawlDb, and the HostDB's counts cannot be compared with it")
        old_totals = dict.fromkeys(old_totals) | {"segment_count": old_totals["segment_count"]}

    came, went = _segments_only_in(new, old), _segments_only_in(old, new)
    if came is None or went is None:
        unknown.append("The two runs did not read the same folder of segments")
        old_totals |= {metric.name: None for metric in CRAWL_METRICS if metric.counts_hosts or metric.needs_segments}
    return Comparison(old_totals, new_totals, hosts[0], hosts[1], hosts[2], came, went, unknown)


def sites_with_urls(run: Run) -> dict[str, int]:
    """The totals `hosts_with_urls` and `domains_with_urls`."""
    return {f"{name}_with_urls": len(_with_urls(run.table(name, ["url_count"]))) for name in ("hosts", "domains")}


def _with_urls(sites: pa.Table) -> pa.Table:
    """The hosts or domains that have a URL. The others are only in a segment or in the HostDB."""
    return sites.filter(pc.greater(sites["url_count"], 0))


def _totals(run: Run) -> dict[str, Any]:
    exact = {m.name: run.totals[m.name] if run.coverage.is_exact(m) else None for m in CRAWL_METRICS}
    return exact | sites_with_urls(run)


def _host_changes(old: pa.Table, new: pa.Table) -> tuple[pa.Table, pa.Table, pa.Table]:
    """The hosts that came, that went, and that changed."""
    rows = pc.index_in(new["hostname"], old["hostname"])
    movers, earlier = new.filter(rows.is_valid()), old.take(rows.drop_null())
    changes = [pc.subtract(movers[name], earlier[name]) for name in COUNTS]
    for name, change in zip(COUNTS, changes, strict=True):
        movers = movers.append_column(f"{name}_change", change)
    moved = pc.max_element_wise(*map(pc.abs, changes))
    went = np.ones(len(old), bool)
    went[rows.drop_null().to_numpy()] = False
    return (
        new.filter(rows.is_null()).sort_by([("url_count", "descending")]),
        old.filter(went).sort_by([("url_count", "descending")]),
        movers.take(pc.sort_indices(pc.negate(moved))[: pc.sum(pc.greater(moved, 0), min_count=0).as_py()]),
    )


def _segments_only_in(one: CrawlCatalog, other: CrawlCatalog) -> list[str] | None:
    """The segments that `one` has and `other` lacks. None if `other` did not look in their folder."""
    names, folder = one.segments["segment_name"].to_pylist(), one.sources.segments
    if folder and names and not other.accounts_for(folder, one.sources.crawldb, names):
        return None
    if not folder and other.segments and not one.coverage.has_all_of("listing"):
        return None
    lacking = set(names) - set(other.segments["segment_name"].to_pylist())
    return sorted(filter(other.coverage.has_read_segment, lacking))
