"""What is known of some records of one source, and how such summaries add up."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from nutch_bridge.scanning.tally import Tally, Words, row_type

SAMPLE_SIZE = 5
MAX_CONTENT_TYPES, LONGEST_CONTENT_TYPE = 200, 255
OTHER_TYPES = "(others)"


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
    languages: Tally = field(default_factory=lambda: Tally(row_type("pages")))
    """As `languages.count_languages` fills it."""

    def add(self, other: Summary) -> None:
        """The order in which summaries are added does not change the result."""
        self.hosts.add(other.hosts.names.array(), other.hosts.rows)
        self.breakdowns.update(other.breakdowns)
        self.hostless = first_few(self.hostless | other.hostless)
        self.seeds += other.seeds
        self.homepages += other.homepages
        if len(other.languages):
            self.languages.add(other.languages.names.array(), other.languages.rows)

    def breakdown(self, name: str) -> dict[str, int]:
        counts = ((value, count) for (kind, value), count in self.breakdowns.items() if kind == name)
        return commonest(counts, is_bounded=name.endswith("_type"))


def first_few(urls: Iterable[str]) -> frozenset[str]:
    return frozenset(sorted(set(urls))[:SAMPLE_SIZE])


def commonest(counts: Iterable[tuple[str, int]], *, is_bounded: bool = True) -> dict[str, int]:
    """Largest first. Web servers make up content types, so the rare and the long ones are added up as one."""
    kept: Counter[str] = Counter()
    for value, count in sorted(counts, key=lambda item: (-item[1], item[0])):
        fits = len(kept) < MAX_CONTENT_TYPES and len(value) <= LONGEST_CONTENT_TYPE
        kept[value if fits or not is_bounded else OTHER_TYPES] += count
    return dict(+kept)
