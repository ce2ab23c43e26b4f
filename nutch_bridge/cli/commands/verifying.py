"""The `verify-gone` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from nutch_bridge.cli.output.destination import destination
from nutch_bridge.cli.output.terminal import as_json_text, terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.errors import UsageError
from nutch_bridge.settings import options
lazy from nutch_bridge.catalog.crawl import Index
lazy from nutch_bridge.catalog.opening import LocalCatalog
lazy from nutch_bridge.catalog.whereabouts import Whereabouts
lazy from nutch_bridge.cli.output.verification import verification_facts, verification_summary
lazy from nutch_bridge.report.rendering import fill
lazy from nutch_bridge.takedown import verifier
lazy from nutch_bridge.takedown.lists import read_list


def verify_gone(
    subjects: Annotated[
        list[str] | None,
        Argument(metavar="SITE_OR_URL...", help="A site with all hosts under it, or with a slash a single page."),
    ] = None,
    from_file: Annotated[Path | None, Option(metavar="FILE", help="A list with a site or URL on each line.")] = None,
    crawl_ids: options.CrawlIds = None,
    crawldb: Annotated[str | None, Option("-d", "--crawldb", metavar="PATH", help="Only this crawl directory.")] = None,
    hostdb: options.HostDb = None,
    linkdb: Annotated[str | None, Option(metavar="PATH", help="The LinkDb.", show_default="beside the CrawlDb")] = None,
    segments: options.Segments = None,
    seeds: options.Seeds = None,
    nutch_conf: options.NutchConf = None,
    indexes: options.Indexes = None,
    output: Annotated[
        Path | None,
        Option(
            "-o", "--output", metavar="FILE", help="Save the evidence: as JSON in a .json file, else as a web page."
        ),
    ] = None,
    hdfs_client: options.HdfsClient = "auto",
    s3_endpoint: options.S3Endpoint = None,
    threads: options.Threads = None,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    config: options.Config = None,
    verbose: options.Verbose = False,
) -> None:
    """Prove that a site or page has left the files and indexes of your crawls.

    Looks in every crawl of the local catalog, unless -c or -d names one. It changes nothing. The exit code is 0 if it
    is gone, 4 if it is still there, and 3 if a place could not be read.
    """
    with terminal(as_json, quiet, verbose=verbose) as user:
        asked = [*(subjects or ()), *(read_list(from_file) if from_file else ())]
        local = LocalCatalog(Settings(cluster_name=cluster, catalog=catalog).store)
        crawls = [Whereabouts(crawldb)] if crawldb and not crawl_ids else local.whereabouts(*crawl_ids or ())
        places = {"path": crawldb, "hostdb": hostdb, "linkdb": linkdb, "segments": segments, "seeds": seeds}
        given: dict[str, Any] = {name: path for name, path in (places | {"nutch_conf": nutch_conf}).items() if path}
        if (given or indexes) and len(crawls) > 1:
            raise UsageError("paths and indexes can be given only for one crawl. Name it with -c")
        found = verifier.verify_gone(
            asked,
            *(replace(crawl, **given, indexes=(*crawl.indexes, *map(Index, indexes or ()))) for crawl in crawls),
            hdfs_client=hdfs_client,
            s3_endpoint=s3_endpoint,
            threads=threads,
            progress=user.progress,
        )
        facts = verification_facts(found)
        if output:
            text = as_json_text(facts) if output.suffix.lower() == ".json" else fill("evidence.html", found=found)
            with destination(output) as file:
                file.write(text.encode(errors="backslashreplace"))
        user.finish(facts, lambda: verification_summary(found), found.unread, is_bad=found.verdict == "still there")
