"""Each command that needs no server, and the Python API, on a real small crawl and on two large ones."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from urllib.parse import urlsplit

from benchmarks import contenders, table
from benchmarks.crawldb import Shape, generated
from benchmarks.stopwatch import Command, Timing, timed, typical
from nutch_bridge import read_crawldb
from tests.rigs import programs
from tests.truth import CRAWLS


def _rounds(shape: Shape) -> tuple[Path, Path]:
    return generated(replace(shape, changed_percent=10)), generated(shape)


CASES: dict[str, Callable[[], tuple[Path, Path]]] = {
    "demo": lambda: (CRAWLS / "news-round2", CRAWLS / "news-round4"),
    "100k-hosts": partial(_rounds, Shape(3_000_000, 100_000)),
    "1m-hosts": partial(_rounds, Shape(3_000_000, 1_000_000)),
}
"""Two rounds of a crawl."""
DEFAULT_CASES = tuple(CASES)
DEFAULT_RUNS = 3

_BY_DOMAIN = "select domain, sum(fetched_count) pages from hosts group by all order by pages desc limit 10"


def run(cases: Sequence[str], runs: int) -> None:
    columns = [_measure(*CASES[case](), runs) for case in cases]
    table.print_head(runs, "Command", *(title for case in cases for title in (case, "Memory")))
    for name in columns[0]:
        table.print_row(f"`{name}`", *(cell for column in columns for cell in table.cells(column[name])))


def _measure(earlier: Path, crawl: Path, runs: int) -> dict[str, Timing]:
    with TemporaryDirectory() as folder:
        for given in (earlier, crawl):
            programs.run(*_import(given, Path(folder, "catalog")))
        commands = _commands(crawl, Path(folder))
        # The first run of each compiles what it is the first to need.
        return {name: typical([timed(make(), crawl) for _ in range(1 + runs)][1:]) for name, make in commands.items()}


def _commands(crawl: Path, folder: Path) -> dict[str, Callable[[], Command]]:
    """Each is made anew for each run, so that it can start with an empty folder."""
    program, catalog = contenders.nutch_bridge(), ("--catalog", folder / "catalog")
    querying = program, "query", *catalog

    def python(statement: str) -> Command:
        return [program.with_name("python"), "-I", "-c", f"import sys; from nutch_bridge import *; {statement}", crawl]

    def uncompiled(command: Command) -> Command:
        return ["env", f"NUMBA_CACHE_DIR={mkdtemp(dir=folder)}", *command]

    def importing() -> Command:
        return _import(crawl, Path(mkdtemp(dir=folder)))

    healthy = program, "health", "-c", "x", "--max-idle", "99999d", "--max-loss", "100", *catalog
    url = next(iter(read_crawldb(crawl)))["url"][0].as_py()
    scan = python("scan(sys.argv[1], 'x')")
    return {
        "--help": lambda: [program, "--help"],
        "import --offline": importing,
        "import --offline, a later round": lambda: _import(
            crawl, shutil.copytree(folder / "catalog", Path(mkdtemp(dir=folder), "copy"))
        ),
        "import --offline, compiling": lambda: uncompiled(importing()),
        "check": lambda: [program, "check", "-d", crawl, "--offline", *catalog],
        "dump": lambda: [program, "dump", crawl, "--output", folder / "dump.jsonl"],
        "dump --format parquet": lambda: [program, "dump", crawl, "--output", folder / "dump.parquet"],
        "dump --status gone": lambda: [program, "dump", crawl, "--status", "gone"],
        "runs": lambda: [program, "runs", *catalog],
        "diff": lambda: [program, "diff", "-c", "x", *catalog],
        "diff --json": lambda: [program, "diff", "-c", "x", "--json", *catalog],
        "query": lambda: [*querying, _BY_DOMAIN],
        "query --csv": lambda: [*querying, "--csv", "from hosts"],
        "report": lambda: [program, "report", "-c", "x", "--output", folder / "report.html", *catalog],
        "report --as-of": lambda: [
            program,
            "report",
            "-c",
            "x",
            "-o",
            folder / "old.html",
            "--as-of",
            "today",
            *catalog,
        ],
        "health": lambda: [*healthy, "--prometheus", folder / "x.prom"],
        "crawls --offline": lambda: [program, "crawls", "--offline", *catalog],
        "verify-gone": lambda: [program, "verify-gone", "gone.example", "-o", folder / "proof.html", *catalog],
        "explain URL": lambda: [program, "explain", url, "-d", crawl],
        "explain HOST": lambda: [program, "explain", urlsplit(url).hostname, "-d", crawl],
        "import_crawl()": lambda: python(
            f"import_crawl('x', sys.argv[1], offline=True, catalog={mkdtemp(dir=folder)!r})"
        ),
        "open_catalog().sql()": lambda: python(f"open_catalog({str(catalog[1])!r}).sql({_BY_DOMAIN!r})"),
        "scan()": lambda: scan,
        "scan(), compiling": lambda: uncompiled(scan),
        "read_crawldb()": lambda: python("sum(map(len, read_crawldb(sys.argv[1])))"),
    }


def _import(crawl: Path, catalog: Path) -> Command:
    return [contenders.nutch_bridge(), "import", "-c", "x", "-d", crawl, "--offline", "--catalog", catalog]
