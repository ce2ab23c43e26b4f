"""Reading entities, and following their relationships."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from nutch_bridge.atlas.errors import RejectedError
from nutch_bridge.atlas.rest.client import Client, Json, query_batches
from nutch_bridge.threads import map_in_order

Done = Callable[[int, int], None]
"""Called after each request, with how many are done and how many there are."""

_READERS = 3
_NO_SUCH_TYPE = ("ATLAS-400-00-014", "ATLAS-400-00-00A")  # from a read by name, and from a search


def named(
    client: Client, type_name: str, names: Iterable[str], *, related: bool = True, done: Done | None = None
) -> list[Json]:
    """The entities of a type or its subtypes that have these qualified names. A type that the server lacks has none."""
    with missing_type_as_empty():
        return _read(partial(client.get_entity, typeName=type_name), "qualifiedName", names, related, done)
    return []


def by_guid(client: Client, guids: Iterable[str], *, related: bool = True, done: Done | None = None) -> list[Json]:
    """Without `related`, the entities lack their relationships, which are the slow part of a read."""
    return _read(client.get_entity, "guid", guids, related, done)


def _read(get: Callable[..., Json], by: str, values: Iterable[str], related: bool, done: Done | None) -> list[Json]:
    def read(batch: list[str]) -> Json:
        return get(**{by: batch}, ignoreRelationships=not related, minExtInfo=True)

    batches, entities = list(query_batches(sorted(set(values)))), []
    for count, reply in enumerate(map_in_order(read, batches, min(len(batches), _READERS)), start=1):
        entities += reply.get("entities", [])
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
    """The relationships at one end of an entity, dead ones included."""
    value = entity.get("relationshipAttributes", {}).get(end) or []
    return value if isinstance(value, list) else [value]


def is_live(entry: Json) -> bool:
    """Atlas lists deleted relationships, and live ones to deleted entities."""
    return "DELETED" not in (entry.get("relationshipStatus"), entry.get("entityStatus"))


def linked(entity: Json, end: str) -> list[Json]:
    """The live relationships at one end of an entity."""
    return list(filter(is_live, entries(entity, end)))


def neighbours(entity: Json, *ends: str) -> set[str]:
    """The guids to which live relationships lead."""
    return {entry["guid"] for end in ends for entry in linked(entity, end)}
