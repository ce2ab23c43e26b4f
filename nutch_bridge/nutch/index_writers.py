"""Where the writers in `index-writers.xml` send documents, and with which fields.

The file also holds passwords, so each writer's function below picks the parameters that it needs by name.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element

from nutch_bridge.hadoop.configuration import read_xml
from nutch_bridge.nutch.configuration import NutchConf
from nutch_bridge.urls import split_without_secrets, without_secrets

_Parameters = dict[str, str]
_Places = list[tuple[str, str]]
"""Each index that a writer feeds, as its name and an address."""

_INDEXER_FIELDS = ("id", "segment", "digest", "boost")
_BASIC_FIELDS = ("host", "url", "content", "title", "cache", "tstamp")


@dataclass(frozen=True)
class Target:
    """One address at which an active writer feeds an index."""

    name: str
    kind: str
    location: str
    columns: tuple[tuple[str, str], ...]
    """Each field of Nutch's document, with a field of the index that it goes to."""


@dataclass(frozen=True)
class Writer:
    """A writer whose plugin is on."""

    plugin: str
    kind: str
    places: _Places
    element: Element = field(repr=False)
    parameters: _Parameters = field(repr=False)
    """With the passwords."""


def read_targets(conf: NutchConf, file: Path) -> tuple[list[Target], list[str]]:
    """The targets of the active writers, and notes on the writers whose index is unknown."""
    writers, doubts = read_writers(conf, file)
    targets = []
    for writer in writers:
        only = writer.parameters.get("fields", "id,title,content") if writer.kind == "CSV" else None
        columns = _columns(conf, writer.element, only)
        targets += [Target(name, writer.kind, place, columns) for name, place in writer.places]
    return targets, [f"{doubt}. If it is on, declare its index with --index." for doubt in doubts]


def read_writers(conf: NutchConf, file: Path) -> tuple[list[Writer], list[str]]:
    """Also a sentence for each writer whose index is unknown."""
    writers, doubts = [], []
    for writer_id, element in {each.get("id", ""): each for each in read_xml(file, "writers").iter("writer")}.items():
        java_class = element.get("class", "")
        if known := _WRITERS.get(java_class.removeprefix("org.apache.nutch.indexwriter.")):
            plugin, kind, places_of = known
            if not conf.has_plugin(plugin):
                continue
            parameters = _parameters(element)
            if places := [(name, place) for name, place in places_of(parameters) if name]:
                writers.append(Writer(plugin, kind, places, element, parameters))
            else:
                doubts.append(f"The {kind} writer {writer_id} names no index")
        elif "atlas" not in java_class.lower():  # Nutch's Atlas writer feeds no index of its own
            doubts.append(f"The writer {writer_id} is not one of Nutch's")
    return writers, doubts


def _parameters(writer: Element) -> _Parameters:
    """An empty value counts as unset, except in the parameters that become part of an index's name."""
    given = {parameter.get("name", ""): parameter.get("value", "").strip() for parameter in writer.iter("param")}
    return {name: value for name, value in given.items() if value or name in ("separator", "sink")}


def _columns(conf: NutchConf, writer: Element, only: str | None) -> tuple[tuple[str, str], ...]:
    """Nutch copies, then renames, then removes. A rule for a field that the document lacks does nothing."""

    def rules(action: str) -> dict[str, str]:
        return {rule.get("source", ""): rule.get("dest", "") for rule in writer.iterfind(f"mapping/{action}/field")}

    origins = {name: {name} for name in _document_fields(conf)}
    for source, destinations in rules("copy").items():
        for destination in destinations.split(",") if source in origins else ():
            origins.setdefault(destination, set()).update(origins[source])
    for source, destination in rules("rename").items():
        if moved := origins.pop(source, None):
            origins.setdefault(destination, set()).update(moved)
    kept = origins.keys() - rules("remove").keys() - {""}
    if only is not None:
        kept &= {name.strip() for name in only.split(",")}
    return tuple(sorted((origin, name) for name in kept for origin in origins[name]))


def _document_fields(conf: NutchConf) -> Iterator[str]:
    yield from _INDEXER_FIELDS
    if conf.has_plugin("index-basic"):
        yield from _BASIC_FIELDS
        if conf.properties.get("indexer.add.domain").strip().lower() == "true":
            yield "domain"


def _addresses(text: str) -> list[str]:
    """An index whose writer has no address still has its name."""
    return split_without_secrets(text) or [""]


def _solr(parameters: _Parameters) -> _Places:
    urls = _addresses(parameters.get("url", ""))
    if parameters.get("type") == "cloud":
        return [(parameters.get("collection", ""), url) for url in urls]
    return [(PurePosixPath(url.split("://")[-1].partition("/")[2]).name, url) for url in urls]


def _servers(parameters: _Parameters) -> list[str]:
    scheme = f"{parameters['scheme']}://" if "scheme" in parameters else ""
    port = f":{parameters['port']}" if "port" in parameters else ""
    return [host and f"{scheme}{host}{port}" for host in _addresses(parameters.get("host", ""))]


def _elastic(parameters: _Parameters) -> _Places:
    return [(parameters.get("index", "nutch"), server) for server in _servers(parameters)]


def _elastic_rest(parameters: _Parameters) -> _Places:
    """Each of the `languages` has an index of its own, and all other documents go to the index of the `sink`.

    Nutch does not trim the list, so a language that is written with a space matches no document.
    """
    scheme = "https" if parameters.get("https", "").lower() == "true" else "http"
    places = _elastic(parameters | {"scheme": scheme})
    if not (languages := [language for language in parameters.get("languages", "").split(",") if language]):
        return places
    separator, suffixes = parameters.get("separator", "_"), [*languages, parameters.get("sink", "others")]
    return [
        (f"{index}{separator}{suffix}", server) for index, server in places for suffix in suffixes if " " not in suffix
    ]


def _kafka(parameters: _Parameters) -> _Places:
    return [(parameters.get("topic", ""), server) for server in _servers(parameters)]


def _rabbit(parameters: _Parameters) -> _Places:
    """The unnamed exchange delivers to the queue that the routing key names."""
    name = parameters.get("exchange.name") or parameters.get("routingkey") or parameters.get("queue.name", "")
    return [(name, without_secrets(parameters.get("server.uri", "")))]


def _cloudsearch(parameters: _Parameters) -> _Places:
    """An endpoint's host is `doc-DOMAIN-ID.REGION.cloudsearch.amazonaws.com`."""
    endpoint = without_secrets(parameters.get("endpoint", ""))
    domain = re.match(r"(?:https?://)?(?:doc|search)-([a-z0-9-]+)-[a-z0-9]+\.", endpoint)
    return [(domain[1] if domain else "", endpoint)]


def _file(path: str) -> _Places:
    place = without_secrets(path) if "://" in path else path
    return [(PurePosixPath(place).name, place)]


_WRITERS: dict[str, tuple[str, str, Callable[[_Parameters], _Places]]] = {
    "solr.SolrIndexWriter": ("indexer-solr", "Solr", _solr),
    "elastic.ElasticIndexWriter": ("indexer-elastic", "Elasticsearch", _elastic),
    "elasticrest.ElasticRestIndexWriter": ("indexer-elastic-rest", "Elasticsearch", _elastic_rest),
    "opensearch1x.OpenSearch1xIndexWriter": ("indexer-opensearch-1x", "OpenSearch", _elastic),
    "kafka.KafkaIndexWriter": ("indexer-kafka", "Kafka", _kafka),
    "rabbit.RabbitIndexWriter": ("indexer-rabbit", "RabbitMQ", _rabbit),
    "cloudsearch.CloudSearchIndexWriter": ("indexer-cloudsearch", "CloudSearch", _cloudsearch),
    "csv.CSVIndexWriter": ("indexer-csv", "CSV", lambda given: _file(given.get("outpath", "csvindexwriter"))),
    "dummy.DummyIndexWriter": ("indexer-dummy", "Dummy", lambda given: _file(given.get("path", ""))),
}
"""By class: the plugin that brings it, the kind of index, and how its parameters name that index."""
