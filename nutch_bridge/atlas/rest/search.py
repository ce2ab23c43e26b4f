"""Atlas's basic search, for what cannot be found by name or by a relationship. It lags a few seconds behind writes."""

import itertools
from collections.abc import Iterator

from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.graph import missing_type_as_empty

_PAGE = 1000


def where(attribute: str, operator: str, value: str | None = None) -> Json:
    """A condition. The value travels as data, never as part of a query."""
    return {"attributeName": attribute, "operator": operator, "attributeValue": value}


def all_of(*conditions: Json) -> Json:
    return {"condition": "AND", "criterion": conditions}


def search(client: Client, type_name: str, *any_of: Json) -> Iterator[Json]:
    """The headers of the live entities of a type that meet any of the conditions, in every cluster."""
    query: Json = {"typeName": type_name, "excludeDeletedEntities": True}
    return _pages(client, query | ({"entityFilters": {"condition": "OR", "criterion": any_of}} if any_of else {}))


def history(client: Client, type_name: str, *conditions: Json) -> Iterator[Json]:
    """The headers of the live and deleted entities of exactly this type that meet all of the conditions."""
    return _pages(client, _history_query(type_name, conditions))


def count(client: Client, type_name: str, *conditions: Json) -> int:
    """How many `history` would find, by the index alone. It is too high if the index cannot test a condition."""
    return int(_ask(client, _history_query(type_name, conditions) | {"limit": 1}).get("approximateCount", -1))


def _history_query(type_name: str, conditions: tuple[Json, ...]) -> Json:
    return {"typeName": type_name, "includeSubTypes": False, "entityFilters": all_of(*conditions)}


def _pages(client: Client, query: Json) -> Iterator[Json]:
    with missing_type_as_empty():
        for offset in itertools.count(0, _PAGE):
            page = _ask(client, query | {"offset": offset, "limit": _PAGE}).get("entities", [])
            yield from page
            if len(page) < _PAGE:
                return


def _ask(client: Client, query: Json) -> Json:
    return dict(client.call("POST", "/v2/search/basic", json=query))


def short_name(header: Json, cluster: str) -> str | None:
    """An entity's qualified name without its cluster. None for an entity of another cluster."""
    name: str = (header.get("attributes") or {}).get("qualifiedName") or ""
    return name.removesuffix(f"@{cluster}") if name.endswith(f"@{cluster}") else None
