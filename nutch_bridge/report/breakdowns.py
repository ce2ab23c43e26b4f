"""Turns the counts by HTTP code, content type, response time and seed status into labelled bars."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.metrics import PAGELESS_SEEDS, RESPONSE_FLOORS
from nutch_bridge.catalog.statuses import LABELS
from nutch_bridge.report.charts import COLOURS
from nutch_bridge.wording import counted

MAX_BARS = 10


class Bar(NamedTuple):
    label: str
    colour: str
    value: int


def by_name(counts: Mapping[str, int], colour: str, noun: str) -> list[Bar]:
    return _with_rest([Bar(name, colour, value) for name, value in Counter(counts).most_common()], noun)


def content_types(counts: Mapping[str, int]) -> list[Bar]:
    return by_name(counts, "good", "other type")


def by_host(hosts: pa.Table, column: str) -> list[Bar]:
    some = hosts.select(["hostname", column]).filter(pc.field(column) > 0)
    return by_name(dict(zip(*some.to_pydict().values(), strict=True)), "moved", "other host")


def http_codes(counts: Mapping[str, int]) -> list[Bar]:
    return _with_rest([_code_bar(int(code), value) for code, value in Counter(counts).most_common()], "other code")


def response_times(counts: Mapping[str, int]) -> list[Bar]:
    """One bar for each range up to the slowest response. Empty ranges are kept, so that gaps are visible."""
    slowest = max(map(int, counts), default=-1)
    return [
        Bar(f"{low:,} to {high - 1:,} ms" if high else f"{low:,} ms or more", "good", counts.get(str(low), 0))
        for low, high in zip(RESPONSE_FLOORS, [*RESPONSE_FLOORS[1:], None], strict=True)
        if low <= slowest
    ]


def label_and_colour(status: str) -> tuple[str, str]:
    return LABELS.get(status, status), COLOURS.get(status, "other")


def seed_statuses(counts: Mapping[str, int]) -> list[Bar]:
    return [Bar(*label_and_colour(status), value) for status, value in Counter(counts).most_common()]


def seeds_without_page(counts: Mapping[str, int]) -> int:
    """How many seeds gave no page. The catalog has the URLs of only some of these."""
    return sum(counts.get(status, 0) for status in PAGELESS_SEEDS)


def _code_bar(code: int, value: int) -> Bar:
    label = str(code)
    with suppress(ValueError):
        label += f" {HTTPStatus(code).phrase}"
    colour = "good" if code == HTTPStatus.NOT_MODIFIED else {2: "good", 3: "moved", 4: "bad"}.get(code // 100, "broken")
    return Bar(label, colour, value)


def _with_rest(bars: list[Bar], noun: str) -> list[Bar]:
    if rest := bars[MAX_BARS:]:
        return [*bars[:MAX_BARS], Bar(counted(len(rest), noun), "other", sum(bar.value for bar in rest))]
    return bars
