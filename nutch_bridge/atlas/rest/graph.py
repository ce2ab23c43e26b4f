"""Reading entities, and following their relationships."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from nutch_bridge.atlas.errors import ForbiddenError, RejectedError
from nutch_bridge.atlas.rest.client import Client, Json, query_batches
from nutch_bridge.threads import map_in_order

Done = Callable[[int, int], None]
"""Called after each request, with how many are done and how many there are."""

_READERS = 3
_NO_SUCH_GUID = "ATLAS-404-00-005"  # as after a hard delete
_NO_SUCH_TYPE = ("ATLAS-400-00-014", "ATLAS-400-00-00A")  # from a read by name, and from a search


def named(
    client: Client, type_name: str, names: Iterable[str], *, related: bool = True, done: Done | None = None
) -> list[Json]:
    """The entities of a type or its subtypes that have these qualified names. A type that the server lacks has none."""
    with missing_type_as_empty():
        return _read(client, type_name, names, related, done)
    return []


def by_guid(client: Client, guids: Iterable[str], *, related: bool = True, done: Done | None = None) -> list[Json]:
    """Without `related`, the entities lack their relationships, which are the slow part of a read."""
    return _read(client, None, guids, related, done)


def _read(client: Client, type_name: str | None, values: Iterable[str], related: bool, done: Done | None) -> list[Json]:
    """An entity that this user may not read is left out, and noted in `client.denied`."""

    def read(batch: list[str]) -> list[Json]:
        wanted = {"typeName": type_name, "qualifiedName": batch} if type_name else {"guid": batch}
        try:
            found = client.get_entity(**wanted, ignoreRelationships=not related, minExtInfo=True).get("entities", [])
        except (ForbiddenError, RejectedError) as error:  # one such entity fails the whole request
            if isinstance(error, RejectedError) and error.code != _NO_SUCH_GUID:
                raise
            if len(batch) > 1:
                return read(batch[: len(batch) // 2]) + read(batch[len(batch) // 2 :])
            if isinstance(error, ForbiddenError):
                client.denied[(type_name, batch[0]) if type_name else batch[0]] = str(error)
            return []
        # An entity that is a part of another in the same request comes in its short form.
        whole = [entity for entity in found if "relationshipAttributes" in entity]
        if related and 0 < len(whole) < len(found):
            return whole + by_guid(client, (e["guid"] for e in found if "relationshipAttributes" not in e))
        return list(found)

    batches, entities = list(query_batches(sorted(set(values)))), []
    for count, found in enumerate(map_in_order(read, batches, min(len(batches), _READERS)), start=1):
        entities += found
        if done:
            done(count, len(batches))
    return entities


@contextmanager
def missing_type_as_empty() -> Iterator[None]:
    """Leave the block if Atlas says that it lacks the type that was asked for."""
    try:
        yield
    except RejectedError as error:
        if error.code not in _NO_SUCH_TYPE:
            raise


def entries(entity: Json, end: str) -> list[Json]:
    """The relationships at one end of an entity, dead ones included. Atlas lists a corrupt one as null."""
    value = entity.get("relationshipAttributes", {}).get(end) or []
    return [entry for entry in value if entry] if isinstance(value, list) else [value]


def is_active(entity: Json) -> bool:
    """For an entity or its header. Atlas keeps deleted ones."""
    return entity.get("status") != "DELETED"


def is_live(entry: Json) -> bool:
    """Atlas lists deleted relationships, and live ones to deleted entities."""
    return "DELETED" not in (entry.get("relationshipStatus"), entry.get("entityStatus"))


def linked(entity: Json, end: str) -> list[Json]:
    """The live relationships at one end of an entity."""
    return list(filter(is_live, entries(entity, end)))


def neighbours(entity: Json, *ends: str) -> set[str]:
    """The guids to which live relationships lead."""
    return {entry["guid"] for end in ends for entry in linked(entity, end)}


def own_classifications(entity: Json) -> list[Json]:
    """Without those that have propagated to it."""
    return [tag for tag in entity.get("classifications") or () if tag["entityGuid"] == entity["guid"]]
