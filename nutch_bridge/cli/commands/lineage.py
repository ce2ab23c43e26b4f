"""The `lineage` and `impact` commands, which follow data through Atlas."""

from dataclasses import asdict
from typing import Annotated, Literal

from typer import Argument, Option

from nutch_bridge.cli.output.terminal import terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.errors import UsageError
from nutch_bridge.settings import options
from nutch_bridge.settings.groups import with_groups
lazy from nutch_bridge.atlas.impact import impact as find_impact
lazy from nutch_bridge.atlas.lineage import lineage as find_lineage
lazy from nutch_bridge.cli.output.impact import impact_summary
lazy from nutch_bridge.cli.output.lineage import lineage_facts, lineage_flowchart, lineage_tree


@with_groups
def lineage(
    name: Annotated[str, Argument(metavar="NAME", help="The dataset's name or qualified name.")],
    direction: Annotated[Literal["upstream", "downstream", "both"], Option(help="Which way to look.")] = "both",
    depth: Annotated[int | None, Option(min=1, metavar="N", help="Follow at most N processes each way.")] = None,
    type_name: Annotated[
        str | None, Option("--type", metavar="TYPE", help="The Atlas type, if several entities have that name.")
    ] = None,
    mermaid: Annotated[bool, Option("--mermaid", help="Print a Mermaid flowchart.")] = False,
    *,
    atlas: options.Atlas,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
    config: options.Config = None,
    verbose: options.Verbose = False,
) -> None:
    """Show what is upstream and downstream of a dataset in Atlas."""
    with terminal(as_json, verbose=verbose) as user:
        if mermaid and as_json:
            raise UsageError("choose one of --mermaid and --json")
        settings = Settings(atlas, cluster)
        found = find_lineage(
            name, settings.connection, cluster=settings.cluster, type_name=type_name, direction=direction, depth=depth
        )
        user.finish(lineage_facts(found), lambda: (lineage_flowchart if mermaid else lineage_tree)(found), found.unseen)


@with_groups
def impact(
    site: Annotated[str, Argument(metavar="HOST_OR_DOMAIN", help="The site. All hosts under this name count too.")],
    *,
    atlas: options.Atlas,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    as_json: options.Json = False,
    config: options.Config = None,
    verbose: options.Verbose = False,
) -> None:
    """List the crawls, segments and datasets that hold a site."""
    with terminal(as_json, verbose=verbose) as user:
        settings = Settings(atlas, cluster, catalog)
        found = find_impact(site, settings.connection, cluster=settings.cluster, store=settings.store)
        user.finish(asdict(found), lambda: impact_summary(found), found.unseen)
