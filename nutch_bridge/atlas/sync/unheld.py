"""Deletes the hosts and domains that no crawl holds and that no person has annotated."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.keys import DOMAIN, FORMER_HOLDING, HOST, KINDS, SPELLINGS
from nutch_bridge.atlas.model import server_types
from nutch_bridge.atlas.rest.client import Client, Json, query_batches
from nutch_bridge.atlas.rest.connecting import connect
from nutch_bridge.atlas.rest.graph import by_guid, entries, is_active, linked
from nutch_bridge.atlas.rest.search import search, short_name, where
from nutch_bridge.atlas.result import SyncResult
from nutch_bridge.atlas.sync.former import record_if_missing
from nutch_bridge.atlas.sync.plan import change_of
from nutch_bridge.progress import Progress, no_progress

_OWN_ATTRIBUTES = {"qualifiedName", "name", "hostname", "clusterName", "protocol"}
_OWN_RELATIONSHIPS = {"nutch_domain_hosts", *SPELLINGS.values()}
_NOTES = ("classifications", "meanings", "labels", "businessAttributes", "customAttributes")


def find_unheld(connection: Connection, cluster: str, progress: Progress = no_progress) -> list[Json]:
    with connect(connection) as client:
        client.require("remove --orphans")
        headers = (h for kind in (HOST, DOMAIN) for h in search(client, kind, where("clusterName", "eq", cluster)))
        guids = [header["guid"] for header in headers if short_name(header, cluster)]
        return _unheld(by_guid(client, guids, done=partial(progress, "Reading hosts and domains")), cluster)


def remove_unheld(
    connection: Connection, cluster: str, found: list[Json], progress: Progress = no_progress
) -> SyncResult:
    """Those that were `found` are read again first, since an import or a person may have taken one up meanwhile."""
    with connect(connection, to_write=True, progress=progress) as client:
        leaving = _unheld(by_guid(client, (entity["guid"] for entity in found)), cluster)
        if FORMER_HOLDING in server_types(client):  # a deleted host no longer leads to the crawls that once held it
            record_if_missing(client, cluster, _former_crawls(client, leaving))
        batches = list(query_batches(entity["guid"] for entity in leaving))
        for done, guids in enumerate(batches, 1):
            client.delete_entity(guids)
            progress("Removing", done, len(batches))
        return summary_of(leaving, dry_run=False)


def summary_of(entities: list[Json], *, dry_run: bool) -> SyncResult:
    names = {
        kind: [e["attributes"]["qualifiedName"] for e in entities if e["typeName"] == kind] for kind in (HOST, DOMAIN)
    }
    changes = {KINDS[kind]: change_of([("removed", name) for name in found]) for kind, found in names.items() if found}
    return SyncResult(changes, dry_run=dry_run)


def _unheld(entities: list[Json], cluster: str) -> list[Json]:
    """Hosts first. A domain goes only with all of its hosts."""
    bare = [entity for entity in entities if is_active(entity) and _is_bare(entity, cluster)]
    hosts = {entity["guid"]: entity for entity in bare if entity["typeName"] == HOST}
    domains = (entity for entity in bare if entity["typeName"] == DOMAIN)
    return [*hosts.values(), *(d for d in domains if all(host["guid"] in hosts for host in linked(d, "hosts")))]


def _is_bare(entity: Json, cluster: str) -> bool:
    """Whether it has nothing but what the bridge gives every host or domain. A crawl's edge is more than that."""
    attributes, ends = entity["attributes"], entity["relationshipAttributes"]
    return (
        attributes["qualifiedName"] == f"{attributes['name']}@{cluster}"
        and not any(entity.get(note) for note in _NOTES)
        and not any(value for name, value in attributes.items() if name not in (*_OWN_ATTRIBUTES, *ends))
        and all(link.get("relationshipType") in _OWN_RELATIONSHIPS for end in ends for link in linked(entity, end))
    )


def _former_crawls(client: Client, entities: Collection[Json]) -> dict[str, set[str]]:
    edges = [(edge["guid"], host["attributes"]["name"]) for host in entities for edge in entries(host, "crawls")]
    ids = {c["guid"]: c["attributes"]["crawlId"] for c in by_guid(client, (guid for guid, _ in edges), related=False)}
    hostnames = defaultdict(set)
    for guid, hostname in edges:
        if guid in ids:
            hostnames[ids[guid]].add(hostname)
    return hostnames
