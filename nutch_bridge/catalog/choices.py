"""The options of `import` that stay with a crawl until they are changed, since leaving one out would lose data."""

from dataclasses import dataclass, replace
from typing import Any

from nutch_bridge.catalog.store import Store


@dataclass(frozen=True)
class Choices:
    keep_runs: int = 30
    with_bytes: bool = False
    with_parses: bool = True


def choose(store: Store, crawl_id: str, **given: Any) -> Choices:
    """The values that are given and not None, and for the others those of the crawl's last import."""
    return replace(_last_choices(store, crawl_id), **{name: v for name, v in given.items() if v is not None})


def _last_choices(store: Store, crawl_id: str) -> Choices:
    for run in store.runs(crawl_id):
        if "choices" in run.record and not run.fault:
            return Choices(**run.record["choices"])
    # Runs that record no choices still show them: in how many have tables, and in whether bytes were counted.
    kept = list(store.with_tables(crawl_id))
    return Choices(max(len(kept), Choices.keep_runs), bool(kept) and kept[0].totals["stored_bytes"] is not None)
