"""Sends entities and relationships, and carries on past any single one that Atlas rejects."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

from nutch_bridge.atlas.errors import ForbiddenError, RejectedError
from nutch_bridge.atlas.keys import Key
from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.sync.desired import Item

_EXISTS = ("ATLAS-409-00-004",)
_GONE = ("ATLAS-404-00-00F", "ATLAS-404-00-00C")
"""The relationship is deleted, or is gone after a hard delete."""


@dataclass(frozen=True)
class Writer:
    client: Client
    guids: dict[Key, str]
    """The guid of everything that is in Atlas by now."""
    rejected: dict[Key, str] = field(default_factory=dict)
    """What was not written, and why."""
    created: set[Key] = field(default_factory=set)
    found: set[Key] = field(default_factory=set)
    """What was planned as new, and was found before it was written. Another writer has made it."""
    overwritten: set[Key] = field(default_factory=set)
    """What was written as new, and already existed. Another writer has made it, or the request was sent twice."""
    _placeholders: dict[Key, str] = field(default_factory=dict)
    _numbers: Iterator[int] = field(default_factory=lambda: count(1))

    def post(self, items: Sequence[Item], body_of: Callable[[Key], Json]) -> None:
        """Create or update entities in one transaction. If Atlas rejects it, halve it to find the cause.

        An item may link to a new one before it.
        """
        batch = {item.key for item in items if item.key not in self.rejected}
        for item in items:
            self.reject_if_missing(item.key, set(item.links.values()) - batch)
            batch -= {item.key} if item.key in self.rejected else set()
        if not (keys := [item.key for item in items if item.key in batch]):
            return
        try:
            reply = self.client.upload_entities([body_of(key) | self.reference(key) for key in keys])
        except (RejectedError, ForbiddenError) as error:
            if len(items) == 1:
                self.rejected[keys[0]] = str(error)
            else:
                self.post(items[: len(items) // 2], body_of)
                self.post(items[len(items) // 2 :], body_of)
            return
        made = {header["guid"] for header in reply.get("mutatedEntities", {}).get("CREATE", [])}
        for key in [key for key in keys if key not in self.guids]:
            self.guids[key] = reply["guidAssignments"][self._placeholders.pop(key)]
            (self.created if self.guids[key] in made else self.overwritten).add(key)

    def note_found(self, guids: dict[Key, str]) -> None:
        self.found.update(key for key in guids if key not in self.guids)
        self.guids.update(guids)

    def forget(self, removed: Sequence[Key]) -> None:
        for key in removed:
            del self.guids[key]

    def delete_relationship(self, key: Key) -> None:
        with self.relationship_call(key, _GONE):
            self.client.delete_relationship(self.guids[key])
        self.forget([key])

    def reference(self, key: Key) -> Json:
        """By its guid or, for an entity that the same request creates, by a placeholder."""
        if key not in self.guids and key not in self._placeholders:
            self._placeholders[key] = f"-{next(self._numbers)}"
        return {"typeName": key.type, "guid": self.guids.get(key) or self._placeholders[key]}

    def reject_if_missing(self, key: Key, targets: Iterable[Key]) -> None:
        """Count an entity or edge as rejected if it refers to something that is not in Atlas."""
        for missing in (target for target in targets if target not in self.guids):
            self.rejected[key] = f"It needs {missing.qualified_name}."

    @contextmanager
    def relationship_call(self, key: Key, done_if: Sequence[str] = _EXISTS) -> Iterator[None]:
        """Atlas has no bulk call for relationships, so a rejection is about this one."""
        try:
            with unless_done(done_if):
                yield
        except (RejectedError, ForbiddenError) as error:
            self.rejected[key] = str(error)


@contextmanager
def unless_done(codes: Sequence[str] = _EXISTS + _GONE) -> Iterator[None]:
    """Accept that a relationship's request has already been carried out, as it has if the first reply was lost."""
    try:
        yield
    except RejectedError as error:
        if error.code not in codes:
            raise


def entity_body(key: Key, attributes: Json, **ends: Json | list[Json]) -> Json:
    """An end that is left out stays as it is. A list replaces the end's whole list."""
    attributes = {"qualifiedName": key.qualified_name} | attributes
    return {"typeName": key.type, "attributes": attributes, "relationshipAttributes": ends}
