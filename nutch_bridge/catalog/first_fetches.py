"""Only segments record when a page was first fetched, and operators delete old ones. So each run passes that on."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.crawl import CrawlCatalog
from nutch_bridge.catalog.metrics import TIME

FIRST_FETCH = "first_fetch_time"
SITE_KEYS = {"hosts": "hostname", "domains": "domain"}


def with_first_fetches(catalog: CrawlCatalog, previous: CrawlCatalog | None) -> CrawlCatalog:
    """The catalog, with each first fetch that the previous one knows to be earlier."""
    if not previous or previous.crawl_id != catalog.crawl_id:
        return catalog
    tables = {name: _earliest(getattr(catalog, name), getattr(previous, name), key) for name, key in SITE_KEYS.items()}
    first = min(filter(None, (catalog.totals[FIRST_FETCH], previous.totals[FIRST_FETCH])), default=None)
    return replace(catalog, totals=catalog.totals | {FIRST_FETCH: first}, **tables)


def _earliest(now: pa.Table, then: pa.Table, key: str) -> pa.Table:
    if not len(then := then.select([key, FIRST_FETCH]).drop_null()):
        return now
    times = now[FIRST_FETCH], then[FIRST_FETCH].take(pc.index_in(now[key], then[key]))
    earliest = pc.min_element_wise(*(column.cast(pa.int64()) for column in times)).cast(TIME)
    return now.set_column(now.schema.get_field_index(FIRST_FETCH), FIRST_FETCH, earliest)
