"""Which records a reader wants."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.errors import UsageError
from nutch_bridge.hadoop.records import Records
from nutch_bridge.nutch import crawldatum, hostdatum
from nutch_bridge.nutch.hosts import host_names, host_runs
from nutch_bridge.nutch.normalizer import normalize
from nutch_bridge.sites import is_under, site_name, spellings


@dataclass(frozen=True)
class Selection:
    """The records that have one of the URLs, are on one of the domains or hosts, and have one of the statuses.

    An empty list selects everything.
    """

    urls: Sequence[str] = ()
    domains: Sequence[str] = ()
    hosts: Sequence[str] = ()
    statuses: Sequence[int] = ()

    @classmethod
    def as_typed(
        cls, urls: Sequence[str], domains: Sequence[str], hosts: Sequence[str], statuses: Sequence[str]
    ) -> Selection:
        return cls(
            [spelling for url in urls for spelling in (url, normalize(url.strip()) or url)],
            [site_name(domain) for domain in domains],
            [spelling for host in hosts for spelling in spellings(site_name(host))],
            [code for status in statuses for code in _codes(status)],
        )

    def check(self, value_class: str) -> None:
        if self.statuses and value_class != crawldatum.CLASS:
            raise UsageError("--status is for a CrawlDb, crawl_generate, crawl_fetch or crawl_parse")
        if self.urls and value_class == hostdatum.CLASS:
            raise UsageError("the records of a HostDB have no URL. Use --host")

    def by_site(self, records: Records, value_class: str) -> Records:
        """This needs only the keys."""
        if not (self.domains or self.hosts):
            return records
        is_hostdb = value_class == hostdatum.CLASS
        names = host_names(records.key_bytes()) if is_hostdb else host_runs(records).of_each_record()
        return records.only(pc.or_(is_under(names, self.domains), pc.is_in(names, pa.array(self.hosts, pa.string()))))

    def by_status(self, records: Records) -> Records:
        return records.only(np.isin(crawldatum.decode(records)["status"], self.statuses)) if self.statuses else records


def _codes(status: str) -> list[int]:
    """`gone` stands for both `db_gone` and `fetch_gone`."""
    names = [prefix + status.strip().lower() for prefix in ("", "db_", "fetch_")]
    if codes := [code for code, name in crawldatum.STATUS_NAMES.items() if name in names]:
        return codes
    raise UsageError(f"there is no status {status!r}. Nutch has {', '.join(crawldatum.STATUS_NAMES.values())}")
