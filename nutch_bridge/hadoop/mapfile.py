"""The output of a MapReduce job: numbered parts, each a SequenceFile or a MapFile.

A MapFile is a directory of two SequenceFiles: `data`, sorted by key, and `index`, which holds the
offset of every n-th record. A SequenceFile has no footer, so only the checks in this module can
notice a file that was cut between two records, or a missing part.
"""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nutch_bridge.errors import CrawlError, FormatError
from nutch_bridge.hadoop.fs.location import File, Folder
from nutch_bridge.hadoop.records import Extent, Records
from nutch_bridge.hadoop.sequencefile import Split, read_split
from nutch_bridge.kernels.jit import Bytes, kernel
from nutch_bridge.kernels.memory import i8
from nutch_bridge.kernels.strings import gather, layout_of

_PART_NAME = re.compile(r"(?:part|subfetchlist-\d+)(?:-[rm])?-(\d+)")
_LONG = "org.apache.hadoop.io.LongWritable"
_MIN_SAMPLE, _MAX_SAMPLE = 40, 2000  # keys; with n keys, the chance of a false alarm is 1 in 2**n


@dataclass(frozen=True)
class Part:
    data: File
    index: File | None = None
    number: int = 0
    part_count: int | None = None
    """How many parts the output has, this one included. None unless the job assigned keys to parts by hash."""


def part_numbers(output: Folder) -> set[int]:
    return {int(match[1]) for name in output.entries if (match := _PART_NAME.fullmatch(name))}


def missing_part(output: Folder) -> int | None:
    """The first gap in the parts' numbers."""
    numbers = part_numbers(output)
    return min(set(range(len(numbers))) - numbers, default=None)


def is_part_file(file: File) -> bool:
    return file.location.name in ("data", "index") or bool(_PART_NAME.fullmatch(file.location.name))


def is_output(entry: File | Folder) -> bool:
    """Whether this is a job's output, in which `find_parts` would find a part."""
    return isinstance(entry, File) or bool(part_numbers(entry)) or isinstance(entry.entries.get("data"), File)


def find_parts(output: File | Folder, *, hashed: bool = True) -> list[Part]:
    """The parts of a job's output, of which there is at least one. A single file or MapFile is one part."""
    if not is_output(output):
        raise CrawlError(f"{output.location} holds no part-r-00000. A Nutch job may be writing it, or was killed")
    if isinstance(output, File) or not part_numbers(output):
        return [Part(*_files(output))]
    if hashed and (missing := missing_part(output)) is not None:
        raise CrawlError(f"{output.location} lacks part number {missing}")
    matches = [(_PART_NAME.fullmatch(name), entry) for name, entry in output.visible().items()]
    found = [(int(match[1]), entry) for match, entry in matches if match]
    return [Part(*_files(entry), number, len(found) if hashed else None) for number, entry in found]


def _files(part: File | Folder) -> tuple[File, File | None]:
    if isinstance(part, File):
        return part, None
    data, index = part.entries.get("data"), part.entries.get("index")
    if not isinstance(data, File):
        raise CrawlError(f"{part.location} has no file named data")
    return data, index if isinstance(index, File) else None


def read_part(part: Part, start: int, end: int, value_class: str, extent: Extent = "values") -> Iterator[Records]:
    """One split of a part. The first split also checks the partitioning, and the last split checks the index."""
    first = start == 0
    for records in read_split(Split(part.data, start, end), value_class, extent):
        yield records
        if first:
            is_partitioned(part, records.key_bytes(slice(_MAX_SAMPLE)))
            first = False
    if end == part.data.size:
        deque(read_index(part), maxlen=0)


def read_index(part: Part) -> Iterator[tuple[Records, NDArray[np.int64]]]:
    """The entries of a part's index, if it has one, with the offset that each holds."""
    for entries in read_split(Split(part.index, 0, part.index.size), _LONG) if part.index else ():
        starts, ends = entries.spans["start"], entries.spans["end"]
        if (ends - starts != 8).any():
            raise entries.error(0, "an entry of the index is not an offset")
        offsets = layout_of(gather(entries.values, starts, ends))[0].view(">i8").astype(np.int64)
        if (last := offsets.max()) >= part.data.size:
            cause = f"the file ends here, but its index lists a record at byte {last:,}: it was cut short"
            raise FormatError(str(part.data.location), part.data.size, cause)
        yield entries, offsets


def is_partitioned(part: Part, keys: pa.BinaryArray) -> bool:
    """Whether some keys of a part prove that the job assigned keys by hash. Raises if they prove that parts are lost.

    In part i of n, every key's hash is i more than a multiple of n.
    """
    hashes = hash_codes(keys[:_MAX_SAMPLE])
    if part.part_count is None or len(set(hashes.tolist())) < _MIN_SAMPLE:
        return False
    written = np.gcd.reduce(hashes - part.number)
    if written > part.part_count:
        folder = part.data.location.parent
        raise CrawlError(
            f"{folder.parent if part.data.location.name == 'data' else folder} lacks part number "
            f"{part.part_count}: the keys of part {part.number} show that {written} parts were written"
        )
    return bool(written == part.part_count)


def hash_codes(keys: pa.BinaryArray | pa.StringArray) -> NDArray[np.int64]:
    """`Text.hashCode` without its sign. Hadoop assigns a key to a part by this number."""
    hashes = np.empty(len(keys), np.int64)
    _hash(*layout_of(keys), hashes)
    return hashes


@kernel
def _hash(text: Bytes, offsets: NDArray[np.int32], hashes: NDArray[np.int64]) -> None:
    for index in range(len(hashes)):
        value = 1
        for pos in range(offsets[index], offsets[index + 1]):
            value = 31 * value + i8(text, pos)
        hashes[index] = value & 0x7FFF_FFFF
