"""A growing set of strings that numbers them in the order of their arrival.

Arrow's hashing starts anew with each call, so it would go through all known names for every batch.
"""

import os
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nutch_bridge.errors import CrawlError
from nutch_bridge.kernels.jit import Bytes, kernel, scratch, subroutine, wide
from nutch_bridge.kernels.memory import copy, i64, same, u8
from nutch_bridge.kernels.strings import MAX_BYTES, Positions, Strings, from_layout, layout_of

Numbers = NDArray[np.int32]
Slots = NDArray[np.int64]
"""A hash table, followed by one word of salt for the hash.

An empty slot is 0. A used slot has a name's 32-bit hash in its high half, and the name's number plus 1 in its low half.
"""
ABSENT = -1

_MIX = 0x2545_F491_4F6C_DD1D
_LOW_HALF = 0xFFFF_FFFF


class StringIndex:
    def __init__(self, names: Strings | None = None) -> None:
        self._count = 0
        self._text, self._offsets = np.empty(0, np.uint8), np.zeros(1, np.int32)
        self._slots = _new_slots(1)
        if names is not None:
            self.add(names)

    def __len__(self) -> int:
        return self._count

    def __reduce__(self) -> tuple[Any, ...]:
        return StringIndex, (self.array(),)

    @property
    def table(self) -> tuple[Slots, Bytes, Positions]:
        """The last arguments of `locate`."""
        return self._slots, self._text, self._offsets

    def array(self) -> pa.StringArray:
        return from_layout(self._text[: self._offsets[self._count]], self._offsets[: self._count + 1], pa.string())

    def add(self, names: Strings) -> Numbers:
        """The number of each name, known or new."""
        text, offsets = layout_of(names)
        self._reserve(self._count + len(names), int(self._offsets[self._count]) + int(offsets[-1] - offsets[0]))
        numbers, self._count = self._number(text, offsets, self._count)
        return numbers

    def find(self, names: Strings) -> Numbers:
        """The number of each name, or ABSENT."""
        return self._number(*layout_of(names), ABSENT)[0]

    def _number(self, text: Bytes, offsets: Positions, first_new: int) -> tuple[Numbers, int]:
        numbers = scratch(len(offsets) - 1, np.int32)
        return numbers, _look_up(text, offsets, numbers, first_new, *self.table)

    def _reserve(self, count: int, size: int) -> None:
        if size > MAX_BYTES:
            raise CrawlError("the names of the hosts, or the seeds, are together larger than the limit of 2 GiB")
        self._text, self._offsets = with_room(self._text, size), with_room(self._offsets, count + 1)
        if len(self._slots) <= 2 * count + 1:
            self._slots = _new_slots(4 << count.bit_length())
            if self._count:
                self._number(*layout_of(self.array()), 0)


def _new_slots(count: int) -> Slots:
    slots = np.zeros(count + 1, np.int64)
    slots[count] = int.from_bytes(os.urandom(7))  # so that no web site can choose names that collide
    return slots


def with_room(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The array if it is long enough, or else a copy padded with zeros, which take no memory until written."""
    if len(array) >= length:
        return array
    longer = np.zeros(max(length, 4 * len(array)), array.dtype)
    longer.view(np.uint8)[: array.nbytes] = array.view(np.uint8)
    return longer


@kernel
def _look_up(
    text: Bytes, offsets: Positions, numbers: Numbers, count: int, slots: Slots, known: Bytes, known_offsets: Positions
) -> int:
    """Fill `numbers`. New names are added and numbered from `count`, unless that is ABSENT. Returns the new count."""
    for index in range(len(numbers)):
        start, size = wide(offsets[index]), wide(offsets[index + 1] - offsets[index])
        number, slot, mark = locate(text, start, size, slots, known, known_offsets)
        if number == ABSENT and count != ABSENT:
            number, count = count, count + 1
            copy(text, start, known, known_offsets[number], size)
            known_offsets[count] = known_offsets[number] + size
            slots[slot] = mark << 32 | count
        numbers[index] = number
    return count


@subroutine
def locate(
    text: Bytes, start: int, size: int, slots: Slots, known: Bytes, known_offsets: Positions
) -> tuple[int, int, int]:
    """Returns a name's number or ABSENT, the slot in which the name is or belongs, and the name's hash."""
    value, pos = slots[len(slots) - 1] + size, 0
    while pos < size:  # eight bytes at a time; the last eight may overlap the previous eight
        value = (value ^ (i64(text, start + min(pos, size - 8)) if size >= 8 else u8(text, start + pos))) * _MIX
        value ^= value >> 32 & _LOW_HALF
        pos += 8 if size >= 8 else 1
    mark = value * _MIX >> 32 & _LOW_HALF
    slot = mark & len(slots) - 2
    while slots[slot]:
        if slots[slot] >> 32 & _LOW_HALF == mark:
            number = (slots[slot] & _LOW_HALF) - 1
            at = wide(known_offsets[number])
            if known_offsets[number + 1] - at == size and same(text, start, known, at, size):
                return number, slot, mark
        slot = slot + 1 & len(slots) - 2
    return ABSENT, slot, mark
