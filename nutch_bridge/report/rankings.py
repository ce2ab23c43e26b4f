"""The short lists of hosts and domains that the page shows above the host table."""

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.comparison import COUNTS, Comparison

MAX_IN_TROUBLE = 6
MAX_LARGEST = 8
MAX_CHANGED = 5


def highest(table: pa.Table, column: str, limit: int) -> pa.Table:
    """The rows with the highest values above 0. The first column is the name, and breaks ties."""
    if not len(table):  # Arrow cannot select from an empty table
        return table
    order = [(column, "descending"), (table.column_names[0], "ascending")]
    rows = table.take(pc.select_k_unstable(table, limit, order))
    return rows.filter(pc.greater(rows[column], pa.scalar(0, rows[column].type)))


def largest(sites: pa.Table) -> dict[str, pa.Table]:
    """The largest hosts or domains, by each column that measures size."""
    return {column: highest(sites, column, MAX_LARGEST) for column in ("url_count", "fetched_count", "stored_bytes")}


def changed(changes: Comparison | None) -> dict[str, tuple[pa.Table, int]]:
    """For each kind of change, the first few hosts and the number of all. Empty if the changes are unknown."""
    if not changes or changes.movers is None or changes.hosts_came is None or changes.hosts_went is None:
        return {}
    lists = {"came": changes.hosts_came, "went": changes.hosts_went}
    result = {kind: (hosts[:MAX_CHANGED], len(hosts)) for kind, hosts in lists.items()}
    columns = [changes.movers[f"{name}_change"] for name in COUNTS]
    rises, falls = pc.max_element_wise(*columns), pc.negate(pc.min_element_wise(*columns))
    for kind, amounts in (("gains", rises), ("losses", falls)):
        hosts = highest(changes.movers.append_column("amount", amounts), "amount", MAX_CHANGED)
        result[kind] = hosts, pc.sum(pc.greater(amounts, 0), min_count=0).as_py()
    return result


def seed_hosts(seeds: Iterable[str], hosts: pa.Table) -> list[str]:
    """The hosts of these seed URLs that are in the crawl."""
    names = []
    for seed in seeds:
        with suppress(ValueError):
            name = (urlsplit(seed.partition(" ")[0]).hostname or "").rstrip(".")  # a label may end in " (2)"
            names.append(f"[{name}]" if ":" in name else name)
    return list(with_names(hosts.select(["hostname"]), names)["hostname"].to_pylist()) if names else []


def with_names(hosts: pa.Table, names: Iterable[str]) -> pa.Table:
    return hosts.filter(pc.is_in(hosts["hostname"], pa.array(names, pa.string())))
