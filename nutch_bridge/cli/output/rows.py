"""A query's result as a table, JSON or CSV."""

import json
import re
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from rich.console import RenderableType

from nutch_bridge.catalog.sql import Answer
from nutch_bridge.cli.output.text import table
from nutch_bridge.errors import BridgeError
from nutch_bridge.kernels.jsonvalues import TOO_LARGE, end_to_end, members, unquoted
from nutch_bridge.threads import map_in_order
from nutch_bridge.wording import counted, plain

_TABLE_ROWS = 500

# Where a spreadsheet may see a cell begin, whatever its separator, and then a sign that starts a formula.
_FORMULA = r"""(^|[;\t\n])([ "]*[=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}])"""
# The control characters, but for the tab and the line feed.
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"


def as_table(result: Answer) -> list[RenderableType]:
    shown, count = list[tuple[Any, ...]](), 0
    for batch in result.batches:
        shown += zip(*(column.to_pylist() for column in batch[: max(_TABLE_ROWS - count, 0)].columns), strict=True)
        count += len(batch)
    rest = f", of which the first {_TABLE_ROWS} are shown. --csv and --json give all." if count > _TABLE_ROWS else ""
    return [*([table(result.schema.names, shown)] if result.schema else []), counted(count, "row") + rest]


def write_json(result: Answer, sink: BinaryIO, threads: int | None = 1) -> None:
    sink.write(f'{{"columns": {json.dumps(result.schema.names)}, "rows": ['.encode())
    for index, text in enumerate(map_in_order(_json_objects, result.batches, threads)):
        sink.write(text if index else text[1:])
    sink.write(b"\n]}\n")


def _json_objects(rows: pa.RecordBatch) -> memoryview:
    """An object for each row, each after a comma and a line feed."""
    pieces = [piece for key, values in members(rows) for piece in (key, _as_json(values))]
    return end_to_end(_joined(",\n", *pieces, "}"))


def _as_json(values: pa.Array) -> pa.StringArray:
    text, needs_quotes = unquoted(values)
    return (_joined('"', text, '"') if needs_quotes else text).fill_null("null")


def _joined(*pieces: str | pa.StringArray) -> pa.StringArray:
    try:
        return pc.binary_join_element_wise(*pieces, "")
    except pa.ArrowCapacityError as error:
        raise BridgeError(TOO_LARGE) from error


def write_csv(result: Answer, sink: BinaryIO, threads: int | None) -> None:
    """Control characters are spelled out, and what a spreadsheet would take for a formula gets an apostrophe."""
    names = _defused(pa.array(result.schema.names, pa.string())).to_pylist()
    csv.write_csv(pa.table([pa.nulls(0)] * len(names), names), sink)
    sink.writelines(map_in_order(_csv_lines, result.batches, threads))


def _csv_lines(rows: pa.RecordBatch) -> pa.Buffer:
    cells, lines = pa.record_batch(list(map(_csv_cells, rows.columns)), rows.column_names), pa.BufferOutputStream()
    csv.write_csv(cells, lines, csv.WriteOptions(include_header=False))
    return lines.getvalue()


def _csv_cells(values: pa.Array) -> pa.Array:
    kind = values.type
    if kind in (pa.string(), pa.large_string(), pa.string_view()) or pa.types.is_dictionary(kind):
        return _defused(values.cast(pa.string()))
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()):
        return _defused(_as_json(values.cast(pa.binary())))
    if pa.types.is_nested(kind) or pa.types.is_interval(kind):
        return _defused(_as_json(values))
    return values


def _defused(text: pa.StringArray) -> pa.StringArray:
    rare = pc.match_substring_regex(text, f"{_CONTROL}|{_FORMULA}")
    if not rare.true_count:
        return text
    spelled = [re.sub(_CONTROL, lambda found: plain(found[0]), value) for value in text.filter(rare).to_pylist()]
    return pc.replace_with_mask(text, rare, pc.replace_substring_regex(pa.array(spelled), _FORMULA, r"\1'\2"))
