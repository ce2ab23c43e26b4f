"""The catalog's breakdowns as labelled bars."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple

from nutch_bridge.catalog.metrics import PAGELESS_SEEDS, RESPONSE_FLOORS
from nutch_bridge.catalog.statuses import LABELS
from nutch_bridge.report.charts import TONES
from nutch_bridge.wording import counted

MAX_BARS = 10


class Bar(NamedTuple):
    label: str
    tone: str
    value: int


def content_types(counts: Mapping[str, int]) -> list[Bar]:
    return _with_rest([Bar(name, "good", value) for name, value in Counter(counts).most_common()], "other type")


def http_codes(counts: Mapping[str, int]) -> list[Bar]:
    return _with_rest([_code(int(code), value) for code, value in Counter(counts).most_common()], "other code")


def response_times(counts: Mapping[str, int]) -> list[Bar]:
    """Every range up to the slowest that has a URL, so that a gap shows as one."""
    slowest = max(map(int, counts), default=-1)
    return [
        Bar(f"{low:,} to {high - 1:,} ms" if high else f"{low:,} ms or more", "good", counts.get(str(low), 0))
        for low, high in zip(RESPONSE_FLOORS, [*RESPONSE_FLOORS[1:], None], strict=True)
        if low <= slowest
    ]


def seed_fate(status: str) -> tuple[str, str]:
    return LABELS.get(status, status), TONES.get(status, "other")


def seed_fates(counts: Mapping[str, int]) -> list[Bar]:
    return [Bar(*seed_fate(status), value) for status, value in Counter(counts).most_common()]


def seeds_without_page(counts: Mapping[str, int]) -> int:
    """How many there are of the kinds that the catalog names a few of."""
    return sum(counts.get(status, 0) for status in PAGELESS_SEEDS)


def _code(code: int, value: int) -> Bar:
    label = str(code)
    with suppress(ValueError):
        label += f" {HTTPStatus(code).phrase}"
    tone = "good" if code == HTTPStatus.NOT_MODIFIED else {2: "good", 3: "moved", 4: "bad"}.get(code // 100, "broken")
    return Bar(label, tone, value)


def _with_rest(bars: list[Bar], noun: str) -> list[Bar]:
    if rest := bars[MAX_BARS:]:
        return [*bars[:MAX_BARS], Bar(counted(len(rest), noun), "other", sum(bar.value for bar in rest))]
    return bars
