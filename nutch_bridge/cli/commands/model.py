"""The `model` commands."""

import json

import typer

from nutch_bridge.cli import options
from nutch_bridge.cli.groups import with_groups
from nutch_bridge.cli.output.terminal import terminal
from nutch_bridge.cli.settings import Settings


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
