"""The options of `import` that stay with a crawl until they are changed, since leaving one out would lose data."""

from dataclasses import dataclass

from nutch_bridge.catalog.store import Store


@dataclass(frozen=True)
class Choices:
    keep_runs: int = 30
    with_bytes: bool = False


def choose(store: Store, crawl_id: str, keep_runs: int | None, with_bytes: bool | None) -> Choices:
    """The values that are given, and for the others those of the crawl's last import."""
    last = _last_choices(store, crawl_id)
    return Choices(keep_runs or last.keep_runs, last.with_bytes if with_bytes is None else with_bytes)


def _last_choices(store: Store, crawl_id: str) -> Choices:
    for run in store.runs(crawl_id):
        if "choices" in run.record and not run.fault:
            return Choices(**run.record["choices"])
    # Runs that record no choices still show them: in how many have tables, and in whether bytes were counted.
    kept = list(store.with_tables(crawl_id))
    return Choices(max(len(kept), Choices.keep_runs), bool(kept) and kept[0].totals["stored_bytes"] is not None)
