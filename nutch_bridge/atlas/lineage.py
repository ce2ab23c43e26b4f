"""Where a dataset came from and what was made from it, by the edges that are live today."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.keys import CRAWL, SEEDLIST, SEGMENT
from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.connecting import connect
from nutch_bridge.atlas.rest.graph import by_guid, named, neighbours
from nutch_bridge.atlas.rest.search import search, where
from nutch_bridge.errors import AtlasError, UsageError

Way = Literal["upstream", "downstream"]
Direction = Literal["upstream", "downstream", "both"]

_DATASET, _PROCESS = "DataSet", "Process"
_OUR_DATASETS = (CRAWL, SEGMENT, SEEDLIST, "nutch_index")
"""Entities of these types can share a qualified name, and a request for a DataSet returns only one."""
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
    def of(cls, entity: Json, is_process: bool = False) -> "Node":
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
        return Lineage(start, {way: list(walk(client, [start], way, depth)) for way in ways})


def walk(client: Client, starts: Iterable[Node], way: Way, depth: int | None = None) -> Iterator[Hop]:
    """Breadth first, one hop a request. A single deep request would follow deleted edges, and can be cut short."""
    queue = deque((start, int(start.is_process)) for start in starts)
    seen = {start.guid for start, _ in queue}
    while queue:
        near, processes = queue.popleft()
        if near.is_process or depth is None or processes < depth:
            for far in sorted(_next_to(client, near, way)):
                yield Hop(near, far)
                if far.guid not in seen:
                    seen.add(far.guid)
                    queue.append((far, processes + far.is_process))


def _next_to(client: Client, node: Node, way: Way) -> list[Node]:
    """Only processes are read with their relationships, as a crawl's can run to megabytes."""
    params = {"direction": "INPUT" if way == "upstream" else "OUTPUT", "depth": 1}
    drawn = client.call("GET", f"/v2/lineage/{node.guid}", params)
    headers = {guid: h for guid, h in drawn.get("guidEntityMap", {}).items() if h.get("status") != "DELETED"}
    near_end, far_end = ("outputs", "inputs") if way == "upstream" else ("inputs", "outputs")
    if node.is_process:
        guids = neighbours(by_guid(client, [node.guid])[0], far_end)
        return [Node.of(header) for guid, header in headers.items() if guid in guids]
    pairs = ({edge["fromEntityId"], edge["toEntityId"]} for edge in drawn.get("relations", []))
    adjacent = {guid for pair in pairs if node.guid in pair for guid in pair - {node.guid} if guid in headers}
    return [Node.of(p, is_process=True) for p in by_guid(client, adjacent) if node.guid in neighbours(p, near_end)]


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
