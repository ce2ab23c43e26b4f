"""Tables and headings, and the summaries of an import."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from nutch_bridge.catalog.statuses import COLUMNS, LABELS
from nutch_bridge.wording import counted, plain
lazy from nutch_bridge.atlas.result import SyncResult
lazy from nutch_bridge.catalog.crawl import CrawlCatalog

_TOP = 5
_PAGES = {"noindex_count": "noindex", "ai_opt_out_count": "opted out of AI use", "unparsed_count": "unparsed"}
_COLUMNS = {"url_count": "URLs", "fetched_count": "Fetched", "gone_count": "Gone", "last_fetch_time": "Last fetch"}


def cell(value: Any) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S} UTC"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "-" if value is None else plain(f"{value:.6g}" if isinstance(value, float) else str(value))


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> RenderableType:
    """Columns of numbers are aligned to the right."""
    rows = list(rows)
    grid = Table(box=None, pad_edge=False)
    for index, title in enumerate(header):
        numeric = any(isinstance(row[index], int | float) for row in rows)
        grid.add_column(Text(plain(title)), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(cell(value)) for value in row))
    return Padding(grid, (0, 0, 0, 2), expand=False)


def heading(text: str) -> Text:
    return Text(plain(text), "bold")


def first_few(names: Sequence[str], total: int) -> str:
    return ", ".join([*names, "..."] if total > len(names) else names)


def labelled(label: str, value: Any) -> str:
    return f"  {label:<10}{value}"


def crawl_summary(catalog: CrawlCatalog, cluster: str) -> Iterator[RenderableType]:
    totals, sources = catalog.totals, catalog.sources
    yield heading(
        f"{catalog.crawl_id}@{cluster}: {counted(totals['url_count'], 'URL')} on "
        f"{counted(totals['host_count'], 'host')} in {counted(totals['domain_count'], 'domain')}"
    )
    if totals["url_count"]:
        counts = {status: totals[name] for name, status in COLUMNS.items()}
        yield "  " + ", ".join(_status(counts[status], status) for status in LABELS if counts.get(status))
    if totals["last_fetch_time"]:
        yield f"  last fetch {cell(totals['last_fetch_time'])}"
    if pages := [f"{totals[name]:,} {words}" for name, words in _PAGES.items() if totals[name]]:
        yield f"  pages in the segments: {', '.join(pages)}"
    for title, key, rows in (("Top hosts", "hostname", catalog.hosts), ("Top domains", "domain", catalog.domains)):
        if len(rows):
            yield ""
            yield table([title, *_COLUMNS.values()], _largest(rows.select([key, *_COLUMNS]), key))
    yield ""
    states = pc.value_counts(catalog.segments["state"]).to_pylist()
    details = {
        "Segments": ", ".join(f"{state['counts']:,} {state['values'] or 'unreadable'}" for state in states) or "none",
        "Seeds": counted(catalog.seed_count or 0, "URL"),
    }
    for label, place in zip(("CrawlDb", "HostDB", "Segments", "Seeds"), vars(sources).values(), strict=True):
        if place:
            yield labelled(label, f"{place} ({details[label]})" if label in details else place)
    for index in catalog.indexes or ():
        known = " at ".join(filter(None, (index.kind, index.location)))
        yield labelled("Index", f"{index.name} ({known})" if known else index.name)
    if catalog.agent and catalog.agent.name:
        yield labelled("Agent", catalog.agent.name)
    if hostless := totals["hostless_url_count"]:
        such_as = " and ".join(map(repr, catalog.hostless_samples[:2]))
        yield labelled(
            "Note",
            f"The totals include {counted(hostless, 'URL')} without a host{f', such as {such_as}' if such_as else ''}.",
        )
    yield from (labelled("Note", note) for note in catalog.notes)
    yield from (labelled("Skipped", reason) for reason in catalog.skipped)


def _status(count: int, status: str) -> str:
    label = LABELS[status].lower()
    return (
        f"{count:,} {label}"
        if status in ("db_fetched", "db_unfetched", "db_gone", "unknown")
        else counted(count, label)
    )


def _largest(rows: pa.Table, key: str) -> list[list[Any]]:
    top = rows.take(pc.select_k_unstable(rows, _TOP, [("url_count", "descending"), (key, "ascending")]))
    return [list(row.values()) for row in top.to_pylist()]


def sync_summary(result: SyncResult) -> Iterator[RenderableType]:
    changes = {kind: c for kind, c in result.changes.items() if c.created or c.updated or c.removed or c.unchanged}
    if any(c.created or c.updated or c.removed for c in changes.values()):
        what = "The local catalog" if changes.keys() == {"local runs"} else "Atlas"
        yield heading(
            f"{what} would change as follows. Nothing was written." if result.dry_run else f"{what} is updated."
        )
    else:
        yield heading("Atlas needs no change.")
    if changes:
        rows = ([kind, c.created, c.updated, c.removed, c.unchanged] for kind, c in changes.items())
        yield table(["", "Created", "Updated", "Removed", "Unchanged"], rows)
    for kind, change in changes.items() if result.dry_run else ():
        for action, names in change.samples.items():
            if names:
                yield f"  {kind} {action}: {first_few(names, getattr(change, action))}"
    yield from (labelled("Note", note) for note in result.notes)
    yield from (labelled("Undone", reason) for reason in result.undone)
    if result.crawl_url:
        yield labelled("Link", result.crawl_url)
