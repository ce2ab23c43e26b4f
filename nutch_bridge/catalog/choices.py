"""The options of `import` that stay with a crawl until they are changed, since leaving one out would lose data."""

from dataclasses import dataclass, replace
from typing import Any

from nutch_bridge.catalog.store import Store


@dataclass(frozen=True)
class Choices:
    keep_runs: int = 30
    keep_history: bool = True
    with_bytes: bool = False
    with_parses: bool = True


def choose(store: Store, crawl_id: str, **given: Any) -> Choices:
    """The values that are given and not None, and for the others those of the crawl's last import.

    Whoever gives `keep_runs` wants no more than that, unless `keep_history` is given too.
    """
    given = {name: value for name, value in given.items() if value is not None}
    return replace(_last_choices(store, crawl_id), **({"keep_history": False} if "keep_runs" in given else {}) | given)


def _last_choices(store: Store, crawl_id: str) -> Choices:
    for run in store.runs(crawl_id):
        if (choices := run.record.get("choices")) and not run.fault:
            return Choices(**{"keep_history": choices["keep_runs"] == Choices.keep_runs} | choices)
    # Runs that record no choices still show them: in how many have tables, and in whether bytes were counted.
    kept = list(store.with_tables(crawl_id))
    has_bytes = bool(kept) and kept[0].totals["stored_bytes"] is not None
    return Choices(max(len(kept), Choices.keep_runs), with_bytes=has_bytes)
