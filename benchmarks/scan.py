"""`import --offline` beside the Java bridge's scan."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from benchmarks import contenders, counts, table
from benchmarks.crawldb import Shape, generated
from benchmarks.stopwatch import Timing, timed, typical

CASES = {
    "10m": Shape(urls=10_000_000, hosts=100_000),
    "1m": Shape(urls=1_000_000, hosts=100_000),
    "10m-block": Shape(urls=10_000_000, hosts=100_000, compression="BLOCK"),
    "3m-record": Shape(urls=3_000_000, hosts=100_000, compression="RECORD"),
}
DEFAULT_CASES = tuple(CASES)
DEFAULT_RUNS = 3


def run(cases: Sequence[str], runs: int) -> None:
    crawldbs = {case: generated(CASES[case]) for case in cases}
    table.print_head(runs, "Case", "URLs", "Hosts", "Size", *table.COMPARISON)
    for case, current in crawldbs.items():
        size = sum(data.stat().st_size for data in current.glob("*/data"))
        facts = f"{CASES[case].urls:,}", f"{CASES[case].hosts:,}", f"{size / 1e6:,.0f} MB"
        table.print_row(case, *facts, *table.comparison(*_compare(current, runs)))


def _compare(current: Path, runs: int) -> tuple[Timing, Timing]:
    # An untimed run of each side compiles the kernels and gives the counts.
    expected = counts.by_baseline(current)
    _checked_import(current, expected)
    # The sides take turns, so that a slow spell of the machine falls on both.
    pairs, tiny = [], generated(Shape(1_000, 10))
    for _ in range(runs):  # each after a tiny run, because a virtual machine drops an idle program from its page cache
        timed(contenders.baseline_scan(tiny))
        theirs = timed(contenders.baseline_scan(current), current)
        _checked_import(tiny, counts.by_baseline(tiny))
        pairs.append((theirs, _checked_import(current, expected)))
    baseline, ours = zip(*pairs, strict=True)
    return typical(baseline), typical(ours)


def _checked_import(current: Path, expected: dict[str, counts.HostCounts]) -> Timing:
    with TemporaryDirectory() as catalog:
        arguments = ["import", "-c", "scan", "-d", current, "--offline", "--catalog", catalog]
        timing = timed([contenders.nutch_bridge(), *arguments], current)
        (hosts,) = Path(catalog).rglob("hosts.parquet")
        counts.require_equal(counts.in_table(pq.read_table(hosts)), expected, "the local catalog")
    return timing
