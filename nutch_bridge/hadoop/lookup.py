"""Finding records by key, through the indexes of a job's MapFiles. A part without an index is read whole."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.errors import FormatError
from nutch_bridge.hadoop.mapfile import Part, hash_codes, is_partitioned, read_index
from nutch_bridge.hadoop.records import Records
from nutch_bridge.hadoop.sequencefile import Split, read_split

_NEAR = 256 << 10
"""Ranges with a smaller gap between them are read as one."""


@dataclass(frozen=True)
class _Index:
    keys: list[bytes]
    bounds: list[int]
    """The offset of each entry, with 0 in front and the size of the data behind."""

    def ranges(self, keys: list[bytes]) -> Iterator[tuple[int, int, list[bytes]]]:
        """Ranges of the data, each with those of the sorted keys that can only be there."""
        start, end, members = 0, 0, list[bytes]()
        for key in keys:
            # A key may be repeated, so its records can begin before an entry that equals it.
            first = self.bounds[bisect_left(self.keys, key)]
            if members and first > end + _NEAR:
                yield start, end, members
                members = []
            start, end = start if members else first, self.bounds[bisect_right(self.keys, key) + 1]
            members.append(key)
        if members:
            yield start, end, members


@dataclass(frozen=True)
class Finder:
    """Keeps the indexes that it has read, for further look-ups."""

    parts: list[Part]
    value_class: str
    _indexes: dict[str, _Index] = field(default_factory=dict)

    def find(self, keys: pa.BinaryArray) -> Iterator[Records]:
        """Every record that has one of the keys. The values may still be compressed."""
        keys = keys.unique().sort()
        numbers = hash_codes(keys) % max(len(self.parts), 1)
        for part in self.parts:
            wanted = keys.filter(numbers == part.number) if self._is_hashed else keys
            for start, end, members in self._index(part).ranges(wanted.to_pylist()) if len(wanted) else ():
                some = pa.array(members, pa.binary())
                # The block that an entry points to can hold smaller keys too, so the split takes it in.
                for records in read_split(Split(part.data, start, end + 1, is_aligned=True), self.value_class, "keys"):
                    if len(found := records.only(pc.is_in(records.key_bytes(), some))):
                        yield found

    @cached_property
    def _is_hashed(self) -> bool:
        """A small output cannot prove how many parts it should have, so each of its parts is searched."""
        largest = max(self.parts, key=lambda part: part.data.size)
        return is_partitioned(largest, pa.array(self._index(largest).keys[:1000], pa.binary()))

    def _index(self, part: Part) -> _Index:
        if (path := part.data.location.path) not in self._indexes:
            keys, bounds = [], [0]
            for entries, offsets in read_index(part):
                keys += entries.key_bytes().to_pylist()
                bounds += offsets.tolist()
            if part.index and (keys != sorted(keys) or bounds != sorted(bounds)):
                raise FormatError(str(part.index.location), 0, "the entries of the index are out of order")
            self._indexes[path] = _Index(keys, [*bounds, part.data.size])
        return self._indexes[path]
