"""The `remove` command."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from nutch_bridge.cli import options
from nutch_bridge.cli.groups import with_groups
from nutch_bridge.cli.output.terminal import terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.errors import BridgeError, UsageError
lazy from nutch_bridge.atlas.sync import removal
lazy from nutch_bridge.cli.output.text import sync_summary


@with_groups
def remove(
    crawl_id: options.CrawlId,
    yes: Annotated[bool, typer.Option("-y", "--yes", help="Do not ask for confirmation.")] = False,
    dry_run: options.DryRun = False,
    *,
    atlas: options.Atlas,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Delete one crawl from Atlas, after showing what would be deleted.

    Hosts and domains stay, because other crawls may hold them. The local catalog is not changed.
    """
    with terminal(as_json, quiet, verbose=verbose) as user:
        settings = Settings(atlas, cluster)
        if not (yes or dry_run):
            plan = removal.remove(crawl_id, settings.connection, cluster=settings.cluster, dry_run=True)
            user.tell(sync_summary(plan))
            _confirm(f"Remove {crawl_id}@{settings.cluster} from Atlas?")
        result = removal.remove(
            crawl_id, settings.connection, cluster=settings.cluster, dry_run=dry_run, progress=user.progress
        )
        user.finish(asdict(result), lambda: sync_summary(result), result.undone)


def _confirm(question: str) -> None:
    typer.echo(f"{question} [y/N] ", err=True, nl=False)
    if not (answer := sys.stdin.readline()):
        raise UsageError("nothing was removed, because there was no answer. Use --yes in a script")
    if answer.strip().lower() not in ("y", "yes"):
        raise BridgeError("nothing was removed")
