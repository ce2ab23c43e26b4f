"""Keeps the record of an import while it runs, so that `runs` can tell how far it is and how it ended."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from nutch_bridge.catalog.crawl import CrawlCatalog
from nutch_bridge.catalog.run import Run
from nutch_bridge.catalog.store import Store
from nutch_bridge.errors import CatalogError


@dataclass
class Recording:
    run: Run
    _began: float = field(default_factory=time.monotonic)
    _next_note: float = 0

    def progress(self, stage: str, done: int, total: int) -> None:
        """Save the stage and its progress: at once for a new stage, and otherwise once a second."""
        if time.monotonic() >= self._next_note or stage != self.run.record.get("stage"):
            self._next_note = time.monotonic() + 1
            with suppress(CatalogError):  # no reason to stop the import
                self._note(stage=stage, stage_percent=100 * done // max(total, 1))

    def save(self, catalog: CrawlCatalog, threads: int | None = None) -> None:
        self._note(stage="Saving", stage_percent=0, scan_seconds=self._seconds())
        self.run = self.run.with_catalog(catalog, threads)

    def end(self, outcome: str, **facts: Any) -> None:
        self._note(outcome=outcome, stage=None, stage_percent=None, **facts)
        self.run = self.run.revealed()

    def _note(self, **facts: Any) -> None:
        self.run = self.run.updated(seconds=self._seconds(), **facts)

    def _seconds(self) -> float:
        return round(time.monotonic() - self._began, 3)


@contextmanager
def recording(store: Store, crawl_id: str, **facts: Any) -> Iterator[Recording]:
    """A run that the body saves and ends. If the body raises, the run is kept as failed or interrupted."""
    with store.new_run(crawl_id) as run:
        record = Recording(run.updated(**facts))
        try:
            yield record
        except BaseException as error:
            with suppress(CatalogError):
                if isinstance(error, Exception):
                    record.end("failed", error=str(error))
                else:
                    record.end("interrupted")
            raise
