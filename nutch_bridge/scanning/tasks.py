"""A scan is `merge(map(summarize, tasks))`. These are the tasks, and the map on threads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from nutch_bridge.errors import CrawlError
from nutch_bridge.hadoop.lookup import Finder
from nutch_bridge.hadoop.mapfile import Part, read_part
from nutch_bridge.kernels.string_index import StringIndex
from nutch_bridge.nutch import crawldatum, hostdatum, parsedata
from nutch_bridge.nutch.signals import Agents
from nutch_bridge.scanning.crawldb_summary import summarize_crawldb
from nutch_bridge.scanning.hostdb_summary import summarize_hostdb
from nutch_bridge.scanning.parse_summary import UNPARSED, summarize_parses, summarize_unparsed
from nutch_bridge.scanning.segment_summary import summarize_output
from nutch_bridge.scanning.summary import Summary
from nutch_bridge.threads import cores, map_in_order

SPLIT_SIZE = 31 << 20  # eight reads of 4 MiB cover a split and its records up to the next sync marker
_WAITING_THREADS = 6


@dataclass(frozen=True)
class ScanContext:
    """What every task of a scan is told."""

    now: int = 0
    """In epoch milliseconds."""
    seeds: StringIndex | None = None
    with_parses: bool = False
    agents: Agents = None


@dataclass(frozen=True)
class Task:
    """A byte range of one part."""

    source: str
    """The database or segment that it belongs to."""
    kind: str
    """`crawldb`, `hostdb`, the name of a segment's output, or UNPARSED."""
    part: Part
    start: int
    end: int
    context: ScanContext
    parses: Sequence[Part] = ()
    """For UNPARSED, the segment's `parse_data`."""


@dataclass
class Outcome:
    """What one or more tasks of a source gave."""

    source: str
    size: int
    result: Summary | CrawlError
    failed_kind: str = ""
    """If the result is an error, the kind of the task that failed."""
    is_last: bool = False
    """Set if the runner knows that no more of the source will follow."""


Runner = Callable[[Sequence[Task]], Iterator[Outcome]]


def make_tasks(source: str, kind: str, parts: list[Part], context: ScanContext) -> Iterator[Task]:
    for part in parts:
        size = part.data.size
        count = max(-(-size // SPLIT_SIZE), 1)
        for index in range(count):
            yield Task(source, kind, part, size * index // count, size * (index + 1) // count, context)


def run_task(task: Task) -> Outcome:
    """A read error is a result like any other, because only the caller knows whether it ends the scan."""
    try:
        return Outcome(task.source, task.end - task.start, _summarize(task))
    except CrawlError as error:
        return Outcome(task.source, task.end - task.start, error, task.kind)


def merge_by_source(outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    """One outcome for each source, as soon as it is complete: the sum of its summaries, or else an error.

    Of several errors, that of the first kind in the alphabet is kept. So UNPARSED comes after the files that it reads.
    """
    merged: dict[str, Outcome] = {}
    for outcome in outcomes:
        if (first := merged.setdefault(outcome.source, outcome)) is not outcome:
            first.size += outcome.size
            if isinstance(first.result, Summary) and isinstance(outcome.result, Summary):
                first.result.add(outcome.result)
            elif outcome.failed_kind and not "" < first.failed_kind <= outcome.failed_kind:
                first.result, first.failed_kind = outcome.result, outcome.failed_kind
        if outcome.is_last:
            yield merged.pop(outcome.source)
    yield from merged.values()


def _summarize(task: Task) -> Summary:
    read, kind, context = partial(read_part, task.part, task.start, task.end), task.kind, task.context
    if kind == "crawldb":
        return summarize_crawldb(read(crawldatum.CLASS), context.now, context.seeds)
    if kind == "hostdb":
        return summarize_hostdb(read(hostdatum.CLASS))
    if kind == "parse_data" and context.with_parses:
        return summarize_parses(read(parsedata.CLASS), context.agents)
    if kind == UNPARSED:
        return summarize_unparsed(read(crawldatum.CLASS), Finder(list(task.parses), parsedata.CLASS))
    return summarize_output(kind, read)


def run_on_threads(tasks: Sequence[Task], threads: int | None = None) -> Iterator[Outcome]:
    last = {task.source: task for task in tasks}
    for task, outcome in zip(tasks, map_in_order(run_task, tasks, threads_for(tasks, threads)), strict=True):
        outcome.is_last = last[task.source] is task
        yield outcome


def threads_for(tasks: Sequence[Task], threads: int | None) -> int:
    """One for each core, unless given. A remote store gets more, so that some decode while others wait for bytes."""
    is_remote = any(task.part.data.location.backend.is_remote for task in tasks)
    return threads or cores() + (_WAITING_THREADS if is_remote else 0)
