"""What became of each seed. The CrawlDb does not mark its seeds, so every URL is looked up among them."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from nutch_bridge.catalog.metrics import PAGELESS_SEEDS
from nutch_bridge.hadoop.records import Records
from nutch_bridge.kernels.jit import Rows
from nutch_bridge.kernels.string_index import ABSENT, StringIndex
from nutch_bridge.nutch.crawldatum import STATUS_NAMES
from nutch_bridge.nutch.seeds import Seeds
from nutch_bridge.scanning.tally import Words

MAX_TROUBLED = 200

_NOT_FOUND = 256
_NAMES = STATUS_NAMES | {_NOT_FOUND: "absent"}
_WORST_FIRST = [code for name in PAGELESS_SEEDS for code in _NAMES if _NAMES[code] == name]


def sightings(seeds: StringIndex, records: Records, datums: Rows) -> Words:
    """For each record that is a seed, the seed's number times 256 plus its status."""
    numbers = seeds.find(records.key_bytes())
    rows = np.flatnonzero(numbers != ABSENT)
    found: Words = numbers[rows].astype(np.int64) << 8 | datums["status"][rows]
    return found


def seed_statuses(seeds: Seeds, sighted: Iterable[Words]) -> tuple[dict[str, int], dict[str, str]]:
    """The number of seeds with each status, and the status of up to MAX_TROUBLED seeds that gave no page.

    Seeds that differ only in their secrets get a running number, since a digest would let a reader guess the secret.
    """
    statuses = np.full(len(seeds.urls), _NOT_FOUND, np.int16)
    for found in sighted:
        statuses[found >> 8] = found & 255
    counts = Counter[str]()
    for status, count in enumerate(np.bincount(statuses).tolist()):
        counts[_name(status)] += count
    worst = np.concatenate([np.flatnonzero(statuses == status) for status in _WORST_FIRST])[:MAX_TROUBLED]
    troubled: dict[str, str] = {}
    for row in worst:
        label = url = seeds.printable(row)
        number = 1
        while label in troubled:
            number += 1
            label = f"{url} ({number})"
        troubled[label] = _name(statuses[row])
    return dict((+counts).most_common()), troubled


def _name(status: int) -> str:
    return _NAMES.get(status, "unknown")
