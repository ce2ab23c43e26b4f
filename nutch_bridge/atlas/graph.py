"""Reading entities, and following their relationships."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from nutch_bridge.atlas.client import Client, Json, query_batches
from nutch_bridge.atlas.errors import RejectedError

_NO_SUCH_TYPE = ("ATLAS-400-00-014", "ATLAS-400-00-00A")  # from a read by name, and from a search


def named(client: Client, type_name: str, qualified_names: Iterable[str], *, related: bool = True) -> list[Json]:
    """Those that exist, of a type or its subtypes. A type that the server lacks has none."""
    with missing_type_as_empty():
        return _read_all(client, type_name, qualified_names, related)
    return []


@contextmanager
def missing_type_as_empty() -> Iterator[None]:
    """Leave the block if Atlas says that it lacks the type that was asked for."""
    try:
        yield
    except RejectedError as error:
        if error.code not in _NO_SUCH_TYPE:
            raise


def by_guid(client: Client, guids: Iterable[str]) -> list[Json]:
    return _read_all(client, None, guids, related=True)


def _read_all(client: Client, type_name: str | None, wanted: Iterable[str], related: bool) -> list[Json]:
    batches = query_batches(sorted(set(wanted)))
    return [entity for batch in batches for entity in read_batch(client, type_name, batch, related=related)]


def read_batch(client: Client, type_name: str | None, batch: list[str], *, related: bool) -> list[Json]:
    """One request: by qualified name or, without a type, by guid."""
    wanted = {"guid": batch} if type_name is None else {"typeName": type_name, "qualifiedName": batch}
    reply = client.get_entity(**wanted, ignoreRelationships=not related, minExtInfo=True)
    return list(reply.get("entities", []))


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
