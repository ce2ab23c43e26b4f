"""The commands that bring a crawl into the local catalog and into Atlas."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

lazy from rich.console import RenderableType

from nutch_bridge.atlas.errors import GuardError
from nutch_bridge.cli.output.terminal import Terminal, log, terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.settings import options
from nutch_bridge.settings.groups import with_groups
lazy from nutch_bridge import importing
lazy from nutch_bridge.catalog.run import describe
lazy from nutch_bridge.cli.output import text
lazy from nutch_bridge.cli.output.health import finding_line


@with_groups
def import_crawl(
    crawl_id: options.CrawlId,
    *,
    job: options.Job,
    reading: options.Scan,
    sync_options: options.Sync,
    atlas: options.Atlas,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    config: options.Config = None,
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
    with terminal(as_json, quiet, verbose=verbose) as user, _showing_a_refused_plan(user):
        result = importing.import_crawl(
            crawl_id,
            config=config,
            connection=None if job.offline or job.crawldb is None else Settings(atlas).connection,
            progress=user.progress,
            cluster=cluster,
            catalog=catalog,
            **vars(job) | vars(reading) | vars(sync_options),
        )
        _finish(user, result)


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
    config: options.Config = None,
    verbose: options.Verbose = False,
) -> None:
    """Update Atlas from a crawl's newest run, without reading the crawl again."""
    with terminal(as_json, quiet, verbose=verbose) as user, _showing_a_refused_plan(user):
        settings = Settings(atlas, cluster, catalog, sync=sync_options)
        _finish(user, importing.publish_saved(crawl_id, settings, settings.connection, user.progress))


@contextmanager
def _showing_a_refused_plan(user: Terminal) -> Iterator[None]:
    try:
        yield
    except GuardError as error:
        user.tell(text.sync_summary(error.plan))
        raise


def _finish(user: Terminal, result: importing.ImportResult) -> None:
    crawl, choices = result.crawl, result.choices

    def lines() -> Iterator[RenderableType]:
        yield from text.crawl_summary(crawl, result.cluster)
        if choices:
            flags = f"--keep-runs {choices.keep_runs}{' --keep-history' if choices.keep_history else ''}"
            flags += " --bytes" if choices.with_bytes else " --no-bytes"
            flags += "" if choices.with_parses else " --no-parses"
            yield text.labelled("Options", f"{flags} (these stay with the crawl until you change them)")
        if result.run:
            yield text.labelled("Saved in", result.run.folder)
        if result.health:
            yield text.labelled("Health", result.health.headline)
            yield from map(finding_line, result.health.broken)
        if result.atlas:
            yield ""
            yield from text.sync_summary(result.atlas)

    urls = crawl.totals["url_count"]
    log.info("%s@%s: %s, %s URLs, %s", crawl.crawl_id, result.cluster, result.outcome, urls, crawl.sources)
    facts = {"outcome": result.outcome, "cluster": result.cluster, **describe(crawl)}
    facts["run"] = result.run and str(result.run.folder)
    facts |= {name: (part := getattr(result, name)) and asdict(part) for name in ("choices", "atlas", "health")}
    user.finish(facts, lines, result.undone)
