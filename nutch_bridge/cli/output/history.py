"""The list of runs and the difference between two runs, as text and JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pyarrow as pa
from rich.console import RenderableType

from nutch_bridge.catalog.comparison import COUNTS, Comparison
from nutch_bridge.catalog.run import Run
from nutch_bridge.catalog.setup_changes import SetupChange
from nutch_bridge.catalog.store import Store
from nutch_bridge.cli.output.text import first_few, heading, table
from nutch_bridge.wording import counted

_TOTALS = {
    "url_count": "URLs",
    "fetched_count": "Fetched",
    "unfetched_count": "Unfetched",
    "gone_count": "Gone",
    "hosts_with_urls": "Hosts with URLs",
    "domains_with_urls": "Domains with URLs",
    "segment_count": "Segments",
}
_RUN_TOTALS = {"url_count": "URLs", "fetched_count": "Fetched", "host_count": "Hosts"}


def run_facts(run: Run) -> dict[str, Any]:
    stage = {name: run.record.get(name) for name in ("stage", "stage_percent")}
    return run.headline | stage | {"has_tables": run.has_tables, "totals": run.totals}


def runs_table(runs: list[dict[str, Any]], store: Store) -> Iterator[RenderableType]:
    if not runs:
        yield f"{store.root} has no run in the cluster {store.cluster}. `nutch-bridge import` makes one."
        return
    rows = (
        [run["crawl_id"], run["run"], _outcome(run), round(run["seconds"], 1), *map(run["totals"].get, _RUN_TOTALS)]
        for run in runs
    )
    yield table(["Crawl", "Run", "Outcome", "Seconds", *_RUN_TOTALS.values()], rows)
    if errors := [f"  {run['run']}: {run['error']}" for run in runs if run["error"]]:
        yield from ("", *errors)


def _outcome(run: dict[str, Any]) -> str:
    return f"{run['outcome']}: {run['stage']}, {run['stage_percent']}%" if run["stage"] else str(run["outcome"])


def comparison_facts(before: Run, after: Run, changes: Comparison, setup: list[SetupChange]) -> dict[str, Any]:
    facts = {name: value.to_pylist() if isinstance(value, pa.Table) else value for name, value in vars(changes).items()}
    del facts["before"], facts["after"]
    return {"from": before.name, "to": after.name, "totals": changes.totals, **facts, "setup": list(map(asdict, setup))}


def comparison_summary(
    before: Run, after: Run, changes: Comparison, setup: list[SetupChange], top: int
) -> Iterator[RenderableType]:
    yield heading(f"{after.record['crawl_id']}, from {before.name} to {after.name}")
    totals = ((title, changes.before[name], changes.after[name]) for name, title in _TOTALS.items())
    yield table(
        ["", "Before", "After", "Change"],
        ([title, then, now, None if None in (then, now) else f"{now - then:+,}"] for title, then, now in totals),
    )
    if setup:
        yield ""
        yield table(
            ["Setting", "Changed by", "Before", "After"],
            ([c.setting, c.started_at, c.before or "not set", c.after or "not set"] for c in setup),
        )
    titles = [_TOTALS[name] for name in COUNTS]
    for hosts, verb in ((changes.hosts_came, "came"), (changes.hosts_went, "went")):
        if hosts:
            yield ""
            yield table(
                [f"{counted(len(hosts), 'host')} {verb}", *titles], (list(r.values()) for r in hosts[:top].to_pylist())
            )
    if changes.movers:
        rows = changes.movers[:top].to_pylist()
        yield ""
        yield table(
            [
                f"{counted(len(changes.movers), 'host')} changed",
                *(text for title in titles for text in (title, "Change")),
            ],
            (
                [row["hostname"], *(v for name in COUNTS for v in (row[name], f"{row[name + '_change']:+,}"))]
                for row in rows
            ),
        )
    for names, verb in ((changes.segments_came, "came"), (changes.segments_went, "went")):
        if names:
            yield ""
            yield f"  {counted(len(names), 'segment')} {verb}: {first_few(names[:top], len(names))}"
