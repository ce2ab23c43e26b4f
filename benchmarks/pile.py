"""An import that finds one new segment beside many old ones, each of 100,000 hosts."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import contenders, table
from benchmarks.crawldb import Shape, generated
from benchmarks.stopwatch import Command, timed

CASES = {"50": 50, "500": 500}
DEFAULT_CASES = tuple(CASES)
DEFAULT_RUNS = 1


def run(cases: Sequence[str], runs: int) -> None:
    current, bridge = generated(Shape(1_000_000, 100_000)), contenders.nutch_bridge()
    table.print_head(runs, "Old segments", "Command", "Time", "Memory", "Added to the disk")
    for case in cases:
        with TemporaryDirectory(dir=current.parents[2]) as folder:
            segments, catalog = Path(folder, "segments"), Path(folder, "catalog")
            importing: Command = [bridge, "import", "-c", "x", "-d", current, "-g", segments, "--offline"]
            steps: list[tuple[str, int, Command]] = [("the first import", CASES[case], importing)]
            steps += [("an import with one new segment", 1, importing)] * runs
            steps += [("`report`", 0, [bridge, "report", "-c", "x", "--output", Path(folder, "report.html")])]
            steps += [("`query`", 0, [bridge, "query", "select sum(attempted_count) from segment_hosts"])]
            for title, new, command in steps:
                for _ in range(new):  # each has the CrawlDb's parts as its `crawl_fetch`, and so all its hosts
                    name = f"2027{len(list(segments.glob('*'))):010}"
                    shutil.copytree(current, segments / name / "crawl_fetch", copy_function=os.link)
                before = _bytes_in(catalog)
                timing = timed([*command, "--catalog", catalog], current)
                table.print_row(case, title, *table.cells(timing), f"{(_bytes_in(catalog) - before) / 1e6:,.1f} MB")


def _bytes_in(folder: Path) -> int:
    """A file with several links counts once."""
    return sum({(status := file.stat()).st_ino: status.st_size for file in folder.rglob("*")}.values())
