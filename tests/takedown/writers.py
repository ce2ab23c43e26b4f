"""A conf directory whose index writers point at the test's servers."""

from urllib.parse import urlsplit
from xml.sax.saxutils import quoteattr

from tests.rigs.search import SOLR_LOGIN

_CLASSES = {
    "solr": "solr.SolrIndexWriter",
    "elastic": "elastic.ElasticIndexWriter",
    "opensearch": "opensearch1x.OpenSearch1xIndexWriter",
    "kafka": "kafka.KafkaIndexWriter",
}


def solr_writer(url, **parameters):
    return "solr", {"url": url, "auth": "true", "username": SOLR_LOGIN[0], "password": SOLR_LOGIN[1]} | parameters


def elastic_writer(url, kind="opensearch", **parameters):
    parts = urlsplit(url)
    return kind, {"host": parts.hostname, "port": str(parts.port), "index": parts.path[1:]} | parameters


def write_conf(folder, *writers):
    folder.mkdir(exist_ok=True)
    site = "<property><name>plugin.includes</name><value>index.*</value></property>"
    (folder / "nutch-site.xml").write_text(f"<configuration>{site}</configuration>")
    elements = (
        f'<writer id="w{number}" class="org.apache.nutch.indexwriter.{_CLASSES[kind]}"><parameters>'
        + "".join(f"<param name={quoteattr(name)} value={quoteattr(value)}/>" for name, value in parameters.items())
        + "</parameters></writer>"
        for number, (kind, parameters) in enumerate(writers)
    )
    (folder / "index-writers.xml").write_text(f"<writers>{''.join(elements)}</writers>")
    return folder
