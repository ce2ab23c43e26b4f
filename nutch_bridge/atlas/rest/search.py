"""Atlas's basic search, for what cannot be found by name or by a relationship. It lags a few seconds behind writes."""

from collections.abc import Iterator
from itertools import count

from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.graph import missing_type_as_empty

_PAGE = 1000


def where(attribute: str, operator: str, value: str | None = None) -> Json:
    """A condition. The value travels as data, never as part of a query."""
    return {"attributeName": attribute, "operator": operator, "attributeValue": value}


def search(client: Client, type_name: str, *any_of: Json) -> Iterator[Json]:
    """The headers of the live entities of a type that meet any of the conditions, in every cluster."""
    query: Json = {"typeName": type_name, "excludeDeletedEntities": True, "limit": _PAGE}
    if any_of:
        query["entityFilters"] = {"condition": "OR", "criterion": list(any_of)}
    with missing_type_as_empty():
        for offset in count(0, _PAGE):
            page = client.call("POST", "/v2/search/basic", json=query | {"offset": offset}).get("entities", [])
            yield from page
            if len(page) < _PAGE:
                return


def short_name(header: Json, cluster: str) -> str | None:
    """An entity's qualified name without its cluster. None for an entity of another cluster."""
    name: str = header.get("attributes", {}).get("qualifiedName") or ""
    return name.removesuffix(f"@{cluster}") if name.endswith(f"@{cluster}") else None
