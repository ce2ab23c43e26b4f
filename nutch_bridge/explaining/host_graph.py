"""Follows links and redirects backwards from a host, to the hosts that lead to it and on to a seed's host.

Each step back is one pass over the crawl. Only one link is kept for each host that is reached, so memory follows hosts.
"""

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
from nutch_bridge.kernels.string_index import ABSENT, StringIndex
from nutch_bridge.nutch.hosts import host_runs, hosts_of
from nutch_bridge.records.selection import Selection
from nutch_bridge.records.sources import Source

MOST_STEPS = 12
_LINK = pa.schema(dict.fromkeys(("source", "target", "kind", "from", "to"), pa.string()))


@dataclass(frozen=True)
class Neighbour:
    """A host that leads to the one in question."""

    hostname: str
    links: int
    redirects: int
    example: str
    """One of its pages that does."""


class HostGraph:
    """Without seeds, a path starts at a host of the oldest segment."""

    def __init__(self, evidence: Evidence, names: list[str]) -> None:
        """`names` are the spellings of the host in question."""
        self._evidence, self._names = evidence, names
        self._starts = StringIndex(pa.chunked_array(_starting_hosts(evidence), pa.string()).unique())
        self.is_start = bool((self._starts.find(pa.array(names)) != ABSENT).any())
        links = pa.concat_tables([_LINK.empty_table(), *self._links_into(names, StringIndex(pa.array(names)))])
        self._direct = links.group_by(_LINK.names).aggregate([]).sort_by([(n, "ascending") for n in _LINK.names])

    def neighbours(self) -> list[Neighbour]:
        """Those with the most links and redirects first."""
        links = self._direct.append_column("redirects", pc.equal(self._direct["kind"], "redirect"))
        hosts = links.group_by("from").aggregate([([], "count_all"), ("redirects", "sum"), ("source", "min")])
        return [
            Neighbour(row["from"], row["count_all"] - row["redirects_sum"], row["redirects_sum"], row["source_min"])
            for row in hosts.sort_by([("count_all", "descending"), ("from", "ascending")]).to_pylist()
        ]

    def path(self) -> list[Link] | None:
        """A shortest one."""
        if self.is_start:
            return []
        onward: dict[str, tuple[Link, str]] = {}
        reached, batches = StringIndex(pa.array(self._names)), iter([self._direct])
        for _ in range(MOST_STEPS):
            known = len(reached)
            for links in batches:
                hosts = links["from"].unique()
                hosts = hosts.filter(reached.find(hosts) == ABSENT)
                reached.add(hosts)
                for row in links.take(pc.index_in(hosts, links["from"])).to_pylist():
                    onward[row["from"]] = Link(row["source"], row["target"], row["kind"]), row["to"]
                if starts := hosts.filter(self._starts.find(hosts) != ABSENT).to_pylist():
                    return list(_steps(starts[0], onward))
            if len(reached) == known:
                break
            batches = self._links_into(reached.array()[known:].to_pylist(), StringIndex(reached.array()))
        return None

    def _links_into(self, hosts: list[str], except_from: StringIndex) -> Iterator[pa.Table]:
        targets = StringIndex(pa.array(hosts))

        def convert(name: str, records: Records, _: Source) -> pa.Table:
            links = links_in(name, records, lambda urls: targets.find(hosts_of(urls)) != ABSENT)
            ends = [hosts_of(links[end].combine_chunks()) for end in ("source", "target")]
            is_new = (except_from.find(ends[0]) == ABSENT) & np.asarray(pc.not_equal(ends[0], ""))
            return pa.table([*links.select(_LINK.names[:3]).columns, *ends], _LINK).filter(is_new)

        yield from self._evidence.read("linkdb", partial(convert, "linkdb"), Selection(hosts=hosts))
        for name in ("crawldb", "crawl_fetch", "parse_data"):
            yield from self._evidence.read(name, partial(convert, name))


def _steps(host: str, onward: dict[str, tuple[Link, str]]) -> Iterator[Link]:
    while host in onward:
        link, host = onward[host]
        yield link


def _starting_hosts(evidence: Evidence) -> Iterator[pa.Array]:
    if evidence.seeds is not None:
        yield hosts_of(evidence.seeds.array())
        return
    oldest = oldest_segment(evidence)
    lists = [source for source in evidence.sources("crawl_generate") if source.segment_name == oldest]
    yield from evidence.read("crawl_generate", lambda records, _: host_runs(records).names.unique(), only=lists)
