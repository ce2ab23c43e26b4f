"""An import: read a crawl, save it in the local catalog, update Atlas, and judge the crawl's health."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from nutch_bridge.atlas.errors import GuardError
from nutch_bridge.atlas.result import SyncResult
from nutch_bridge.catalog.choices import Choices, choose
from nutch_bridge.catalog.crawl import CrawlCatalog
from nutch_bridge.catalog.recording import Recording, recording
from nutch_bridge.catalog.run import Run
from nutch_bridge.catalog.selection import HostSelection
from nutch_bridge.catalog.store import Store
from nutch_bridge.errors import CatalogError, CrawlError, UsageError
from nutch_bridge.monitoring.judging import Health, judge
from nutch_bridge.progress import Progress, no_progress, to_both
from nutch_bridge.settings.values import Settings, StrPath, load
lazy from nutch_bridge.atlas.connection import Connection
lazy from nutch_bridge.atlas.sync.publishing import publish
lazy from nutch_bridge.scanning.scanner import scan

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ImportResult:
    crawl: CrawlCatalog
    cluster: str
    run: Run | None
    """None after a dry run."""
    atlas: SyncResult | None
    """None after an offline import."""
    choices: Choices | None = None
    health: Health | None = None

    @property
    def undone(self) -> tuple[str, ...]:
        return (*self.crawl.skipped, *(self.atlas.undone if self.atlas else ()))

    @property
    def outcome(self) -> str:
        return "partial" if self.undone else "done"


def import_crawl(
    crawl_id: str,
    crawldb: StrPath | None = None,
    *,
    config: StrPath | None = None,
    connection: Connection | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> ImportResult:
    """Do what `nutch-bridge import` does. `options` stand for its flags, and the settings give the rest."""
    settings = load(crawl_id, config, crawldb=crawldb, **options)
    store, job = Store.of(settings), settings.job
    if job.crawldb is None:
        raise UsageError(f"name the crawl directory with -d, or set crawldb under [crawl.{crawl_id}] in the settings")
    sync = None if job.offline else _prepare_sync(settings, connection)
    reading = {"with_bytes": settings.scan.with_bytes, "with_parses": settings.scan.with_parses}
    choices = choose(store, crawl_id, keep_runs=job.keep_runs, keep_history=job.keep_history, **reading)
    keywords = vars(replace(settings.scan, with_bytes=choices.with_bytes, with_parses=choices.with_parses))
    with nullcontext() if settings.sync.dry_run else _recording(store, crawl_id, choices, job.offline) as record:
        progress = to_both(progress, record.progress) if record else progress
        with _noting("Nothing was written to Atlas."):
            crawl = scan(job.crawldb, crawl_id, **keywords, previous=store.reusable(crawl_id), progress=progress)
            if record:
                record.save(crawl, settings.scan.threads)
        result = ImportResult(crawl, store.cluster, None, sync(crawl, progress=progress) if sync else None, choices)
        if record:
            record.end(result.outcome, atlas=result.atlas and asdict(result.atlas))
    return replace(result, run=record.run, health=judge(store, crawl_id, settings.limits)) if record else result


def publish_saved(crawl_id: str, settings: Settings, connection: Connection, progress: Progress) -> ImportResult:
    """Update Atlas from a crawl's newest run."""
    store, sync = Store.of(settings), _prepare_sync(settings, connection)
    with store.reading():
        run = store.latest(crawl_id)
        crawl, passed_over = run.load(), store.passed_over(crawl_id, run)
    if passed_over and not settings.sync.force:
        raise CatalogError(f"{passed_over[0]}. To publish the run {run.name} instead, use --force")
    result = sync(crawl, progress=progress)
    if not result.dry_run and run.outcome != "running":
        try:
            run = run.updated(atlas=asdict(result), published_at=datetime.now(UTC).isoformat())
        except CatalogError as error:
            log.warning("the run does not record that it is published: %s", error)
    return ImportResult(crawl, store.cluster, run, result)


def _prepare_sync(settings: Settings, connection: Connection | None) -> Callable[..., SyncResult]:
    """Reads the settings now, so that a mistake in them is reported before a long scan."""
    given = settings.sync
    domains = tuple(given.include_domains or ()), tuple(given.exclude_domains or ())
    return partial(
        publish,
        connection=connection or Connection.from_settings(settings),
        cluster=settings.cluster,
        selection=HostSelection(given.hosts, given.min_fetched, *domains, given.top_hosts),
        model=given.model,
        edge_metrics=given.edge_metrics,
        force=given.force,
        dry_run=given.dry_run,
        time_limit=given.time_limit,
    )


@contextmanager
def _recording(store: Store, crawl_id: str, choices: Choices, offline: bool) -> Iterator[Recording]:
    """Old runs are pruned however the import ends, or the disk would fill while Atlas is down."""
    with recording(store, crawl_id, choices=asdict(choices), offline=offline) as record:
        try:
            yield record
        except GuardError:  # this is probably the wrong directory, so later commands must not use its tables
            record.run.drop_tables()
            raise
        finally:
            try:
                store.prune(crawl_id, choices.keep_runs, choices.keep_history)
            except CatalogError as error:
                log.warning("old runs were not pruned: %s", error)


@contextmanager
def _noting(note: str) -> Iterator[None]:
    try:
        yield
    except (CrawlError, CatalogError) as error:
        error.add_note(note)
        raise
