"""The `check` command."""

import os
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

import typer

from nutch_bridge.cli.output.terminal import FAILED, terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.errors import BridgeError, CatalogError
from nutch_bridge.settings import options
from nutch_bridge.settings.groups import with_groups
from nutch_bridge.settings.values import load, origins
from nutch_bridge.wording import counted
lazy from nutch_bridge.atlas.diagnosis import Finding, diagnose
lazy from nutch_bridge.cli.output.text import table
lazy from nutch_bridge.scanning.scanner import scan


@with_groups
def check(
    context: typer.Context,
    crawl_id: Annotated[
        str | None, typer.Option("-c", "--crawl-id", metavar="ID", help="Use this crawl's settings.")
    ] = None,
    crawldb: Annotated[
        str | None, typer.Option("-d", "--crawldb", metavar="PATH", help="Also read this crawl, as an import would.")
    ] = None,
    offline: Annotated[bool, typer.Option("--offline/--online", help="Do not test the connection to Atlas.")] = False,
    hdfs_client: options.HdfsClient = "auto",
    s3_endpoint: options.S3Endpoint = None,
    threads: options.Threads = None,
    *,
    atlas: options.Atlas,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    config: options.Config = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Test the settings, Atlas and a crawl, and say what to fix.

    It first lists each setting, with where its value came from.
    """
    with terminal(as_json, verbose=verbose) as user:
        flags = {name: value for name, value in context.params.items() if _is_typed(context, name)}
        how = {"hdfs_client": hdfs_client, "s3_endpoint": s3_endpoint, "threads": threads, "progress": user.progress}
        read = partial(_crawl, crawldb, **vars(load(crawl_id, config).scan) | how) if crawldb else None
        findings = list(_findings(Settings(atlas, cluster, catalog), offline, read))
        settings = list(origins(crawl_id, config, flags)) if findings[0].ok else []
        ok = all(finding.ok for finding in findings)
        lines = [f"{'ok' if f.ok else 'FAIL':<6}{f.subject:<12}{f.message}" for f in findings if not (quiet and f.ok)]
        listed = [] if quiet or not settings else [table(["Setting", "Value", "From"], settings), ""]
        facts = {"ok": ok, "findings": list(map(asdict, findings)), "settings": [row._asdict() for row in settings]}
        user.finish(facts, lambda: [*listed, *lines])
        if not ok:
            raise typer.Exit(FAILED)


def _is_typed(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _findings(settings: Settings, offline: bool, read_crawl: Callable[[], str] | None) -> Iterator[Finding]:
    def attempt(subject: str, test: Callable[[], str]) -> Finding:
        try:
            return Finding(subject, True, test())
        except BridgeError as error:
            return Finding(subject, False, str(error))

    yield (found := attempt("settings", lambda: _settings(settings, offline)))
    if found.ok:
        yield attempt("catalog", lambda: _catalog(settings))
        if not offline:
            yield from diagnose(settings.connection)
    if read_crawl:
        yield attempt("crawl", read_crawl)


def _settings(settings: Settings, offline: bool) -> str:
    where = "" if offline else f" at {', '.join(settings.connection.urls)}"
    return f"The cluster is {settings.cluster}{where}."


def _catalog(settings: Settings) -> str:
    root = settings.store.root
    nearest = next(folder for folder in (root, *root.parents) if os.path.exists(folder))  # noqa: PTH110
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise CatalogError(f"{nearest} is not a writable directory. Name another with --catalog.")
    return f"{root} can be written."


def _crawl(path: str, **how: Any) -> str:
    crawl = scan(path, "check", **{name: value for name, value in how.items() if value is not None})
    if crawl.skipped:
        raise BridgeError(f"An import would skip {'; '.join(crawl.skipped)}")
    sizes = counted(crawl.totals["url_count"], "URL"), counted(crawl.totals["host_count"], "host")
    return f"{crawl.sources.crawldb} is readable: {' on '.join(sizes)}."
