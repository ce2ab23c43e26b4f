"""The `nutch-bridge` program. Commands import lazily what is heavy, so that each loads only what it uses."""

import atexit
import gc
import os
from typing import Annotated
lazy from importlib.metadata import version

import typer

from nutch_bridge.cli.command import Command, HelpByTopic
from nutch_bridge.cli.commands import (
    checking,
    dumping,
    explaining,
    health,
    history,
    importing,
    lineage,
    listing,
    model,
    removing,
    reporting,
    terms,
    verifying,
)
from nutch_bridge.cli.output.destination import standard_streams

app = typer.Typer(
    help="Catalog Apache Nutch crawls in Apache Atlas.\n\nTo try it without a server: "
    "nutch-bridge import -c news -d CRAWL_DIR --offline",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would show local variables, and so passwords
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
model_commands = typer.Typer(help="Show the type definitions, or install them.", no_args_is_help=True)

app.command("import", cls=HelpByTopic)(importing.import_crawl)
app.command("publish", cls=HelpByTopic)(importing.publish_saved)
app.command("check", cls=Command)(checking.check)
app.command("report", cls=Command)(reporting.report)
app.command("health", cls=Command)(health.health)
app.command("crawls", cls=Command)(listing.crawls)
app.command("runs", cls=Command)(history.runs)
app.command("diff", cls=Command)(history.diff)
app.command("query", cls=Command)(history.query)
app.command("explain", cls=Command)(explaining.explain)
app.command("dump", cls=Command)(dumping.dump)
app.command("remove", cls=Command)(removing.remove)
app.command("lineage", cls=Command)(lineage.lineage)
app.command("impact", cls=Command)(lineage.impact)
app.command("verify-gone", cls=Command)(verifying.verify_gone)
app.add_typer(terms.commands, name="terms")
app.add_typer(model_commands, name="model")
model_commands.command("show", cls=Command)(model.show_model)
model_commands.command("install", cls=Command)(model.install_model)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"nutch-bridge {version('nutch-bridge')}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    # A short process that loads large libraries: the collector would walk them over and over, and
    # numpy's linear algebra, which nothing here uses, would start threads that spin.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with standard_streams():
        app(prog_name="nutch-bridge")
