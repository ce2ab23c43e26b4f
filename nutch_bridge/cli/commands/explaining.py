"""The `explain` command."""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Argument, Option

from nutch_bridge.cli.output.terminal import terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.errors import CatalogError, UsageError
from nutch_bridge.settings import options
lazy from nutch_bridge.cli.output.explanation import explanation_summary
lazy from nutch_bridge.explaining import explainer
lazy from nutch_bridge.nutch.signals import agents_of


def explain(
    subject: Annotated[str, Argument(metavar="URL_OR_HOST", help="A page's URL, or a host name with no slash.")],
    crawldb: Annotated[str | None, Option("-d", "--crawldb", metavar="PATH", help="The crawl directory.")] = None,
    crawl_id: Annotated[
        str | None, Option("-c", "--crawl-id", metavar="ID", help="Use the paths and agent of this crawl's newest run.")
    ] = None,
    seeds: options.Seeds = None,
    segments: options.Segments = None,
    nutch_conf: options.NutchConf = None,
    with_indexes: Annotated[bool, Option("--ask-indexes", help="Also ask each index whether it has the page.")] = False,
    may_scan: Annotated[
        bool,
        Option(
            "--scan/--no-scan", help="Also read whole files, for links within a host and for a duplicate's original."
        ),
    ] = True,
    hdfs_client: options.HdfsClient = "auto",
    s3_endpoint: options.S3Endpoint = None,
    threads: options.Threads = None,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    as_json: options.Json = False,
    config: options.Config = None,
    verbose: options.Verbose = False,
) -> None:
    """Tell why a page is or is not in search, or how a host got into the crawl."""
    with terminal(as_json, verbose=verbose) as user:
        if not (crawldb or crawl_id):
            raise UsageError("name the crawl with one of -d and -c")
        known = (
            _last_import(Settings(cluster_name=cluster, catalog=catalog), crawl_id, with_indexes) if crawl_id else {}
        )
        given: dict[str, Any] = {"path": crawldb, "seeds": seeds, "segments": segments, "nutch_conf": nutch_conf}
        found = explainer.explain(
            subject,
            **known | {name: value for name, value in given.items() if value},
            may_scan=may_scan,
            with_indexes=with_indexes,
            hdfs_client=hdfs_client,
            s3_endpoint=s3_endpoint,
            threads=threads,
            progress=user.progress,
        )
        user.finish(asdict(found) if as_json else None, lambda: explanation_summary(found), found.unread)


def _last_import(settings: Settings, crawl_id: str, with_indexes: bool) -> dict[str, Any]:
    crawl = settings.store.latest(crawl_id).load(tables=())
    if not crawl.sources.crawldb:
        raise CatalogError(f"the newest run of {crawl_id!r} read no CrawlDb. Name the crawl directory with -d")
    return {
        "path": crawl.sources.crawldb,
        "seeds": crawl.sources.seeds,
        "segments": crawl.sources.segments,
        "agents": agents_of(crawl.agent.name, crawl.agent.robots_agents) if crawl.agent else None,
        "nutch_conf": crawl.nutch_conf if with_indexes else None,
        "indexes": crawl.indexes or (),
    }
