"""Groups of options: sets that commands share, and topics in the help."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

from typer.core import TyperCommand

from nutch_bridge.cli.options import OUTPUT

Command = Callable[..., None]


class HelpByTopic(TyperCommand):
    """Lists each option under its topic. Typer does that only in its boxed help, which is slow to load."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        topics: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                topics.setdefault(getattr(parameter, "rich_help_panel", None) or OUTPUT, []).append(record)
        for topic, records in topics.items():
            with formatter.section(topic):
                formatter.write_dl(records)


def with_groups(command: Command) -> Command:
    """Each parameter that is a dataclass becomes an option for each field, and reaches the command whole."""
    signature = inspect.signature(command)
    groups: dict[str, Any] = {n: p.annotation for n, p in signature.parameters.items() if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, declared in signature.parameters.items()
        for parameter in members.get(name, {name: declared}).values()
    ]

    @wraps(command)
    def run(**values: Any) -> None:
        gathered = {name: groups[name](**{field: values.pop(field) for field in members[name]}) for name in groups}
        command(**values, **gathered)

    run.__signature__ = signature.replace(parameters=flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
