"""One pass over a crawl's inputs: plan the tasks, run them and merge what they give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from nutch_bridge.catalog.coverage import Coverage, Gap
from nutch_bridge.catalog.segment_hosts import SegmentHosts
from nutch_bridge.errors import CrawlError
from nutch_bridge.hadoop.fs.location import Location
from nutch_bridge.progress import Progress
from nutch_bridge.scanning.inputs import Inputs
from nutch_bridge.scanning.segment_tables import SegmentPlan
from nutch_bridge.scanning.summary import Summary
from nutch_bridge.scanning.tasks import Outcome, Runner, Task, make_tasks, merge_by_source


@dataclass(frozen=True)
class Reading:
    """A summary of each source that could be read."""

    inputs: Inputs
    crawldb: Summary | None
    hostdb: Summary | None
    segments: pa.Table
    by_segment: SegmentHosts
    coverage: Coverage


def read_inputs(inputs: Inputs, plan: SegmentPlan, runner: Runner, progress: Progress) -> Reading | None:
    """None if a database was replaced meanwhile, since the records may then be a mix of old and new."""
    required = {"crawldb", "hostdb"} if inputs.hostdb_required else {"crawldb"}
    tasks = [task for kind, db in inputs.databases.items() for task in make_tasks(kind, kind, db.parts, plan.context)]
    tasks += [task for segment in inputs.segments for task in plan.tasks(segment)]
    segments = {segment.path: segment for segment in inputs.segments}

    def take(results: Iterator[Outcome]) -> dict[str, Outcome]:
        """Hands the plan each segment that was read. Returns the other outcomes."""
        others = {}
        for outcome in merge_by_source(results):
            if outcome.source in segments and isinstance(outcome.result, Summary):
                plan.add(segments[outcome.source], outcome.result)
            else:
                others[outcome.source] = outcome
        return others

    outcomes = take(_run(tasks, runner, required, progress))
    if any(database.has_changed() for database in inputs.databases.values()):
        return None

    coverage, databases = inputs.coverage, {}
    for kind in [kind for kind in inputs.databases if kind in outcomes]:
        if isinstance(result := outcomes.pop(kind).result, Summary):
            databases[kind] = result
        elif kind in required:
            raise _with_hint(result, inputs.databases[kind].location)
        else:
            coverage = coverage.with_gap(Gap("hostdb", str(result))).with_states(hostdb="unread")

    # A segment's outputs share one summary. If an output fails, the others are counted again without it.
    while outcomes:
        for path, outcome in outcomes.items():
            plan.give_up(segments[path], outcome.failed_kind, str(outcome.result))
        outcomes = take(runner([task for path in outcomes for task in plan.tasks(segments[path])]))

    coverage = replace(coverage, gaps=(*coverage.gaps, *plan.gaps(inputs.segments)))
    for output, is_wanted in (("content", plan.with_bytes), ("parse_data", plan.context.with_parses)):
        coverage = coverage.with_states(**{output: coverage.sources["segments"] if is_wanted else "ignored"})
    tables = plan.tables(inputs.segments)
    return Reading(inputs, databases.get("crawldb"), databases.get("hostdb"), *tables, coverage)


def _run(tasks: Sequence[Task], runner: Runner, required: set[str], progress: Progress) -> Iterator[Outcome]:
    """Stops after an error in a required source."""
    done, total = 0, sum(task.end - task.start for task in tasks)
    progress("Reading", done, total)
    for outcome in runner(tasks):
        done += outcome.size
        yield outcome
        if outcome.source in required and isinstance(outcome.result, CrawlError):
            return
        progress("Reading", done, total)


def _with_hint(error: CrawlError, generation: Location) -> CrawlError:
    if generation.name == "current" and (old := generation.parent / "old").exists():
        error.add_note(f"If a Nutch job was killed, {old} may be the last good copy.")
    return error
