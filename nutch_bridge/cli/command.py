"""What every command has: the settings file behind its flags, and help by topic."""

from typing import Any

from typer.core import TyperCommand

from nutch_bridge.cli.output.terminal import terminal
from nutch_bridge.settings.options import OUTPUT
from nutch_bridge.settings.values import entries_for

_NOT_FROM_THE_FILE = {"query": ("crawldb", "segments")}
"""There, these flags choose what the command does."""


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The file's values become the defaults. Which ones apply depends on the flags, so those are parsed twice."""
        flags = self.make_parser(ctx).parse_args(list(args))[0]
        crawl_ids = flags.get("crawl_ids") or [flags.get("crawl_id")]
        if not flags.get("help"):
            with terminal(bool(flags.get("as_json"))):
                entries = entries_for(crawl_ids[0] if len(crawl_ids) == 1 else None, flags.get("config"), flags)
            ignored = _NOT_FROM_THE_FILE.get(self.name or "", ())
            ctx.default_map = {
                option.name: entry.value
                for option in self.params
                if (entry := entries.get(option.name or "")) and option.name not in ignored
                if not set(option.opts).isdisjoint(entry.flags)  # `--host` of `dump` is not `--hosts`
            }
        return super().parse_args(ctx, args)


class HelpByTopic(Command):
    """Lists each option under its topic. Typer does that only in its boxed help, which is slow to load."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        topics: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                topics.setdefault(getattr(parameter, "rich_help_panel", None) or OUTPUT, []).append(record)
        for topic, records in topics.items():
            with formatter.section(topic):
                formatter.write_dl(records)
