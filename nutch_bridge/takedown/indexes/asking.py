"""Asks every index that a crawl feeds, or once fed."""

from collections.abc import Iterable, Iterator, Sequence

import requests

from nutch_bridge.catalog.crawl import Index
from nutch_bridge.errors import BridgeError
from nutch_bridge.hadoop.fs.location import StrPath
from nutch_bridge.nutch.configuration import read_conf
from nutch_bridge.nutch.index_logins import Endpoint, read_endpoints
from nutch_bridge.takedown.findings import Place, Step
from nutch_bridge.takedown.indexes.elastic import Elastic
from nutch_bridge.takedown.indexes.http import SearchError, SearchServer
from nutch_bridge.takedown.indexes.solr import Solr
from nutch_bridge.takedown.subjects import Subject

_SERVERS: dict[str, type[SearchServer]] = {"Solr": Solr, "Elasticsearch": Elastic, "OpenSearch": Elastic}


def ask_indexes(
    crawl: str, nutch_conf: StrPath | None, declared: Iterable[Index], subjects: Sequence[Subject]
) -> Iterator[Place]:
    """A place for each index in Nutch's configuration, and an unread one for each other index that is `declared`."""
    endpoints: list[Endpoint] = []
    if nutch_conf is not None:
        try:
            endpoints, doubts = read_endpoints(read_conf(nutch_conf))
        except BridgeError as error:
            doubts = [str(error)]
        yield from (Place(crawl, "index", str(nutch_conf), fault=doubt) for doubt in doubts)
    yield from (_ask(crawl, endpoint, subjects) for endpoint in endpoints)
    for index in declared:
        if not any(endpoint.is_index(index.name, index.location) for endpoint in endpoints):
            where = f"{index.name} at {index.location}" if index.location else index.name
            fault = f"The index {where} cannot be asked, as no writer in Nutch's configuration (--nutch-conf) has it"
            yield Place(crawl, "index", where, fault=fault)


def _ask(crawl: str, endpoint: Endpoint, subjects: Sequence[Subject]) -> Place:
    """The addresses of one endpoint are servers of one cluster, so the first whole answer counts."""
    kind = f"{endpoint.kind} index"
    fault = f"The {kind} {endpoint.name} cannot be asked. Only Solr, Elasticsearch and OpenSearch can, by their address"
    place = Place(crawl, kind, endpoint.name, fault=fault)
    for url in endpoint.urls if endpoint.kind in _SERVERS else ():
        place = Place(crawl, kind, url)
        with requests.Session() as session:
            try:
                _search(_SERVERS[endpoint.kind](url, session, endpoint.authorization), subjects, place)
            except SearchError as error:
                place.fault = f"The {kind} {url} cannot be searched: {error}"
            except KeyError, TypeError, ValueError, AttributeError:
                place.fault = f"The {kind} {url} cannot be searched: its reply is not one of {endpoint.kind}'s"
        if place.result != "unread":
            break
    return place


def _search(server: SearchServer, subjects: Sequence[Subject], place: Place) -> None:
    place.size = server.size()
    if place.size and not server.has_urls():
        raise SearchError("the ids of its documents are not URLs")
    for subject, hit in server.find(subjects):
        place.note(subject.name, hit)
    purpose = f"Delete it from {server.url}{'. Add your login to curl' if server.authorization else ''}"
    place.remedy = Step(purpose, server.deletion([subject for subject in subjects if subject.name in place.hits]))
