"""What a takedown request touches: the crawls that hold a site, and all that was made from them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import datetime

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.crawls import crawls_in_atlas
from nutch_bridge.atlas.keys import CRAWL, DOMAIN, HOST, METRICS, CrawlKeys
from nutch_bridge.atlas.lineage import Node
from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.connecting import connect
from nutch_bridge.atlas.rest.graph import by_guid, entries, linked, named
from nutch_bridge.atlas.rest.search import search, short_name, where
from nutch_bridge.atlas.sync.desired import UNFINISHED, epoch_ms, from_epoch_ms
from nutch_bridge.atlas.sync.former import FormerHolding, declared_index, former_holdings, with_downstream
from nutch_bridge.atlas.sync.members import segments_of
from nutch_bridge.catalog.holdings import HeldHost, HeldSegment, Holding, holdings
from nutch_bridge.catalog.store import Store
from nutch_bridge.sites import endings, site_name, spellings, under
from nutch_bridge.wording import counted


@dataclass(frozen=True)
class CrawlImpact:
    crawl_id: str
    crawl: Node
    """Its `guid` is empty if only the local catalog has it. The same goes for an index among the `datasets`."""
    hosts: list[HeldHost]
    segments: list[HeldSegment] | None
    """None if it is unknown whether any holds the site."""
    datasets: list[Node]
    """All that is known to be downstream, nearest first."""
    as_of: datetime | None


@dataclass(frozen=True)
class Impact:
    site: str
    cluster: str
    crawls: list[CrawlImpact]
    """Those that are known to hold the site."""
    formerly_held: list[FormerHolding]
    """The crawls that held it earlier, or fed datasets that they no longer do. No dataset of `crawls` is repeated."""
    searched: dict[str, datetime | None]
    """Every crawl that was looked at, with the time of the scan that the answer rests on."""
    as_of: datetime | None
    """The oldest of those times, or None if one is unknown."""
    unseen: list[str]
    """What could not be looked at, and so may hold the site too."""


def impact(site: str, connection: Connection, *, cluster: str = "primary", store: Store | None = None) -> Impact:
    """The crawls that hold a host at or under `site`. `store` adds what only the local catalog knows."""
    site = site_name(site)
    with store.reading() if store else nullcontext():
        local, unseen = holdings(store, site) if store else ({}, [])
    crawls, searched = [], {}
    with connect(connection) as client:
        client.require("impact")
        published, unlinked = _published_hosts(client, spellings(site), cluster)
        entities = crawls_in_atlas(client, cluster, {*published, *local})
        for crawl_id in sorted({*entities, *local}):
            view = _View(
                CrawlKeys(crawl_id, cluster), entities.get(crawl_id), published.get(crawl_id, {}), local.get(crawl_id)
            )
            searched[crawl_id] = view.as_of
            unseen += [f"{crawl_id}: {reason}" for reason in dict.fromkeys(view.blind_spots())]
            if hosts := view.hosts():
                crawl, datasets = view.downstream(client)
                crawls.append(CrawlImpact(crawl_id, crawl, hosts, view.segments(), datasets, view.as_of))
        former = [_beyond(crawls, holding) for holding in former_holdings(client, site, cluster, unlinked, local)]
        unseen += dict.fromkeys(client.denied.values())
    if not (searched or former):
        unseen.append(f"Neither Atlas nor the local catalog has any crawl in the cluster {cluster}. Check --cluster")
    times = [time for time in searched.values() if time]
    as_of = min(times) if times and all(searched.values()) else None
    return Impact(site, cluster, crawls, list(filter(None, former)), searched, as_of, unseen)


def _beyond(crawls: list[CrawlImpact], former: FormerHolding) -> FormerHolding | None:
    """What a former holding adds to the present one."""
    present = next((crawl for crawl in crawls if crawl.crawl_id == former.crawl_id), None)
    if not present:
        return former
    datasets = [dataset for dataset in former.datasets if dataset not in present.datasets]
    return replace(former, datasets=datasets) if datasets else None


@dataclass(frozen=True)
class _View:
    """One crawl, as Atlas and the local catalog know it. At least one of them does."""

    names: CrawlKeys
    entity: Json | None
    published: dict[str, HeldHost]
    local: Holding | None

    @property
    def stored(self) -> Json:
        return self.entity["attributes"] if self.entity else {}

    @property
    def current(self) -> Holding | None:
        """The local catalog's part, unless another machine has published a later scan."""
        if not (self.local and self.entity):
            return self.local
        scanned = epoch_ms(self.local.as_of)
        if last_change := self.stored.get("lastChangeTime"):
            return self.local if scanned >= last_change else None
        is_same = self.stored.get("urlCount") == self.local.url_count
        return self.local if is_same or scanned >= self.entity["updateTime"] else None

    @property
    def as_of(self) -> datetime | None:
        return self.current.as_of if self.current else from_epoch_ms(self.stored.get("lastChangeTime"))

    def hosts(self) -> list[HeldHost]:
        hosts = (self.local.hosts if self.local else {}) | self.published
        for name, host in self.current.hosts.items() if self.current else ():
            if name in self.published:
                hosts[name] = replace(host, indexed_count=self.published[name].indexed_count, in_atlas=True)
        return [hosts[name] for name in sorted(hosts)]

    def segments(self) -> list[HeldSegment] | None:
        if not self.current:
            return None
        return self.current.segments or (None if self._unread() else [])

    def blind_spots(self) -> Iterator[str]:
        yield from self._unread()
        if not self.entity and self.hosts():
            yield "it is not in Atlas, so nothing downstream is known but its declared indexes"
        if self.current:
            return
        if not self.stored.get("coverage"):
            yield (
                "Atlas does not say how much of it is there. "
                "Run `nutch-bridge model install`, and import it again with the extended model"
            )
        elif self.stored["coverage"] == UNFINISHED:
            yield "its last import has not written everything to Atlas"
        elif left_out := self.stored["unpublishedHostCount"]:
            yield f"host selection left {counted(left_out, 'host')} out of Atlas. Ask on the machine that imports it"
        if self.published:
            yield "only the machine that imports it knows which segments hold the site"

    def downstream(self, client: Client) -> tuple[Node, list[Node]]:
        """The crawl, and what was made from it, from its segments that may hold the site, or from its indexes."""
        crawl, starts = Node(self.names.crawl_id, CRAWL, self.names.crawl.qualified_name, guid=""), []
        if self.entity:
            clear = self.current.clear_segments if self.current else set()
            held = [segment.segment_name for segment in self.current.segments] if self.current else []
            segments = segments_of(client, self.names, self.entity, held)
            suspect = [segment for segment in segments if segment["attributes"]["segmentName"] not in clear]
            crawl = Node.of(self.entity)
            starts = [crawl, *map(Node.of, suspect)]
        indexes = (declared_index(client, self.names, name) for name in (self.current.indexes if self.current else ()))
        return crawl, with_downstream(client, indexes, starts)

    def _unread(self) -> list[str]:
        in_atlas = (self.stored.get("unreadParts") or "").splitlines()
        if not self.current:
            return in_atlas
        return self.current.unread + (in_atlas if self.current.is_published else [])


def _published_hosts(
    client: Client, site: set[str], cluster: str
) -> tuple[dict[str, dict[str, HeldHost]], dict[str, set[str]]]:
    """By crawl id: the site's hosts that the crawl is linked to, by name, and those that it no longer is."""
    # A host's domain is usually at or above the site. Under a public suffix or an unlisted one, it is below.
    below = search(client, DOMAIN, *(where("name", "endsWith", f".{name}") for name in site))
    domains = {*(ending for name in site for ending in endings(name)), *(short_name(h, cluster) for h in below)}
    found = named(client, DOMAIN, (f"{domain}@{cluster}" for domain in domains if domain))
    hostnames = site | under((entry["displayText"] for domain in found for entry in linked(domain, "hosts")), site)
    hosts = named(client, HOST, (f"{name}@{cluster}" for name in hostnames))
    ever = {(edge["guid"], host["attributes"]["hostname"]) for host in hosts for edge in entries(host, "crawls")}
    edges = {
        (edge["guid"], host["attributes"]["hostname"]): edge.get("relationshipAttributes", {}).get("attributes", {})
        for host in hosts
        for edge in linked(host, "crawls")
    }
    # An edge has only the crawl's name, which people can change.
    crawls = by_guid(client, (guid for guid, _ in ever), related=False)
    crawl_ids = {crawl["guid"]: crawl["attributes"]["crawlId"] for crawl in crawls}
    edges = {(guid, hostname): edge for (guid, hostname), edge in edges.items() if guid in crawl_ids}
    # After --no-edge-metrics the numbers are on the metrics entities alone.
    bare = (
        CrawlKeys(crawl_ids[guid], cluster).metrics(hostname).qualified_name
        for (guid, hostname), edge in edges.items()
        if edge.get("fetchedCount") is None
    )
    measured = (entity["attributes"] for entity in named(client, METRICS, bare, related=False))
    metrics = {(values["crawlId"], values["hostname"]): values for values in measured}
    held: dict[str, dict[str, HeldHost]] = defaultdict(dict)
    for (guid, hostname), edge in edges.items():
        held[crawl_ids[guid]][hostname] = _held_host(hostname, edge | metrics.get((crawl_ids[guid], hostname), {}))
    unlinked = defaultdict(set)
    for guid, hostname in ever:
        if (crawl_id := crawl_ids.get(guid)) and hostname not in held.get(crawl_id, ()):
            unlinked[crawl_id].add(hostname)
    return held, unlinked


def _held_host(hostname: str, values: Json) -> HeldHost:
    return HeldHost(
        hostname,
        fetched_count=values.get("fetchedCount"),
        unfetched_count=values.get("unfetchedCount"),
        gone_count=values.get("goneCount"),
        last_fetch_time=from_epoch_ms(values.get("lastFetchTime")),
        indexed_count=values.get("indexedCount"),
    )
