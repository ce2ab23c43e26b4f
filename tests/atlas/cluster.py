"""One cluster name in a real Atlas: the bridge's way in, and other people's, by plain REST."""

from dataclasses import dataclass, field
from uuid import uuid4

import requests

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.sync.publishing import publish
from nutch_bridge.atlas.sync.removal import remove
from tests.rigs.atlas import AtlasServer


@dataclass(frozen=True)
class Cluster:
    server: AtlasServer
    name: str = field(default_factory=lambda: uuid4().hex)

    @property
    def connection(self):
        return Connection((self.server.url,), self.server.username, self.server.password)

    def publish(self, catalog, **options):
        return publish(catalog, self.connection, cluster=self.name, **options)

    def remove(self, crawl_id, **options):
        return remove(crawl_id, self.connection, cluster=self.name, **options)

    def send(self, method, path, body=None):
        login = (self.server.username, self.server.password)
        url = f"{self.server.url}/api/atlas/v2{path}"
        reply = requests.request(method, url, json=body, auth=login, timeout=120)
        assert reply.ok, reply.text
        return reply.json() if reply.content else None

    def post(self, type_name, short_name, ends=None, **attributes):
        """Create or update an entity, and return a reference to it."""
        attributes = {"qualifiedName": f"{short_name}@{self.name}", "name": short_name} | attributes
        entity = {"typeName": type_name, "guid": "-1", "attributes": attributes}
        reply = self.send("POST", "/entity", {"entity": entity | {"relationshipAttributes": ends or {}}})
        return {"typeName": type_name, "guid": reply["guidAssignments"]["-1"]}

    def entity(self, type_name, short_name):
        params = {"attr_0:qualifiedName": f"{short_name}@{self.name}", "minExtInfo": True}
        found = self.server.get(f"/entity/bulk/uniqueAttribute/type/{type_name}", params).get("entities")
        return found[0] if found else None

    def linked(self, crawl_id, end):
        """The live relationships at one end of a crawl, by the name of the entity at the other."""
        links = live(self.entity("nutch_crawl", crawl_id), end)
        by_name = {link["displayText"]: link for link in links}
        assert len(by_name) == len(links), f"a name comes twice among the crawl's {end}"
        return by_name

    def edges(self, crawl_id="news"):
        """The attributes of each live edge, by host name."""
        links = self.linked(crawl_id, "hosts")
        return {name: link["relationshipAttributes"].get("attributes", {}) for name, link in links.items()}

    def metrics(self, crawl_id="news"):
        """The attributes of each live metrics entity, by host name."""
        guids = [link["guid"] for link in self.linked(crawl_id, "hostMetrics").values()]
        params = {"guid": guids, "ignoreRelationships": True}
        entities = self.server.get("/entity/bulk", params)["entities"] if guids else []
        return {entity["attributes"]["hostname"]: entity["attributes"] for entity in entities}

    def mark_indexed(self, crawl_id, hostname, count):
        """What Nutch's Atlas index writer does to an edge."""
        guid = self.linked(crawl_id, "hosts")[hostname]["relationshipGuid"]
        edge = {"guid": guid, "typeName": "nutch_crawl_hosts", "propagateTags": "NONE"}
        attributes = {"indexedCount": count, "lastIndexedTime": 1_700_000_000_000}
        self.send("PUT", "/relationship", edge | {"attributes": attributes})


def live(entity, end):
    value = entity["relationshipAttributes"].get(end) or []
    links = value if isinstance(value, list) else [value]
    return [link for link in links if link["relationshipStatus"] == link["entityStatus"] == "ACTIVE"]


def column(attributes_by_host, name="fetchedCount"):
    return {host: attributes.get(name) for host, attributes in attributes_by_host.items()}


def changed(result):
    """The counts of a result that are writes, as `{"hosts created": 2}`."""
    return {
        f"{kind} {action}": getattr(change, action)
        for kind, change in result.changes.items()
        for action in ("created", "updated", "removed")
        if getattr(change, action)
    }
