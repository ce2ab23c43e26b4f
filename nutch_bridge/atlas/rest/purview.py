"""Microsoft Purview's Data Map. It is a different program that offers a part of Atlas's API."""

from typing import Any

from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.graph import by_guid, neighbours
from nutch_bridge.atlas.session import RETRY
from nutch_bridge.errors import AtlasError, UsageError

_BULK, _TYPES = "/v2/entity/bulk", "/v2/types/typedefs"
_API_VERSION = {"api-version": "2023-09-01"}
_VERSIONED = (("GET", _BULK), ("POST", _BULK), ("GET", _TYPES))
"""Of the bridge's calls, those that Microsoft's SDK sends a version with."""
_UNSUPPORTED = {
    "lineage": "returns lineage in pages, and has a different search",
    "impact": "returns lineage in pages, so datasets could be missed",
    "remove --orphans": "has a different search, so it cannot list them",
    "terms export": "stores glossaries in a different way",
}
_ATLAS_ONLY = ("servicetype", "propagateTags", "indexType")
_CURATED = ("businessAttributes", "classifications", "contacts", "customAttributes", "labels", "meanings")


class PurviewClient(Client):
    retry = RETRY.new(total=12, backoff_max=30)
    """Throttling is routine while the Data Map adds capacity."""
    has_search = propagates_tags = takes_nested_relationships = confirms_writes = False
    release, takes_long_lists = (), False
    how_to_get_rights = "The identity needs the Data Curator role in the collection."

    def require(self, command: str) -> None:
        if reason := _UNSUPPORTED.get(command):
            raise UsageError(f"`{command}` works with Apache Atlas only: Purview {reason}. Use the Purview portal.")

    @staticmethod
    def stored_name(name: str) -> str:
        return name.replace("{", "%7B").replace("}", "%7D")

    def page_of(self, guid: str) -> None:
        """The portal's addresses are no part of the API."""

    def get_entity(self, **wanted: Any) -> Json:
        found = super().get_entity(**wanted).get("entities") or []
        return {"entities": [entity for entity in found if entity.get("status") != "DELETED"]}

    def upload_entities(self, batch: list[Json]) -> Json:
        new = [entity for entity in batch if entity["guid"].startswith("-")]
        self._update([entity for entity in batch if entity not in new])
        guids = self._create(new)
        return {"guidAssignments": guids, "mutatedEntities": {"CREATE": [{"guid": guid} for guid in guids.values()]}}

    def update_relationship(self, relationship: Json) -> None:
        """With its ends and every attribute, as in Microsoft's example."""
        stored = self.call("GET", f"/v2/relationship/guid/{relationship['guid']}")["relationship"]
        super().update_relationship(_merged(stored, relationship) | {end: stored[end] for end in ("end1", "end2")})

    def _create(self, entities: list[Json]) -> dict[str, str]:
        """Only new entities are given the collection, since it would move a host that another team owns."""
        if not entities:
            return {}
        reply = self.call("POST", _BULK, {"collectionId": self._connection.collection}, {"entities": entities})
        guids = reply.get("guidAssignments") or {}
        return {entity["guid"]: guids.get(entity["guid"]) or self._guid_by_name(entity) for entity in entities}

    def _guid_by_name(self, entity: Json) -> str:
        """For a request that was sent twice: the second reply need not name what already existed."""
        name = entity["attributes"]["qualifiedName"]
        for found in self.get_entity(typeName=entity["typeName"], qualifiedName=[name])["entities"]:
            return str(found["guid"])
        raise AtlasError(f"Purview accepted {name}, and does not have it.")

    def _update(self, entities: list[Json]) -> None:
        """Read, merge and write, so that what people added stays whether Purview merges or replaces.

        There are too many relationships to send back. If Purview drops one, the import stops at this batch.
        """
        if not entities:
            return
        before = self._by_guid(entities)
        self.call("POST", _BULK, json={"entities": [_whole(before.get(e["guid"], {}), e) for e in entities]})
        after = self._by_guid(entities)
        for entity in entities:
            old, new = before.get(entity["guid"], {}), after.get(entity["guid"], {})
            unnamed = old.get("relationshipAttributes", {}).keys() - entity["relationshipAttributes"].keys()
            if lost := sorted(end for end in unnamed if neighbours(old, end) - neighbours(new, end)):
                raise AtlasError(
                    f"{entity['attributes']['qualifiedName']} lost some of its {', '.join(lost)} in Purview during "
                    "an update that did not name them, so the import stops here."
                )

    def _by_guid(self, entities: list[Json]) -> dict[str, Json]:
        return {found["guid"]: found for found in by_guid(self, (entity["guid"] for entity in entities))}

    def _ask_the_active(self, method: str, path: str, **content: Any) -> Any:
        version = _API_VERSION if (method, path.partition("?")[0]) in _VERSIONED else {}
        params = _published(content["params"] or {}) | version
        return super()._ask_the_active(method, path, params=params, json=_published(content["json"]))


def _whole(stored: Json, change: Json) -> Json:
    """An old end such as `inputs` is also listed as an attribute."""
    ends = stored.get("relationshipAttributes", {})
    attributes = {name: value for name, value in stored.get("attributes", {}).items() if name not in ends}
    return {part: stored[part] for part in _CURATED if part in stored} | _merged({"attributes": attributes}, change)


def _merged(stored: Json, change: Json) -> Json:
    return change | {"attributes": (stored.get("attributes") or {}) | change["attributes"]}


def _published(value: Any) -> Any:
    """Without the fields that Purview's API does not list."""
    if isinstance(value, dict):
        return {key: _published(part) for key, part in value.items() if key not in _ATLAS_ONLY}
    return list(map(_published, value)) if isinstance(value, list) else value
