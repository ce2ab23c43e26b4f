"""The answer of `verify-gone`, as text and JSON."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from rich.console import RenderableType

from nutch_bridge.cli.output.text import heading, labelled, table
from nutch_bridge.takedown.findings import Step, Verification

_MOST_ROWS = 200


def verification_facts(found: Verification) -> dict[str, Any]:
    places = [{"result": place.result} | asdict(place) for place in found.places]
    steps = {name: list(map(asdict, getattr(found, name))) for name in ("steps", "optional_steps")}
    return {"headline": found.headline, **vars(found), "places": places, **steps, "unread": found.unread}


def verification_summary(found: Verification) -> Iterator[RenderableType]:
    yield heading(found.headline)
    if len(found.answers) > 1:
        yield from _section(["Site or page", "Answer"], list(found.answers.items()))
    hits = [(place.location, hit) for place in found.places for hit in place.hits.values()]
    yield from _section(
        ["Held in", "Records", "For example"], [(at, h.held, h.examples[0]) for at, h in hits if h.held]
    )
    mentions = [(at, hit.mentions, hit.examples[0]) for at, hit in hits if not hit.held]
    yield from _section(["Only mentioned in", "Records", "For example"], mentions)
    yield ""
    results = Counter[str](place.result for place in found.places)
    words = {"holds": "with it", "mentions": "with mentions", "clean": "without it", "unread": "not read"}
    yield labelled("Places", ", ".join(f"{results[name]:,} {word}" for name, word in words.items() if results[name]))
    yield from (labelled("Absent", place.location) for place in found.places if place.is_absent)
    yield from (labelled("Not read", reason) for reason in found.unread)
    yield from (labelled("Note", note) for note in found.notes)
    yield from _steps("To remove it, stop the crawl and do this:", found.steps)
    yield from _steps("Mentions do not count. To remove those too that Nutch can filter:", found.optional_steps)


def _section(header: list[str], rows: list[Any]) -> Iterator[RenderableType]:
    if rows:
        yield ""
        yield table(header, rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        yield f"  and {len(rows) - _MOST_ROWS:,} more, which --json and --output list"


def _steps(title: str, steps: list[Step]) -> Iterator[RenderableType]:
    if steps:
        yield ""
        yield heading(title)
    for step in steps:
        yield f"  # {step.purpose}"
        yield from (f"  {line}" for line in step.text.split("\n"))
