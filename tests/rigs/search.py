"""A real Solr and a real OpenSearch on loopback, from Maven Central."""

import json
import tempfile
import uuid
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

import requests

from tests.rigs import java, maven
from tests.rigs.server import LOOPBACK, free_ports, running

SOLR_LOGIN = ("nutch", "solr-secret")

_SOLR = ("org.apache.solr:solr-core:9.10.1", "org.apache.solr:solr-test-framework:9.10.1")
_OPENSEARCH = (
    "org.opensearch:opensearch:3.9.0",
    "org.opensearch.plugin:transport-netty4-client:3.9.0",
    "org.opensearch.plugin:reindex-client:3.9.0",  # for deleting by query
    "org.apache.logging.log4j:log4j-core:2.25.4",
)
# As in Nutch's schema, `id` is whole, and `host` and `url` are split into words.
_SCHEMA = """<schema name="nutch" version="1.6">
  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="words" class="solr.TextField"><analyzer><tokenizer name="letter"/></analyzer></fieldType>
  <field name="id" type="string" required="true"/>
  <field name="host" type="words" stored="false"/>
  <field name="url" type="words"/>
  <uniqueKey>id</uniqueKey>
</schema>"""
_SOLR_CONFIG = """<config>
  <luceneMatchVersion>9.12</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <requestHandler name="/select" class="solr.SearchHandler">
    <lst name="defaults"><str name="defType">edismax</str><str name="qf">url</str></lst>
  </requestHandler>
</config>"""


@dataclass(frozen=True)
class Solr:
    url: str

    def new_index(self, urls) -> str:
        """The URL of a new core with a document for each URL. Every request needs SOLR_LOGIN."""
        name = f"core{uuid.uuid4().hex[:8]}"
        self._post("admin/cores", params={"action": "CREATE", "name": name, "configSet": "nutch"})
        self._post(f"{name}/update", params={"commit": "true"}, json=list(map(_document, urls)))
        return f"{self.url}/{name}"

    def _post(self, path, **content):
        requests.post(f"{self.url}/{path}", auth=SOLR_LOGIN, timeout=60, **content).raise_for_status()


@dataclass(frozen=True)
class OpenSearch:
    url: str

    def new_index(self, urls, id_type=None) -> str:
        """The URL of a new index with a document for each URL. Without an `id_type`, the mapping is the default."""
        index = f"{self.url}/index{uuid.uuid4().hex[:8]}"
        mappings = {"properties": {"id": {"type": id_type}}} if id_type else {}
        requests.put(index, json={"mappings": mappings}, timeout=60).raise_for_status()
        lines = [f"{json.dumps(line)}\n" for url in urls for line in ({"index": {"_id": url}}, _document(url))]
        if lines:
            headers = {"Content-Type": "application/x-ndjson"}
            reply = requests.post(f"{index}/_bulk?refresh=true", "".join(lines), headers=headers, timeout=60)
            assert not reply.json()["errors"], reply.text
        return index


@contextmanager
def running_solr() -> Iterator[Solr]:
    [port] = free_ports(1)
    salt = uuid.uuid4().bytes
    digest = sha256(sha256(salt + SOLR_LOGIN[1].encode()).digest()).digest()
    users = {SOLR_LOGIN[0]: f"{b64encode(digest).decode()} {b64encode(salt).decode()}"}
    files = {
        "solr.xml": "<solr/>",
        "security.json": json.dumps({"authentication": {"class": "solr.BasicAuthPlugin", "credentials": users}}),
        "configsets/nutch/conf/schema.xml": _SCHEMA,
        "configsets/nutch/conf/solrconfig.xml": _SOLR_CONFIG,
    }
    with tempfile.TemporaryDirectory(prefix="solr-") as home:
        for name, text in files.items():
            Path(home, name).parent.mkdir(parents=True, exist_ok=True)
            Path(home, name).write_text(text)
        url = f"http://{LOOPBACK}:{port}/solr"
        with _running("LoopbackSolr", _SOLR, [home, str(port)], f"{url}/admin/cores", home):
            yield Solr(url)


@contextmanager
def running_opensearch() -> Iterator[OpenSearch]:
    port, transport = free_ports(2)
    with tempfile.TemporaryDirectory(prefix="opensearch-") as home:
        settings = [f"path.home={home}", f"network.host={LOOPBACK}", f"http.port={port}", f"transport.port={transport}"]
        settings += ["discovery.type=single-node", "cluster.routing.allocation.disk.threshold_enabled=false"]
        url = f"http://{LOOPBACK}:{port}"
        with _running("LoopbackOpenSearch", _OPENSEARCH, settings, f"{url}/_cluster/health", home):
            yield OpenSearch(url)


def _running(program, artifacts, arguments, status_url, home):
    jdk = java.system_jdk()
    classpath = java.compiled(Path(__file__).with_name(f"{program}.java"), jdk, maven.classpath(*artifacts))
    return running(
        [jdk / "java", *java.SHORT_LIVED, "-Xmx512m", "-cp", classpath, program, *arguments],
        ready=lambda: requests.get(status_url, auth=SOLR_LOGIN, timeout=10).ok,
        log=Path(home, "server.log"),
        timeout=120,
    )


def _document(url):
    return {"id": url, "url": url, "host": urlsplit(url).hostname}
