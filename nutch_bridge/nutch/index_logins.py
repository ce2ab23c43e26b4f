"""How to reach the indexes in `index-writers.xml`: their URLs, and the login that Nutch's writer would send."""

from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from nutch_bridge.nutch.configuration import NutchConf
from nutch_bridge.nutch.index_writers import Writer, read_writers


@dataclass(frozen=True)
class Endpoint:
    """One index. It is never stored or printed whole."""

    name: str
    kind: str
    addresses: tuple[str, ...]
    """As the catalog records them."""
    urls: tuple[str, ...] = ()
    """The index at each server of its cluster, for a kind that is reached by HTTP."""
    authorization: str | None = field(default=None, repr=False)
    """The value of the HTTP header."""

    def is_index(self, name: str, location: str | None) -> bool:
        """Whether this is an index that the catalog has recorded. A cluster may have changed some of its servers."""
        return name == self.name and (location is None or not set(location.split(", ")).isdisjoint(self.addresses))


def read_endpoints(conf: NutchConf) -> tuple[list[Endpoint], list[str]]:
    """Also notes on the writers whose index is unknown."""
    writers, notes = read_writers(conf, conf.writers_file) if conf.writers_file else ([], [])
    endpoints = []
    for writer in writers:
        # Unless it is a cloud, Nutch writes each document to every Solr in the list.
        is_cluster = writer.kind != "Solr" or writer.parameters.get("type") == "cloud"
        groups: dict[tuple[str, str], list[str]] = {}
        for name, address in writer.places:
            groups.setdefault((name, "" if is_cluster else address), []).append(address)
        for (name, _), addresses in groups.items():
            urls = (_url(writer, name, address) for address in addresses if address)
            endpoints.append(Endpoint(name, writer.kind, tuple(addresses), tuple(urls), _authorization(writer)))
    return endpoints, notes


def _url(writer: Writer, name: str, address: str) -> str:
    given, address = writer.parameters, address.rstrip("/")
    if writer.kind == "Solr":
        return f"{address}/{quote(name, safe='')}" if given.get("type") == "cloud" else address
    port = "" if "port" in given else ":9200" if writer.plugin == "indexer-elastic-rest" else ":9300"
    return f"{'' if '://' in address else 'http://'}{address}{port}/{quote(name, safe='')}"


def _authorization(writer: Writer) -> str | None:
    given = writer.parameters.get
    is_on = given("auth", "").lower() == "true"
    match writer.plugin:
        case "indexer-solr" if is_on and given("auth.header.name") and given("auth.header.value"):
            return f"{given('auth.header.name')} {given('auth.header.value')}"
        case "indexer-solr" if is_on and given("username") and given("password"):
            return _basic(given("username", ""), given("password", ""))
        case "indexer-solr":
            return _typed_login(given("url", ""))
        case "indexer-elastic" if is_on:
            return _basic(given("username", "elastic"), given("password", ""))
        case "indexer-elastic-rest" if given("user") and given("password"):
            return _basic(given("user", ""), given("password", ""))
        case "indexer-opensearch-1x":
            return _basic(given("username", "admin"), given("password", "admin"))
    return None


def _typed_login(urls: str) -> str | None:
    """The login in a single URL. In a list, it would reach the other servers too."""
    try:
        url = urlsplit(urls)
    except ValueError:
        return None
    return _basic(unquote(url.username or ""), unquote(url.password)) if url.password and "," not in urls else None


def _basic(user: str, password: str) -> str:
    return f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}"
