"""What Atlas should hold of a crawl: a pure function of its catalog."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import pyarrow as pa

from nutch_bridge.atlas.keys import DATASET, CrawlKeys, Key
from nutch_bridge.atlas.model import Types, attribute_names
from nutch_bridge.catalog.crawl import CrawlCatalog
from nutch_bridge.catalog.metrics import CRAWL_METRICS, HOST_DETAILS, HOST_METRICS, SEGMENT_METRICS, Metric
from nutch_bridge.catalog.selection import HostSelection, largest_first
from nutch_bridge.sites import LONGEST_HOSTNAME
from nutch_bridge.wording import plain

Attributes = dict[str, Any]

EDGE_ATTRIBUTES = (
    "fetchedCount",
    "unfetchedCount",
    "goneCount",
    "redirPermCount",
    "redirTempCount",
    "dnsFailures",
    "connectionFailures",
    "lastFetchTime",
    "maxScore",
    "homepageUrl",
)
"""The attributes of the edge from crawl to host that the bridge owns. Nutch's index writer owns the others."""

UNFINISHED = "unfinished"
"""A crawl's `coverage` from the first write of an import until everything new is written."""

_AGENT_ATTRIBUTES = ("agentName", "agentUrl", "robotsAgents", "robotsAllowlist")

LONGEST_TEXT = 8000
"""In characters of up to 4 bytes. Over 32 KB, a value fails in Solr and takes its whole batch with it."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Item:
    """An entity or a host edge, with only the attributes that the bridge owns. None means unknown."""

    key: Key
    attributes: Attributes
    links: dict[str, Key] = field(default_factory=dict)
    """Its single-valued relationships: the name of each end, with the entity there."""
    inexact: Mapping[str, Metric] = field(default_factory=dict)
    """The attributes to which an unread part of the crawl may add, with their metrics."""


def chosen_hosts(hosts: pa.Table, names: CrawlKeys, selection: HostSelection, stored: Collection[Key]) -> pa.Array:
    """For each of a catalog's hosts, whether it is selected or already in Atlas for this crawl."""
    rows = zip(hosts["hostname"].to_pylist(), selection.mask(hosts).to_pylist(), strict=True)
    chosen = (selected or names.edge(name) in stored or names.metrics(name) in stored for name, selected in rows)
    return pa.array(chosen, pa.bool_())


def desired_items(catalog: CrawlCatalog, hosts: pa.Table, names: CrawlKeys, *, edge_metrics: bool) -> list[Item]:
    """The crawl and all that belongs to it, in the extended model. `hosts` are the rows to publish."""
    rows = _rows(largest_first(hosts))
    rows = [row for row in rows if len(row["hostname"]) <= LONGEST_HOSTNAME]
    inexact = _inexact(catalog, (*HOST_METRICS, *HOST_DETAILS))
    items = [*_crawl_items(catalog, names, len(rows))]
    items += (item for row in rows for item in _host_items(row, names, edge_metrics, inexact))
    return list({item.key: item for item in items}.values())  # a domain comes once for each of its hosts


def held_by(types: Types, items: list[Item]) -> list[Item]:
    """The items, without the entities and attributes that these types cannot hold."""
    holds = {name: {"name", *attribute_names(typedef)} for name, typedef in types.items()} | {DATASET: {"name"}}
    return [
        replace(item, attributes={k: v for k, v in item.attributes.items() if k in holds[item.key.type]})
        for item in items
        if item.key.type in holds
    ]


def epoch_ms(time: datetime) -> int:
    """A date as Atlas takes and returns it."""
    return (time - _EPOCH) // timedelta(milliseconds=1)


def from_epoch_ms(value: int | None) -> datetime | None:
    """On an entity, 0 stands for an unknown date."""
    return _EPOCH + timedelta(milliseconds=value) if value else None


def atlas_value(value: Any) -> Any:
    """A value as Atlas takes it, or None if it cannot."""
    match value:
        case datetime():
            return epoch_ms(value)
        case float() if not math.isfinite(value):  # JSON has no word for these
            return None
        case str() if len(value) > LONGEST_TEXT:
            return None
    return value


def _crawl_items(catalog: CrawlCatalog, names: CrawlKeys, published: int) -> Iterator[Item]:
    crawl_id, sources, in_crawl = catalog.crawl_id, catalog.sources, {"crawl": names.crawl}
    crawl = {"name": crawl_id, "crawlId": crawl_id, "clusterName": names.cluster}
    if sources.crawldb is not None:
        crawl["crawldbPath"] = sources.crawldb
    if agent := catalog.agent:
        settings = (agent.name, agent.url, agent.robots_agents, agent.robots_allowlist)
        crawl |= dict(zip(_AGENT_ATTRIBUTES, map(atlas_value, settings), strict=True))
    crawl |= _measures(catalog.totals, CRAWL_METRICS) | _coverage(catalog, published)
    yield Item(names.crawl, crawl, inexact=_inexact(catalog, CRAWL_METRICS))
    if sources.seeds is not None:
        seedlist = {"name": f"{crawl_id}-seeds", "seedCount": catalog.seed_count, "seedPath": sources.seeds}
        yield Item(names.seedlist, seedlist, in_crawl)
    for row in _rows(catalog.segments):
        name = row["segment_name"]
        segment = {"name": name, "segmentName": name, "path": row["path"], "state": row["state"]}
        # A segment's count is exact or unknown. If its output was not read, the one in Atlas stands.
        is_read, has_bytes = catalog.coverage.has_read_segment(name), catalog.coverage.sources["content"] == "read"
        unread = [m for m in SEGMENT_METRICS if row[m.name] is None and (not is_read or (m.sources and not has_bytes))]
        if row["state"] is None:
            del segment["state"]
        yield Item(names.segment(name), segment | _measures(row, SEGMENT_METRICS), in_crawl, _by_attribute(unread))


def _coverage(catalog: CrawlCatalog, published: int) -> Attributes:
    """How much of the crawl Atlas has."""
    left_out, unread = len(catalog.hosts) - published, catalog.coverage.blind_spots
    exact = (m for m in CRAWL_METRICS if catalog.totals[m.name] is not None and catalog.coverage.is_exact(m))
    unknown = _by_attribute(CRAWL_METRICS).keys() - _by_attribute(exact).keys()
    return {
        "coverage": "partial" if left_out or unread else "complete",
        "publishedHostCount": published,
        "unpublishedHostCount": left_out,
        "unreadParts": "\n".join(map(plain, unread))[:LONGEST_TEXT] or None,
        "unknownMetrics": ", ".join(sorted(unknown)) or None,
    }


def _inexact(catalog: CrawlCatalog, metrics: tuple[Metric, ...]) -> dict[str, Metric]:
    return _by_attribute(metric for metric in metrics if not catalog.coverage.is_exact(metric))


def _by_attribute(metrics: Iterable[Metric]) -> dict[str, Metric]:
    return {metric.attribute: metric for metric in metrics if metric.in_atlas}


def _host_items(row: Attributes, names: CrawlKeys, edge_metrics: bool, inexact: dict[str, Metric]) -> Iterator[Item]:
    hostname, domain = row["hostname"], row["domain"]
    cluster, in_domain = {"clusterName": names.cluster}, {"domain": names.domain(domain)}
    host = {"hostname": hostname} | cluster
    measures = _measures(row, (*HOST_METRICS, *HOST_DETAILS))
    metrics = {"name": f"{hostname} ({names.crawl_id})", "crawlId": names.crawl_id, "domainName": domain}
    yield Item(names.domain(domain), {"name": domain} | cluster)
    yield Item(names.host(hostname), {"name": hostname, "protocol": row["protocol"]} | host, in_domain)
    if edge_metrics:
        yield Item(names.edge(hostname), {name: measures[name] for name in EDGE_ATTRIBUTES}, inexact=inexact)
    else:
        yield Item(names.edge(hostname), dict.fromkeys(EDGE_ATTRIBUTES))
    yield Item(
        names.metrics(hostname),
        metrics | host | measures,
        {"host": names.host(hostname), "crawl": names.crawl} | in_domain,
        inexact,
    )


def _measures(row: Attributes, metrics: tuple[Metric, ...]) -> Attributes:
    return {metric.attribute: atlas_value(row[metric.name]) for metric in metrics if metric.in_atlas}


def _rows(table: pa.Table) -> list[Attributes]:
    """The rows, with times as numbers. Arrow is slow to make datetimes, which also end at the year 9999."""
    schema = pa.schema(f.with_type(pa.int64()) if pa.types.is_timestamp(f.type) else f for f in table.schema)
    rows: list[Attributes] = table.cast(schema).to_pylist()
    return rows
