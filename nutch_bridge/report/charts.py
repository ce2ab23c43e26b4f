"""The shapes in the charts. Positions are percentages of the chart's size, so that it fits any screen or paper."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, count
from typing import Any

import pyarrow as pa

from nutch_bridge.catalog.run import Run
from nutch_bridge.catalog.statuses import COLUMNS, LABELS

Row = Mapping[str, Any]

COLOURS = {
    "db_fetched": "good",
    "db_notmodified": "good",
    "db_duplicate": "copy",
    "db_redir_perm": "moved",
    "db_redir_temp": "detour",
    "db_gone": "bad",
    "db_parse_failed": "broken",
    "db_unfetched": "waiting",
    "absent": "ink",
}
"""The CSS class that colours each status."""

STATUSES = {column: (LABELS[status], COLOURS.get(status, "other")) for column, status in COLUMNS.items()}
"""The label and colour of each status column, in stacking order."""

OUTCOMES = {
    "succeeded_count": ("Succeeded", "good"),
    "redirected_count": ("Redirected", "moved"),
    "failed_count": ("Failed", "bad"),
    "robots_denied_count": ("Robots-denied", "copy"),
}

MAX_POINTS = 120
MAX_SEGMENTS = 24

_TIMES = ("generated_time", "fetch_start_time", "fetch_end_time")


@dataclass(frozen=True)
class Block:
    """One coloured part of a horizontal bar."""

    colour: str
    start: float
    width: float


@dataclass(frozen=True)
class Growth:
    """URLs by status over time, as stacked areas."""

    runs: Sequence[Run]
    """The runs that are drawn, oldest first."""
    areas: list[tuple[str, str]]
    """The colour and points of each polygon. Later polygons cover earlier ones."""
    dots: list[tuple[float, float]]
    grid: list[tuple[float, int]]


def percent(part: float | None, whole: float | None) -> float:
    return round(100 * part / whole, 2) if part and whole else 0


def stack(row: Row, parts: Mapping[str, tuple[str, str]], whole: int | None) -> Iterator[Block]:
    start = 0
    for name, (_, colour) in parts.items():
        if row[name]:
            yield Block(colour, percent(start, whole), percent(row[name], whole))
            start += row[name]


def growth(runs: Sequence[Run]) -> Growth | None:
    """The chart for `runs`, which are oldest first and all have totals. None for a single run."""
    if len(runs) < 2:
        return None
    if len(runs) > MAX_POINTS:
        runs = [runs[index * (len(runs) - 1) // (MAX_POINTS - 1)] for index in range(MAX_POINTS)]
    times = [(run.started_at - runs[0].started_at).total_seconds() for run in runs]
    xs = [percent(time, times[-1]) for time in times]
    levels = [list(accumulate(totals[name] or 0 for name in STATUSES)) for totals in (run.totals for run in runs)]
    highest = max(level[-1] for level in levels)
    step = next(step for power in count() for digit in (1, 2, 5) if 5 * (step := digit * 10**power) >= highest)
    marks = range(0, max(highest, 1) + step, step)

    def y(value: int) -> float:
        return percent(marks[-1] - value, marks[-1])

    areas = [
        (
            colour,
            " ".join(["0,100", *(f"{x},{y(level[layer])}" for x, level in zip(xs, levels, strict=True)), "100,100"]),
        )
        for layer, (_, colour) in enumerate(STATUSES.values())
    ]
    dots = [(x, y(level[-1])) for x, level in zip(xs, levels, strict=True)]
    return Growth(runs, areas[::-1], dots, [(y(mark), mark) for mark in marks])


def timeline(segments: pa.Table) -> dict[str, Any]:
    """The newest segments. Each row gains a `span`: the blocks from its generate time to the end of its fetch."""
    rows = segments[-MAX_SEGMENTS:].to_pylist()
    times = [row[name] for row in rows for name in _TIMES if row[name]]
    first, last = min(times, default=None), max(times, default=None)

    def block(colour: str, start: Any, end: Any) -> Block:
        assert first
        assert last
        whole = (last - first).total_seconds() * 1.01  # room for a mark at the very end
        width = max(percent((end - start).total_seconds(), whole), 0.9)
        return Block(colour, percent((start - first).total_seconds(), whole), width)

    for row in rows:
        made, start, end = (row[name] for name in _TIMES)
        row["span"] = [block("waiting", made, start or made)] if made else []
        row["span"] += [block("ink", start, end)] if start and end else []
    longest = max((max(row["generated_count"] or 0, row["attempted_count"] or 0) for row in rows), default=0)
    return {"rows": rows, "first": first, "last": last, "longest": longest}
