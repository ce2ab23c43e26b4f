"""Pages by host and language, from a task's tally to the commonest language of each site."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.metrics import LANGUAGES
from nutch_bridge.kernels.strings import offsets_of
from nutch_bridge.scanning.summary import Summary, commonest
from nutch_bridge.scanning.tally import Tally, row_type, to_rows

_BY_PAGES = [("pages_sum", "descending"), ("name", "ascending")]


def count_languages(
    tally: Tally, hosts: pa.StringArray, languages: pa.StringArray, pages: pa.Array | None = None
) -> None:
    """Add `pages`, or else one page, for each host that has a language. A name is like `de www.example.de`."""
    names = pc.binary_join_element_wise(languages, hosts, " ").drop_null()
    tally.add(names, to_rows({"pages": pa.repeat(1, len(names)) if pages is None else pages}))


def language_lists(summaries: Sequence[Summary]) -> pa.ListArray:
    """The column `languages`, for the hosts of one summary after another."""
    owners, names, pages, before = [np.zeros(0, np.int32)], [pa.array([], pa.string())], [np.zeros(0, np.int64)], 0
    for summary in summaries:
        if len(summary.languages):
            languages, hosts = _split(summary.languages)
            owners.append(before + summary.hosts.names.find(hosts))
            names.append(languages)
            pages.append(summary.languages.rows["pages"])
        before += len(summary.hosts)
    columns = {"owner": np.concatenate(owners), "name": pa.concat_arrays(names), "pages": np.concatenate(pages)}
    rows = pa.record_batch(columns).sort_by([("owner", "ascending"), ("name", "ascending")])
    offsets = offsets_of(rows["owner"].to_numpy(), before)
    return pa.ListArray.from_arrays(offsets, rows.drop_columns("owner").to_struct_array(), LANGUAGES.type)


class Languages:
    """The parsed pages of each host by language, over all segments."""

    def __init__(self) -> None:
        self._tally = Tally(row_type("pages"))

    def add(self, segment_hosts: pa.Table) -> None:
        lists = segment_hosts[LANGUAGES.name].combine_chunks()
        items, hosts = lists.flatten(), segment_hosts["hostname"].combine_chunks().take(lists.value_parent_indices())
        count_languages(self._tally, hosts, items.field("name"), items.field("pages"))

    def with_commonest(self, hosts: pa.Table, domains: pa.Table) -> tuple[pa.Table, pa.Table, dict[str, int]]:
        """The two tables with their column `language` filled, and the whole crawl's pages by language."""
        names, hostnames = _split(self._tally)
        domain_of = hosts["domain"].take(pc.index_in(hostnames, hosts["hostname"]))
        pages = pa.table(
            {"hostname": hostnames, "domain": domain_of, "name": names, "pages": self._tally.rows["pages"]}
        )

        def summed(*keys: str) -> pa.Table:
            return pages.group_by([*keys, "name"]).aggregate([("pages", "sum")]).sort_by(_BY_PAGES)

        def filled(sites: pa.Table, key: str) -> pa.Table:
            counts = summed(key)
            first = counts["name"].take(pc.index_in(sites[key], counts[key]))
            return sites.set_column(sites.column_names.index("language"), "language", first)

        total = commonest((row["name"], row["pages_sum"]) for row in summed().to_pylist())
        return filled(hosts, "hostname"), filled(domains, "domain"), total


def _split(tally: Tally) -> tuple[pa.StringArray, pa.StringArray]:
    """The language and the host of each row."""
    pairs = pc.split_pattern(tally.names.array(), " ", max_splits=1)
    return pc.list_element(pairs, 0), pc.list_element(pairs, 1)
