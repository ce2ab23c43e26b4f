"""The local catalog, for programs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from nutch_bridge.catalog.crawl import CrawlCatalog
from nutch_bridge.catalog.run import Run
from nutch_bridge.catalog.store import Store
from nutch_bridge.catalog.whereabouts import Whereabouts, whereabouts
from nutch_bridge.errors import CatalogError
from nutch_bridge.settings.values import StrPath, load
lazy from nutch_bridge.catalog.sql import query

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LocalCatalog:
    store: Store

    def crawl_ids(self) -> list[str]:
        return self.store.crawl_ids()

    def runs(self, crawl_id: str) -> list[Run]:
        """Newest first."""
        return self.store.history(crawl_id)

    def tables(self, crawl_id: str, run: str | None = None, *, as_of: str | None = None) -> CrawlCatalog:
        """A run as `scan` gave it. By default, the newest."""
        with self.store.reading():
            return self.store.as_of(as_of).find(crawl_id, run).load()

    def sql(self, sql: str, *crawl_ids: str, history: bool = False, as_of: str | None = None) -> pa.Table:
        """What `nutch-bridge query` gives. A warning is logged for each part that the tables lack."""
        with query(self.store.as_of(as_of), sql, crawl_ids, history=history) as answer:
            for reason in answer.lacking:
                log.warning("%s", reason)
            return pa.Table.from_batches(answer.batches, answer.schema)

    def whereabouts(self, *crawl_ids: str) -> Sequence[Whereabouts]:
        """Where these crawls are, or else where all are."""
        if not (wanted := crawl_ids or self.crawl_ids()):
            place = f"{self.store.root} has no crawl in the cluster {self.store.cluster}"
            raise CatalogError(f"{place}. Name a crawl directory with -d")
        return [whereabouts(self.store, crawl_id) for crawl_id in wanted]


def open_catalog(
    path: StrPath | None = None, *, cluster: str | None = None, config: StrPath | None = None
) -> LocalCatalog:
    """The catalog that the settings name, unless another is given."""
    settings = load(None, config, catalog=path, cluster=cluster)
    return LocalCatalog(Store.of(settings))
