"""The records of a CrawlDb, a HostDB or a segment's `crawl_fetch`, whole and filtered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nutch_bridge.errors import UsageError
from nutch_bridge.hadoop.fs.location import Folder, Location, listing
from nutch_bridge.hadoop.records import Records
from nutch_bridge.kernels.jit import Rows
from nutch_bridge.kernels.strings import to_text
from nutch_bridge.nutch import crawldatum, hostdatum
from nutch_bridge.nutch.hosts import host_names, host_runs
from nutch_bridge.nutch.layout import Database, open_database
from nutch_bridge.records import crawldb
from nutch_bridge.records.metadata_json import metadata_json
from nutch_bridge.sites import is_under, site_name, spellings

_HOSTDB_SCHEMA = pa.schema(
    {
        "hostname": pa.string(),
        **dict.fromkeys(hostdatum.COUNTERS, pa.int64()),
        "score": pa.float32(),
        "last_check": crawldb.TIME,
        "homepage_url": pa.string(),
    }
)


@dataclass(frozen=True)
class Dump:
    """Keeps the records that are on one of the domains or hosts and have one of the statuses. Empty means any."""

    database: Database
    domains: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    statuses: tuple[int, ...] = ()

    @property
    def schema(self) -> pa.Schema:
        return (_HOSTDB_SCHEMA if self._is_hostdb else crawldb.SCHEMA).append(pa.field("metadata", pa.json_()))

    def convert(self, records: Records) -> pa.RecordBatch:
        """Convert one batch of `database.records()`. Several threads may call this at once."""
        if self.domains or self.hosts or self.statuses:
            records = replace(records, spans=records.spans[self._keeps(records)])
        if self._is_hostdb:
            datums = hostdatum.decode(records)
            columns, starts = _host_columns(records, datums), datums["metadata_start"]
        else:
            datums = crawldatum.decode(records)
            columns, starts = crawldb.datum_columns(records, datums), datums["signature_end"] + 1
        return pa.record_batch([*columns, metadata_json(records.values, starts, records.spans["end"])], self.schema)

    @property
    def _is_hostdb(self) -> bool:
        return self.database.value_class == hostdatum.CLASS

    def _keeps(self, records: Records) -> NDArray[np.bool_]:
        keeps = np.ones(len(records), bool)
        if self.domains or self.hosts:
            names = host_names(records.key_bytes()) if self._is_hostdb else host_runs(records).of_each_record()
            wanted = pc.or_(is_under(names, self.domains), pc.is_in(names, pa.array(self.hosts, pa.string())))
            keeps &= wanted.to_numpy(zero_copy_only=False)
        if self.statuses:
            keeps &= np.isin(crawldatum.decode(records)["status"], self.statuses)
        return keeps


def open_dump(
    place: Location, domains: Sequence[str] = (), hosts: Sequence[str] = (), statuses: Sequence[str] = ()
) -> Dump:
    """A crawl directory stands for its CrawlDb, and a segment for its `crawl_fetch`."""
    top = listing(place, deep=False)
    is_segment = isinstance(top, Folder) and "crawl_fetch" in top.entries
    database = open_database(place, "crawl_fetch" if is_segment else "crawldb", crawldatum.CLASS, hostdatum.CLASS)
    if statuses and database.value_class == hostdatum.CLASS:
        raise UsageError("the records of a HostDB have no status")
    names = tuple(spelling for host in hosts for spelling in spellings(site_name(host)))
    return Dump(database, tuple(domains), names, tuple(code for status in statuses for code in _codes(status)))


def _codes(status: str) -> list[int]:
    """`gone` stands for both `db_gone` and `fetch_gone`."""
    names = [prefix + status.strip().lower() for prefix in ("", "db_", "fetch_")]
    if codes := [code for code, name in crawldatum.STATUS_NAMES.items() if name in names]:
        return codes
    raise UsageError(f"there is no status {status!r}. Nutch has {', '.join(crawldatum.STATUS_NAMES.values())}")


def _host_columns(records: Records, datums: Rows) -> list[pa.Array]:
    return [
        to_text(records.key_bytes()),
        *datums["counters"].T,
        datums["score"],
        pa.array(datums["last_check"], crawldb.TIME, mask=datums["last_check"] == 0),
        hostdatum.homepages(records, datums),
    ]
