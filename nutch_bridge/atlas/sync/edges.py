"""The edges from a crawl to its hosts. Atlas has four ways to write one, each safe only in some cases.

A host's own `crawls` is sent only as the host is created: later it would delete other crawls' edges.
"""

from collections.abc import Sequence, Sized

from nutch_bridge.atlas.errors import RejectedError
from nutch_bridge.atlas.keys import EDGE, HOST, Key
from nutch_bridge.atlas.rest.client import Json
from nutch_bridge.atlas.rest.graph import entries, is_live, linked
from nutch_bridge.atlas.sync.desired import Item
from nutch_bridge.atlas.sync.writer import Writer, entity_body

_FEW = 20
"""Up to this many, a call for each edge is quicker than reading and sending the crawl's whole list."""
_MOST_MOVED = 5000
"""Atlas rewrites each edge that changes place in a list, which for 30,000 outlasts the time-out."""
_LONGEST_LIST = 40_000
"""One that stays in its place costs a tenth of a new one, which in the end would outlast it too."""
_IDENTITY = ("qualifiedName", "name", "crawlId", "clusterName")
_NO_TAGS = {"typeName": EDGE, "propagateTags": "NONE"}  # Atlas 2.1 fails on a PUT without it


def inline_edge(other_end: Json, edge: Item) -> Json:
    """A reference that carries attributes. Atlas stores them only if it makes the edge."""
    attributes = {"typeName": EDGE, "attributes": edge.attributes}
    return other_end | {"relationshipType": EDGE, "relationshipAttributes": attributes}


def links_a_call(total: int) -> int:
    """Each list repeats all before it, so there should be few. But its new edges cost by their square."""
    return min(max(total // 10, 250), 1000)


def link_hosts(writer: Writer, crawl: Key, edges: Sequence[Item], standing: int) -> None:
    """Make the edges to hosts that exist. `standing` counts the crawl's edges that a list might move."""
    for edge in edges:
        writer.reject_if_missing(edge.key, [edge.key.as_type(HOST)])
    edges = [edge for edge in edges if edge.key not in writer.rejected]
    made = _rewrite_list(writer, crawl, add=edges) if _suits_a_list(writer, edges, standing) else set()
    for edge in edges:
        if edge.key not in made:
            ends = {"end1": writer.reference(crawl), "end2": writer.reference(edge.key.as_type(HOST))}
            with writer.relationship_call(edge.key):
                writer.client.upload_relationship(_NO_TAGS | ends | {"attributes": edge.attributes})


def update_edge(writer: Writer, edge: Item) -> None:
    """The index writer's attributes stay."""
    body = _NO_TAGS | {"guid": writer.guids[edge.key], "attributes": edge.attributes}
    with writer.relationship_call(edge.key):
        writer.client.update_relationship(body)


def unlink_hosts(writer: Writer, crawl: Key, edges: Sequence[Key], standing: int) -> None:
    unlinked = _rewrite_list(writer, crawl, drop=edges) if _suits_a_list(writer, edges, standing) else set()
    for key in edges:
        if key not in unlinked:
            with writer.relationship_call(key):
                writer.client.delete_relationship(writer.guids[key])


def _suits_a_list(writer: Writer, edges: Sized, standing: int) -> bool:
    return len(edges) > _FEW and standing <= _MOST_MOVED and writer.client.takes_nested_relationships


def _rewrite_list(writer: Writer, crawl: Key, add: Sequence[Item] = (), drop: Sequence[Key] = ()) -> set[Key]:
    """Change many edges at once through `crawl.hosts`. Returns those that it could."""
    # Read afresh, because whatever the list leaves out is deleted, another writer's new edge included.
    stored = writer.client.get_single_entity(writer.guids[crawl], minExtInfo=True)["entity"]
    dropped = {writer.guids[key] for key in drop}
    kept = [entry["guid"] for entry in linked(stored, "hosts") if entry["relationshipGuid"] not in dropped]
    if len(kept) > _LONGEST_LIST:
        return set()
    dead = {entry["guid"] for entry in entries(stored, "hosts") if not is_live(entry)}
    # Atlas may pair a listed host with a dead edge to it. It then makes no edge, and deletes a live one.
    if dead.intersection(kept):
        return set()
    known = dead.union(kept)
    new = [edge for edge in add if writer.guids[edge.key.as_type(HOST)] not in known]
    if not new and not drop:
        return set()
    hosts = [{"typeName": HOST, "guid": guid} for guid in kept]
    hosts += [inline_edge(writer.reference(edge.key.as_type(HOST)), edge) for edge in new]
    identity = {name: stored["attributes"][name] for name in _IDENTITY}
    try:
        writer.client.upload_entities([entity_body(crawl, identity, hosts=hosts) | writer.reference(crawl)])
    except RejectedError:
        return set()  # one call for each will show which it was
    return {*drop, *(edge.key for edge in new)}
