"""The `model` commands."""

import json

import typer

from nutch_bridge.cli.output.terminal import terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.settings import options
from nutch_bridge.settings.groups import with_groups
lazy from nutch_bridge.atlas.model import install, typedefs


def show_model(model: options.Model = "extended") -> None:
    """Print the type definitions as JSON, in the form that Atlas takes."""
    typer.echo(json.dumps(typedefs(model), indent=2))


@with_groups
def install_model(
    model: options.Model = "extended",
    dry_run: options.DryRun = False,
    *,
    atlas: options.Atlas,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    config: options.Config = None,
    verbose: options.Verbose = False,
) -> None:
    """Create or extend the bridge's types in Atlas. What others added to them stays."""
    with terminal(as_json, quiet, verbose=verbose) as user:
        changes = install(Settings(atlas).connection, model=model, dry_run=dry_run)
        verdict = "Nothing was written." if dry_run else f"The {model} model is installed."
        user.finish({"changes": changes, "dry_run": dry_run}, lambda: [*changes, verdict])
