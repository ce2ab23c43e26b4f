"""Apply every health rule to a crawl."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from nutch_bridge.catalog.store import Store
from nutch_bridge.errors import CatalogError
from nutch_bridge.monitoring.rounds import Rounds, UnknownError
from nutch_bridge.monitoring.rules import RULES, State
from nutch_bridge.settings.options import Limits
from nutch_bridge.settings.values import StrPath, load


@dataclass(frozen=True)
class Finding:
    rule: str
    state: State
    message: str
    command: str | None = None
    """For a broken rule, what to run next."""


@dataclass(frozen=True)
class Health:
    crawl_id: str
    cluster: str
    run: str | None
    """The run that was judged. None if no import has read the crawl."""
    judged_at: datetime
    findings: list[Finding]
    """At least one for each rule."""
    unread: list[str]
    """What the run or the catalog lacks."""

    @property
    def broken(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.state == "broken"]

    @property
    def states(self) -> dict[str, State]:
        """The worst state of each rule."""
        worst_last = sorted(self.findings, key=lambda finding: ("ok", "unknown", "broken").index(finding.state))
        return {finding.rule: finding.state for finding in worst_last}

    @property
    def headline(self) -> str:
        """Such as `1 rule broken, 2 unknown`."""
        broken, unknown = (list(self.states.values()).count(state) for state in ("broken", "unknown"))
        return f"{broken or 'no'} rule{'s' * (broken > 1)} broken" + (f", {unknown} unknown" if unknown else "")


def health(crawl_id: str, *, config: StrPath | None = None, now: datetime | None = None, **options: Any) -> Health:
    """Judge a crawl's newest run. `options` stand for the flags of `nutch-bridge health`."""
    settings = load(crawl_id, config, **options)
    return judge(Store.of(settings), crawl_id, settings.limits, now)


def judge(store: Store, crawl_id: str, limits: Limits, now: datetime | None = None) -> Health:
    rounds = Rounds(store, crawl_id, limits, now or datetime.now(UTC))
    with store.reading():
        run = rounds.newest if rounds.recent else None
        unread = [*store.passed_over(crawl_id, run), *(map(str, run.coverage.gaps) if run else ())]
        findings = [finding for name in RULES for finding in _apply(name, rounds, unread)]
    return Health(crawl_id, store.cluster, run.name if run else None, rounds.now, findings, list(dict.fromkeys(unread)))


def _apply(name: str, rounds: Rounds, unread: list[str]) -> Iterator[Finding]:
    try:
        for verdict in RULES[name](rounds):
            words = ["explain", verdict.subject] if verdict.subject else ["check"]
            command = shlex.join(["nutch-bridge", *words, "-c", rounds.crawl_id])
            yield Finding(name, verdict.state, verdict.message, command if verdict.state == "broken" else None)
    except (UnknownError, CatalogError) as error:
        unread += [str(error)] if isinstance(error, CatalogError) else []
        yield Finding(name, "unknown", str(error))
