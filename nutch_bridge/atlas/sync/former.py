"""The datasets that a crawl fed while it held a site, and that may therefore still hold its pages."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from textwrap import wrap

from nutch_bridge.atlas.keys import CRAWL, DATASET, FORMER_HOLDING, INDEX, INDEX_PROCESS, CrawlKeys, Key
from nutch_bridge.atlas.lineage import Node, walk
from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.graph import by_guid, is_active, named
from nutch_bridge.atlas.rest.search import history, search, short_name, where
from nutch_bridge.atlas.sync.desired import LONGEST_TEXT, epoch_ms, from_epoch_ms
from nutch_bridge.atlas.sync.writer import entity_body
from nutch_bridge.catalog.holdings import Holding
from nutch_bridge.sites import under


@dataclass(frozen=True)
class FormerHolding:
    crawl_id: str
    hostnames: list[str]
    datasets: list[Node]
    """What the crawl fed while it held these hosts, and all that was made from that."""
    until: datetime | None
    """About when a host last left, or a dataset was last fed. None if Atlas has no record of it."""


def former_holdings(
    client: Client, site: str, cluster: str, unlinked: Mapping[str, Collection[str]], local: Mapping[str, Holding]
) -> list[FormerHolding]:
    """One for each crawl. `unlinked` has, by crawl id, the site's hosts whose edge to that crawl is deleted."""
    found = defaultdict(list)
    records = [r for r in _records(client, cluster) if under(r["hostnames"].split(" "), [site])]
    for holding in (*(_recorded(client, r, site) for r in records), *_unrecorded(client, cluster, unlinked, records)):
        found[holding.crawl_id].append(holding)
    for crawl_id, kept in local.items():
        for name, (hostnames, until) in kept.earlier.items():
            index = declared_index(client, CrawlKeys(crawl_id, cluster), name)
            found[crawl_id].append(FormerHolding(crawl_id, hostnames, [index], until))
    return [_merged(client, found[crawl_id]) for crawl_id in sorted(found)]


def declared_index(client: Client, names: CrawlKeys, name: str) -> Node:
    """It has no guid if it is not in Atlas, as after an import with `--offline`."""
    qualified_name = names.dataset(name).qualified_name
    found = [e for kind in (INDEX, DATASET) for e in named(client, kind, [qualified_name], related=False)]
    indexes = [Node.of(entity) for entity in found if entity["typeName"] in (INDEX, DATASET)]
    return indexes[0] if indexes else Node(name, INDEX, qualified_name, guid="")


def with_downstream(client: Client, datasets: Iterable[Node], sources: Collection[Node] = ()) -> list[Node]:
    """The datasets, and all that was made from them or from the `sources`, nearest first."""
    datasets = list(datasets)
    reached = (hop.far for hop in walk(client, [*sources, *(node for node in datasets if node.guid)], "downstream"))
    return [node for node in dict.fromkeys([*datasets, *reached]) if not node.is_process and node not in sources]


def record(client: Client, names: CrawlKeys, hostnames: Iterable[str], dataset_guids: Iterable[str]) -> None:
    """A record is named by its content, so an import that is run again does not repeat it."""
    datasets = " ".join(sorted(dataset_guids))
    for hosts in wrap(" ".join(sorted(hostnames)), LONGEST_TEXT, break_on_hyphens=False):
        digest = sha256(f"{hosts}/{datasets}".encode()).hexdigest()[:16]
        key = Key(FORMER_HOLDING, f"{names.crawl_id}/former/{digest}@{names.cluster}")
        attributes = {"name": f"former hosts of {names.crawl_id}", "crawlId": names.crawl_id, "hostnames": hosts}
        attributes |= {"clusterName": names.cluster, "datasetGuids": datasets}
        client.upload_entities([entity_body(key, attributes | {"endTime": epoch_ms(client.now)}) | {"guid": "-1"}])


def record_if_missing(client: Client, cluster: str, unlinked: Mapping[str, Collection[str]]) -> None:
    for holding in _unrecorded(client, cluster, unlinked, _records(client, cluster)):
        guids = (dataset.guid for dataset in holding.datasets if dataset.guid)
        record(client, CrawlKeys(holding.crawl_id, cluster), holding.hostnames, guids)


def _records(client: Client, cluster: str) -> list[Json]:
    headers = search(client, FORMER_HOLDING, where("clusterName", "eq", cluster))
    guids = (header["guid"] for header in headers if short_name(header, cluster))
    return [entity["attributes"] for entity in by_guid(client, guids, related=False)]


def _recorded(client: Client, found: Json, site: str) -> FormerHolding:
    fed = by_guid(client, (found.get("datasetGuids") or "").split(), related=False)
    datasets = sorted(Node.of(dataset) for dataset in fed if is_active(dataset))
    hostnames = sorted(under(found["hostnames"].split(" "), [site]))
    return FormerHolding(found["crawlId"], hostnames, datasets, from_epoch_ms(found["endTime"]))


def _unrecorded(
    client: Client, cluster: str, unlinked: Mapping[str, Collection[str]], records: list[Json]
) -> Iterator[FormerHolding]:
    for crawl_id, hostnames in unlinked.items():
        recorded = (found["hostnames"].split(" ") for found in records if found["crawlId"] == crawl_id)
        if others := set(hostnames).difference(*recorded):
            yield _ever_fed(client, CrawlKeys(crawl_id, cluster), sorted(others))


def _ever_fed(client: Client, names: CrawlKeys, hostnames: list[str]) -> FormerHolding:
    """Without a record of when the hosts left, every index that the crawl has ever fed may hold them."""
    headers = history(client, INDEX_PROCESS, where("qualifiedName", "startsWith", f"{names.crawl_id}/index/"))
    declared = {names.index_of(header["attributes"]["qualifiedName"]) for header in headers}
    indexes = (declared_index(client, names, name) for name in sorted(filter(None, declared)))
    crawl = [Node.of(entity) for entity in named(client, CRAWL, [names.crawl.qualified_name], related=False)]
    return FormerHolding(names.crawl_id, hostnames, with_downstream(client, indexes, crawl), None)


def _merged(client: Client, parts: list[FormerHolding]) -> FormerHolding:
    return FormerHolding(
        parts[0].crawl_id,
        sorted({hostname for part in parts for hostname in part.hostnames}),
        with_downstream(client, (dataset for part in parts for dataset in part.datasets)),
        max((part.until for part in parts if part.until), default=None),
    )
