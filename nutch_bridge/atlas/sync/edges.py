"""The edges from a crawl to its hosts. Atlas has several ways to write one, and each is safe only in some cases.

A host can carry its edge in its own `crawls` list. That list replaces the stored one, so it is sent only for a new
host, or to a server that is known to append it.
"""

from collections.abc import Sequence
from contextlib import suppress

from nutch_bridge.atlas.errors import ForbiddenError, RejectedError
from nutch_bridge.atlas.keys import CRAWL, EDGE, HOST, Key
from nutch_bridge.atlas.rest.client import Json
from nutch_bridge.atlas.rest.graph import by_guid, entries, is_live, linked, neighbours
from nutch_bridge.atlas.sync.job import Job, singly
from nutch_bridge.atlas.sync.plan import link_state
from nutch_bridge.atlas.sync.writer import entity_body

APPEND_OPTION = "appendRelationshipsOnPartialUpdate"

_FEW = 20
"""Up to this many edges, a request for each is quicker than reading and sending the crawl's whole list."""
_LONGEST_LIST = 2500
"""Atlas spends time on every listed edge. On HBase, a longer list is slower than a request for each edge."""
_NEW_A_LIST = 1000
_IDENTITY = ("qualifiedName", "name", "crawlId", "clusterName")
_NO_TAGS = {"typeName": EDGE, "propagateTags": "NONE"}  # Atlas 2.1 fails on a PUT without it


def to_crawl(job: Job, host: Key) -> Json:
    """The entry of a host's `crawls` list that makes its edge."""
    return _inline(job, job.names.crawl, host.as_type(EDGE))


def hosts_to_append(job: Job, hosts: list[Key]) -> set[Key]:
    """Those of the known hosts that can carry their new edge. One with a deleted edge to the crawl cannot."""
    options = job.types[HOST].get("options", {})
    hosts = [key for key in hosts if link_state(key, job.names.crawl, job.observed) == "none"]
    if len(hosts) <= _FEW or '"crawls"' not in options.get(APPEND_OPTION, "") or not job.client.may_append:
        return set()
    # The server must prove it on one host that another crawl holds. If it fails, that crawl's edge is restored.
    stored = {host["guid"]: host for host in by_guid(job.client, (job.writer.guids[key] for key in hosts[:_FEW]))}
    for key in hosts[:_FEW]:
        if others := neighbours(stored.get(job.writer.guids[key], {}), "crawls"):
            job.post([key], {key: to_crawl(job, key)})
            restored = restore_others(job, [key], only=others)
            return set() if restored or key in job.writer.rejected else set(hosts)
    return set()


def restore_others(job: Job, hosts: Sequence[Key], only: set[str] | None = None) -> int:
    """Make again the edges from other crawls that posting these hosts has deleted. Returns how many there were."""
    restored = 0
    for host in by_guid(job.client, (job.writer.guids[key] for key in hosts)):
        spared = neighbours(host, "crawls") | {job.writer.guids[job.names.crawl]}
        lost = {entry["guid"]: entry for entry in entries(host, "crawls") if entry.get("entityStatus") != "DELETED"}
        for guid in (lost.keys() if only is None else lost.keys() & only) - spared:
            ends = {
                "end1": {"guid": guid, "typeName": lost[guid]["typeName"]},
                "end2": {"guid": host["guid"], "typeName": HOST},
            }
            attributes = lost[guid].get("relationshipAttributes", {}).get("attributes", {})
            with job.writer.relationship_call(Key(HOST, host["attributes"]["qualifiedName"])):
                job.client.upload_relationship(_NO_TAGS | ends | {"attributes": attributes})
            restored += 1
    return restored


def link_by_lists(job: Job, edges: list[Key]) -> list[Key]:
    """Make edges to hosts that exist, where lists suit. Returns the edges that are left for `link_singly`."""
    edges = [key for key in edges if key not in job.postponed]
    for key in edges:
        job.writer.reject_if_missing(key, [key.as_type(HOST)])
    edges = [key for key in edges if key not in job.writer.rejected]
    length = len(job.keys(EDGE, "created", "updated", "unchanged", "removed"))
    if len(edges) <= _FEW or length > _LONGEST_LIST or not job.client.takes_long_lists:
        return edges
    done: set[Key] = set()
    for start in range(0, len(edges), _NEW_A_LIST):
        if job.has_time:
            job.progress("Linking hosts", len(done), len(edges))
            done |= _extend_list(job, edges[start : start + _NEW_A_LIST])
    job.progress("Linking hosts", len(done), len(edges))
    return [key for key in edges if key not in done]


def link_singly(job: Job, edges: list[Key]) -> None:
    def create(keys: Sequence[Key]) -> None:
        for key in keys:
            ends = {"end1": job.writer.reference(job.names.crawl), "end2": job.writer.reference(key.as_type(HOST))}
            with job.writer.relationship_call(key):
                job.client.upload_relationship(_NO_TAGS | ends | {"attributes": job.plan[key].item.attributes})

    job.run("Linking hosts", singly(edges), create)


def update_edges(job: Job) -> None:
    """The edges that are furthest from the truth go first, so that under a time limit each gets its turn."""

    def error(key: Key) -> int:
        ours, stored = job.plan[key].item.attributes, job.observed[key].attributes
        return sum(
            abs((value or 0) - (stored.get(name) or 0)) for name, value in ours.items() if name.endswith("Count")
        )

    def update(keys: Sequence[Key]) -> None:
        for key in keys:
            body = _NO_TAGS | {"guid": job.writer.guids[key], "attributes": job.plan[key].item.attributes}
            with job.writer.relationship_call(key):
                job.client.update_relationship(body)

    job.run("Updating host edges", singly(sorted(job.keys(EDGE, "updated"), key=error, reverse=True)), update)


def unlink_hosts(job: Job, edges: list[Key]) -> None:
    def delete(keys: Sequence[Key]) -> None:
        for key in keys:
            job.writer.delete_relationship(key)

    crawl = job.names.crawl
    if job.keys(CRAWL, "removed") and _FEW < len(edges) <= _LONGEST_LIST and job.client.takes_nested_relationships:
        with suppress(RejectedError, ForbiddenError):  # a request for each edge may still be allowed
            _send_list(job, job.observed[crawl].attributes, [])
            job.writer.forget(edges)
            return
    job.run("Removing host edges", singly(edges), delete)


def _extend_list(job: Job, edges: list[Key]) -> set[Key]:
    """Make many edges at once by sending `crawl.hosts`. Returns those that it could make."""
    writer, crawl = job.writer, job.names.crawl
    # Read afresh, because whatever the list leaves out is deleted, another writer's new edge included.
    stored = job.client.get_single_entity(writer.guids[crawl], minExtInfo=True)["entity"]
    kept = [entry["guid"] for entry in linked(stored, "hosts")]
    dead = {entry["guid"] for entry in entries(stored, "hosts") if not is_live(entry)}
    # Atlas may pair a listed host with a dead edge to it. It then makes no edge, and deletes a live one.
    if dead.intersection(kept):
        return set()
    known = dead.union(kept)
    if not (new := [key for key in edges if writer.guids[key.as_type(HOST)] not in known]):
        return set()
    hosts = [{"typeName": HOST, "guid": guid} for guid in kept] + [_inline(job, key.as_type(HOST), key) for key in new]
    try:
        _send_list(job, stored["attributes"], hosts)
    except RejectedError:
        return set()  # a request for each edge will show which one it was
    return set(new)


def _send_list(job: Job, stored: Json, hosts: list[Json]) -> None:
    crawl, identity = job.names.crawl, {name: stored[name] for name in _IDENTITY}
    job.client.upload_entities([entity_body(crawl, identity, hosts=hosts) | job.writer.reference(crawl)])


def _inline(job: Job, other_end: Key, edge: Key) -> Json:
    """A reference that carries the edge's attributes. Atlas stores them only when it creates the edge."""
    attributes = {"typeName": EDGE, "attributes": job.plan[edge].item.attributes}
    return job.writer.reference(other_end) | {"relationshipType": EDGE, "relationshipAttributes": attributes}
