"""Scan a crawl directory into a catalog."""

import logging
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from functools import partial
from typing import Literal, get_args

from nutch_bridge.catalog.crawl import CrawlCatalog, check_name
from nutch_bridge.catalog.first_fetches import with_first_fetches
from nutch_bridge.errors import CatalogError, CrawlError, UsageError
from nutch_bridge.hadoop.fs.location import StrPath, locate
from nutch_bridge.kernels.string_index import StringIndex
from nutch_bridge.nutch.seeds import read_seeds
from nutch_bridge.nutch.signals import agents_of
from nutch_bridge.progress import Progress, no_progress
from nutch_bridge.scanning.assembly import assemble
from nutch_bridge.scanning.declarations import declare
from nutch_bridge.scanning.inputs import HostSource, find_inputs
from nutch_bridge.scanning.reading import read_inputs
from nutch_bridge.scanning.segment_tables import SegmentPlan
from nutch_bridge.scanning.spark import spark_runner
from nutch_bridge.scanning.tasks import Runner, ScanContext, run_on_threads

log = logging.getLogger(__name__)


def scan(
    path: StrPath,
    crawl_id: str,
    *,
    hostdb: StrPath | None = None,
    seeds: StrPath | None = None,
    segments: StrPath | None = None,
    indexes: Iterable[str] | None = None,
    nutch_conf: StrPath | None = None,
    host_source: HostSource = "auto",
    with_bytes: bool = False,
    with_parses: bool = True,
    previous: CrawlCatalog | None = None,
    hdfs_client: str = "auto",
    s3_endpoint: str | None = None,
    threads: int | None = None,
    engine: Literal["threads", "spark"] = "threads",
    spark_master: str | None = None,
    now: datetime | None = None,
    progress: Progress = no_progress,
) -> CrawlCatalog:
    """Read a crawl and roll it up by host and domain. Writes nothing.

    `path` is the crawl directory, its `crawldb` or `crawldb/current`; `hostdb` and `segments` are
    found beside the CrawlDb unless given. `with_bytes` also reads the segments' `content`, and
    `with_parses` the signals in their parses. Segments that have not changed since a `previous` catalog
    are taken from it, and so are earlier first fetches. `now` stands in for the clock.
    `indexes` and the writers in `nutch_conf` are the indexes that the crawl is declared to feed.
    """
    check_name("crawl id", crawl_id)
    if host_source not in get_args(HostSource):
        raise UsageError(f"the host source must be auto, hostdb or crawldb, not {host_source!r}")
    declarations = declare(indexes or (), nutch_conf)
    agents = agents_of(agent.name, agent.robots_agents) if (agent := declarations.agent) else None
    at = partial(locate, hdfs_client=hdfs_client, s3_endpoint=s3_endpoint)
    place = at(path)
    hostdb_at, seeds_at, segments_at = (None if p is None else at(p) for p in (hostdb, seeds, segments))
    seed_list = read_seeds(seeds_at) if seeds_at else None
    seed_urls = StringIndex(seed_list.urls) if seed_list else None

    def attempt(reusable: CrawlCatalog | None) -> CrawlCatalog:
        for _ in range(2):
            inputs = find_inputs(place, hostdb_at, segments_at, host_source)
            started = (now or datetime.now(UTC)).astimezone(UTC)
            context = ScanContext(int(started.timestamp() * 1000), seed_urls, with_parses, agents)
            with _runner(engine, threads, spark_master) as runner:
                reading = read_inputs(inputs, SegmentPlan(context, with_bytes, reusable), runner, progress)
            if reading:
                return assemble(crawl_id, started, reading, seed_list, threads)
            log.info("Nutch replaced a database during the scan of %s", place)
        raise CrawlError(f"Nutch replaced a database of {place} during two scans in a row. Import between its jobs")

    try:
        catalog = attempt(previous)
    except CatalogError as error:
        log.info("Reading every segment again, because %s", error)
        catalog = attempt(None)
    return declarations.added_to(with_first_fetches(catalog, previous))


def _runner(engine: str, threads: int | None, spark_master: str | None) -> AbstractContextManager[Runner]:
    if engine == "spark":
        return spark_runner(spark_master)
    if engine != "threads" or spark_master:
        raise UsageError("the engine must be threads or spark, and only spark has a master")
    return nullcontext(partial(run_on_threads, threads=threads))
