"""The commands that look after Atlas itself."""

import json
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from nutch_bridge.cli import options
from nutch_bridge.cli.groups import with_groups
from nutch_bridge.cli.settings import Settings
from nutch_bridge.cli.terminal import terminal
from nutch_bridge.errors import BridgeError, UsageError


@with_groups
def remove(
    crawl_id: options.CrawlId,
    yes: Annotated[bool, typer.Option("-y", "--yes", help="Do not ask.")] = False,
    dry_run: options.DryRun = False,
    *,
    atlas: options.Atlas,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Take one crawl out of Atlas, after showing what goes.

    Hosts and domains are shared and stay, and so does the local catalog.
    """
    with terminal(as_json, quiet) as user:
        from nutch_bridge.atlas import removal
        from nutch_bridge.cli.text import sync_summary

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
        raise UsageError("nothing was removed, as no one is there to answer. Use --yes in a script")
    if answer.strip().lower() not in ("y", "yes"):
        raise BridgeError("nothing was removed")


def show_model(model: options.Model = "extended") -> None:
    """Print the type definitions as JSON, in the form that Atlas takes."""
    from nutch_bridge.atlas.model import typedefs

    typer.echo(json.dumps(typedefs(model), indent=2))


@with_groups
def install_model(
    model: options.Model = "extended",
    dry_run: options.DryRun = False,
    *,
    atlas: options.Atlas,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Bring Atlas's types up to the model, keeping what others added to them."""
    with terminal(as_json, quiet) as user:
        from nutch_bridge.atlas.model import install

        changes = install(Settings(atlas).connection, model=model, dry_run=dry_run)
        verdict = "Nothing was written." if dry_run else f"The {model} model is installed."
        user.finish({"changes": changes, "dry_run": dry_run}, lambda: [*changes, verdict])
