"""Every way from one page to another that a crawl records: links, redirects and meta refreshes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nutch_bridge.hadoop.records import Records
from nutch_bridge.kernels.jit import Rows
from nutch_bridge.kernels.strings import texts, to_text
from nutch_bridge.nutch import crawldatum, links, parsedata
from nutch_bridge.nutch.normalizer import NORMAL, normalize
from nutch_bridge.records.metadata_json import string_arrays

Wanted = Callable[[pa.StringArray], NDArray[np.bool_]]
"""Tells which of some targets are of interest."""

_REDIRECTS = (
    crawldatum.DB_REDIR_PERM,
    crawldatum.DB_REDIR_TEMP,
    crawldatum.FETCH_REDIR_PERM,
    crawldatum.FETCH_REDIR_TEMP,
)


@dataclass(frozen=True, order=True)
class Link:
    source: str
    target: str
    kind: Literal["link", "redirect"] = "link"
    anchor: str = ""


def links_in(name: str, records: Records, wanted: Wanted) -> pa.Table:
    """The fields of a Link, from a batch of `linkdb`, `parse_data`, `crawl_fetch` or `crawldb`."""
    keys, buf = to_text(records.key_bytes()), records.values
    if name == "linkdb":
        rows = links.decode(records)
        rows = rows[wanted(keys)[rows["record"]]]
        return _table(texts(buf, rows, "url"), keys.take(rows["record"]), "link", texts(buf, rows, "anchor"))
    if name != "parse_data":
        datums = crawldatum.decode(records)
        is_redirect = np.isin(datums["status"], _REDIRECTS) & (datums["protocol_args_end"] > 0)
        return _redirects(records, keys, datums, is_redirect, "protocol_args", wanted)
    parses = parsedata.decode(records)
    rows = parses.outlinks[wanted(texts(buf, parses.outlinks, "url"))]
    outlinks = _table(keys.take(rows["record"]), texts(buf, rows, "url"), "link", texts(buf, rows, "anchor"))
    is_refresh = parses.rows["minor"] == parsedata.META_REFRESH
    return pa.concat_tables([outlinks, _redirects(records, keys, parses.rows, is_refresh, "args", wanted)])


def as_links(rows: pa.Table) -> list[Link]:
    return [Link(**row) for row in rows.to_pylist()]


def _redirects(
    records: Records, keys: pa.StringArray, rows: Rows, is_redirect: NDArray[np.bool_], field: str, wanted: Wanted
) -> pa.Table:
    """The target is the first argument of a status, as the server spelled it."""
    rows = rows[is_redirect]
    args = string_arrays(records.values, rows[f"{field}_start"], rows[f"{field}_end"])
    has_target = pc.greater(args.value_lengths(), 0)
    sources, targets = keys.filter(is_redirect).filter(has_target), pc.list_element(args.filter(has_target), 0)
    is_odd = pc.invert(pc.match_substring_regex(targets, NORMAL))
    respelled = [normalize(target) or target for target in targets.filter(is_odd).to_pylist()]
    targets = pc.replace_with_mask(targets, is_odd, pa.array(respelled, pa.string()))
    return _table(sources, targets, "redirect", pa.repeat("", len(targets))).filter(wanted(targets))


def _table(sources: pa.Array, targets: pa.Array, kind: str, anchors: pa.Array) -> pa.Table:
    return pa.table({"source": sources, "target": targets, "kind": pa.repeat(kind, len(sources)), "anchor": anchors})
