"""The metrics and processes that stay behind when someone deletes a crawl's entity in Atlas."""

from collections.abc import Collection, Iterator

from nutch_bridge.atlas.keys import INDEX_PROCESS, INJECT_PROCESS, METRICS, CrawlKeys, Key
from nutch_bridge.atlas.rest.client import Client
from nutch_bridge.atlas.rest.search import all_of, search, short_name, where
from nutch_bridge.atlas.sync.desired import Item
from nutch_bridge.atlas.sync.observed import Observed, look_up
from nutch_bridge.atlas.sync.plan import link_state

_MANDATORY = {METRICS: ("name", "crawlId", "hostname", "clusterName"), INDEX_PROCESS: ("name", "operationType")}


def find_orphans(client: Client, names: CrawlKeys, types: Collection[str], observed: Observed) -> Observed:
    """The crawl's own entities that no longer hang on it."""
    if not client.has_search:
        return {}
    conditions = {
        METRICS: all_of(where("crawlId", "eq", names.crawl_id), where("clusterName", "eq", names.cluster)),
        INDEX_PROCESS: where("qualifiedName", "startsWith", f"{names.crawl_id}/index/"),
    }
    keys = [
        Key(type_name, header["attributes"]["qualifiedName"])
        for type_name in conditions.keys() & types
        for header in search(client, type_name, conditions[type_name])
        if short_name(header, names.cluster)
    ]
    keys += [names.inject_process] if INJECT_PROCESS in types else []
    found = look_up(client, (key for key in keys if key not in observed))
    return {
        key: stored
        for key, stored in found.items()
        if names.owns_process(key) or key == names.metrics(stored.attributes.get("hostname", ""))
    }


def adoptions(names: CrawlKeys, observed: Observed, settled: Collection[Key]) -> Iterator[Item]:
    """An item that links each orphan to the crawl again, unless it is `settled`: desired anyway, or leaving."""
    for key, stored in observed.items():
        if key.type in _MANDATORY and key not in settled and link_state(key, names.crawl, observed) != "live":
            attributes = {name: stored.attributes[name] for name in _MANDATORY[key.type]}
            if key.type == METRICS:
                yield Item(key, attributes, {"crawl": names.crawl, "host": names.host(attributes["hostname"])})
            else:
                yield Item(key, attributes, {"inputs": names.crawl})
