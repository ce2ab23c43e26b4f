"""The `dump` command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, Literal

from typer import Argument, Option

from nutch_bridge.cli import options
from nutch_bridge.cli.output.destination import destination
from nutch_bridge.cli.output.terminal import terminal
from nutch_bridge.errors import UsageError

if TYPE_CHECKING:
    from nutch_bridge.records.dump import Dump


def dump(
    path: Annotated[str, Argument(metavar="PATH", help="A crawl directory, CrawlDb, HostDB, segment or crawl_fetch.")],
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
    verbose: options.Verbose = False,
) -> None:
    """Write a crawl's records, with their metadata, as JSON Lines or Parquet."""
    with terminal(verbose=verbose):
        from nutch_bridge.hadoop.fs.location import locate
        from nutch_bridge.records.dump import open_dump

        is_parquet = form == "parquet" or (not form and output and output.suffix.lower() == ".parquet")
        if is_parquet and not output and sys.stdout.isatty():
            raise UsageError("Parquet is not for a terminal. Name a file with --output")
        records = open_dump(locate(path, hdfs_client, s3_endpoint), domains or (), hosts or (), statuses or ())
        with destination(output) as sink:
            (_write_parquet if is_parquet else _write_lines)(records, sink, threads)


def _write_lines(records: "Dump", sink: BinaryIO, threads: int | None) -> None:
    from nutch_bridge.kernels.jsontext import lines
    from nutch_bridge.threads import map_in_order

    sink.writelines(map_in_order(lambda batch: lines(records.convert(batch)), records.database.records(), threads))


def _write_parquet(records: "Dump", sink: BinaryIO, threads: int | None) -> None:
    import pyarrow.parquet as pq

    from nutch_bridge.threads import map_in_order

    with pq.ParquetWriter(sink, records.schema) as writer:
        for batch in filter(len, map_in_order(records.convert, records.database.records(), threads)):
            writer.write(batch)
