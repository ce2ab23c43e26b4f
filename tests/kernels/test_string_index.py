"""StringIndex numbers strings as a dict would."""

import pickle

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nutch_bridge.errors import CrawlError
from nutch_bridge.kernels import string_index as module
from nutch_bridge.kernels.string_index import ABSENT, StringIndex

BATCHES = st.lists(st.lists(st.text("ab\0é", max_size=20), max_size=40), max_size=8)


@settings(deadline=None, derandomize=True)
@given(BATCHES)
def test_numbers_last_through_growth_and_pickling(batches):
    names, numbers = StringIndex(), {}
    for batch in batches:
        strings = pa.array(["left out", *batch])[1:]
        assert names.find(strings).tolist() == [numbers.get(name, ABSENT) for name in batch]
        assert names.add(strings).tolist() == [numbers.setdefault(name, len(numbers)) for name in batch]
    assert pickle.loads(pickle.dumps(names)).array().to_pylist() == list(numbers)


def test_past_the_limit_nothing_is_added(monkeypatch):
    monkeypatch.setattr(module, "MAX_BYTES", 10)
    names = StringIndex(pa.array(["12345678"]))
    with pytest.raises(CrawlError, match="larger than the limit"):
        names.add(pa.array(["abc"]))
    assert len(names) == 1
