"""Links, parses and `explain`, beside Nutch's `readlinkdb`, `readseg` and `readdb -url`."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import contenders, table
from benchmarks.crawldb import GENERATOR, Shape, generated
from benchmarks.stopwatch import Command, Timing, timed, typical
from nutch_bridge.nutch.segments import OUTPUTS
from tests.rigs import nutch, programs
from tests.rigs.cache import cached

_WRITER = GENERATOR.with_name("GenerateSegment.java")
LARGE, _SMALL = Shape(10_000_000, 100_000), Shape(1_000_000, 10_000)
_SEGMENTS, _EVERY = 3, 75
"""Each segment has one of every 75 fetched URLs, which is 40,000 pages of the large crawl."""
_TEXT_ONLY = ("-nogenerate", "-nofetch", "-nocontent", "-noparse", "-noparsedata")

CASES = ("linkdb", "segment", "texts", "explain", "import", "query")
DEFAULT_CASES = CASES
DEFAULT_RUNS = 1


def run(cases: Sequence[str], runs: int) -> None:
    large, small, bridge = crawl_of(LARGE), crawl_of(_SMALL), contenders.nutch_bridge()
    table.print_head(runs, "Task", *table.COMPARISON)
    for case in cases:
        with TemporaryDirectory(dir=large.parent) as folder:
            out = Path(folder, "out")
            for _, _, ours in _tasks(case, small, bridge, out):  # compiles the kernels
                _time(ours, out)
            for title, theirs, ours in _tasks(case, large, bridge, out):
                baseline = typical([_time(theirs, out, large) for _ in range(runs)]) if theirs else None
                table.print_row(
                    title, *table.comparison(baseline, typical([_time(ours, out, large) for _ in range(runs)]))
                )
            for title, _, ours in _tasks(case, small, bridge, out) if case in ("explain", "query") else ():
                timing = typical([_time(ours, out, small) for _ in range(runs)])
                table.print_row(f"{title}, a tenth of the crawl", *table.comparison(None, timing))


def crawl_of(shape: Shape) -> Path:
    """A crawl directory with a CrawlDb, a LinkDb for its fetched URLs, and parsed segments."""
    current = generated(shape)

    def write(crawl: Path) -> None:
        shutil.copytree(current, crawl / "crawldb/current", copy_function=os.link)
        options = [f"-D{name}={value}" for name, value in vars(shape).items()]
        writer = [*nutch.program(GENERATOR, _WRITER, jvm_options=options), current]
        programs.run(*writer, crawl / "linkdb/current", "linkdb", "1", "0")
        for number in range(_SEGMENTS):
            programs.run(*writer, crawl / f"segments/2027010{number + 1}000000", "segment", str(_EVERY), str(number))

    return cached("pages", (current, _WRITER.read_bytes(), _SEGMENTS, _EVERY), write)


def _time(commands: Sequence[Command], out: Path, *inputs: Path) -> Timing:
    """The commands one after another. Each has `out` to itself."""
    steps = []
    for command in commands:
        out.mkdir()
        steps.append(timed(command, *inputs))
        shutil.rmtree(out)
    return Timing(sum(step.seconds for step in steps), max(step.peak_mb for step in steps))


def _tasks(case: str, crawl: Path, bridge: Path, out: Path) -> list[tuple[str, list[Command], list[Command]]]:
    """For each row: its title, Nutch's commands and ours."""
    segments = sorted((crawl / "segments").iterdir())
    readlinkdb, readseg = [*nutch.tool("crawl.LinkDbReader"), crawl / "linkdb"], nutch.tool("segment.SegmentReader")

    def dump(path: Path, name: str = "dump.jsonl") -> list[str | Path]:
        return [bridge, "dump", path, "--output", out / name]

    if case == "linkdb":
        return [("`readlinkdb -dump`", [[*readlinkdb, "-dump", out / "dump"]], [dump(crawl / "linkdb")])]
    if case == "segment":
        whole: list[Command] = [[*readseg, "-dump", segments[0], out / "dump"]]
        return [
            (
                f"`readseg -dump`, all six outputs as {name}",
                whole,
                [dump(segments[0] / o, f"dump.{name}") for o in OUTPUTS],
            )
            for name in ("jsonl", "parquet")
        ]
    if case == "texts":
        theirs: list[Command] = [[*readseg, "-dump", segments[0], out / "dump", *_TEXT_ONLY]]
        return [("`readseg -dump`, text only", theirs, [dump(segments[0] / "parse_text", "dump.parquet")])]
    if case == "import":
        offline: Command = [bridge, "import", "-c", "x", "-d", crawl, "--offline", "--catalog", out]
        return [(f"`import {flag}`", [], [[*offline, flag]]) for flag in ("--no-parses", "--parses")]
    if case == "query":
        queries = {
            "overdue by host": "select hostname, count(*) from urls where fetch_time < now() group by 1",
            "linking sites": "select from_hostname, count(*) from links group by 1",
            "all texts as CSV": "from texts",
        }
        return [
            (f"`query -d`, {name}", [], [[bridge, "query", "-d", crawl, sql, "--csv"]]) for name, sql in queries.items()
        ]
    page = json.loads(programs.run(bridge, "query", "-d", crawl, "--json", "select max(url) as url from fetches"))
    url = page["rows"][0]["url"]
    theirs = [[*nutch.tool("crawl.CrawlDbReader"), crawl / "crawldb", "-url", url], [*readlinkdb, "-url", url]]
    theirs += [[*readseg, "-get", segment, url] for segment in segments]
    return [
        ("`explain URL --no-scan`", theirs, [[bridge, "explain", url, "-d", crawl, "--no-scan"]]),
        ("`explain URL`", theirs, [[bridge, "explain", url, "-d", crawl]]),
        ("`explain HOST`", [], [[bridge, "explain", url.split("/")[2], "-d", crawl]]),
    ]
