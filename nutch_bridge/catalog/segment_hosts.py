"""The table `segment_hosts`, which is too large to hold whole, or to store again for each run.

It has a Parquet file for each segment. A run shares the files of unchanged segments with the run before, as hard links.
"""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.metrics import SCHEMAS
from nutch_bridge.catalog.tables import read_table, write_table
from nutch_bridge.threads import map_in_order

NAME = "segment_hosts"
PIECE_ROWS = 1 << 16


@dataclass(frozen=True, eq=False)
class SegmentHosts:
    files: Mapping[str, Path | pa.Buffer] = field(default_factory=dict)
    """By the segment's name: a file of a run, or the bytes of one that is not saved yet."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SegmentHosts) and bool(self.whole().equals(other.whole()))

    def whole(self) -> pa.Table:
        return pa.concat_tables(self.pieces())

    def pieces(self, columns: Sequence[str] | None = None, threads: int | None = None) -> Iterator[pa.Table]:
        """The rows in order, in at least one piece. Small segments are joined, as each piece has a fixed cost."""
        waiting = [SCHEMAS[NAME].empty_table().select(columns or SCHEMAS[NAME].names)]
        files, rows = [self.files[name] for name in sorted(self.files)], 0
        for table in map_in_order(lambda file: read_table(file, NAME, columns), files, threads):
            if rows >= PIECE_ROWS:
                yield pa.concat_tables(waiting).combine_chunks()
                waiting, rows = [], 0
            waiting.append(table)
            rows += len(table)
        yield pa.concat_tables(waiting).combine_chunks()

    def rows_of(self, segment_name: str, columns: Sequence[str]) -> pa.Table:
        """`columns` include `segment_name`. A run of format 1 has all segments in one file, under no name."""
        rows = read_table(self.files.get(segment_name) or self.files[""], NAME, columns)
        return rows.filter(pc.equal(rows["segment_name"], segment_name))

    def save(self, folder: Path) -> list[Path]:
        """Fill a new folder, and return the files that had to be written."""
        folder.mkdir()
        written = []
        for name, source in self.files.items():
            target = file_of(folder, name)
            if isinstance(source, Path):
                try:
                    target.hardlink_to(source)
                    continue
                except OSError:  # this file system has no hard links
                    shutil.copyfile(source, target)
            else:
                target.write_bytes(source)
            written.append(target)
        return written


def file_of(folder: Path, segment_name: str) -> Path:
    return folder / f"{segment_name}.parquet"


def packed(rows: pa.Table) -> pa.Buffer:
    """One segment's rows as the bytes of its file."""
    write_table(rows, sink := pa.BufferOutputStream(), "zstd")
    return pa.py_buffer(sink.getvalue().to_pybytes())  # without the room that the stream had reserved
