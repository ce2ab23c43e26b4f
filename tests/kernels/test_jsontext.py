"""JSON made by columns says what the json module and numpy say of each value."""

import io
import json
import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nutch_bridge.catalog.sql import Answer
from nutch_bridge.cli.output.rows import write_json
from nutch_bridge.errors import BridgeError
from nutch_bridge.kernels import jsontext
from nutch_bridge.kernels.jsontext import lines
from nutch_bridge.kernels.jsonvalues import iso_times

TIME = pa.timestamp("ms", "UTC")
SCHEMA = pa.schema({'a"b': pa.string(), "bytes": pa.binary(), "int": pa.int64(), "real": pa.float64()})
LONGS = st.integers(-(2**63) + 1, 2**63 - 1)
ROWS = st.tuples(*(st.none() | values for values in (st.text(), st.binary(), LONGS, st.floats())))


def in_json(value):
    if isinstance(value, bytes):
        return value.hex()
    return None if isinstance(value, float) and not math.isfinite(value) else value


@settings(deadline=None, derandomize=True)
@given(st.lists(ROWS), st.integers(0, 9))
def test_any_slice_of_any_rows(rows, start):
    batch = pa.RecordBatch.from_pylist([dict(zip(SCHEMA.names, row, strict=True)) for row in rows], SCHEMA)
    text = bytes(lines(batch[start:])).decode()
    read = [list(json.loads(line).values()) for line in text.split("\n")[:-1]]
    assert read == [list(map(in_json, row)) for row in rows[start:]]

    write_json(Answer(SCHEMA, filter(len, [batch[start:]]), [], []), printed := io.BytesIO())
    assert [list(row.values()) for row in json.loads(printed.getvalue())["rows"]] == read


@settings(deadline=None, derandomize=True)
@given(st.lists(st.none() | LONGS | st.integers(-(10**14), 3 * 10**14)), st.integers(0, 9))
@example([2**63 - 1, -1, 0, 951_782_400_000, 4_107_542_400_000, 253_402_300_799_999, 253_402_300_800_000], 0)
def test_times_of_any_year(millis, start):
    def spelled(value):
        year, rest = (text := str(np.datetime64(value, "ms")))[:-19], text[-19:]
        return f"{int(year):04}{rest}Z" if 0 <= int(year) <= 9999 else f"{int(year):+010}{rest}Z"

    expected = [None if value is None else spelled(value) for value in millis[start:]]
    assert iso_times(pa.array(millis, TIME)[start:]).to_pylist() == expected


def test_a_batch_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(jsontext, "MAX_BYTES", 1000)
    assert bytes(lines(pa.record_batch({"a": ["x"]})))
    with pytest.raises(BridgeError, match="larger than the limit"):
        lines(pa.record_batch({"a": ["x" * 1000]}))
