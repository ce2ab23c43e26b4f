"""One row for each host from all of a crawl's sources, and the tables and totals that follow from those."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.metrics import HOST_METRICS, PARSE_COUNTS, REAL, conform
from nutch_bridge.kernels.jit import Rows
from nutch_bridge.kernels.string_index import ABSENT, Numbers, StringIndex
from nutch_bridge.nutch.domains import domains_of
from nutch_bridge.nutch.hosts import PROTOCOLS
from nutch_bridge.scanning import crawldb_summary
from nutch_bridge.scanning.hostdb_summary import COUNTS, FAILURES, RECORDS
from nutch_bridge.scanning.segment_summary import DOUBTS, without_doubtful_zeros
from nutch_bridge.scanning.summary import Summary
from nutch_bridge.scanning.tally import Tally, merge, merged, null_for_zero, to_columns, to_rows
from nutch_bridge.threads import map_in_order

_PIECE = 1 << 17  # rows
FROM_HTTP_CODES = {"client_error_count", "server_error_count"}
_FROM_SEGMENTS = {
    "segment_page_count": "succeeded_count",
    "first_fetch_time": "first_fetch_time",
    "last_fetch_time": "last_fetch_time",
}
_IF_READ = ("stored_bytes", *(metric.name for metric in PARSE_COUNTS))
"""The metrics of outputs that a scan may leave out, or that no segment may have."""
SEGMENT_COLUMNS = ("hostname", *_FROM_SEGMENTS.values(), *_IF_READ)


@dataclass
class Hosts:
    """Combines the sources, one after another. If a source was read and lacks a host, the host's counts are 0."""

    tally: Tally = field(default_factory=lambda: Tally(crawldb_summary.HOST_ROW))
    known: set[str] = field(default_factory=set)
    """The fields that a source has counted. The others are null in the tables."""
    inexact: frozenset[str] = frozenset()
    """The metrics to which an unread part of the crawl may add. They are null instead of 0."""
    homepages: Sequence[pa.RecordBatch] = ()

    def add_hosts(self, hostdb: Tally) -> int:
        """Add a HostDB's hosts, and return how many were new. Hosts without URLs are history, and are left out."""
        before = len(self.tally)
        self.tally.place(hostdb.names.array().filter(hostdb.rows["url_count"] > 0))
        return len(self.tally) - before

    def add_counts(self, hostdb: Tally) -> None:
        """Take a HostDB's counts of URLs, for lack of the CrawlDb's."""
        merge(hostdb.rows[list(COUNTS)], self.tally.names.find(hostdb.names.array()), self.tally.rows)
        self.known.update(COUNTS)

    def add_segments(self, segment_hosts: pa.Table) -> None:
        """Add a piece of that table, with the SEGMENT_COLUMNS."""
        columns = {name: segment_hosts[source] for name, source in _FROM_SEGMENTS.items()}
        columns["segment_count"] = pa.repeat(1, len(segment_hosts))
        columns |= {
            name: segment_hosts[name] for name in _IF_READ if segment_hosts[name].null_count < len(segment_hosts)
        }
        if (successes := columns.get("parse_success_count")) is not None:
            for name, doubts in DOUBTS.items():
                columns[name] = segment_hosts[name]
                columns[doubts] = pc.if_else(segment_hosts[name].is_null(), successes, 0)
        for batch in pa.table(columns | {"": segment_hosts["hostname"]}).to_batches(_PIECE):
            self.tally.add(batch[""], to_rows({name: batch[name] for name in columns}))
        self.known.update(columns)

    def add_details(self, hostdb: Summary) -> None:
        """Add the failures and homepages, which only a HostDB has, to the hosts that were added so far."""
        numbers = self.tally.names.find(hostdb.hosts.names.array())
        merge(hostdb.hosts.rows[[*FAILURES, RECORDS]], numbers, self.tally.rows)
        self.known.update((*FAILURES, RECORDS))
        self.homepages = hostdb.homepages

    def tables(self, threads: int | None = None) -> tuple[pa.Table, pa.Table, dict[str, Any]]:
        """`hosts`, `domains`, and the totals, in which URLs without a host count too."""
        order = _sorted(self.tally.names.array())
        pieces = np.array_split(order, len(order) // _PIECE + 1)
        hosts = pa.concat_tables(map_in_order(self._hosts, pieces, threads))
        if self.homepages:
            pages = pa.Table.from_batches(self.homepages).sort_by([("homepage_url", "descending")])
            urls = pages["homepage_url"].take(pc.index_in(hosts["hostname"], pages["hostname"]))
            hosts = hosts.set_column(hosts.column_names.index("homepage_url"), "homepage_url", urls)

        domains = StringIndex(pa.array([""]))  # number 0 is for the URLs without a host
        domain_of = np.zeros(len(self.tally), np.int32)
        domain_of[order] = domains.add(hosts["domain"].combine_chunks())
        rows, order = merged(self.tally.rows, domain_of, len(domains)), _sorted(domains.array())
        columns = self._columns(rows, order)
        columns |= {"domain": domains.array().take(order), "host_count": np.bincount(domain_of)[order]}

        total = self._columns(merged(rows, np.zeros(len(rows), np.int32), 1), np.zeros(1, np.int32))
        totals = {m.name: total[m.name][0].as_py() if m.name in total else None for m in HOST_METRICS}
        return hosts, conform(columns, "domains"), totals

    def _hosts(self, order: Numbers) -> pa.Table:
        names = self.tally.names.array().take(order)
        columns = self._columns(self.tally.rows, order) | {"hostname": names, "domain": domains_of(names)}
        if "protocol_rank" in columns:
            columns["protocol"] = pa.array(PROTOCOLS * 2).take(columns["protocol_rank"])
        return conform(columns, "hosts")

    def _columns(self, rows: Rows, order: Numbers) -> dict[str, pa.Array]:
        columns = without_doubtful_zeros(to_columns(rows, order, self.known))
        if RECORDS in columns:
            is_in_hostdb = pc.greater(columns[RECORDS], 0)
            columns |= {name: pc.if_else(is_in_hostdb, columns[name], None) for name in FAILURES}
        for name in self.inexact & columns.keys():
            columns[name] = null_for_zero(columns[name], True)
        for name in FROM_HTTP_CODES & columns.keys() if crawldb_summary.UNCODED in columns else ():
            columns[name] = null_for_zero(columns[name], pc.greater(columns[crawldb_summary.UNCODED], 0))
        if "response_count" in columns:
            timed = pc.if_else(pc.equal(columns["response_count"], 0), None, columns["response_count"])
            total = columns["response_ms_total"].cast(pa.float64(), safe=False)
            columns["avg_response_ms"] = pc.divide(total, timed).cast(REAL)
        return columns


def _sorted(names: pa.StringArray) -> Numbers:
    """The indexes that sort distinct names, leaving out the empty name."""
    order: Numbers = pc.sort_indices(names).to_numpy().astype(np.int32)
    return order[1:] if len(order) and not names[order[0]].as_py() else order


def count_differing(hostdb: Tally, crawldb: Tally) -> int:
    """How many hosts are in both databases with different counts."""
    numbers = crawldb.names.find(hostdb.names.array())
    in_both = numbers != ABSENT
    differs = [hostdb.rows[name][in_both] != crawldb.rows[name][numbers[in_both]] for name in COUNTS[1:]]
    return int(np.any(differs, axis=0).sum())
