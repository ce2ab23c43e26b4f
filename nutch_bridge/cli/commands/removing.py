"""The `remove` command."""

import sys
from dataclasses import asdict, replace
from typing import Annotated

import typer

from nutch_bridge.atlas.errors import NoSuchCrawlError
from nutch_bridge.atlas.result import Change, SyncResult
from nutch_bridge.cli.output.terminal import Terminal, terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.errors import BridgeError, UsageError
from nutch_bridge.settings import options
from nutch_bridge.settings.groups import with_groups
lazy from nutch_bridge.atlas.sync import removal, unheld
lazy from nutch_bridge.cli.output.text import sync_summary


@with_groups
def remove(
    crawl_id: Annotated[
        str | None, typer.Option("-c", "--crawl-id", "--crawlId", metavar="ID", help="The crawl to delete.")
    ] = None,
    local: Annotated[bool, typer.Option("--local", help="Also delete the crawl's runs in the local catalog.")] = False,
    offline: Annotated[bool, typer.Option("--offline/--online", help="With --local, leave Atlas as it is.")] = False,
    orphans: Annotated[
        bool, typer.Option("--orphans", help="Delete the hosts and domains that no crawl holds and nobody annotated.")
    ] = False,
    yes: Annotated[bool, typer.Option("-y", "--yes", help="Do not ask for confirmation.")] = False,
    dry_run: options.DryRun = False,
    *,
    atlas: options.Atlas,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    config: options.Config = None,
    verbose: options.Verbose = False,
) -> None:
    """Delete one crawl from Atlas, after showing what would be deleted.

    Hosts and domains stay, because other crawls may hold them. To delete those that none holds, use --orphans.
    """
    with terminal(as_json, quiet, verbose=verbose) as user:
        if bool(crawl_id) == orphans or (orphans and local):
            raise UsageError("give either -c, with or without --local, or --orphans")
        if offline and not local:
            raise UsageError("offline, only --local can remove anything. To reach Atlas, add --online")
        settings, must_ask = Settings(atlas, cluster, catalog), not (yes or dry_run)
        if crawl_id:
            if must_ask:
                places = " and ".join(["Atlas"] * (not offline) + ["the local catalog"] * local)
                plan = _remove_crawl(settings, crawl_id, user, local=local, offline=offline, dry_run=True)
                _confirm(user, plan, f"Remove {crawl_id}@{settings.cluster} from {places}?")
            result = _remove_crawl(settings, crawl_id, user, local=local, offline=offline, dry_run=dry_run)
        else:
            found = unheld.find_unheld(settings.connection, settings.cluster, user.progress)
            result = unheld.summary_of(found, dry_run=True)
            if found and must_ask:
                _confirm(user, result, "Remove these from Atlas?")
            if not dry_run:
                result = unheld.remove_unheld(settings.connection, settings.cluster, found, user.progress)
        user.finish(asdict(result), lambda: sync_summary(result), result.undone)


def _remove_crawl(
    settings: Settings, crawl_id: str, user: Terminal, *, local: bool, offline: bool, dry_run: bool
) -> SyncResult:
    """The runs go last, and only if Atlas is done: without them, nothing shows that the crawl is still there."""
    store, result = settings.store, SyncResult({}, dry_run=dry_run)
    has_runs = crawl_id in store.crawl_ids()
    try:
        if not offline:
            connection = settings.connection
            result = removal.remove(
                crawl_id, connection, cluster=store.cluster, dry_run=dry_run, progress=user.progress
            )
    except NoSuchCrawlError:
        if not (local and has_runs):
            raise
    if local and (has_runs or offline) and not result.undone:
        runs = len(store.history(crawl_id)) if dry_run else store.delete(crawl_id)
        return replace(result, changes=result.changes | {"local runs": Change(removed=runs)})
    kept = "The crawl's runs stay in the local catalog, and count in `query`. To delete them, add --local."
    return replace(result, notes=(*result.notes, kept)) if has_runs and not local else result


def _confirm(user: Terminal, plan: SyncResult, question: str) -> None:
    user.tell(sync_summary(plan))
    typer.echo(f"{question} [y/N] ", err=True, nl=False)
    if not (answer := sys.stdin.readline()):
        raise UsageError("nothing was removed, because there was no answer. Use --yes in a script")
    if answer.strip().lower() not in ("y", "yes"):
        raise BridgeError("nothing was removed")
