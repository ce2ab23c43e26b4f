"""What the health rules look at: a crawl's newest run, and the runs before it."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice, takewhile
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.run import Run
from nutch_bridge.catalog.store import Store
from nutch_bridge.settings.options import Limits
from nutch_bridge.sites import is_under
lazy from nutch_bridge.monitoring import trouble

MEMORY = timedelta(days=1)
"""For how long a change is still reported, however many imports follow it."""
ENOUGH_ATTEMPTS, LARGE_PAGES = 20, 20

_RECENT_RUNS, _LARGE_HOSTS = 200, 10


class UnknownError(Exception):
    """A rule lacks its data. The message says which."""


@dataclass(frozen=True)
class Rounds:
    store: Store
    crawl_id: str
    limits: Limits
    now: datetime
    _hosts: dict[str, pa.Table] = field(default_factory=dict)
    _troubles: dict[str, list[trouble.Trouble]] = field(default_factory=dict)

    @cached_property
    def recent(self) -> list[Run]:
        """Newest first, with or without tables."""
        return [run for run in self.store.history(self.crawl_id, _RECENT_RUNS) if not run.fault]

    @cached_property
    def newest(self) -> Run | None:
        return next(self.store.with_tables(self.crawl_id), None)

    @property
    def run(self) -> Run:
        if not self.newest:
            raise UnknownError("No import has read the crawl.")
        return self.newest

    @cached_property
    def _earlier(self) -> list[Run]:
        """The previous run, and the others within MEMORY. They counted URLs from the same kind of database."""
        older = (run for run in self.store.with_tables(self.crawl_id) if run.name < self.run.name)
        since, has_crawldb = self.run.started_at - MEMORY, self.run.coverage.has_all_of("crawldb")
        runs = [*islice(older, 1), *takewhile(lambda run: run.started_at >= since, older)]
        return [run for run in runs if run.coverage.has_all_of("crawldb") == has_crawldb]

    @property
    def baselines(self) -> list[Run]:
        """The runs to compare with: the previous one, and the largest and the oldest within MEMORY."""
        if not (earlier := self._earlier):
            raise UnknownError("There is no earlier run to compare with.")
        largest = max(earlier, key=lambda run: run.totals["url_count"])
        return list({run.name: run for run in (earlier[0], largest, earlier[-1])}.values())

    def hosts(self, run: Run) -> pa.Table:
        if run.name not in self._hosts:
            self._hosts[run.name] = run.table("hosts", ["hostname", "url_count", "fetched_count"])
        return self._hosts[run.name]

    def url_counts(self, run: Run, other: Run) -> pa.Table:
        """The hosts of `run`, with their URLs `here` and `there`, in the other run."""
        ours, theirs = self.hosts(run), self.hosts(other)
        there = theirs["url_count"].take(pc.index_in(ours["hostname"], theirs["hostname"])).fill_null(0)
        return pa.table({"hostname": ours["hostname"], "here": ours["url_count"], "there": there})

    @cached_property
    def important_hosts(self) -> list[str]:
        """Those of the watched sites, and those that had the most pages before."""
        now, before = self.hosts(self.run), self.hosts(self.baselines[0])
        large = before.filter(pc.greater_equal(before["fetched_count"], LARGE_PAGES))
        large = large.sort_by([("fetched_count", "descending")])[:_LARGE_HOSTS]["hostname"].to_pylist()
        return sorted({*large, *now["hostname"].filter(is_under(now["hostname"], self.limits.watch or ())).to_pylist()})

    def troubles(self, run: Run) -> list[trouble.Trouble]:
        """The report's kinds of trouble, among the important hosts."""
        if run.name not in self._troubles:
            is_important = pc.is_in(self.hosts(run)["hostname"], pa.array(self.important_hosts, pa.string()))
            self._troubles[run.name] = trouble.find_troubles(run.table("hosts", trouble.COLUMNS).filter(is_important))
        return self._troubles[run.name]

    @cached_property
    def segments(self) -> list[dict[str, Any]]:
        """The fetched segments, newest first, with those that were deleted since a baseline."""
        columns = ["segment_name", "attempted_count", "succeeded_count", "fetch_end_time"]
        runs = [*self._earlier[-1:], *self._earlier[:1], self.run]
        rows = (row | {"run": run} for run in runs for row in run.table("segments", columns).to_pylist())
        fetched = {row["segment_name"]: row for row in rows if row["attempted_count"] and row["fetch_end_time"]}
        return sorted(fetched.values(), key=lambda row: (row["fetch_end_time"], row["segment_name"]), reverse=True)

    @property
    def unread_segments(self) -> dict[str, datetime]:
        """For each part of the segments that the run did not read, when an import first found it so."""
        unread = {gap.name for gap in self.run.coverage.gaps if gap.source == "segments"}
        runs = (run for run in self.recent if unread and run.totals)
        return {gap.name: run.started_at for run in runs for gap in run.coverage.gaps if gap.name in unread}

    @cached_property
    def last_round(self) -> list[dict[str, Any]]:
        """The newest segments, as few as have ENOUGH_ATTEMPTS. Empty if all together have fewer."""
        attempts = 0
        for count, segment in enumerate(self.segments, 1):
            if (attempts := attempts + segment["attempted_count"]) >= ENOUGH_ATTEMPTS:
                return self.segments[:count]
        return []

    @cached_property
    def last_round_by_host(self) -> pa.Table:
        """`hostname`, and the sums `attempts`, `denied` and `failed`."""
        names = {"attempted_count": "attempts", "robots_denied_count": "denied", "failed_count": "failed"}
        columns = ["segment_name", "hostname", *names]
        parts = [row["run"].by_segment().rows_of(row["segment_name"], columns) for row in self.last_round]
        rows = pa.concat_tables(parts or [self.run.load(()).segment_hosts.select(columns)])
        sums = rows.group_by("hostname").aggregate([(name, "sum") for name in names])
        return sums.rename_columns({f"{name}_sum": short for name, short in names.items()})


def host_with_most(hosts: pa.Table, values: pa.ChunkedArray) -> str | None:
    return hosts["hostname"][pc.index(values, pc.max(values)).as_py()].as_py() if len(values.drop_null()) else None
