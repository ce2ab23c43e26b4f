"""Which segments a scan has to read, and the two tables that it makes of them."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.coverage import Gap
from nutch_bridge.catalog.crawl import CrawlCatalog
from nutch_bridge.catalog.metrics import LANGUAGES, SCHEMAS, SEGMENT_METRICS, TIME, UNPARSED_TYPES, conform
from nutch_bridge.catalog.segment_hosts import PIECE_ROWS, SegmentHosts, packed
from nutch_bridge.errors import CrawlError
from nutch_bridge.nutch.domains import domains_of, suffix_list_digest
from nutch_bridge.nutch.segments import Segment
from nutch_bridge.scanning.languages import language_lists
from nutch_bridge.scanning.parse_summary import UNPARSED, UNPARSED_TYPE
from nutch_bridge.scanning.segment_summary import DOUBTS, OUTPUTS, SEGMENT_ROW, without_doubtful_zeros
from nutch_bridge.scanning.summary import Summary
from nutch_bridge.scanning.tally import Tally, merged, to_columns
from nutch_bridge.scanning.tasks import ScanContext, Task, make_tasks
from nutch_bridge.version import source_digest

_GROUP_SEGMENTS = 256


@dataclass(frozen=True)
class SegmentPlan:
    context: ScanContext
    with_bytes: bool = False
    previous: CrawlCatalog | None = None
    """An earlier catalog. A segment that was fully read for it, and has not changed, is not read again."""
    _waiting: list[tuple[Segment, Summary]] = field(default_factory=list)
    _done: dict[str, tuple[dict[str, Any], Path | pa.Buffer]] = field(default_factory=dict)
    """By the segment's name: its row of `segments`, and its file of `segment_hosts`."""
    _failures: dict[str, dict[str, str]] = field(default_factory=dict)
    """By the segment's name: each output that turned out to be unreadable, and why."""

    def tasks(self, segment: Segment) -> Iterator[Task]:
        if self._fingerprint(segment) in self._known:
            return
        for output in self._outputs(segment):
            try:
                yield from make_tasks(segment.path, output, segment.parts(output), self.context)
            except CrawlError as error:
                self.give_up(segment, output, str(error))
        if "unparsed_count" in self._counted(segment):
            tasks = make_tasks(segment.path, UNPARSED, segment.parts("crawl_fetch"), self.context)
            yield from (replace(task, parses=segment.parts("parse_data")) for task in tasks)

    def give_up(self, segment: Segment, kind: str, reason: str) -> None:
        """Leave unread the output that a kind of task has failed on."""
        self._failures.setdefault(segment.name, {})["parse_data" if kind == UNPARSED else kind] = reason

    def gaps(self, segments: list[Segment]) -> Iterator[Gap]:
        for segment in segments:
            unread = self._unread(segment)
            for reason in dict.fromkeys(unread.values()):
                yield Gap("segments", reason, segment.name, tuple(name for name in unread if unread[name] == reason))

    def add(self, segment: Segment, summary: Summary) -> None:
        """Take all that a segment's tasks gave. Its rows are packed soon, or many would not fit in memory."""
        self._waiting.append((segment, summary))
        if len(self._waiting) >= _GROUP_SEGMENTS or sum(len(found.hosts) for _, found in self._waiting) >= PIECE_ROWS:
            self._pack()

    def tables(self, segments: list[Segment]) -> tuple[pa.Table, SegmentHosts]:
        """`segments` and `segment_hosts`, from the previous catalog and from what was added."""
        self._pack()
        for segment in (segment for segment in segments if segment.name not in self._done):
            if self.previous and (row := self._known.get(self._fingerprint(segment))):
                self._done[segment.name] = row, self.previous.by_segment.files[segment.name]
            else:
                self.add(segment, Summary(Tally(SEGMENT_ROW)))
        self._pack()
        rows = pa.Table.from_pylist([self._done[segment.name][0] for segment in segments], SCHEMAS["segments"])
        return rows, SegmentHosts({name: file for name, (_, file) in self._done.items()})

    def _pack(self) -> None:
        """Small segments are converted together, because there may be thousands and each call has a fixed cost."""
        if self._waiting:
            totals, table = self._new_tables([s for s, _ in self._waiting], [summary for _, summary in self._waiting])
            hosts = _by_segment(table)
            self._done.update({(n := row["segment_name"]): (row, packed(hosts.get(n, table[:0]))) for row in totals})
            self._waiting.clear()

    def _new_tables(self, segments: list[Segment], summaries: list[Summary]) -> tuple[list[dict[str, Any]], pa.Table]:
        """Their rows of `segments`, and of `segment_hosts`."""
        tallies = [summary.hosts for summary in summaries]
        rows = np.concatenate([tally.rows for tally in tallies])
        numbers = np.arange(len(segments), dtype=np.int32)
        segment_of = np.repeat(numbers, list(map(len, tallies)))
        names = pa.table({"segment": segment_of, "hostname": pa.concat_arrays([t.names.array() for t in tallies])})
        order = pc.sort_indices(names, [("segment", "ascending"), ("hostname", "ascending")])
        order = order.filter(pc.not_equal(names["hostname"].take(order), "")).to_numpy().astype(np.int32)

        totals = without_doubtful_zeros(to_columns(merged(rows, segment_of, len(segments)), numbers))
        hosts = without_doubtful_zeros(to_columns(rows, order))
        types = ([{"name": n, "pages": c} for n, c in s.breakdown(UNPARSED_TYPE).items()] for s in summaries)
        totals[UNPARSED_TYPES.name] = pa.array(types, UNPARSED_TYPES.type)
        hosts[LANGUAGES.name] = language_lists(summaries).take(order)
        counted = list(map(self._counted, segments))
        for name in (metric.name for metric in (*SEGMENT_METRICS, LANGUAGES, UNPARSED_TYPES) if metric.type != TIME):
            was_read = np.array([name in names for names in counted])
            for columns, mask in ((totals, was_read), (hosts, was_read[segment_of[order]])):
                if name in columns:
                    columns[name] = pc.if_else(mask, columns[name], None)
        totals |= {
            "segment_name": pa.array(segment.name for segment in segments),
            "path": pa.array(segment.path for segment in segments),
            "state": pa.array(segment.state for segment in segments),
            "fingerprint": pa.array(map(self._fingerprint, segments)),
        }
        hostnames = names["hostname"].take(order).combine_chunks()
        distinct = hostnames.dictionary_encode()
        hosts |= {
            "segment_name": totals["segment_name"].take(segment_of[order]),
            "hostname": hostnames,
            "domain": domains_of(distinct.dictionary).take(distinct.indices),
        }
        return pa.table(totals).to_pylist(), conform(hosts, "segment_hosts")

    def _unread(self, segment: Segment) -> dict[str, str]:
        return segment.faults | self._failures.get(segment.name, {})

    def _outputs(self, segment: Segment) -> list[str]:
        """The outputs that are counted. A segment without `content` stores 0 bytes."""
        wanted = [name for name in OUTPUTS if (self.with_bytes if name == "content" else name in segment.outputs)]
        unread = self._unread(segment)
        return [name for name in wanted if name not in unread]

    def _counted(self, segment: Segment) -> set[str]:
        """The counts that a segment's tasks give. Its other counts are unknown."""
        outputs = self._outputs(segment)
        names = {name for output in outputs for name in OUTPUTS[output].metrics}
        if self.context.with_parses and "parse_data" in outputs:
            names |= {*DOUBTS, "parse_success_count", LANGUAGES.name}
            names |= {"unparsed_count", UNPARSED_TYPES.name} if "crawl_fetch" in outputs else set()
        return names

    def _fingerprint(self, segment: Segment) -> str | None:
        """A digest of everything that a segment's rows depend on. None if part of the segment was not read."""
        if self._unread(segment):
            return None
        options = self.with_bytes, self.context.with_parses, sorted(self.context.agents or ())
        causes = (segment.fingerprint, options, source_digest(), suffix_list_digest())
        return hashlib.sha256(repr(causes).encode()).hexdigest()[:32]

    @cached_property
    def _known(self) -> dict[str | None, dict[str, Any]]:
        if not self.previous:
            return {}
        rows, files = self.previous.segments.to_pylist(), self.previous.by_segment.files
        return {row["fingerprint"]: row for row in rows if row["fingerprint"] and row["segment_name"] in files}


def _by_segment(segment_hosts: pa.Table) -> dict[str, pa.Table]:
    """Each segment's rows, as a slice that copies nothing."""
    names = segment_hosts["segment_name"]
    if not len(names):
        return {}
    starts = np.flatnonzero(pc.not_equal(names[1:], names[:-1]).to_numpy()) + 1
    bounds = pairwise([0, *starts.tolist(), len(names)])
    return {names[start].as_py(): segment_hosts[start:stop] for start, stop in bounds}
