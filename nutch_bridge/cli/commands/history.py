"""The commands that read the local catalog."""

from contextlib import ExitStack
from functools import partial
from typing import Annotated

from typer import Argument, Option

from nutch_bridge.cli.output.destination import destination
from nutch_bridge.cli.output.terminal import log, terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.errors import CatalogError, UsageError
from nutch_bridge.settings import options
lazy from nutch_bridge.catalog.comparison import compare
lazy from nutch_bridge.catalog.setup_changes import changes_between
lazy from nutch_bridge.catalog.sql import query as run_query
lazy from nutch_bridge.cli.output import rows
lazy from nutch_bridge.cli.output.history import comparison_facts, comparison_summary, run_facts, runs_table
lazy from nutch_bridge.records.sources import CrawlFiles
lazy from nutch_bridge.records.sql_tables import reading_tables


def runs(
    crawl_ids: options.CrawlIds = None,
    limit: Annotated[int, Option(min=1, metavar="N", help="How many runs to list for each crawl.")] = 10,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    as_json: options.Json = False,
    config: options.Config = None,
    verbose: options.Verbose = False,
) -> None:
    """List past imports, and any that is running."""
    with terminal(as_json, verbose=verbose) as user:
        store = Settings(cluster_name=cluster, catalog=catalog).store
        found = [run for crawl_id in crawl_ids or store.crawl_ids() for run in store.history(crawl_id, limit)]
        facts = [run_facts(run) for run in found]
        user.finish({"runs": facts}, lambda: runs_table(facts, store))


def diff(
    crawl_id: options.CrawlId,
    earlier: Annotated[
        str | None,
        Option("--from", metavar="RUN", help="The earlier run, by its name or date.", show_default="the one before"),
    ] = None,
    later: Annotated[
        str | None, Option("--to", metavar="RUN", help="The later run.", show_default="the newest")
    ] = None,
    as_of: options.AsOf = None,
    top: Annotated[int, Option(min=1, metavar="N", help="How many hosts to show in each list.")] = 10,
    _threads: options.Threads = None,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    as_json: options.Json = False,
    config: options.Config = None,
    verbose: options.Verbose = False,
) -> None:
    """Show what changed between two runs.

    Lists the hosts and segments that came and went, and the hosts whose counts changed most.
    """
    with terminal(as_json, verbose=verbose) as user:
        store = Settings(cluster_name=cluster, catalog=catalog).store.as_of(as_of)
        with store.reading():
            after = store.find(crawl_id, later)
            before = store.find(crawl_id, earlier) if earlier else store.before(after)
            if before is None:
                raise CatalogError(f"no earlier run of {crawl_id!r} has tables, so there is nothing to compare with")
            changes = compare(before, after)
            setup = changes_between(store.runs(crawl_id), before, after)
            passed_over = [] if later else store.passed_over(crawl_id, after if earlier else before)
        facts = comparison_facts(before, after, changes, setup) if as_json else None
        summary = partial(comparison_summary, before, after, changes, setup, top)
        user.finish(facts, summary, [*passed_over, *changes.unknown])


def query(
    sql: Annotated[str, Argument(metavar="SQL", help="A query in DuckDB's SQL, such as: describe hosts")],
    crawl_ids: options.CrawlIds = None,
    history: Annotated[bool, Option("--history", help="Include the older runs that still have tables.")] = False,
    as_of: options.AsOf = None,
    crawldb: Annotated[
        str | None, Option("-d", "--crawldb", metavar="PATH", help="A crawl directory, whose files become tables too.")
    ] = None,
    segments: options.Segments = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV that is safe to open in a spreadsheet.")] = False,
    hdfs_client: options.HdfsClient = "auto",
    s3_endpoint: options.S3Endpoint = None,
    threads: options.Threads = None,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    as_json: options.Json = False,
    config: options.Config = None,
    verbose: options.Verbose = False,
) -> None:
    """Run SQL over the local catalog, or over a crawl's files.

    The tables are hosts, domains, segments, segment_hosts and runs. -d adds urls, fetches, parses, texts, contents
    and links.
    """
    with terminal(as_json, verbose=verbose) as user, ExitStack() as stack:
        if as_csv and as_json:
            raise UsageError("choose one of --csv and --json")
        if segments and not crawldb:
            raise UsageError("--segments needs -d")
        if as_of and crawldb:
            raise UsageError("choose one of --as-of and -d, since a crawl's files have no history")
        store, streams, unread = Settings(cluster_name=cluster, catalog=catalog).store.as_of(as_of), None, list[str]()
        if crawldb:
            files = CrawlFiles.at(crawldb, segments, hdfs_client, s3_endpoint)
            reading = stack.enter_context(reading_tables(files, threads, user.progress))
            streams, unread = reading.tables, reading.unread
        with run_query(store, sql, crawl_ids or (), history=history, threads=threads, streams=streams) as result:
            for run in result.runs if as_of and not history else ():
                log.info("%s is as of the run %s.", run.record["crawl_id"], run.name, extra={"for_user": True})
            text = [] if as_csv or as_json else rows.as_table(result)
            if not text:
                with destination(None) as sink:
                    (rows.write_csv if as_csv else rows.write_json)(result, sink, threads)
        user.as_json = False  # those rows are written by now
        user.finish(None, lambda: text, [*result.lacking, *unread])
