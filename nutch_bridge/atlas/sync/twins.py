"""Merges twins: live entities that share a type and a qualified name. Atlas makes them when two writers race.

The oldest twin stays. It gains all that the others have, and only then are they deleted, so a merge that is cut short
loses nothing and can be run again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from nutch_bridge.atlas.keys import HOST, KINDS, Key
from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.graph import by_guid, is_active, linked, neighbours, own_classifications
from nutch_bridge.atlas.rest.search import search, where
from nutch_bridge.atlas.sync.observed import MERGING, Observed, key_of
from nutch_bridge.atlas.sync.plan import Plan, link_state
from nutch_bridge.atlas.sync.writer import unless_done
from nutch_bridge.progress import Progress
from nutch_bridge.wording import counted

Twins = dict[Key, list[Json]]
"""The entities under each name, oldest first."""

_STAGE, _A_REQUEST = "Merging twins", 25
_FREE_TEXTS = ("description", "userDescription")


@dataclass(frozen=True)
class Faults:
    twins: Twins
    repeats: Collection[str] = ()
    """The guids of relationships that repeat another between the same two entities."""

    def __bool__(self) -> bool:
        return bool(self.twins or self.repeats)

    def told(self, verb: str) -> list[str]:
        """A sentence about each kind of fault."""
        names = ", ".join(key.qualified_name for key in sorted(self.twins)[:3]) + (
            ", ..." if len(self.twins) > 3 else ""
        )
        twins = [f"{verb} the twins of {counted(len(self.twins), 'name')}: {names}"] if self.twins else []
        return twins + ([f"{verb} {counted(len(self.repeats), 'repeated relationship')}."] if self.repeats else [])


def find_faults(client: Client, crawl: Key, plan: Plan, observed: Observed) -> Faults:
    repeats = {guid for stored in observed.values() for guid in stored.repeats}
    return Faults(twins_among(client, _suspects(client, crawl, plan, observed)), repeats)


def _suspects(client: Client, crawl: Key, plan: Plan, observed: Observed) -> set[str]:
    """A read by name shows only one of two twins, so they are known by their neighbours."""
    guids = {guid for stored in observed.values() for guid in stored.namesakes}
    if crawl in observed and client.has_search:
        crawls = {header["guid"] for header in search(client, crawl.type, where("qualifiedName", "eq", crawl[1]))}
        guids |= crawls | {observed[crawl].guid} if crawls - {observed[crawl].guid} else set()
    hosts = {key: step.item.links.get("domain") for key, step in plan.items() if key.type == HOST and key in observed}
    strays = {key: domain for key, domain in hosts.items() if domain in observed and domain is not None}
    strays = {key: domain for key, domain in strays.items() if link_state(key, domain, observed) == "none"}
    for host in by_guid(client, (observed[key].guid for key in strays)):
        guids |= neighbours(host, "domain") | {observed[strays[key_of(host)]].guid}
    return guids


def twins_among(client: Client, guids: Iterable[str]) -> Twins:
    by_name = defaultdict(list)
    for entity in sorted(by_guid(client, guids), key=lambda entity: (entity["createTime"], entity["guid"])):
        if is_active(entity):
            by_name[key_of(entity)].append(entity)
    return {key: entities for key, entities in by_name.items() if len(entities) > 1}


def mend(client: Client, faults: Faults, progress: Progress) -> None:
    if twins := faults.twins:
        _merge(client, twins, progress)
    for guid in faults.repeats:
        with unless_done():
            client.delete_relationship(guid)


def _merge(client: Client, twins: Twins, progress: Progress) -> None:
    survivors = {entity["guid"]: entities[0] for entities in twins.values() for entity in entities[1:]}
    ends = ((first["guid"], entry) for first, *_ in twins.values() for _, entry in _relationships(first))
    joined = {_identity(guid, entry["guid"], entry): entry for guid, entry in ends}
    pairs = [(other, survivor) for survivor, *others in twins.values() for other in others]
    for other, survivor in pairs:
        _copy_notes(client, other, survivor)
    for done, (other, _) in enumerate(pairs):
        progress(_STAGE, done, len(pairs) + 1)
        _move_relationships(client, other, survivors, joined)
    for type_name in reversed(KINDS):  # parts first, or they would be deleted with their owner
        if of_type := {key: entities for key, entities in twins.items() if key.type == type_name}:
            for start in range(0, len(of_type), _A_REQUEST):
                _delete_all_but_first(client, dict(list(of_type.items())[start : start + _A_REQUEST]))
    progress(_STAGE, 1, 1)


def _delete_all_but_first(client: Client, twins: Twins) -> None:
    """Deleting a twin also deletes the name from Atlas's index. Only a change of name puts it back."""

    survivors = by_guid(client, (entities[0]["guid"] for entities in twins.values()))
    for survivor in survivors:  # saved with the new name, because Atlas 2.5 refuses to update a twin under the old one
        for other in twins[key_of(survivor)][1:]:
            _take_values(other, survivor)

    def rename(suffix: str) -> None:
        client.upload_entities(
            [_with(each, {"qualifiedName": key_of(each).qualified_name + suffix}) for each in survivors]
        )

    rename(MERGING)
    try:
        client.delete_entity([other["guid"] for _, *others in twins.values() for other in others])
    finally:
        rename("")


def _take_values(twin: Json, survivor: Json) -> None:
    """In memory. In a conflict the survivor wins, but two texts are joined."""
    kept, plain = survivor["attributes"], _plain_attributes(twin)
    gains = {name: value for name, value in plain.items() if value and not kept.get(name)}
    for name in _FREE_TEXTS:
        if plain.get(name) and kept.get(name) and plain[name] not in kept[name]:
            gains[name] = f"{kept[name]}\n\n{plain[name]}"
    kept |= gains
    if twin.get("customAttributes"):
        survivor["customAttributes"] = twin["customAttributes"] | survivor.get("customAttributes", {})


def _copy_notes(client: Client, twin: Json, survivor: Json) -> None:
    """Labels, business metadata and classifications. In a conflict the survivor wins."""
    path = f"/v2/entity/guid/{survivor['guid']}"
    if twin.get("labels"):
        client.call("PUT", f"{path}/labels", json=twin["labels"])
    for group, values in twin.get("businessAttributes", {}).items():
        own = survivor.get("businessAttributes", {}).get(group, {})
        client.call("POST", f"{path}/businessmetadata", json={group: values | own})
    known = {tag["typeName"] for tag in own_classifications(survivor)}
    if tags := [tag for tag in own_classifications(twin) if tag["typeName"] not in known]:
        tags = [tag | {"entityGuid": survivor["guid"]} for tag in tags]
        client.call("POST", f"{path}/classifications", json=tags)
        survivor["classifications"] = [*survivor.get("classifications", []), *tags]


def _with(entity: Json, attributes: Json) -> Json:
    """Change an entity's attributes in memory, and return the body that saves it."""
    entity["attributes"] |= attributes
    body = {name: entity[name] for name in ("typeName", "guid", "customAttributes") if name in entity}
    # Atlas wants to see the owner of a part. Lists are left out, since a list would replace the stored one.
    singles = {end: entry for end, entry in _relationships(entity) if entity["relationshipAttributes"][end] is entry}
    ends = {end: {"guid": entry["guid"], "typeName": entry["typeName"]} for end, entry in singles.items()}
    return body | {"attributes": _plain_attributes(entity), "relationshipAttributes": ends}


def _plain_attributes(entity: Json) -> Json:
    return {name: value for name, value in entity["attributes"].items() if name not in entity["relationshipAttributes"]}


def _move_relationships(client: Client, twin: Json, survivors: dict[str, Json], joined: dict[object, Json]) -> None:
    """`joined` has the relationships that the survivors have so far."""

    def staying(guid: str) -> str:
        return str(survivors[guid]["guid"]) if guid in survivors else guid

    for end, entry in _relationships(twin):
        survivor, identity = survivors[twin["guid"]], _identity(staying(twin["guid"]), staying(entry["guid"]), entry)
        if identity in joined:
            _fill_in(client, joined[identity], entry)
        elif isinstance(twin["relationshipAttributes"][end], list) or not linked(survivor, end):
            old = client.get_relationship(entry["relationshipGuid"])["relationship"]
            new = {name: old[name] for name in ("typeName", "attributes", "propagateTags") if name in old}
            new |= {e: {"guid": staying(old[e]["guid"]), "typeName": old[e]["typeName"]} for e in ("end1", "end2")}
            joined[identity] = entry | {"relationshipGuid": None}
            with unless_done():
                joined[identity]["relationshipGuid"] = client.upload_relationship(new)["guid"]
        if entry["guid"] not in survivors:  # or the other end would be deleted with the twin, or keep showing it
            with unless_done():
                client.delete_relationship(entry["relationshipGuid"])


def _fill_in(client: Client, kept: Json, repeat: Json) -> None:
    """Give a relationship the values that only its repeat has, such as the counts of Nutch's index writer."""
    ours, theirs = (entry.get("relationshipAttributes", {}).get("attributes", {}) for entry in (kept, repeat))
    if kept["relationshipGuid"] and (gains := {k: value for k, value in theirs.items() if value and not ours.get(k)}):
        stored = client.get_relationship(kept["relationshipGuid"])["relationship"]
        client.update_relationship(stored | {"attributes": gains})


def _relationships(entity: Json) -> list[tuple[str, Json]]:
    return [(end, entry) for end in entity["relationshipAttributes"] for entry in linked(entity, end)]


def _identity(one: str, other: str, entry: Json) -> object:
    return entry["relationshipType"], frozenset((one, other))
