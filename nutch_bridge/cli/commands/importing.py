"""The commands that bring a crawl into the local catalog and into Atlas."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from typing import Annotated

lazy from rich.console import RenderableType

from nutch_bridge.atlas.errors import GuardError
from nutch_bridge.cli import options
from nutch_bridge.cli.groups import with_groups
from nutch_bridge.cli.options import option
from nutch_bridge.cli.output.terminal import Terminal, log, terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.errors import CatalogError, CrawlError
lazy from nutch_bridge.atlas.result import SyncResult
lazy from nutch_bridge.atlas.sync.publishing import publish
lazy from nutch_bridge.catalog.choices import Choices, choose
lazy from nutch_bridge.catalog.crawl import CrawlCatalog
lazy from nutch_bridge.catalog.recording import Recording, recording
lazy from nutch_bridge.catalog.run import Run, describe
lazy from nutch_bridge.catalog.selection import HostSelection
lazy from nutch_bridge.catalog.store import Store
lazy from nutch_bridge.cli.output import text
lazy from nutch_bridge.scanning.scanner import scan


@with_groups
def import_crawl(
    crawl_id: options.CrawlId,
    crawldb: Annotated[
        str,
        option(
            options.CRAWL, "The crawl directory, its crawldb, or crawldb/current.", "-d", "--crawldb", metavar="PATH"
        ),
    ],
    *,
    reading: options.Scan,
    keep_runs: Annotated[
        int | None,
        option(
            options.CATALOG,
            "Keep the tables of only this many runs.",
            min=1,
            envvar="NUTCH_BRIDGE_KEEP_RUNS",
            metavar="N",
            show_default="as in the crawl's last import, at first 30",
        ),
    ] = None,
    keep_history: Annotated[
        bool | None,
        option(
            options.CATALOG,
            "Also keep the last run of each day for 30 days, and of each month for good.",
            show_default="on, until --keep-runs is given",
        ),
    ] = None,
    offline: Annotated[
        bool, option(options.PUBLISHING, "Write nothing to Atlas. Only save the run.", "--offline")
    ] = False,
    sync_options: options.Sync,
    atlas: options.Atlas,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Read a crawl, save it in the local catalog, and update Atlas.

    To log in, set ATLAS_USERNAME and ATLAS_PASSWORD, or set ATLAS_TOKEN, or use --kerberos. ATLAS_PASSWORD_FILE and
    ATLAS_TOKEN_FILE name files that hold those secrets.

    The exit code is 0 if all went well, 1 if the import failed, and 2 for wrong usage. It is 3 if a part of the crawl
    could not be read or written. The summary names that part.
    """
    with terminal(as_json, quiet, verbose=verbose) as user:
        settings = Settings(atlas, cluster, catalog)
        store = settings.store
        sync = None if offline else _prepare_sync(settings, user, sync_options)
        choices = choose(
            store,
            crawl_id,
            keep_runs=keep_runs,
            keep_history=keep_history,
            with_bytes=reading.with_bytes,
            with_parses=reading.with_parses,
        )
        keywords = vars(replace(reading, with_bytes=choices.with_bytes, with_parses=choices.with_parses))
        with nullcontext() if sync_options.dry_run else _recording(store, crawl_id, choices, user) as record:
            with _noting("Nothing was written to Atlas."):
                previous = store.reusable(crawl_id)
                crawl = scan(crawldb, crawl_id, **keywords, previous=previous, progress=user.progress)
                if record:
                    record.save(crawl, reading.threads)
            result = sync(crawl) if sync else None
            if record:
                record.end(_outcome(crawl, result), atlas=result and asdict(result))
        _finish(user, settings.cluster, crawl, record.run if record else None, result, choices)


@with_groups
def publish_saved(
    crawl_id: options.CrawlId,
    *,
    sync_options: options.Sync,
    atlas: options.Atlas,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Update Atlas from a crawl's newest run, without reading the crawl again."""
    with terminal(as_json, quiet, verbose=verbose) as user:
        settings = Settings(atlas, cluster, catalog)
        sync = _prepare_sync(settings, user, sync_options)
        with settings.store.reading():
            run = settings.store.latest(crawl_id)
            crawl, passed_over = run.load(), settings.store.passed_over(crawl_id, run)
        if passed_over and not sync_options.force:
            raise CatalogError(f"{passed_over[0]}. To publish the run {run.name} instead, use --force")
        _finish(user, settings.cluster, crawl, run, sync(crawl))


def _prepare_sync(
    settings: Settings, user: Terminal, sync_options: options.Sync
) -> Callable[[CrawlCatalog], SyncResult]:
    """Read the settings now, so that a mistake in them is reported before a long scan."""
    domains = tuple(sync_options.include_domains or ()), tuple(sync_options.exclude_domains or ())
    chosen = HostSelection(sync_options.hosts, sync_options.min_fetched, *domains, sync_options.top_hosts)
    connection = settings.connection

    def sync(crawl: CrawlCatalog) -> SyncResult:
        try:
            return publish(
                crawl,
                connection,
                cluster=settings.cluster,
                selection=chosen,
                model=sync_options.model,
                edge_metrics=sync_options.edge_metrics,
                force=sync_options.force,
                dry_run=sync_options.dry_run,
                time_limit=sync_options.time_limit,
                progress=user.progress,
            )
        except GuardError as error:
            user.tell(text.sync_summary(error.plan))
            raise

    return sync


@contextmanager
def _recording(store: Store, crawl_id: str, choices: Choices, user: Terminal) -> Iterator[Recording]:
    """Old runs are pruned however the import ends, or the disk would fill while Atlas is down."""
    with recording(store, crawl_id, choices=asdict(choices)) as record:
        user.also_tell(record.progress)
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


def _undone(crawl: CrawlCatalog, result: SyncResult | None) -> tuple[str, ...]:
    return (*crawl.skipped, *(result.undone if result else ()))


def _outcome(crawl: CrawlCatalog, result: SyncResult | None) -> str:
    return "partial" if _undone(crawl, result) else "done"


def _finish(
    user: Terminal,
    cluster: str,
    crawl: CrawlCatalog,
    run: Run | None,
    result: SyncResult | None,
    choices: Choices | None = None,
) -> None:
    def lines() -> Iterator[RenderableType]:
        yield from text.crawl_summary(crawl, cluster)
        if choices:
            flags = f"--keep-runs {choices.keep_runs}{' --keep-history' if choices.keep_history else ''}"
            flags += " --bytes" if choices.with_bytes else " --no-bytes"
            flags += "" if choices.with_parses else " --no-parses"
            yield text.labelled("Options", f"{flags} (these stay with the crawl until you change them)")
        if run:
            yield text.labelled("Saved in", run.folder)
        if result:
            yield ""
            yield from text.sync_summary(result)

    outcome = _outcome(crawl, result)
    log.info("%s@%s: %s, %s URLs, %s", crawl.crawl_id, cluster, outcome, crawl.totals["url_count"], crawl.sources)
    facts = {
        "outcome": outcome,
        "cluster": cluster,
        **describe(crawl),
        "choices": choices and asdict(choices),
        "run": run and str(run.folder),
        "atlas": result and asdict(result),
    }
    user.finish(facts, lines, _undone(crawl, result))
