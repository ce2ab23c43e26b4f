"""From the records of a segment's outputs to counts by host."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.metrics import SEGMENT_METRICS, SIGNAL_METRICS
from nutch_bridge.errors import FormatError
from nutch_bridge.hadoop.records import Extent, Records
from nutch_bridge.kernels.jit import Rows, kernel
from nutch_bridge.kernels.string_index import Numbers
from nutch_bridge.nutch import content, parsedata
from nutch_bridge.nutch import crawldatum as nutch
from nutch_bridge.nutch.hosts import host_runs
from nutch_bridge.scanning.summary import Summary
from nutch_bridge.scanning.tally import Tally, earliest, latest, null_for_zero, row_type

DOUBTS = {metric.name: f"{metric.name}_doubts" for metric in SIGNAL_METRICS}
"""For each signal, the field that counts the pages of which it is unknown whether they carry it."""
SEGMENT_ROW = row_type(*(metric.name for metric in SEGMENT_METRICS), *DOUBTS.values())


@dataclass(frozen=True)
class Output:
    """How one output of a segment is counted."""

    value_class: str
    extent: Extent
    count: Callable[[Records, Rows, Numbers, Rows], None]
    """Takes records, their runs of one host, each run's row number, and the rows to count into."""
    metrics: tuple[str, ...]
    """The metrics that are unknown for a segment without this output."""


def without_doubtful_zeros(columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
    """Makes a signal's 0 null if no parse succeeded, or if a page may carry the signal after all."""
    for name, doubts in DOUBTS.items():
        if doubts in columns:
            is_doubtful = pc.or_(pc.greater(columns.pop(doubts), 0), pc.equal(columns["parse_success_count"], 0))
            columns[name] = null_for_zero(columns[name], is_doubtful)
    return columns


def summarize_output(name: str, read: Callable[[str, Extent], Iterable[Records]]) -> Summary:
    output = OUTPUTS[name]
    try:
        return _summarize(output, read(output.value_class, output.extent))
    except FormatError:  # perhaps the start of a value was too short; a damaged file fails again
        return _summarize(output, read(output.value_class, "values"))


def _summarize(output: Output, batches: Iterable[Records]) -> Summary:
    tally = Tally(SEGMENT_ROW)
    for records in batches:
        hosts = host_runs(records)
        numbers = tally.place(hosts.names)
        output.count(records, hosts.runs, numbers, tally.rows)
    return Summary(tally)


def _count_generated(records: Records, runs: Rows, numbers: Numbers, rows: Rows) -> None:
    # The time comes from the records, because the time in a segment's name is in an unknown time zone.
    _tally_generated(nutch.decode(records), runs, numbers, rows)


@kernel
def _tally_generated(datums: Rows, runs: Rows, numbers: Numbers, rows: Rows) -> None:
    for index in range(len(runs)):
        row = rows[numbers[index]]
        for datum in datums[runs[index].first : runs[index].stop]:
            row.generated_count += 1
            row.generated_time = earliest(row.generated_time, datum.generated_time)


def _count_fetched(records: Records, runs: Rows, numbers: Numbers, rows: Rows) -> None:
    _tally_fetched(nutch.decode(records), runs, numbers, rows)


@kernel
def _tally_fetched(datums: Rows, runs: Rows, numbers: Numbers, rows: Rows) -> None:
    for index in range(len(runs)):
        row = rows[numbers[index]]
        for datum in datums[runs[index].first : runs[index].stop]:
            row.fetch_start_time = earliest(row.fetch_start_time, datum.fetch_time)
            row.fetch_end_time = latest(row.fetch_end_time, datum.fetch_time)
            if datum.status == nutch.LINKED:
                row.linked_count += 1
                continue
            row.attempted_count += 1
            if datum.status in (nutch.FETCH_SUCCESS, nutch.FETCH_NOTMODIFIED, nutch.PARSE_FAILED):
                row.succeeded_count += 1
                row.first_fetch_time = earliest(row.first_fetch_time, datum.fetch_time)
                row.last_fetch_time = latest(row.last_fetch_time, datum.fetch_time)
            elif datum.status in (nutch.FETCH_REDIR_TEMP, nutch.FETCH_REDIR_PERM):
                row.redirected_count += 1
            elif datum.protocol_code == nutch.ROBOTS_DENIED:
                row.robots_denied_count += 1
            else:
                row.failed_count += 1


def _count_parsed(records: Records, runs: Rows, numbers: Numbers, rows: Rows) -> None:
    np.add.at(rows["parsed_count"], numbers, runs["stop"] - runs["first"])


def _count_bytes(records: Records, runs: Rows, numbers: Numbers, rows: Rows) -> None:
    np.add.at(rows["stored_bytes"], numbers, np.add.reduceat(content.body_sizes(records), runs["first"]))


_ATTEMPTS = ("attempted_count", "succeeded_count", "redirected_count", "failed_count", "robots_denied_count")

OUTPUTS = {
    "crawl_generate": Output(nutch.CLASS, "values", _count_generated, ("generated_count",)),
    "crawl_fetch": Output(nutch.CLASS, "values", _count_fetched, (*_ATTEMPTS, "linked_count")),
    "parse_data": Output(parsedata.CLASS, "keys", _count_parsed, ("parsed_count",)),
    "content": Output(content.CLASS, "value starts", _count_bytes, ("stored_bytes",)),
}
