"""The answer of `explain`, as text."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import RenderableType

from nutch_bridge.catalog.statuses import LABELS
from nutch_bridge.cli.output.text import cell, first_few, heading, labelled, table
from nutch_bridge.explaining.explainer import Explanation
from nutch_bridge.explaining.facts import Parse
from nutch_bridge.explaining.host import Host
from nutch_bridge.explaining.links import Link
from nutch_bridge.explaining.page import Page
from nutch_bridge.wording import counted

_MOST_ROWS = 10
_ANSWERS = {True: "yes", False: "no", None: "unknown"}


def explanation_summary(found: Explanation) -> Iterator[RenderableType]:
    yield heading(found.verdict)
    yield from _page(found.page) if found.page else ()
    yield from _section(["Index", "Has the page"], [(name, _ANSWERS[has]) for name, has in found.indexes.items()])
    yield from _host(found.host) if found.host else ()
    yield from (labelled("Not read", reason) for reason in found.unread)


def _page(page: Page) -> Iterator[RenderableType]:
    yield ""
    yield labelled("URL", page.url)
    if record := page.record:
        retries = record.retries and counted(record.retries, "failed attempt")
        yield labelled(
            "CrawlDb", _listed(record.status, record.reply, record.content_type, retries, f"score {cell(record.score)}")
        )
        yield labelled("Next due", cell(record.time))
    yield from (labelled("Listed in", f"{name}, which has not been fetched") for name in page.waiting_in)
    yield from (labelled("Redirect", f"to {hop.url} ({hop.status or 'no record found'})") for hop in page.redirects)
    if page.duplicate_of:
        yield labelled("Copy of", page.duplicate_of)
    yield from _parse(page.parse) if page.parse else ()
    yield from _section(["Similar URL", "Status"], [(other.url, other.status) for other in page.near])
    attempts = [(attempt.segment_name, attempt.time, attempt.status, attempt.reply) for attempt in page.attempts]
    yield from _section(["Segment", "Time", "Outcome", "Reply"], attempts, limit=len(attempts))
    yield from _section(
        ["Linked from", "Anchor"],
        [(link.source, link.anchor if link.kind == "link" else "(a redirect)") for link in page.inlinks],
    )
    if page.record or page.path:
        yield from _path(page.path, page.is_seed)
    yield from (labelled("Note", note) for note in page.notes)


def _parse(parse: Parse) -> Iterator[str]:
    outlinks = parse.status == "success" and counted(parse.outlink_count or 0, "outlink")
    language = parse.language and f"language {parse.language}"
    yield labelled("Parse", _listed(f"{parse.status} in {parse.segment_name}", parse.message, outlinks, language))
    if parse.title:
        yield labelled("Title", parse.title)
    yield from (labelled("Signal", signal) for signal in parse.signals)
    if parse.ai_opt_out:
        yield labelled("AI use", "the page opts out")


def _host(host: Host) -> Iterator[RenderableType]:
    yield from _section(
        ["Status", "URLs"], [(LABELS.get(status, status), n) for status, n in (host.counts or {}).items()]
    )
    for title, findings in (("Failure", host.failures), ("Signal", host.signals)):
        rows = [(finding.reason, finding.count, " ".join(finding.examples)) for finding in findings]
        yield from _section([title, "Count", "For example"], rows, limit=len(rows))
    neighbours = [(other.hostname, other.links, other.redirects, other.example) for other in host.neighbours]
    yield from _section(["Reached from", "Links", "Redirects", "For example"], neighbours)
    if host.counts or host.path:
        yield from _path(host.path, host.is_seed)
    if host.subdomains:
        yield labelled("Note", f"Not counted here: {first_few(host.subdomains[:_MOST_ROWS], len(host.subdomains))}")


def _path(path: list[Link] | None, is_seed: bool | None) -> Iterator[RenderableType]:
    start = "the oldest segment" if is_seed is None else "a seed"
    if path:
        yield from _section(
            [f"Path from {start}", "By", "To"], [(link.source, link.kind, link.target) for link in path], len(path)
        )
    else:
        yield ""
        at_start = "It is among the seeds." if is_seed else "It is in the oldest segment."
        yield labelled("Path", f"No path from {start} was found." if path is None else at_start)
    if is_seed is None:
        yield labelled("Note", "To trace it to a seed, give the seeds with -s.")


def _section(header: list[str], rows: Sequence[Sequence[Any]], limit: int = _MOST_ROWS) -> Iterator[RenderableType]:
    if rows:
        yield ""
        yield table(header, rows[:limit])
    if len(rows) > limit:
        yield f"  and {len(rows) - limit:,} more, which --json lists"


def _listed(*facts: Any) -> str:
    return ", ".join(filter(None, facts))
