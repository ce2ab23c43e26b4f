"""What Atlas holds of a crawl, read afresh on every run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from nutch_bridge.atlas.errors import ForbiddenError
from nutch_bridge.atlas.keys import CRAWL, DOMAIN, EDGE, PROCESSES, SEGMENT, CrawlKeys, Key
from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.graph import by_guid, entries, is_live, linked, named
from nutch_bridge.atlas.sync.members import MEMBER_ENDS, read_crawl
from nutch_bridge.progress import Progress, no_progress

MERGING = " (being merged)"
"""Ends a qualified name for a moment while twins are merged."""

_LINEAGE_ENDS = ("inputToProcesses", "outputFromProcesses")
_PROCESS_ENDS = ("inputs", "outputs")
_HUBS = (CRAWL, DOMAIN, *PROCESSES)
"""Only these types are read with their relationships, which are slow. Every link that can break has one at an end."""


@dataclass(frozen=True)
class Stored:
    """An entity or a host edge in Atlas."""

    guid: str
    attributes: Json
    neighbours: dict[str, bool] | None = None
    """For a crawl, domain or process: the guid of each entity that was ever related to it, and whether it still is."""
    namesakes: tuple[str, ...] = ()
    """For the same types: the guids of those neighbours that have the name of another."""
    repeats: tuple[str, ...] = ()
    """For the same types: the guids of the relationships that repeat another one to the same neighbour."""


Observed = dict[Key, Stored]


def observe_crawl(client: Client, names: CrawlKeys, progress: Progress, segment_names: Iterable[str] = ()) -> Observed:
    """The crawl, if there is one, with its seedlist, segments, hosts, edges, metrics and own processes."""
    key = names.crawl
    if not (found := read_crawl(client, names, segment_names, progress)):
        if key in client.denied:
            raise ForbiddenError(client.denied[key])
        return {}
    crawl, entities = found[0], list(_keyed(found[1]))
    observed = {key: _stored(crawl)} | {key: stored for key, stored in entities if not _is_anothers(key, stored, names)}
    keys = {stored.guid: key for key, stored in entities}
    for entry in sorted(linked(crawl, "hosts"), key=lambda entry: entry["guid"]):
        attributes = entry.get("relationshipAttributes", {}).get("attributes", {})
        observed[keys.get(entry["guid"], names.host(entry["displayText"])).as_type(EDGE)] = Stored(
            entry["relationshipGuid"], attributes
        )
    return observed | _own_processes(client, crawl, names)


def look_up(client: Client, keys: Iterable[Key], progress: Progress = no_progress) -> Observed:
    """The entities that exist under these keys. They are read by name, because search lags behind."""
    names = defaultdict(list)
    for key in keys:
        names[key.type].append(key.qualified_name)
    done = partial(progress, "Looking up names in Atlas")
    found = (named(client, kind, names[kind], related=kind in _HUBS, done=done) for kind in names)
    return dict(_keyed(entity for entities in found for entity in entities))


def clashing_segments(client: Client, names: CrawlKeys, segment_names: list[str], observed: Observed) -> frozenset[str]:
    """Those of a crawl's segments whose usual qualified name belongs to a segment of another crawl, or once did."""
    keys = {name: names.segment_keys(name) for name in segment_names}
    # Two crawls can spell one name only if one of them has a dot in its id, or in the segment's name.
    doubtful = [usual for name, (usual, _) in keys.items() if "." in names.crawl_id + name and usual not in observed]
    taken = {key for key, stored in look_up(client, doubtful).items() if _is_anothers(key, stored, names)}
    return frozenset(name for name, (usual, spare) in keys.items() if usual in taken or spare in observed)


def _is_anothers(key: Key, stored: Stored, names: CrawlKeys) -> bool:
    return key.type == SEGMENT and key not in names.segment_keys(stored.attributes["segmentName"])


def key_of(entity: Json) -> Key:
    return Key(entity["typeName"], entity.get("attributes", {}).get("qualifiedName", "").removesuffix(MERGING))


def _own_processes(client: Client, crawl: Json, names: CrawlKeys) -> Observed:
    """The bridge's processes. Those of Nutch's index writer are many and large, so they are not read whole."""
    links = (entry for end in _LINEAGE_ENDS for entry in linked(crawl, end))
    processes = by_guid(client, (entry["guid"] for entry in links if entry["typeName"] in PROCESSES), related=False)
    return look_up(client, (key for key, _ in _keyed(processes) if names.owns_process(key)))


def _keyed(entities: Iterable[Json]) -> Iterator[tuple[Key, Stored]]:
    return ((key_of(entity), _stored(entity)) for entity in entities)


def _stored(entity: Json) -> Stored:
    if entity["typeName"] not in _HUBS:
        return Stored(entity["guid"], entity["attributes"])
    related = [entry for end in (*MEMBER_ENDS, *_PROCESS_ENDS) for entry in entries(entity, end)]
    states = {entry["guid"]: is_live(entry) for entry in sorted(related, key=is_live)}
    by_name, by_neighbour = defaultdict(set), defaultdict(list)
    for entry in filter(is_live, related):
        by_name[entry["typeName"], entry.get("displayText")].add(entry["guid"])
        by_neighbour[entry.get("relationshipType"), entry["guid"]].append(entry)
    namesakes = (guid for guids in by_name.values() if len(guids) > 1 for guid in guids)
    groups = (sorted(group, key=_fullest_first) for group in by_neighbour.values() if len(group) > 1)
    repeats = (entry["relationshipGuid"] for group in groups for entry in group[1:])
    return Stored(entity["guid"], entity["attributes"], states, tuple(namesakes), tuple(repeats))


def _fullest_first(entry: Json) -> tuple[int, str]:
    values = entry.get("relationshipAttributes", {}).get("attributes", {}).values()
    return -sum(map(bool, values)), entry["relationshipGuid"]
