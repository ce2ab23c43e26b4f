"""Reads a crawl together with what belongs to it.

Atlas gives an entity's relationships only all at once, and on HBase takes about a millisecond for each. That would
outlast a gateway's time-out for a large crawl. So its relationships are read from their other ends, in many requests.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

from nutch_bridge.atlas.keys import CRAWL, METRICS, SEEDLIST, SEGMENT, CrawlKeys
from nutch_bridge.atlas.lineage import Node, walk
from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.graph import by_guid, entries, is_live, missing_type_as_empty, named, neighbours
from nutch_bridge.atlas.rest.search import count, history, search, short_name, where
from nutch_bridge.progress import Progress

MEMBER_ENDS = ("seedlist", "segments", "hosts", "hostMetrics")

_LARGE = 4000
"""In metrics entities, deleted ones included."""
_SLICE = 2000
_STAGE = "Reading the crawl from Atlas"


def read_crawl(
    client: Client, names: CrawlKeys, segment_names: Iterable[str], progress: Progress
) -> tuple[Json, list[Json]] | None:
    """The crawl with its relationships, and without theirs its seedlist, segments, hosts and metrics."""
    is_large = False
    with missing_type_as_empty():
        is_large = client.has_search and count(client, METRICS, *_own_metrics(names)) > _LARGE
    if not (found := named(client, CRAWL, [names.crawl.qualified_name], related=not is_large)):
        return None
    crawl = found[0]
    if not is_large:
        return crawl, by_guid(client, neighbours(crawl, *MEMBER_ENDS), related=False, done=partial(progress, _STAGE))
    ends: Json = defaultdict(list)
    members: Json = {}
    for end, far_end, entity in _candidates(client, names, segment_names, progress):
        seen = _seen_from(crawl, entity, far_end)
        ends[end] += seen
        members |= {entity["guid"]: entity | {"relationshipAttributes": {}}} if any(map(is_live, seen)) else {}
    processes = (hop.far for way in ("upstream", "downstream") for hop in walk(client, [Node.of(crawl)], way, depth=1))
    ends["inputToProcesses"] = [{"guid": node.guid, "typeName": node.type} for node in processes if node.is_process]
    return crawl | {"relationshipAttributes": ends}, list(members.values())


def segments_of(client: Client, names: CrawlKeys, crawl: Json, known: Iterable[str]) -> list[Json]:
    """The crawl's live segments. Search lags behind writes, so the `known` ones are also read by name."""
    return [segment for segment in _segments(client, names, known) if crawl["guid"] in neighbours(segment, "crawl")]


def _segments(client: Client, names: CrawlKeys, known: Iterable[str]) -> list[Json]:
    headers = search(client, SEGMENT, where("qualifiedName", "startsWith", names.crawl_id))
    found = {header["attributes"]["qualifiedName"] for header in headers if short_name(header, names.cluster)}
    return named(client, SEGMENT, found.union(key.qualified_name for name in known for key in names.segment_keys(name)))


def _own_metrics(names: CrawlKeys) -> tuple[Json, Json]:
    return where("crawlId", "eq", names.crawl_id), where("clusterName", "eq", names.cluster)


def _candidates(
    client: Client, names: CrawlKeys, segment_names: Iterable[str], progress: Progress
) -> Iterator[tuple[str, str, Json]]:
    """Each entity that may belong to the crawl, after the names of the relationship's two ends.

    Hosts are found through their metrics. Deleted metrics count too, since an edge is removed after them.
    """
    yield from (("seedlist", "crawl", found) for found in named(client, SEEDLIST, [names.seedlist.qualified_name]))
    yield from (("segments", "crawl", segment) for segment in _segments(client, names, segment_names))
    progress(_STAGE, 0, 1)
    guids, hosts = sorted({header["guid"] for header in history(client, METRICS, *_own_metrics(names))}), set[str]()
    for start in range(0, len(guids), _SLICE):
        metrics = by_guid(client, guids[start : start + _SLICE])
        new = {entry["guid"] for entity in metrics for entry in entries(entity, "host")} - hosts
        hosts |= new
        yield from (("hostMetrics", "crawl", entity) for entity in metrics)
        yield from (("hosts", "crawls", host) for host in by_guid(client, new))
        progress(_STAGE, start + len(metrics), len(guids))


def _seen_from(crawl: Json, entity: Json, end: str) -> list[Json]:
    """An entity's relationships to the crawl, as the crawl would list them."""
    header = {"guid": entity["guid"], "typeName": entity["typeName"], "entityStatus": entity.get("status")}
    header["displayText"] = entity["attributes"].get("name")
    return [entry | header for entry in entries(entity, end) if entry["guid"] == crawl["guid"]]
