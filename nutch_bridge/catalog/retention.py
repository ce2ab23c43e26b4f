"""Which runs keep their tables."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from nutch_bridge.catalog.run import Run

DAYS = 30


def kept(runs: Sequence[Run], newest: int, with_history: bool) -> list[Run]:
    """`runs` are newest first. The history is the last run of each of the past DAYS, and of every month."""
    since = (datetime.now(UTC) - timedelta(DAYS)).date()
    last: dict[str, Run] = {}
    for run in runs if with_history else ():
        last.setdefault(f"{run.started_at:%Y-%m}", run)
        if run.started_at.date() >= since:
            last.setdefault(f"{run.started_at:%F}", run)
    return [*runs[:newest], *last.values()]
