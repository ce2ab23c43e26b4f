"""Pages by host and language, from a task's tally to the commonest language of each site."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.metrics import LANGUAGES
from nutch_bridge.kernels.strings import offsets_of
from nutch_bridge.scanning.summary import Summary
from nutch_bridge.scanning.tally import Tally, to_rows

_BY_PAGES = [("pages_sum", "descending"), ("name", "ascending")]


def count_languages(tally: Tally, hosts: pa.StringArray, languages: pa.StringArray) -> None:
    """Add a page for each host whose language is not null. The tally's names are like `de www.example.de`."""
    names = pc.binary_join_element_wise(languages, hosts, " ").drop_null()
    tally.add(names, to_rows({"pages": pa.repeat(1, len(names))}))


def language_lists(summaries: Sequence[Summary]) -> pa.ListArray:
    """The column `languages`, for the hosts of one summary after another."""
    owners, names, pages, before = [np.zeros(0, np.int32)], [pa.array([], pa.string())], [np.zeros(0, np.int64)], 0
    for summary in summaries:
        if len(summary.languages):
            pairs = pc.split_pattern(summary.languages.names.array(), " ", max_splits=1)
            owners.append(before + summary.hosts.names.find(pc.list_element(pairs, 1)))
            names.append(pc.list_element(pairs, 0))
            pages.append(summary.languages.rows["pages"])
        before += len(summary.hosts)
    columns = {"owner": np.concatenate(owners), "name": pa.concat_arrays(names), "pages": np.concatenate(pages)}
    rows = pa.record_batch(columns).sort_by([("owner", "ascending"), ("name", "ascending")])
    offsets = offsets_of(rows["owner"].to_numpy(), before)
    return pa.ListArray.from_arrays(offsets, rows.drop_columns("owner").to_struct_array(), LANGUAGES.type)


def pages_by_language(segment_hosts: pa.Table, *keys: str) -> pa.Table:
    """The `keys`, `name` and `pages_sum`, most pages first."""
    lists = segment_hosts[LANGUAGES.name]
    items, rows = pc.list_flatten(lists), segment_hosts.select(keys).take(pc.list_parent_indices(lists))
    columns = {key: rows[key] for key in keys} | {name: pc.struct_field(items, name) for name in ("name", "pages")}
    return pa.table(columns).group_by([*keys, "name"]).aggregate([("pages", "sum")]).sort_by(_BY_PAGES)


def with_language(sites: pa.Table, key: str, segment_hosts: pa.Table) -> pa.Table:
    """A table of hosts or domains, with its column `language` filled."""
    counts = pages_by_language(segment_hosts, key)
    commonest = counts["name"].take(pc.index_in(sites[key], counts[key]))
    return sites.set_column(sites.column_names.index("language"), "language", commonest)
