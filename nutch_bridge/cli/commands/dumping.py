"""The `dump` command."""

import operator
import sys
from functools import partial, reduce
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from nutch_bridge.cli.output.destination import destination
from nutch_bridge.cli.output.terminal import terminal
from nutch_bridge.errors import CrawlError, UsageError
from nutch_bridge.settings import options
lazy from nutch_bridge.hadoop.fs.location import locate
lazy from nutch_bridge.records.dump import write_lines, write_parquet
lazy from nutch_bridge.records.selection import Selection
lazy from nutch_bridge.records.sources import sources_at

Name = Literal[
    "crawldb", "hostdb", "linkdb", "crawl_generate", "crawl_fetch", "content", "crawl_parse", "parse_data", "parse_text"
]


def dump(
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help="A crawl directory, a database, segments, or a segment's output.")
    ],
    name: Annotated[
        Name | None,
        Option(
            "--records",
            metavar="NAME",
            help="Which records: crawldb, hostdb, linkdb, crawl_generate, crawl_fetch, content, crawl_parse, "
            "parse_data or parse_text.",
            show_default="crawldb for a crawl, crawl_fetch for segments",
        ),
    ] = None,
    urls: Annotated[list[str] | None, Option("--url", metavar="URL", help="Only this URL. Repeatable.")] = None,
    domains: Annotated[
        list[str] | None, Option("--domain", metavar="DOMAIN", help="Only the hosts in this domain. Repeatable.")
    ] = None,
    hosts: Annotated[list[str] | None, Option("--host", metavar="HOST", help="Only this host. Repeatable.")] = None,
    statuses: Annotated[
        list[str] | None, Option("--status", metavar="STATUS", help="Only this status, such as db_gone. Repeatable.")
    ] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="Write to this file instead of stdout.")
    ] = None,
    form: Annotated[
        Literal["jsonl", "parquet"] | None,
        Option("--format", help="The default is parquet for FILE.parquet, else jsonl."),
    ] = None,
    hdfs_client: options.HdfsClient = "auto",
    s3_endpoint: options.S3Endpoint = None,
    threads: options.Threads = None,
    config: options.Config = None,
    verbose: options.Verbose = False,
) -> None:
    """Write a crawl's records, links or pages as JSON Lines or Parquet."""
    with terminal(verbose=verbose) as user:
        is_parquet = form == "parquet" or (not form and output and output.suffix.lower() == ".parquet")
        if is_parquet and not output and sys.stdout.isatty():
            raise UsageError("Parquet is not for a terminal. Name a file with --output")
        selection = Selection.as_typed(urls or (), domains or (), hosts or (), statuses or ())
        sources = reduce(operator.add, (sources_at(locate(path, hdfs_client, s3_endpoint), name) for path in paths))
        selection.check(sources.value_class)
        if sources.unread and not sources.found:
            raise CrawlError(sources.unread[0])
        with destination(output) as sink:
            write = write_parquet if is_parquet else write_lines
            write(sources, selection, sink, threads, partial(user.progress, "Reading") if output else None)
        user.quiet = True  # the records are the result
        user.finish(None, tuple, sources.unread)
