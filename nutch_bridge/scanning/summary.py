"""What is known of some records of one source, and how such summaries add up."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from nutch_bridge.scanning.tally import Tally, Words

SAMPLE_SIZE = 5


@dataclass
class Summary:
    hosts: Tally
    """URLs without a host count under the empty name."""
    breakdowns: Counter[tuple[str, str]] = field(default_factory=Counter)
    """URLs by (breakdown, value)."""
    hostless: frozenset[str] = frozenset()
    """The first few URLs without a host, in alphabetical order."""
    seeds: list[Words] = field(default_factory=list)
    """The seeds among the records, as `seed_tracking.sightings` gives them."""
    homepages: list[pa.RecordBatch] = field(default_factory=list)
    """`hostname` and `homepage_url`, of those hosts in a HostDB that have one."""

    def add(self, other: "Summary") -> None:
        """The order in which summaries are added does not change the result."""
        self.hosts.add(other.hosts.names.array(), other.hosts.rows)
        self.breakdowns.update(other.breakdowns)
        self.hostless = first_few(self.hostless | other.hostless)
        self.seeds += other.seeds
        self.homepages += other.homepages


def first_few(urls: Iterable[str]) -> frozenset[str]:
    return frozenset(sorted(set(urls))[:SAMPLE_SIZE])
