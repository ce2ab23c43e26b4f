"""The host table: its columns, and which hosts get a row when there is no room for all."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, zip_longest
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.monitoring.trouble import Trouble
from nutch_bridge.report import formats
from nutch_bridge.report.rankings import highest, with_names

MAX_HOSTS = 10_000
MAX_BYTES = 3_000_000
TOP_PER_COLUMN = 100
TOP_BY_URLS = 1_000

_TITLES = {
    "url_count": "URLs",
    "fetched_count": "Fetched",
    "unfetched_count": "Unfetched",
    "gone_count": "Gone",
    "tried_count": "Tried",
    "robots_denied_count": "Denied",
    "other_gone_count": "Gone, not denied",
    "server_error_count": "5xx",
    "retry_count": "Retrying",
    "unparsed_count": "Unparsed",
    "noindex_count": "Noindex",
    "ai_opt_out_count": "AI opt-out",
    "dns_failures": "DNS failures",
    "connection_failures": "Connection failures",
    "avg_response_ms": "Mean ms",
    "stored_bytes": "Stored",
    "last_fetch_time": "Last fetch",
}
_COMPACT_JSON = json.JSONEncoder(separators=(",", ":"))
_FORMATS: dict[str, Callable[[Any], str]] = {"stored_bytes": formats.size, "last_fetch_time": formats.moment}


@dataclass(frozen=True)
class HostTable:
    titles: list[str]
    """The columns after the host's name. A column that is unknown for every host is left out."""
    rows: list[tuple[Any, ...]]
    """Most URLs first. A row has the host's spellings, then for each column a number or a pair of number and text."""
    in_trouble: dict[str, list[int]]
    """For the id of each trouble, the positions of its hosts in `rows`, worst first."""
    left_out: int
    """How many of the crawl's hosts have no row."""


def host_table(hosts: pa.Table, named: Sequence[str], troubles: Sequence[Trouble]) -> HostTable:
    """Every host in `named` gets a row, even a host that has left the crawl."""
    columns = [name for name in _TITLES if name == "url_count" or hosts[name].null_count < len(hosts)]
    hosts = hosts.select(["hostname", *columns])
    names = _by_priority(hosts, named, troubles)
    chosen = with_names(hosts, names)
    positions = pc.index_in(pa.array(names, pa.string()), chosen["hostname"])
    chosen = chosen.take(positions)  # a host that has left the crawl gets a row of nulls
    cells = [_cells(name, chosen[name].fill_null(0) if name == "url_count" else chosen[name]) for name in columns]
    rows = list(zip(map(formats.spellings, names), *cells, strict=True))

    fitting = sum(used <= MAX_BYTES for used in accumulate(len(script_json(row)) for row in rows))
    order = sorted(range(fitting), key=lambda index: (-rows[index][1], names[index]))
    row_of = {names[index]: row for row, index in enumerate(order)}
    in_trouble = {
        trouble.id: [row_of[name] for name in _top_names(with_names(trouble.hosts, names[:fitting]), "value")]
        for trouble in troubles
    }
    left_out = len(hosts) - pc.count(positions[:fitting]).as_py()
    return HostTable([_TITLES[name] for name in columns], [rows[index] for index in order], in_trouble, left_out)


def script_json(data: Any) -> str:
    """JSON that is safe inside a script element, because it cannot contain a closing tag."""
    return _COMPACT_JSON.encode(data).replace("<", "\\u003c")


def _by_priority(hosts: pa.Table, named: Sequence[str], troubles: Sequence[Trouble]) -> list[str]:
    """The hosts that should get a row, the most important first."""
    by_urls = _top_names(hosts, "url_count")
    tops = [_top_names(hosts, column, TOP_PER_COLUMN) for column in hosts.column_names[2:]]
    # The kinds of trouble take turns, so that a common kind cannot crowd out a rare one.
    turns = zip_longest(*(_top_names(trouble.hosts, "value") for trouble in troubles))
    in_trouble = filter(None, chain.from_iterable(turns))
    others = hosts["hostname"][:MAX_HOSTS].to_pylist()  # reaches the hosts that have no URL
    return list(dict.fromkeys(chain(named, *tops, by_urls[:TOP_BY_URLS], in_trouble, by_urls, others)))[:MAX_HOSTS]


def _top_names(hosts: pa.Table, column: str, limit: int = MAX_HOSTS) -> list[str]:
    return list(highest(hosts.select(["hostname", column]), column, limit)["hostname"].to_pylist())


def _cells(column: str, values: pa.ChunkedArray) -> list[Any]:
    numbers = (pc.round(values) if pa.types.is_floating(values.type) else values).cast(pa.int64()).to_pylist()
    if column in _FORMATS:
        return list(zip(numbers, map(_FORMATS[column], values.to_pylist()), strict=True))
    return list(numbers)
