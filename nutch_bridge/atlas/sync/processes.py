"""The lineage that Atlas should hold of a crawl: from its seeds, and to the indexes that were declared."""

import json
from collections.abc import Collection, Iterator

from nutch_bridge.atlas.keys import DATASET, INDEX, SEEDLIST, CrawlKeys, Key
from nutch_bridge.atlas.model import Types
from nutch_bridge.atlas.sync.desired import Attributes, Item, atlas_value
from nutch_bridge.catalog.crawl import CrawlCatalog, Index

_DECLARED = {
    "operationType": "DECLARED",
    "queryText": "Declared to nutch-bridge, not observed: a crawl keeps no record of being indexed.",
}


def lineage_items(catalog: CrawlCatalog, names: CrawlKeys, types: Types, datasets: Collection[Key]) -> Iterator[Item]:
    """`datasets` are those of any type that Atlas has under the indexes' qualified names."""
    cluster = {"clusterName": names.cluster}
    if catalog.sources.seeds is not None and DATASET in types[SEEDLIST]["superTypes"]:
        ends = {"inputs": names.seedlist, "outputs": names.crawl}
        yield Item(names.inject_process, {"name": f"inject {names.crawl_id}"} | cluster, ends)
    for index in catalog.indexes or ():
        plain = names.dataset(index.name)
        if plain in datasets:  # the index writer's, and not ours to change
            sink = plain
        elif INDEX in types or plain.as_type(INDEX) in datasets:
            sink = plain.as_type(INDEX)
            yield Item(sink, {"name": index.name, "indexName": index.name} | cluster | _place(index))
        elif plain.qualified_name in _taken(catalog, names, datasets):
            continue
        else:
            sink = plain
            yield Item(sink, {"name": index.name})
        process = {"name": f"declared indexing of {names.crawl_id}"} | cluster | _DECLARED
        ends = {"inputs": names.crawl, "outputs": sink}
        yield Item(names.index_process(index.name), process | _mapping(index, names.crawl, sink), ends)


def undeclared(catalog: CrawlCatalog, names: CrawlKeys, planned: Collection[Key]) -> list[str]:
    """A report of each index that `lineage_items` had to leave out."""
    return [
        f"The index {index.name} is left out: the standard model cannot tell it from another dataset of that name. "
        "Rename it, or use the extended model."
        for index in catalog.indexes or ()
        if names.index_process(index.name) not in planned
    ]


def _taken(catalog: CrawlCatalog, names: CrawlKeys, datasets: Collection[Key]) -> set[str]:
    """Posting a plain DataSet overwrites an entity of any subtype that has its qualified name."""
    segments = map(names.segment, catalog.segments["segment_name"].to_pylist())
    return {key.qualified_name for key in (*datasets, names.crawl, names.seedlist, *segments)}


def _place(index: Index) -> Attributes:
    """An index from `--index` keeps the kind and location that an earlier `--nutch-conf` gave it."""
    return {"indexKind": index.kind, "location": atlas_value(index.location)} if index.kind else {}


def _mapping(index: Index, crawl: Key, sink: Key) -> Attributes:
    """The column mapping, in the JSON that Purview draws."""
    mapping = {
        "DatasetMapping": {"Source": crawl.qualified_name, "Sink": sink.qualified_name},
        "ColumnMapping": [{"Source": source, "Sink": field} for source, field in index.columns],
    }
    return {"columnMapping": atlas_value(json.dumps([mapping]))} if index.kind else {}
