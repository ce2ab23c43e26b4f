"""A cluster name of a test's own in the shared Atlas: importing into it, and reading all of it back."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import nutch_bridge
from nutch_bridge import HostSelection
from nutch_bridge.atlas.connection import Connection
from tests.rigs.atlas import AtlasServer, eventually
from tests.truth import CRAWLS

HISTORY = ("research", "news-round2", "news-round4")
"""In this order they need every kind of write: new hosts, shared hosts, changed metrics and removals."""


@dataclass(frozen=True)
class Cluster:
    atlas: AtlasServer
    folder: Path
    name: str = field(default_factory=lambda: uuid4().hex)

    def publish(self, crawl, url=None, **options):
        """In this process, which is quicker."""
        connection = Connection((url or self.atlas.url,), self.atlas.username, self.atlas.password, **options)
        path = self.laid_out(crawl)
        catalog = nutch_bridge.scan(str(path), path.name, seeds=str(path / "seeds"))
        return nutch_bridge.publish(catalog, connection, cluster=self.name, selection=HostSelection("all"))

    def start_import(self, crawl, url, **settings):
        path = self.laid_out(crawl)
        arguments = ["-c", path.name, "-d", path, "-s", path / "seeds", "--hosts", "all"]
        return subprocess.Popen(
            [sys.executable, "-m", "nutch_bridge", "import", *arguments, "--cluster", self.name],
            env=os.environ | self.atlas.settings | {"ATLAS_URL": url} | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run_import(self, crawl, url, **settings):
        """The exit code, and all that the command printed."""
        with self.start_import(crawl, url, **settings) as process:
            output, _ = process.communicate()
        return process.returncode, output

    def contents(self):
        """Every live entity, with its live relationships, in a form that is equal across clusters."""
        self._await_search()
        found, wanted = {}, self._assets()
        while wanted:
            reply = self.atlas.get("/entity/bulk", {"guid": sorted(wanted)})
            found |= {entity["guid"]: entity for entity in reply["entities"]}
            wanted = {link["guid"] for entity in found.values() for _, link in _links(entity)} - found.keys()
        return sorted(self._described(entity) for entity in found.values())

    def _await_search(self):
        """Search lags behind. Once it shows a new entity, it shows all that were written before."""
        name = uuid4().hex
        self.atlas.call(
            "POST",
            "/entity",
            json={"entity": {"typeName": "DataSet", "attributes": {"qualifiedName": name, "name": name}}},
        )
        query = {
            "typeName": "DataSet",
            "entityFilters": {"attributeName": "name", "operator": "eq", "attributeValue": name},
        }
        assert eventually(lambda: "entities" in self.atlas.call("POST", "/search/basic", json=query), True)

    def laid_out(self, crawl):
        """Each round takes the place of the one before. A segment is removed only from where it was."""
        path = self.folder / crawl.partition("-")[0]
        shutil.rmtree(path, ignore_errors=True)
        return shutil.copytree(CRAWLS / crawl, path)

    def _assets(self):
        """By search, which also finds what is linked to nothing, and twins."""
        ours = {"attributeName": "qualifiedName", "operator": "endsWith", "attributeValue": self.name}
        query = {"typeName": "Asset", "entityFilters": ours, "excludeDeletedEntities": True, "limit": 1000}
        return {hit["guid"] for hit in self.atlas.call("POST", "/search/basic", json=query)["entities"]}

    def _described(self, entity):
        attributes = entity["attributes"] | {"lastChangeTime": bool(entity["attributes"].get("lastChangeTime"))}
        attributes |= {"inputs": None, "outputs": None}  # guids; the links below compare them by name
        links = sorted(
            (end, link["displayText"], _text(link["relationshipAttributes"].get("attributes")))
            for end, link in _links(entity)
        )
        return entity["typeName"], attributes["name"], _text(attributes).replace(self.name, "CLUSTER"), links


def _links(entity):
    for end, value in entity["relationshipAttributes"].items():
        for link in value if isinstance(value, list) else [value]:
            if link and link["relationshipStatus"] == link["entityStatus"] == "ACTIVE":
                yield end, link


def _text(value):
    return json.dumps(value, sort_keys=True)
