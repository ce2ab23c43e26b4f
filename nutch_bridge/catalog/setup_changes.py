"""When a crawl's agent, robots settings or indexes changed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from nutch_bridge.catalog.run import Run

AGENT_COLUMNS = {
    "agent_name": "name",
    "agent_url": "url",
    "robots_agents": "robots_agents",
    "robots_allowlist": "robots_allowlist",
}
"""Each column of the SQL table `runs`, with its field of `Agent`."""


@dataclass(frozen=True)
class SetupChange:
    run: str
    """The first run that had the new value."""
    started_at: datetime
    setting: str
    before: str
    after: str
    """Empty if it is not set."""


def agent_of(run: Run) -> dict[str, str]:
    """By column. Empty if the import was not given Nutch's configuration."""
    agent = run.record.get("agent")
    return {column: agent[name] or "" for column, name in AGENT_COLUMNS.items()} if agent else {}


def setup_changes(runs: Iterable[Run]) -> Iterator[SetupChange]:
    """Oldest first. A run that was not told of a setting changes nothing."""
    known: dict[str, str] = {}
    for run in sorted((run for run in runs if not run.fault), key=lambda run: run.name):
        for setting, value in _setup(run).items():
            if known.get(setting, value) != value:
                yield SetupChange(run.name, run.started_at, setting, known[setting], value)
            known[setting] = value


def changes_between(runs: Iterable[Run], before: Run, after: Run) -> list[SetupChange]:
    """`runs` are newest first. They are read back only until the earlier value of each setting is found."""
    needed, lacking = [], set[str]()
    for run in (run for run in runs if run.name <= after.name and not run.fault):
        if run.name <= before.name and not lacking:
            break
        needed.append(run)
        lacking = lacking | _setup(run).keys() if run.name > before.name else lacking - _setup(run).keys()
    return [change for change in setup_changes(needed) if change.run > before.name]


def _setup(run: Run) -> dict[str, str]:
    if (indexes := run.record.get("indexes")) is None:
        return agent_of(run)
    places = (" at ".join(filter(None, (index["name"], index["location"]))) for index in indexes)
    return agent_of(run) | {"indexes": "; ".join(places)}
