"""Type names and qualified names: the contract with the Java bridge and Nutch's Atlas index writer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote, unquote

from nutch_bridge.catalog.crawl import check_name

CRAWL = "nutch_crawl"
SEEDLIST = "nutch_seedlist"
SEGMENT = "nutch_segment"
DOMAIN = "nutch_domain"
HOST = "nutch_host"
EDGE = "nutch_crawl_hosts"
METRICS = "nutch_host_metrics"
INDEX = "nutch_index"
FORMER_HOLDING = "nutch_former_holding"
DATASET = "DataSet"
"""Atlas's own type, which is what an index has in the standard model."""
INJECT_PROCESS = "nutch_inject_process"
INDEX_PROCESS = "nutch_index_process"
PROCESSES = (INJECT_PROCESS, INDEX_PROCESS)
SPELLINGS = {HOST: "nutch_host_spellings", DOMAIN: "nutch_domain_spellings"}
"""The relationship between the Unicode and the Punycode spelling of one name, by the type at its ends."""

KINDS = {
    CRAWL: "crawls",
    SEEDLIST: "seedlists",
    SEGMENT: "segments",
    DOMAIN: "domains",
    HOST: "hosts",
    EDGE: "host edges",
    SPELLINGS[DOMAIN]: "links between a domain's spellings",
    SPELLINGS[HOST]: "links between a host's spellings",
    METRICS: "host metrics",
    INDEX: "indexes",
    DATASET: "index datasets",
    INJECT_PROCESS: "inject processes",
    INDEX_PROCESS: "index processes",
}
"""What people call each type. A type refers only to those above it."""


class Key(NamedTuple):
    """The identity of an entity. An edge from the crawl to a host has the host's qualified name."""

    type: str
    qualified_name: str

    def as_type(self, type_name: str) -> Key:
        """The same name in another type, as from a host to its edge."""
        return Key(type_name, self.qualified_name)


@dataclass(frozen=True)
class CrawlKeys:
    """The keys of one crawl's entities."""

    crawl_id: str
    cluster: str
    stored_name: Callable[[str], str] = str
    """How the server spells a name. Under another spelling, an entity could not be found again."""
    clashing_segments: frozenset[str] = frozenset()
    """The segments whose usual name is another's: `a.b.1` fits the crawl `a` as well as the crawl `a.b`."""

    def __post_init__(self) -> None:
        check_name("crawl id", self.crawl_id)
        check_name("cluster", self.cluster)

    @property
    def crawl(self) -> Key:
        return self._key(CRAWL, self.crawl_id)

    @property
    def seedlist(self) -> Key:
        return self._key(SEEDLIST, f"{self.crawl_id}.seeds")

    def segment(self, segment_name: str) -> Key:
        usual, spare = self.segment_keys(segment_name)
        return spare if segment_name in self.clashing_segments else usual

    def segment_keys(self, segment_name: str) -> tuple[Key, Key]:
        """The usual key, and one that no other segment can have, since a segment's name holds no slash."""
        crawl_id = self.crawl_id
        return self._key(SEGMENT, f"{crawl_id}.{segment_name}"), self._key(SEGMENT, f"{crawl_id}/{segment_name}/")

    def domain(self, domain: str) -> Key:
        return self._key(DOMAIN, domain)

    def host(self, hostname: str) -> Key:
        return self._key(HOST, hostname)

    def edge(self, hostname: str) -> Key:
        return self._key(EDGE, hostname)

    def metrics(self, hostname: str) -> Key:
        return self._key(METRICS, f"{self.crawl_id}/{hostname}")

    def dataset(self, index_name: str) -> Key:
        return self._key(DATASET, index_name)

    @property
    def inject_process(self) -> Key:
        return self._key(INJECT_PROCESS, f"{self.crawl_id}/inject")

    def index_process(self, index_name: str) -> Key:
        return self._key(INDEX_PROCESS, f"{self.crawl_id}/index/{quote(index_name, safe='')}")

    def owns_process(self, key: Key) -> bool:
        """Whether a process is one that the bridge made for this crawl."""
        return key == self.inject_process or (key.type == INDEX_PROCESS and bool(self.index_of(key.qualified_name)))

    def index_of(self, qualified_name: str) -> str | None:
        """The index that a process of this name declares. None if the bridge did not make it for this crawl."""
        name = unquote(qualified_name.removesuffix(f"@{self.cluster}").rpartition("/")[2])
        return name if qualified_name == self.index_process(name).qualified_name else None

    def _key(self, type_name: str, name: str) -> Key:
        return Key(type_name, f"{self.stored_name(name)}@{self.cluster}")
