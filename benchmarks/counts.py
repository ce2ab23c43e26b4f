"""What each side counted. A time means nothing until the two agree."""

import functools
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import pyarrow as pa

from benchmarks import contenders
from tests.rigs import programs
from tests.rigs.atlas import AtlasServer


class HostCounts(NamedTuple):
    domain: str
    fetched: int
    urls: int


@functools.cache
def by_baseline(current: Path) -> dict[str, HostCounts]:
    with NamedTemporaryFile("r", encoding="utf-8") as file:
        programs.run(*contenders.baseline_scan(current), file.name)
        rows = (line.split("\t") for line in file)
        return {
            host: HostCounts(domain, int(fetched), int(fetched) + int(others)) for host, domain, fetched, others in rows
        }


def in_table(hosts: pa.Table) -> dict[str, HostCounts]:
    """From a catalog's table of hosts."""
    columns = (hosts[name].to_pylist() for name in ("hostname", "domain", "fetched_count", "url_count"))
    return {host: HostCounts(*values) for host, *values in zip(*columns, strict=True)}


def fetched_in_atlas(atlas: AtlasServer, crawl_id: str, cluster: str, hosts: Sequence[str]) -> dict[str, int]:
    """By host, from its live edge to the crawl."""
    found = {}
    for start in range(0, len(hosts), 50):
        names = {f"attr_{n}:qualifiedName": f"{host}@{cluster}" for n, host in enumerate(hosts[start : start + 50])}
        reply = atlas.get("/entity/bulk/uniqueAttribute/type/nutch_host", names | {"minExtInfo": True})
        found |= {
            host["attributes"]["hostname"]: edge["relationshipAttributes"]["attributes"]["fetchedCount"]
            for host in reply.get("entities", [])
            for edge in host["relationshipAttributes"]["crawls"]
            if (edge["displayText"], edge["relationshipStatus"]) == (crawl_id, "ACTIVE")
        }
    return found


def require_equal(found: Mapping[str, object], expected: Mapping[str, object], what: str) -> None:
    differing = sorted(host for host in found.keys() | expected.keys() if found.get(host) != expected.get(host))
    if differing:
        host = differing[0]
        sys.exit(
            f"error: {what} differs from the baseline's scan for {len(differing):,} hosts, "
            f"such as {host}: {found.get(host)}, not {expected.get(host)}"
        )
