"""`verify-gone` on 10 M URLs, beside an offline import of the same directory."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks import contenders, table
from benchmarks.pages import LARGE, crawl_of
from benchmarks.stopwatch import Command, timed, typical

CASES = {
    "crawldb": ("crawldb",),
    "with-old": ("crawldb", "crawldb/old"),
    "with-segments": ("crawldb", "crawldb/old", "segments"),
    "with-linkdb": ("crawldb", "crawldb/old", "segments", "linkdb"),
}
DEFAULT_CASES = tuple(CASES)
DEFAULT_RUNS = 3

_LISTED = 10_000


def run(cases: Sequence[str], runs: int) -> None:
    whole = crawl_of(LARGE)
    table.print_head(runs, "Files", "`import --offline`", "`verify-gone`", f"with a list of {_LISTED:,}", "Memory")
    for case in cases:
        with TemporaryDirectory(dir=whole.parent) as folder:
            crawl = Path(folder, "crawl")
            for name in CASES[case]:
                shutil.copytree(whole / name.replace("old", "current"), crawl / name, copy_function=os.link)
            rounds = [[timed(command, crawl) for command in _commands(crawl)] for _ in range(1 + runs)]
            timings = [typical(column) for column in zip(*rounds[1:], strict=True)]  # the first round compiles
            table.print_row(case, *(table.cells(timing)[0] for timing in timings), table.cells(timings[1])[1])


def _commands(crawl: Path) -> list[Command]:
    bridge, listed = contenders.nutch_bridge(), crawl.with_name("list.txt")
    listed.write_text("".join(f"gone{n}.example\nhttp://gone.example/{n}\n" for n in range(_LISTED // 2)))
    return [
        [bridge, "import", "-c", "x", "-d", crawl, "--offline", "--catalog", mkdtemp(dir=crawl.parent)],
        [bridge, "verify-gone", "gone.example", "-d", crawl],
        [bridge, "verify-gone", "--from-file", listed, "-d", crawl],
    ]
