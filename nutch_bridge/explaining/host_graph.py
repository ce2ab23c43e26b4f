"""Which hosts lead to which, by all the links and redirects that a crawl records. Memory follows the pairs of hosts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.explaining.evidence import Evidence
from nutch_bridge.explaining.links import Link, links_in
from nutch_bridge.explaining.paths import oldest_segment
from nutch_bridge.hadoop.records import Records
from nutch_bridge.nutch.hosts import host_runs, hosts_of
from nutch_bridge.records.sources import Source

_SCHEMA = pa.schema(dict.fromkeys(("from", "to", "source", "target", "kind"), pa.string()))
_TIDY_ROWS = 1 << 18


@dataclass(frozen=True)
class Neighbour:
    """A host that leads to the one in question."""

    hostname: str
    links: int
    redirects: int
    example: str
    """One of its pages that does."""


class HostGraph:
    def __init__(self, evidence: Evidence, names: list[str]) -> None:
        """`names` are the spellings of the host in question."""
        self._names, self._edges = pa.array(names), _SCHEMA.empty_table()
        tidy_at = _TIDY_ROWS
        for name in ("linkdb", "crawldb", "crawl_fetch", "parse_data"):
            for edges in evidence.read(name, partial(self._between_hosts, name)):
                self._edges = pa.concat_tables([self._edges, edges])
                if len(self._edges) > tidy_at:
                    self._edges = self._thinned(self._edges)
                    tidy_at = 2 * len(self._edges) + _TIDY_ROWS
        self._edges = self._thinned(self._edges).sort_by([("source", "ascending"), ("target", "ascending")])
        self._starts = pa.chunked_array(_starting_hosts(evidence), pa.string()).unique()
        self.is_start = bool(pc.is_in(self._names, self._starts).true_count)

    def neighbours(self) -> list[Neighbour]:
        """Those with the most links and redirects first."""
        into = self._edges.filter(pc.field("to").isin(self._names))
        into = into.append_column("redirects", pc.equal(into["kind"], "redirect"))
        hosts = into.group_by("from").aggregate([([], "count_all"), ("redirects", "sum"), ("source", "min")])
        rows = hosts.sort_by([("count_all", "descending"), ("from", "ascending")]).to_pylist()
        return [
            Neighbour(r["from"], r["count_all"] - r["redirects_sum"], r["redirects_sum"], r["source_min"]) for r in rows
        ]

    def path(self) -> list[Link] | None:
        """A shortest one, found backwards."""
        if self.is_start:
            return []
        levels, reached, frontier = list[pa.Table](), self._names, self._names
        while len(level := self._edges.filter(pc.field("to").isin(frontier) & ~pc.field("from").isin(reached))):
            if len(first := level.filter(pc.field("from").isin(self._starts))):
                steps = first[:1].to_pylist()
                for nearer in reversed(levels):
                    steps += nearer.filter(pc.field("from") == steps[-1]["to"])[:1].to_pylist()
                return [Link(step["source"], step["target"], step["kind"]) for step in steps]
            levels.append(level)
            frontier = level["from"].unique()
            reached = pa.concat_arrays([reached, frontier])
        return None

    def _between_hosts(self, name: str, records: Records, _: Source) -> pa.Table:
        links = links_in(name, records, lambda targets: np.ones(len(targets), bool))
        hosts = [hosts_of(links[end].combine_chunks()) for end in ("source", "target")]
        edges = pa.table([*hosts, *links.select(_SCHEMA.names[2:]).columns], _SCHEMA)
        is_inward = pc.field("from").isin(self._names) | (pc.field("from") == pc.field("to"))
        return self._thinned(edges.filter(~is_inward & (pc.field("from") != "") & (pc.field("to") != "")))

    def _thinned(self, edges: pa.Table) -> pa.Table:
        """Each link to the host in question once, and one link for each other pair of hosts."""
        is_into = pc.is_in(edges["to"], self._names)
        keys = {end: pc.if_else(is_into, edges[url], edges[end]) for end, url in (("from", "source"), ("to", "target"))}
        numbered = pa.table(keys | {"kind": edges["kind"], "row": np.arange(len(edges))})
        return edges.take(
            numbered.group_by(["from", "to", "kind"], use_threads=False).aggregate([("row", "min")])["row_min"]
        )


def _starting_hosts(evidence: Evidence) -> Iterator[pa.Array]:
    if evidence.seeds is not None:
        yield hosts_of(evidence.seeds.array())
        return
    oldest = [
        source for source in evidence.sources("crawl_generate") if source.segment_name == oldest_segment(evidence)
    ]
    yield from evidence.read("crawl_generate", lambda records, _: host_runs(records).names.unique(), only=oldest)
