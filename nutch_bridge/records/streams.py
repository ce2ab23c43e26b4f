"""Reads records in order, and converts them on every core, in bounded memory."""

from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import chain, islice

import pyarrow as pa

from nutch_bridge.hadoop.inflate import inflate_values
from nutch_bridge.hadoop.mapfile import read_part
from nutch_bridge.hadoop.records import Records
from nutch_bridge.records.selection import Selection
from nutch_bridge.records.sources import Source
from nutch_bridge.threads import map_in_order

EVERYTHING = Selection()
_BATCHES_AHEAD = 16
"""How many batches a worker makes of one read. A read that inflates to more is finished by the caller."""


def stream[T](
    sources: Sequence[Source],
    convert: Callable[[Records, Source], T],
    selection: Selection = EVERYTHING,
    threads: int | None = None,
    done: Callable[[int, int], None] | None = None,
) -> Generator[T]:
    """What `convert` makes of each batch of the selected records. `done` is told the bytes read and their total."""

    def work(read: tuple[Records, Source]) -> Iterator[T]:
        stored, source = read
        batches = map(selection.by_status, inflate_values(selection.by_site(stored, source.database.value_class)))
        results = (convert(records, source) for records in batches if len(records))
        return chain(list(islice(results, _BATCHES_AHEAD)), results)

    reads = _look_up(sources, selection.urls) if selection.urls else _scan(sources, done)
    for results in map_in_order(work, reads, threads):
        yield from results


def _look_up(sources: Sequence[Source], urls: Sequence[str]) -> Iterator[tuple[Records, Source]]:
    keys = pa.array([url.encode(errors="surrogateescape") for url in urls], pa.binary())
    for source in sources:
        yield from ((records, source) for records in source.finder.find(keys))
        if not source.segment_name:
            source.database.require_unchanged()


def _scan(sources: Sequence[Source], done: Callable[[int, int], None] | None) -> Iterator[tuple[Records, Source]]:
    before, total = 0, sum(part.data.size for source in sources for part in source.database.parts)
    for source in sources:
        for part in source.database.parts:
            for records in read_part(part, 0, part.data.size, source.database.value_class, "keys"):
                if done:
                    done(before + records.offset, total)
                yield records, source
            before += part.data.size
        source.database.require_unchanged()
    if done:
        done(total, total)
