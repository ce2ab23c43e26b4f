"""The `check` command."""

import os
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

import typer

from nutch_bridge.cli import options
from nutch_bridge.cli.groups import with_groups
from nutch_bridge.cli.output.terminal import FAILED, terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.errors import BridgeError, CatalogError
from nutch_bridge.wording import counted
lazy from nutch_bridge.atlas.diagnosis import Finding, diagnose
lazy from nutch_bridge.scanning.scanner import scan


@with_groups
def check(
    crawldb: Annotated[
        str | None, typer.Option("-d", "--crawldb", metavar="PATH", help="Also read this crawl, as an import would.")
    ] = None,
    offline: Annotated[bool, typer.Option("--offline", help="Do not test the connection to Atlas.")] = False,
    hdfs_client: options.HdfsClient = "auto",
    s3_endpoint: options.S3Endpoint = None,
    threads: options.Threads = None,
    *,
    atlas: options.Atlas,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Test the settings, Atlas and a crawl, and say what to fix."""
    with terminal(as_json, verbose=verbose) as user:
        how = {"hdfs_client": hdfs_client, "s3_endpoint": s3_endpoint, "threads": threads, "progress": user.progress}
        read = partial(_crawl, crawldb, **how) if crawldb else None
        findings = list(_findings(Settings(atlas, cluster, catalog), offline, read))
        ok = all(finding.ok for finding in findings)
        lines = [f"{'ok' if f.ok else 'FAIL':<6}{f.subject:<12}{f.message}" for f in findings if not (quiet and f.ok)]
        user.finish({"ok": ok, "findings": list(map(asdict, findings))}, lambda: lines)
        if not ok:
            raise typer.Exit(FAILED)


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
    crawl = scan(path, "check", **how)
    if crawl.skipped:
        raise BridgeError(f"An import would skip {'; '.join(crawl.skipped)}")
    sizes = counted(crawl.totals["url_count"], "URL"), counted(crawl.totals["host_count"], "host")
    return f"{crawl.sources.crawldb} is readable: {' on '.join(sizes)}."
