"""The columns of each class of records, for `dump`, `query -d` and `explain`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.hadoop.records import Records
from nutch_bridge.kernels.jit import Rows
from nutch_bridge.kernels.strings import gather, offsets_of, texts, to_text, unless_empty
from nutch_bridge.nutch import content, crawldatum, hostdatum, links, parsedata, parsetext
from nutch_bridge.nutch.hosts import hosts_of
from nutch_bridge.nutch.signals import AI_OPT_OUT, NOINDEX, Signals
from nutch_bridge.records import crawldb
from nutch_bridge.records.crawldb import key_columns
from nutch_bridge.records.metadata_json import metadata_json, properties_json, string_arrays
from nutch_bridge.records.sources import Source

_TEXT, _JSON = pa.string(), pa.json_()
_KEY = {"url": _TEXT, "hostname": _TEXT}
_LINK = pa.struct({"url": _TEXT, "anchor": _TEXT, "metadata": _JSON})
_PARSE_STATUSES = pa.array([parsedata.STATUS_NAMES.get(code, "unknown") for code in range(256)])


@dataclass(frozen=True)
class Table:
    types: dict[str, pa.DataType]
    columns: Callable[[Records], list[pa.Array]]

    def schema(self, in_segments: bool) -> pa.Schema:
        return pa.schema(self.types | ({"segment_name": _TEXT} if in_segments else {}))

    def convert(self, records: Records, source: Source) -> pa.RecordBatch:
        columns = self.columns(records)
        if source.segment_name:
            columns.append(pa.repeat(source.segment_name, len(columns[0])))
        return pa.record_batch(columns, self.schema(bool(source.segment_name)))


def _datums(records: Records) -> list[pa.Array]:
    datums = crawldatum.decode(records)
    metadata = metadata_json(records.values, datums["signature_end"] + 1, records.spans["end"])
    return [*crawldb.datum_columns(records, datums), metadata]


def _hosts(records: Records) -> list[pa.Array]:
    datums = hostdatum.decode(records)
    return [
        to_text(records.key_bytes()),
        *datums["counters"].T,
        datums["score"],
        pa.array(datums["last_check"], crawldb.TIME, mask=datums["last_check"] == 0),
        hostdatum.homepages(records, datums),
        metadata_json(records.values, datums["metadata_start"], records.spans["end"]),
    ]


def _inlinks(records: Records) -> list[pa.Array]:
    return [*key_columns(records), _link_lists(records, links.decode(records))]


def _single_links(records: Records) -> list[pa.Array]:
    rows = links.decode(records)
    sources = texts(records.values, rows, "url")
    targets = [column.take(rows["record"]) for column in key_columns(records)]
    return [*targets, sources, unless_empty(hosts_of(sources)), texts(records.values, rows, "anchor")]


def _link_lists(records: Records, rows: Rows) -> pa.ListArray:
    """A link's metadata is null unless it has some, which is rare."""
    buf, has_metadata = records.values, rows["metadata_end"] > rows["metadata_start"]
    metadata = pa.nulls(len(rows), _JSON)
    if has_metadata.any():
        maps = metadata_json(buf, rows["metadata_start"][has_metadata], rows["metadata_end"][has_metadata])
        metadata = maps.take(pa.array(has_metadata.cumsum() - 1, mask=~has_metadata))
    items = pa.StructArray.from_arrays([texts(buf, rows, "url"), texts(buf, rows, "anchor"), metadata], fields=_LINK)
    return pa.ListArray.from_arrays(offsets_of(rows["record"], len(records)), items)


def _parses(records: Records) -> list[pa.Array]:
    parses, buf = parsedata.decode(records), records.values
    rows, properties, signals = parses.rows, parses.properties, Signals(records, parses.properties)
    return [
        *key_columns(records),
        _PARSE_STATUSES.take(rows["major"]),
        np.ascontiguousarray(rows["minor"]),
        string_arrays(buf, rows["args_start"], rows["args_end"]),
        texts(buf, rows),
        signals.languages(),
        *(pc.if_else(rows["major"] == parsedata.SUCCESS, found, None) for found in signals.verdicts(None).values()),
        _link_lists(records, parses.outlinks),
        *(properties_json(buf, properties[properties["is_tag"] == is_tag], len(records)) for is_tag in (0, 1)),
    ]


def _contents(records: Records) -> list[pa.Array]:
    (pages, headers), buf = content.decode(records), records.values
    return [
        *key_columns(records),
        texts(buf, pages, "base"),
        texts(buf, pages, "type"),
        np.ascontiguousarray(pages["size"]),
        properties_json(buf, headers, len(records)),
        gather(buf, pages["start"], pages["start"] + pages["size"]),
    ]


_HOST_TYPES = {"hostname": _TEXT, **dict.fromkeys(hostdatum.COUNTERS, pa.int64()), "score": pa.float32()}
_HOST_TYPES |= {"last_check": crawldb.TIME, "homepage_url": _TEXT, "metadata": _JSON}
_PARSE_TYPES = _KEY | {"status": _TEXT, "minor_code": pa.int32(), "status_args": pa.list_(_TEXT), "title": _TEXT}
_PARSE_TYPES |= {"language": _TEXT, NOINDEX: pa.bool_(), AI_OPT_OUT: pa.bool_(), "outlinks": pa.list_(_LINK)}
_PARSE_TYPES |= {"headers": _JSON, "tags": _JSON}
_CONTENT_TYPES = _KEY | {"base_url": _TEXT, "content_type": _TEXT, "size": pa.int32(), "headers": _JSON}

TABLES = {
    crawldatum.CLASS: Table({field.name: field.type for field in crawldb.SCHEMA} | {"metadata": _JSON}, _datums),
    hostdatum.CLASS: Table(_HOST_TYPES, _hosts),
    links.CLASS: Table(_KEY | {"inlinks": pa.list_(_LINK)}, _inlinks),
    parsedata.CLASS: Table(_PARSE_TYPES, _parses),
    parsetext.CLASS: Table(_KEY | {"text": _TEXT}, lambda records: [*key_columns(records), parsetext.decode(records)]),
    content.CLASS: Table(_CONTENT_TYPES | {"body": pa.binary()}, _contents),
}
"""A row for each record, by the class of the records."""

LINKS = Table(_KEY | {"from_url": _TEXT, "from_hostname": _TEXT, "anchor": _TEXT}, _single_links)
"""A row for each link in a LinkDb."""
