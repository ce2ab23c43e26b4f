"""The commands for business terms."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from nutch_bridge.cli.command import Command
from nutch_bridge.cli.output.terminal import terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.settings import options
from nutch_bridge.settings.groups import with_groups
lazy from nutch_bridge.atlas.terms.export import export_terms
lazy from nutch_bridge.cli.output.text import sync_summary

commands = typer.Typer(help="Put business terms in Atlas's glossaries.", no_args_is_help=True)


@commands.command(cls=Command)
@with_groups
def export(
    file: Annotated[Path, Argument(metavar="FILE", help="A CSV of term, glossary, description, target and status.")],
    statuses: Annotated[
        list[str] | None,
        Option(
            "--status", metavar="STATUS", help="Export the rows with this status. Repeatable.", show_default="ACCEPTED"
        ),
    ] = None,
    prefix: Annotated[str | None, Option(metavar="TEXT", help="Name each term TEXT_glossary_term.")] = None,
    crawls: Annotated[
        list[str] | None, Option("--crawl", metavar="ID", help="Only rows about this crawl and its sites. Repeatable.")
    ] = None,
    domains: Annotated[
        list[str] | None,
        Option("--domain", metavar="DOMAIN", help="Only rows about this domain and its hosts. Repeatable."),
    ] = None,
    dry_run: options.DryRun = False,
    *,
    atlas: options.Atlas,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    config: options.Config = None,
    verbose: options.Verbose = False,
) -> None:
    """Create a file's glossaries and terms in Atlas, and assign them to crawls, hosts and domains."""
    with terminal(as_json, quiet, verbose=verbose) as user:
        settings = Settings(atlas, cluster)
        result = export_terms(
            file,
            settings.connection,
            cluster=settings.cluster,
            statuses=[word.strip().upper() for word in ",".join(statuses or ["ACCEPTED"]).split(",")],
            prefix=prefix,
            crawls=crawls or (),
            domains=domains or (),
            dry_run=dry_run,
            progress=user.progress,
        )
        user.finish(asdict(result), lambda: sync_summary(result))
