"""A whole `import` with default settings into a real Atlas, beside a replay of the Java bridge's calls to it."""

import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from benchmarks import contenders, counts, table
from benchmarks.crawldb import Shape, generated
from benchmarks.stopwatch import Timing, timed, typical
from tests.rigs import programs
from tests.rigs.atlas import AtlasServer
from tests.rigs.hbase import running_atlas_on_hbase
from tests.rigs.proxy import Relay, Reply, Request, running_proxy

_URLS_A_HOST = 20  # few, so that the time is Atlas's and not the scan's
_ASSIGNMENTS = 200
_VERIFIED = 500  # about this many hosts are read back after each import
_OURS, _EARLIER, _JAVA = "ours", "earlier", "java"


@dataclass(frozen=True)
class Step:
    """One import. The steps of a case follow each other in one cluster."""

    name: str
    crawl_id: str = "first"
    changed_percent: int = 0


FIRST = Step("first import")
REPEAT = Step("unchanged repeat")
TENTH = Step("a tenth of the hosts changed", changed_percent=10)
EVERY = Step("every host changed", changed_percent=110)
SECOND = Step("second crawl, same hosts", crawl_id="second")


@dataclass(frozen=True)
class Case:
    hosts: int
    steps: tuple[Step, ...] = (FIRST, REPEAT, TENTH, EVERY, SECOND)
    with_java: bool = False
    """For the first import only. The Java bridge never updates a metric, and its second crawl destroys the first."""
    delay: float | None = None
    """If given, requests pass through a proxy that adds this many seconds to each, and reports the slowest."""
    other_commands: bool = False

    def crawldb(self, step: Step) -> Path:
        return generated(Shape(self.hosts * _URLS_A_HOST, self.hosts, changed_percent=step.changed_percent))


CASES = {
    "200": Case(200, with_java=True),
    "2k": Case(2_000, with_java=True),
    "2k-first": Case(2_000, steps=(FIRST,), with_java=True),
    "commands": Case(1_000, steps=(FIRST,), other_commands=True),
    "slow-link": Case(500, steps=(FIRST, EVERY), delay=0.05),
    "10k": Case(10_000, steps=(FIRST, SECOND)),
    "100k": Case(100_000, steps=(FIRST, TENTH), delay=0),
}
DEFAULT_CASES = ("2k",)
DEFAULT_RUNS = 1
_WARM_UP = Case(1_000, steps=(FIRST, TENTH, SECOND))


def run(cases: Sequence[str], runs: int, atlas: str | None = None, beside: str | None = None) -> None:
    bridges = {_OURS: contenders.nutch_bridge()} | ({_EARLIER: contenders.nutch_bridge_at(beside)} if beside else {})
    with nullcontext(AtlasServer(atlas)) if atlas else running_atlas_on_hbase(is_timed=True) as server:
        os.environ.update(server.settings)
        programs.run(bridges[_OURS], "model", "install")
        # The server takes three times as long until its JIT has seen some thousands of entities.
        _commands(server, _WARM_UP, bridges[_OURS])
        timed(contenders.baseline_import(Case(100).crawldb(FIRST), FIRST.crawl_id, uuid4().hex))
        earlier = (beside, "Times faster") if beside else ()
        table.print_head(runs, "Step", "Hosts", "nutch-bridge", "Memory", "Java bridge", "Times faster", *earlier)
        for case in (CASES[name] for name in cases):
            with _link(server, case.delay):
                _print(case, [_measure(server, case, bridges) for _ in range(runs)], bool(beside))


def _measure(atlas: AtlasServer, case: Case, bridges: Mapping[str, Path]) -> dict[tuple[str, str], Timing]:
    """By side and step. The others go after ours, so it is they that meet the warmer server."""
    timings = {}
    for side, bridge in bridges.items():
        timings |= {(side, step): timing for step, timing in _commands(atlas, case, bridge).items()}
    if case.with_java:
        cluster = uuid4().hex
        timings[_JAVA, FIRST.name] = timed(contenders.baseline_import(case.crawldb(FIRST), FIRST.crawl_id, cluster))
        _verify(atlas, case, FIRST, cluster)
    return timings


def _commands(atlas: AtlasServer, case: Case, bridge: Path) -> dict[str, Timing]:
    timings, cluster = {}, uuid4().hex
    with TemporaryDirectory() as catalog:
        for step in case.steps:
            arguments = ["-c", step.crawl_id, "-d", case.crawldb(step), "--cluster", cluster, "--catalog", catalog]
            if step == FIRST:  # so that the kernels are compiled
                programs.run(bridge, "import", *arguments, "--offline", "--dry-run")
            timings[step.name] = timed([bridge, "import", *arguments])
            print(f"{step.name}, {case.hosts:,} hosts: {timings[step.name].seconds:.1f} s", file=sys.stderr)
            _verify(atlas, case, step, cluster)
        return timings | (_other_commands(case, bridge, cluster, catalog) if case.other_commands else {})


def _verify(atlas: AtlasServer, case: Case, step: Step, cluster: str) -> None:
    baseline = counts.by_baseline(case.crawldb(step))
    hosts = sorted(baseline)[:: max(len(baseline) // _VERIFIED, 1)]
    found, expected = (
        counts.fetched_in_atlas(atlas, step.crawl_id, cluster, hosts),
        {h: baseline[h].fetched for h in hosts},
    )
    counts.require_equal(found, expected, f"{step.crawl_id}@{cluster} in Atlas")


@contextmanager
def _link(atlas: AtlasServer, delay: float | None) -> Iterator[None]:
    if delay is None:
        yield
        return
    seen: list[tuple[float, int, str]] = []

    def delayed(request: Request, relay: Relay) -> Reply:
        time.sleep(delay)
        began, reply = time.perf_counter(), relay(request)
        size = len(request.path) + sum(len(f"{name}: {value}\r\n") for name, value in request.headers.items())
        seen.append((time.perf_counter() - began, size, f"{request.method} {request.path.partition('?')[0]}"))
        proxy.requests.clear()
        return reply

    with running_proxy(atlas.url) as proxy:
        proxy.fault, os.environ["ATLAS_URL"] = delayed, proxy.url
        yield
    os.environ.update(atlas.settings)
    seconds, _, name = max(seen)
    print(
        f"\nSlowest request: {name}, {seconds:.1f} s. Most bytes of URL and headers: {max(s for _, s, _ in seen):,}.\n"
    )


def _print(case: Case, rounds: list[dict[tuple[str, str], Timing]], with_earlier: bool) -> None:
    timings = {key: typical([timings[key] for timings in rounds]) for key in rounds[0]}
    for step, ours in ((step, timing) for (side, step), timing in timings.items() if side == _OURS):
        cells = list(table.cells(ours))
        for other in (timings.get((side, step)) for side in (_JAVA, _EARLIER)[: 1 + with_earlier]):
            cells += [f"{other.seconds:.2f} s", f"{other.seconds / ours.seconds:.1f}"] if other else ["", ""]
        table.print_row(step, f"{case.hosts:,}", *cells)


def _other_commands(case: Case, bridge: Path, cluster: str, catalog: str) -> dict[str, Timing]:
    """On what the imports left in a cluster."""
    hosts = counts.by_baseline(case.crawldb(FIRST))
    with TemporaryDirectory() as folder:
        terms = Path(folder, "terms.csv")
        rows = (f"Topic {number % 20},{cluster},,host:{host},ACCEPTED\n" for number, host in enumerate(sorted(hosts)))
        terms.write_text("term,glossary,description,target,status\n" + "".join(islice(rows, _ASSIGNMENTS)))
        commands = {
            "`check`": ["check", "--catalog", catalog],
            "`lineage`": ["lineage", FIRST.crawl_id],
            "`impact`": ["impact", hosts[min(hosts)].domain, "--catalog", catalog],
            f"`terms export` of {_ASSIGNMENTS} assignments": ["terms", "export", terms],
            "`remove`": ["remove", "-c", FIRST.crawl_id, "--yes"],
        }
        return {name: timed([bridge, *arguments, "--cluster", cluster]) for name, arguments in commands.items()}
