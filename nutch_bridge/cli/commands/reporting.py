"""The command that writes the HTML report."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from typer import Option

from nutch_bridge.cli.output.destination import destination
from nutch_bridge.cli.output.terminal import terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.settings import options
from nutch_bridge.settings.values import load
lazy from nutch_bridge.report.page import render

_MAX_STEM = 200  # a file name may have at most 255 bytes


def report(
    crawl_id: options.CrawlId,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="The file to write.", show_default="ID-report.html")
    ] = None,
    run_name: Annotated[
        str | None,
        Option("--run", metavar="RUN", help="The run to show, by its name or date.", show_default="the newest"),
    ] = None,
    as_of: options.AsOf = None,
    _threads: options.Threads = None,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    config: options.Config = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Write a report on a crawl, as a single HTML file."""
    with terminal(as_json, quiet, verbose=verbose) as user:
        store = Settings(cluster_name=cluster, catalog=catalog).store.as_of(as_of)
        with store.reading():
            run = store.find(crawl_id, run_name)
            page = render(store, run, load(crawl_id, config).limits).encode()
            lacking = [*([] if run_name else store.passed_over(crawl_id, run)), *map(str, run.coverage.gaps)]
        path = (output or Path(f"{quote(crawl_id, safe='')[:_MAX_STEM]}-report.html")).absolute()
        with destination(path) as file:
            file.write(page)
        user.finish({"report": str(path), "run": run.name, "bytes": len(page)}, lambda: [str(path)], lacking)
