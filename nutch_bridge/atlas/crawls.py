"""The crawls that Atlas has, and whether each is as the local catalog has it."""

from collections.abc import Iterable
from typing import Any

from nutch_bridge.atlas.keys import CRAWL, CrawlKeys
from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.graph import named
from nutch_bridge.atlas.rest.search import search, short_name
from nutch_bridge.atlas.sync.desired import UNFINISHED, atlas_value
from nutch_bridge.catalog.metrics import CRAWL_METRICS

_TELLING = ("url_count", "fetched_count", "gone_count", "host_count", "segment_count", "last_fetch_time")


def crawls_in_atlas(client: Client, cluster: str, known: Iterable[str]) -> dict[str, Json]:
    """Each crawl's entity by its id. Search lags behind writes, so the `known` ones are also read by name."""
    listed = (short_name(header, cluster) for header in search(client, CRAWL)) if client.has_search else ()
    names = (CrawlKeys(name, cluster, client.stored_name).crawl.qualified_name for name in {*listed, *known} if name)
    return {entity["attributes"]["crawlId"]: entity for entity in named(client, CRAWL, names, related=False)}


def agrees(entity: Json, totals: dict[str, Any]) -> bool:
    """Whether Atlas has a run's main totals, as far as its types hold them, from an import that finished."""
    stored = entity["attributes"]
    ours = {metric.attribute: atlas_value(totals[metric.name]) for metric in CRAWL_METRICS if metric.name in _TELLING}
    compared = ours if stored.get("coverage") else ["urlCount"]  # which is all that the standard model writes
    return stored.get("coverage") != UNFINISHED and all(ours[name] in (None, stored.get(name)) for name in compared)
