"""From a HostDB's records to counts by host."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from nutch_bridge.hadoop.records import Records
from nutch_bridge.kernels.jit import Rows, scratch
from nutch_bridge.nutch import hostdatum
from nutch_bridge.nutch.hosts import host_names
from nutch_bridge.scanning.summary import Summary
from nutch_bridge.scanning.tally import Tally, row_type

COUNTS = (
    "url_count",
    "fetched_count",
    "not_modified_count",
    "unfetched_count",
    "gone_count",
    "redir_temp_count",
    "redir_perm_count",
)
"""What a HostDB copies from the CrawlDb. It counts no duplicates and no orphans."""

FAILURES = ("dns_failures", "connection_failures")
"""What only a HostDB counts."""

RECORDS = "hostdb_records"
"""Counts a host's records, so that a host with no failures can be told from a host that the HostDB lacks."""

_ROW = row_type(*COUNTS, *FAILURES, RECORDS)


def summarize_hostdb(batches: Iterable[Records]) -> Summary:
    summary = Summary(Tally(_ROW))
    for records in batches:
        datums, names = hostdatum.decode(records), host_names(records.key_bytes())
        summary.hosts.add(names, _rows(datums))
        if np.any(datums["homepage_start"] < datums["homepage_end"]):
            homepages = {"hostname": names, "homepage_url": hostdatum.homepages(records, datums)}
            summary.homepages.append(pa.record_batch(homepages).drop_null())
    return summary


def _rows(datums: Rows) -> Rows:
    dns, connection, unfetched, fetched, not_modified, temp, perm, gone = datums["counters"].T
    fetched = fetched + not_modified
    counts = fetched + unfetched + gone + temp + perm, fetched, not_modified, unfetched, gone, temp, perm
    rows = scratch(len(datums), _ROW)
    for name, values in zip((*COUNTS, *FAILURES, RECORDS), (*counts, dns, connection, 1), strict=True):
        rows[name] = values
    return rows
