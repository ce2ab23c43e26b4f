"""`import --offline` on inputs of odd shapes, each at full size and at a tenth of it."""

import json
import os
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks import contenders, table
from benchmarks.crawldb import Shape, generated
from benchmarks.stopwatch import Timing, timed, typical
from nutch_bridge import read_crawldb
from nutch_bridge.hadoop.header import read_header
from tests.rigs import nutch, programs
from tests.rigs.cache import cached
from tests.truth import CRAWLS

_HOSTDB_GENERATOR = Path(__file__).parent / "java" / "GenerateHostDb.java"
_MILLION = Shape(1_000_000, 100_000)


class Input(NamedTuple):
    arguments: list[str | Path]
    fact: str
    """A key of `run.json` or of its totals, which must come out as `expected`."""
    expected: int


def _crawldb(shape_of: Callable[[int], Shape], size: int) -> Input:
    return Input(["-d", generated(shape_of(size))], "url_count", shape_of(size).urls)


def _repeated(data: Path, urls: int) -> Input:
    """One part that holds the records of `data` over and over."""
    each = sum(map(len, read_crawldb(data)))
    times = max(round(urls / each), 1)

    def write(folder: Path) -> None:
        source = memoryview(data.read_bytes())
        body = read_header(str(data), lambda start, end: source[start:end]).size
        folder.mkdir()
        with (folder / "data").open("wb") as file:
            file.writelines([source[:body], *[source[body:]] * times])

    return Input(["-d", cached("part", (data, times), write) / "data"], "url_count", each * times)


def _segments(count: int) -> Input:
    def write(folder: Path) -> None:
        source = shutil.copytree(CRAWLS / "news-round4/segments/20270102151952", folder / ".source")
        for number in range(count):
            shutil.copytree(source, folder / f"2027{number:010}", copy_function=os.link)

    return Input(["-d", CRAWLS / "news-round4", "-g", cached("segments", count, write)], "segment_count", count)


def _hostdb(hosts: int) -> Input:
    def write(folder: Path) -> None:
        programs.run(*nutch.program(_HOSTDB_GENERATOR), folder / "hostdb/current", str(hosts))

    crawl = cached("hostdb", (hosts, _HOSTDB_GENERATOR.read_bytes()), write)
    return Input(["-d", crawl, "--host-source", "hostdb"], "host_count", hosts)


def _seeds(count: int) -> Input:
    def write(folder: Path) -> None:
        urls = read_crawldb(generated(_MILLION)).read_all()["url"][:count].to_pylist()
        folder.mkdir()
        (folder / "seeds.txt").write_text("".join(f"{url}\tnutch.score=2\n" for url in urls))

    return Input(["-d", generated(_MILLION), "-s", cached("seeds", (count, _MILLION), write)], "seed_count", count)


CASES: dict[str, tuple[int, str, Callable[[int], Input]]] = {
    "one-host": (3_000_000, "URLs", partial(_crawldb, lambda n: Shape(n, 1))),
    "host-per-url": (5_000_000, "hosts", partial(_crawldb, lambda n: Shape(n, n))),
    "parts": (2_000, "parts of 1,500 URLs", partial(_crawldb, lambda n: Shape(1_500 * n, 100_000, parts=n))),
    "10gb-part": (67_000_000, "URLs", lambda n: _repeated(generated(_MILLION) / "part-r-00000/data", n)),
    "long-urls": (500_000, "URLs of 2,000 bytes", partial(_crawldb, lambda n: Shape(n, 5_000, url_length=2_000))),
    "metadata": (1_000_000, "URLs, 44 entries", partial(_crawldb, lambda n: Shape(n, 10_000, extra_metadata=40))),
    "segments": (1_000, "segments", _segments),
    "hostdb": (5_000_000, "hosts", _hostdb),
    "seeds": (1_000_000, "seeds", _seeds),
    **{
        sample.name: (1_000_000, "URLs", partial(_repeated, sample / "crawldb/current/part-r-00000/data"))
        for sample in sorted((CRAWLS / "codecs").iterdir())
    },
}
DEFAULT_CASES = tuple(CASES)
DEFAULT_RUNS = 1


def run(cases: Sequence[str], runs: int) -> None:
    inputs = {case: [CASES[case][2](CASES[case][0] // share) for share in (1, 10)] for case in cases}
    table.print_head(runs, "Shape", "Size", "Time", "Memory", "A tenth: time", "A tenth: memory")
    for case, (whole, tenth) in inputs.items():
        _checked_import(tenth)  # compiles whatever this shape is the first to need
        timings = (typical([_checked_import(given) for _ in range(runs)]) for given in (whole, tenth))
        table.print_row(case, "{:,} {}".format(*CASES[case]), *(cell for t in timings for cell in table.cells(t)))


def _checked_import(given: Input) -> Timing:
    with TemporaryDirectory() as catalog:
        command = [contenders.nutch_bridge(), "import", "-c", "x", *given.arguments, "--offline", "--catalog", catalog]
        timing = timed(command, *(argument for argument in given.arguments if isinstance(argument, Path)))
        record = json.loads(next(Path(catalog).rglob("run.json")).read_bytes())
    if (found := (record | record["totals"])[given.fact]) != given.expected:
        raise SystemExit(f"error: {given.fact} is {found:,}, not {given.expected:,}")
    return timing
