"""Atlas's calls for glossaries, terms and assignments."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from nutch_bridge.atlas.errors import RejectedError
from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.graph import by_guid, linked

GLOSSARY, TERM = "AtlasGlossary", "AtlasGlossaryTerm"

_SOURCE = "nutch-bridge"
_ALREADY_THERE = ("ATLAS-409-00-007", "ATLAS-409-00-009")


@dataclass(frozen=True)
class Assignment:
    guid: str
    status: str | None
    """None if the bridge did not make the assignment."""


def assignments(term: Json) -> dict[str, Assignment]:
    """A term's live assignments, by the guid of their target."""
    found = {}
    for entry in linked(term, "assignedEntities"):
        values = entry.get("relationshipAttributes", {}).get("attributes", {})
        status = values.get("description") or "" if values.get("source") == _SOURCE else None
        found[entry["guid"]] = Assignment(entry["relationshipGuid"], status)
    return found


def create_glossary(client: Client, name: str) -> None:
    with _replayable():
        client.call("POST", "/v2/glossary", json={"name": name})


def create_term(client: Client, glossary_guid: str, name: str, description: str) -> None:
    """The short description is plain text. Atlas's UI takes the long one as HTML."""
    term = {"name": name, "shortDescription": description or None, "anchor": {"glossaryGuid": glossary_guid}}
    with _replayable():
        client.call("POST", "/v2/glossary/term", json=term)


def describe_term(client: Client, guid: str, description: str) -> None:
    client.call("PUT", f"/v2/glossary/term/{guid}/partial", json={"shortDescription": description})


def assign(client: Client, term_guid: str, statuses: dict[str, str]) -> None:
    """Add assignments, with a status for each target's guid."""
    body = [{"guid": guid, "relationshipAttributes": {"attributes": _ours(s)}} for guid, s in statuses.items()]
    client.call("POST", f"/v2/glossary/terms/{term_guid}/assignedEntities", json=body)


def unassign(client: Client, term_guid: str, by_target: dict[str, Assignment]) -> None:
    body = [{"guid": guid, "relationshipGuid": assignment.guid} for guid, assignment in by_target.items()]
    try:
        client.call("PUT", f"/v2/glossary/terms/{term_guid}/assignedEntities", json=body)
    except RejectedError:
        # Atlas refuses all if one is gone. If all are, the request was sent again after its reply was lost.
        (term,) = by_guid(client, [term_guid])
        if by_target.items() & assignments(term).items():
            raise


def set_status(client: Client, assignment: Assignment, status: str) -> None:
    """Atlas's own copy is sent back, because a PUT resets how tags propagate."""
    stored = client.call("GET", f"/v2/relationship/guid/{assignment.guid}")["relationship"]
    client.call("PUT", "/v2/relationship", json=stored | {"attributes": _ours(status)})


def _ours(status: str) -> Json:
    """Atlas takes `status` but never returns it, so the description repeats it."""
    return {"status": status, "description": status, "source": _SOURCE}


@contextmanager
def _replayable() -> Iterator[None]:
    """A request whose reply was lost is sent again, and then finds its own work."""
    try:
        yield
    except RejectedError as error:
        if error.code not in _ALREADY_THERE:
            raise
