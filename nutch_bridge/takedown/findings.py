"""What was found in each place, as plain data."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from nutch_bridge.urls import without_login
from nutch_bridge.wording import counted

MAX_EXAMPLES = 3

type Result = Literal["holds", "unread", "mentions", "clean", "absent"]
type Verdict = Literal["still there", "unknown", "gone"]


@dataclass
class Hit:
    """What one place has of one site or page."""

    held: int = 0
    """Stored pages and their links, CrawlDb records, seeds, or documents in an index."""
    mentions: int = 0
    """Records that only name it, such as links from other sites."""
    examples: list[str] = field(default_factory=list)

    def add(self, other: Hit) -> None:
        examples = [*other.examples, *self.examples] if other.held and not self.held else self.examples + other.examples
        self.examples = list(dict.fromkeys(map(without_login, examples)))[:MAX_EXAMPLES]
        self.held, self.mentions = self.held + other.held, self.mentions + other.mentions


@dataclass(frozen=True)
class Step:
    """One thing that an operator can do to remove a hit."""

    purpose: str
    text: str
    kind: Literal["command", "rule", "edit"] = "command"
    """Whether `text` is a shell command, lines for `regex-urlfilter.txt`, or lines to delete from a file."""


@dataclass
class Place:
    """A database, one output of a segment, the seeds or an index."""

    crawl: str
    kind: str
    location: str
    size: int | None = None
    """The bytes of the files, or the documents in an index."""
    modified: datetime | None = None
    """When the newest of the files was written."""
    hits: dict[str, Hit] = field(default_factory=dict)
    """By the name of the site or page."""
    fault: str | None = None
    """Why it could not be read to its end. The hits are then only a part."""
    is_absent: bool = False
    remedy: Step | None = None

    @property
    def result(self) -> Result:
        if any(hit.held for hit in self.hits.values()):
            return "holds"
        if self.fault:
            return "unread"
        return "mentions" if self.hits else "absent" if self.is_absent else "clean"

    def note(self, name: str, hit: Hit) -> None:
        if hit.held or hit.mentions:
            self.hits.setdefault(name, Hit()).add(hit)


@dataclass(frozen=True)
class Verification:
    verdict: Verdict
    answers: dict[str, Verdict]
    """For each site or page that was asked about."""
    started_at: datetime
    ended_at: datetime
    version: str
    """Of nutch-bridge."""
    places: list[Place]
    steps: list[Step]
    """What would remove it from the places that hold it, in order."""
    optional_steps: list[Step]
    """What would remove the mentions too."""
    notes: list[str]
    """What was not looked at, because nobody named it."""

    @property
    def headline(self) -> str:
        """The answer in one sentence."""
        (first, *others), found = self.answers, list(self.answers.values()).count("still there")
        what = f"the {len(self.answers):,} sites and pages" if others else first
        if self.verdict == "still there":
            where = counted(sum(place.result == "holds" for place in self.places), "place")
            return f"Still there: {f'{found:,} of ' if others else ''}{what}, in {where}."
        if self.verdict == "unknown":
            return f"Unknown: nothing that was read holds {what}, but not everything could be read."
        return f"Gone: none of the {counted(sum(not p.is_absent for p in self.places), 'place')} searched holds {what}."

    @property
    def unread(self) -> list[str]:
        return list(dict.fromkeys(place.fault for place in self.places if place.fault))
