"""Where a dataset came from and what was made from it, by the edges that are live today."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.keys import CRAWL, SEEDLIST, SEGMENT
from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.connecting import connect
from nutch_bridge.atlas.rest.graph import by_guid, is_active, linked, named, neighbours
from nutch_bridge.atlas.rest.search import search, where
from nutch_bridge.errors import AtlasError, UsageError

Way = Literal["upstream", "downstream"]
Direction = Literal["upstream", "downstream", "both"]

_DATASET, _PROCESS = "DataSet", "Process"
_OUR_DATASETS = (CRAWL, SEGMENT, SEEDLIST, "nutch_index")
"""Entities of these types can share a qualified name, and a request for a DataSet returns only one."""
_ENDS = {"upstream": ("inputs", "outputFromProcesses"), "downstream": ("outputs", "inputToProcesses")}
"""The relationships that lead on from a process, and from a dataset."""
_SURELY_WHOLE = 1000
"""From 2.3 on, Atlas cuts its lineage without a word, by default after 9,000 relations."""
_LONGEST_NAME = 2000


@dataclass(frozen=True, order=True)
class Node:
    """A dataset or a process."""

    name: str
    type: str
    qualified_name: str
    guid: str
    is_process: bool = False

    @classmethod
    def of(cls, entity: Json, is_process: bool = False) -> Node:
        qualified_name = entity["attributes"].get("qualifiedName") or entity["guid"]
        name = entity["attributes"].get("name") or qualified_name
        return cls(name, entity["typeName"], qualified_name, entity["guid"], is_process)


class Hop(NamedTuple):
    """One edge, in the direction of the walk."""

    near: Node
    far: Node


@dataclass(frozen=True)
class Lineage:
    start: Node
    steps: dict[Way, list[Hop]]
    """The hops in each direction that was asked for, nearest first."""
    unseen: tuple[str, ...] = ()
    """What this user may not read. The lineage may go on behind it."""

    @property
    def nodes(self) -> list[Node]:
        return list(dict.fromkeys([self.start, *(step.far for steps in self.steps.values() for step in steps)]))

    @property
    def edges(self) -> list[tuple[Node, Node]]:
        """Each edge once, in the direction in which data flows."""
        upstream = [(far, near) for near, far in reversed(self.steps.get("upstream", []))]
        return list(dict.fromkeys([*upstream, *self.steps.get("downstream", [])]))


def lineage(
    name: str,
    connection: Connection,
    *,
    cluster: str = "primary",
    type_name: str | None = None,
    direction: Direction = "both",
    depth: int | None = None,
) -> Lineage:
    """The lineage of a dataset or process, through at most `depth` processes each way."""
    ways: tuple[Way, ...] = ("upstream", "downstream") if direction == "both" else (direction,)
    with connect(connection) as client:
        client.require("lineage")
        start = _find(client, name.strip(), cluster, type_name)
        steps = {way: list(walk(client, [start], way, depth)) for way in ways}
        return Lineage(start, steps, tuple(dict.fromkeys(client.denied.values())))


def walk(client: Client, starts: Iterable[Node], way: Way, depth: int | None = None) -> Iterator[Hop]:
    """Breadth first, by reading the entities. Atlas's own lineage follows deleted edges, and can be cut short."""
    level = {start: int(start.is_process) for start in starts}
    nodes, entities = {start.guid: start for start in level}, dict[str, Json]()
    while level := {near: hops for near, hops in level.items() if near.is_process or depth is None or hops < depth}:
        entities |= _read(client, {near.guid: near.type for near in level if near.guid not in entities})
        fars = {near: _next_to(client, near, entities[near.guid], way) for near in level if near.guid in entities}
        entities |= _read(
            client, {guid: kind for far in fars.values() for guid, kind in far.items() if guid not in nodes}
        )
        next_level = {}
        for near, guids in fars.items():
            for far in sorted(
                nodes.get(g) or Node.of(entities[g], not near.is_process) for g in guids if g in entities
            ):
                yield Hop(near, far)
                if far.guid not in nodes:
                    nodes[far.guid], next_level[far] = far, level[near] + far.is_process
        level = next_level


def _read(client: Client, types: dict[str, str]) -> dict[str, Json]:
    """Entities by guid. Crawls come without their relationships, which can run to megabytes."""
    crawls = {guid for guid, type_name in types.items() if type_name == CRAWL}
    found = by_guid(client, crawls, related=False) + by_guid(client, types.keys() - crawls)
    return {entity["guid"]: entity for entity in found}


def _next_to(client: Client, node: Node, entity: Json, way: Way) -> dict[str, str]:
    """The type of each neighbour, by guid."""
    process_end, dataset_end = _ENDS[way]
    if node.type == CRAWL:
        params = {"direction": "INPUT" if way == "upstream" else "OUTPUT", "depth": 1}
        relations = client.call("GET", f"/v2/lineage/{node.guid}", params).get("relations", [])
        if len(relations) < _SURELY_WHOLE:
            pairs = ({edge["fromEntityId"], edge["toEntityId"]} for edge in relations)
            processes = by_guid(client, {guid for pair in pairs if node.guid in pair for guid in pair - {node.guid}})
            back = "outputs" if way == "upstream" else "inputs"
            return {p["guid"]: p["typeName"] for p in processes if is_active(p) and node.guid in neighbours(p, back)}
        [entity] = by_guid(client, [node.guid])
    return {
        entry["guid"]: entry["typeName"] for entry in linked(entity, process_end if node.is_process else dataset_end)
    }


def _find(client: Client, name: str, cluster: str, type_name: str | None) -> Node:
    """Tries the name as a qualified name, then with the cluster added, then as a plain name."""
    if not 0 < len(name) <= _LONGEST_NAME:
        raise UsageError(f"a name must have from 1 to {_LONGEST_NAME:,} characters")
    for reading, text in ((_qualified, name), (_qualified, f"{name}@{cluster}"), (_search, name)):
        found = sorted({node for node in reading(client, text, type_name) if type_name in (None, node.type)})
        if len(found) == 1:
            return found[0]
        if found:
            choices = "".join(f"\n  {node.qualified_name!r} --type {node.type}" for node in found)
            raise UsageError(f"{name!r} could be any of these. Name one:{choices}")
    raise AtlasError(
        f"Atlas has no {type_name or 'dataset or process'} called {name!r} or {f'{name}@{cluster}'!r}. "
        "Letter case counts. For a host or domain, use `nutch-bridge impact`."
    )


def _qualified(client: Client, name: str, type_name: str | None) -> list[Node]:
    def nodes(of_type: str, is_process: bool = False) -> list[Node]:
        return [Node.of(entity, is_process) for entity in named(client, of_type, [name], related=False)]

    processes, datasets = nodes(_PROCESS, is_process=True), nodes(_DATASET)
    if datasets and not any(process.type == type_name for process in processes):
        datasets += [node for of_type in ([type_name] if type_name else _OUR_DATASETS) for node in nodes(of_type)]
    return processes + datasets


def _search(client: Client, name: str, type_name: str | None) -> Iterator[Node]:
    for supertype in (_DATASET, _PROCESS):
        for header in search(client, supertype, where("name", "eq", name)):
            if header["attributes"].get("name") == name:
                yield Node.of(header, is_process=supertype == _PROCESS)
