"""The commands on a catalog that holds a year of hourly imports of the demo crawl."""

import shutil
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import contenders, table
from benchmarks.stopwatch import timed, typical
from nutch_bridge import import_crawl
from tests.catalog.runs import backdate
from tests.truth import CRAWLS

_CRAWL = CRAWLS / "news-round4"
CASES: dict[str, list[str | Path]] = {
    "import": ["-c", "x", "-d", _CRAWL, "--offline"],
    "health": ["-c", "x", "--max-idle", "99999d"],
    "crawls": ["--offline"],
    "verify-gone": ["gone.example"],
    "diff": ["-c", "x"],
    "query": ["select count(*) from hosts"],
    "report": ["-c", "x", "--output", "/dev/null"],
}
DEFAULT_CASES = tuple(CASES)
DEFAULT_RUNS = 3


def run(cases: Sequence[str], runs: int) -> None:
    bridge = contenders.nutch_bridge()
    table.print_head(runs, "Command", "Time", "Memory")
    with TemporaryDirectory() as catalog:
        first = import_crawl("x", _CRAWL, offline=True, catalog=catalog).run
        assert first
        for hours in range(1, 365 * 24):
            copy = shutil.copytree(first.folder, first.folder.with_name("copy"))
            backdate(copy, datetime.now(UTC) - timedelta(hours=hours))
        import_crawl("x", _CRAWL, offline=True, catalog=catalog)  # prunes
        for case in cases:
            timings = [timed([bridge, case, *CASES[case], "--catalog", catalog]) for _ in range(1 + runs)]
            table.print_row(f"`{case}`", *table.cells(typical(timings[1:])))
