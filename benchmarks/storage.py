"""A scan on each back end, beside its client's raw reads and the local scan; a listing of 1,000 segments."""

import os
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import counts, raw_reads, scan, table
from benchmarks.crawldb import generated
from nutch_bridge.hadoop.fs.location import locate
from nutch_bridge.nutch.segments import find_segments
from nutch_bridge.scanning import scanner
from tests.rigs import hadoop_client
from tests.rigs.hdfs import running_hdfs
from tests.rigs.s3 import running_s3

CASES = ("native", "pydoop", "libhdfs", "s3")
DEFAULT_CASES = CASES
DEFAULT_RUNS = 3

SEGMENTS = 1000
_MAP_FILES = ("crawl_fetch", "content", "parse_data", "parse_text")
_SEGMENT_FILES = (
    *(f"{output}/part-r-00000" for output in ("crawl_generate", "crawl_parse")),
    *(f"{output}/part-r-00000/{name}" for output in _MAP_FILES for name in ("data", "index")),
)


@dataclass(frozen=True)
class Backend:
    name: str
    crawldb: str
    segments: str
    call: hadoop_client.Call

    @property
    def client(self) -> str:
        return "auto" if self.name in ("local", "s3") else self.name


def run(cases: Sequence[str], runs: int) -> None:
    current = generated(scan.CASES["10m"])
    sizes = [(str(data.relative_to(current)), data.stat().st_size) for data in current.glob("*/data")]
    with ExitStack() as stack:
        local, *others = backends(cases, current, stack)
        print(f"{sum(size for _, size in sizes) / 1e6:,.0f} MB, the median of {runs} run(s) in a warm process.")
        print(f"The servers share this machine's {os.cpu_count()} cores with the client.\n")
        columns = "Raw reads", "Scan", "Local scan", "Share of the lower", f"Listing {SEGMENTS:,} segments"
        table.print_row("Back end", *columns)
        table.print_row("---", *["---:"] * len(columns))
        for backend in (local, *others):
            table.print_row(backend.name, *measure(backend, local, sizes, runs))


def backends(cases: Sequence[str], current: Path, stack: ExitStack) -> list[Backend]:
    """The local disk, then each case with a copy of the CrawlDb and of the segments."""
    segments = _empty_segments(Path(stack.enter_context(TemporaryDirectory())))
    found = [Backend("local", str(current), str(segments), stack.enter_context(hadoop_client.process({})))]

    @cache
    def filled(running: Callable) -> tuple:
        server = stack.enter_context(running())
        return server, server.upload(current), server.upload(segments)

    for case in cases:
        server, *urls = filled(running_s3 if case == "s3" else running_hdfs)
        settings = {} if case == "s3" else hadoop_client.settings(case, server)
        found.append(Backend(case, *urls, stack.enter_context(hadoop_client.process(settings))))
    return found


def measure(backend: Backend, local: Backend, sizes: list[tuple[str, int]], runs: int) -> tuple[str, ...]:
    """Raw reads get the better of a thread for each core and four times as many."""
    scans = [partial(side.call, _scan, side.crawldb, side.client) for side in (backend, local)]
    found, expected = (side.call(_counts, side.crawldb, side.client) for side in (backend, local))
    counts.require_equal(found, expected, f"the scan on {backend.name}")
    reads = [
        partial(backend.call, raw_reads.read_all, backend.name, backend.crawldb, sizes, threads)
        for threads in (os.cpu_count(), 4 * os.cpu_count())
    ]
    steps = [*scans, *reads, partial(backend.call, _list, backend.segments, backend.client)]
    # The steps take turns, so that a slow spell of the machine falls on all.
    rounds = [list(map(_seconds, steps)) for _ in range(runs)]
    *seconds, listing = map(statistics.median, zip(*rounds, strict=True))
    ours, on_disk, *raw = (sum(size for _, size in sizes) / 1e6 / each for each in seconds)
    speeds = (f"{speed:,.0f} MB/s" for speed in (max(raw), ours, on_disk))
    return *speeds, f"{ours / min(max(raw), on_disk):.0%}", f"{listing:.2f} s"


def _empty_segments(folder: Path) -> Path:
    for number in range(SEGMENTS):
        for name in _SEGMENT_FILES:
            file = folder / f"{20270101000000 + number}" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
    return folder


def _seconds(step: Callable[[], object]) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def _counts(url: str, client: str) -> dict[str, counts.HostCounts]:
    return counts.in_table(scanner.scan(url, "storage", hdfs_client=client).hosts)


def _scan(url: str, client: str) -> None:
    scanner.scan(url, "storage", hdfs_client=client)


def _list(url: str, client: str) -> None:
    assert len(find_segments(locate(url, client))[0]) == SEGMENTS
