"""The settings file: TOML with the tables `[defaults]` and `[crawl.ID]`, whose keys are the long flags."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
lazy import tomllib
lazy from difflib import get_close_matches

import typer
lazy import platformdirs

from nutch_bridge.errors import UsageError
from nutch_bridge.settings.options import CRAWL
from nutch_bridge.textfiles import text_of

_ONE_OFF = ("force", "dry-run", "json", "quiet", "verbose", "yes", "output", "crawl-id", "config")


@dataclass(frozen=True)
class Entry:
    value: Any
    """As it would be typed after its flag, or a list of such texts."""
    origin: str
    flags: Sequence[str]


def file_in_use(given: str | os.PathLike[str] | None) -> Path | None:
    if named := given or os.environ.get("NUTCH_BRIDGE_CONFIG"):
        return Path(named).expanduser().absolute()
    usual = platformdirs.user_config_path("nutch-bridge") / "config.toml"
    return usual if os.path.lexists(usual) else None


def read_entries(path: Path, crawl_id: str | None, command: Any) -> dict[str, Entry]:
    """What the file sets for a crawl, by the names of the options of typer's `command`.

    The whole file is checked, so that a mistake shows at once and not when its crawl next runs.
    """
    context = typer.Context(command, resilient_parsing=True)
    parameters = {flag[2:]: p for p in command.params for flag in (*p.opts, *p.secondary_opts) if flag[1] == "-"}
    entries = {}
    for owner, title, table in sorted(_tables(path), key=lambda found: found[0] is not None):
        seen = set()
        for key, value in table.items():
            parameter, text = _checked(f"{path}, {title}", key, value, parameters, context)
            if parameter.name in seen:
                raise UsageError(f"{path}, {title}: {key} repeats another key of this table")
            seen.add(parameter.name)
            if parameter.metavar in ("PATH", "DIR", "FILE") and not re.match(r"[a-zA-Z][\w+.-]*:/", text):
                text = str(path.parent / Path(text).expanduser())
            if owner in (None, crawl_id) and (crawl_id or parameter.rich_help_panel != CRAWL):
                entries[parameter.name] = Entry(text, f"{title} in {path}", parameter.opts)
    return entries


def _tables(path: Path) -> Iterator[tuple[str | None, str, dict[str, Any]]]:
    """Each table with its crawl id, which is None for the defaults, and its title."""
    try:
        document = tomllib.loads(text_of(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}. A line is like: seeds = '/data/seeds', with text in quotes") from None
    for name, table in document.items():
        if name.lower() == "defaults" and isinstance(table, dict):
            yield None, "[defaults]", table
        elif name.lower() == "crawl" and isinstance(table, dict) and all(isinstance(t, dict) for t in table.values()):
            yield from ((crawl_id, f"[crawl.{crawl_id}]", keys) for crawl_id, keys in table.items())
        else:
            raise UsageError(f"{path}: {name} is out of place. Settings belong under [defaults] or [crawl.ID]")


def _checked(
    where: str, key: str, value: Any, parameters: Mapping[str, Any], context: typer.Context
) -> tuple[Any, Any]:
    """The value of an unknown key is never quoted, as it may be a secret."""
    flag = key.strip().lower().replace("_", "-").removeprefix("--")
    if isinstance(value, dict):
        raise UsageError(f'{where}: {key} is a table. Put a crawl id that has a dot in quotes, as in [crawl."a.b"]')
    if flag in _ONE_OFF or flag not in parameters:
        raise UsageError(f"{where}: {key} is no setting. {_hint(flag, parameters)}")
    parameter = parameters[flag]
    texts = [str(item).strip() for item in (value if isinstance(value, list) else [value])]
    if not all(texts) or (len(texts) != 1 and not parameter.multiple):
        raise UsageError(f"{where}: {key} must have {'no empty value' if parameter.multiple else 'one value'}")
    typed = texts if parameter.multiple else texts[0]
    try:
        converted = parameter.process_value(context, typed)
    except typer.BadParameter as error:
        raise UsageError(f"{where}: {key} has a wrong value. {error.message}") from None
    return parameter, str(not converted) if f"--{flag}" in parameter.secondary_opts else typed


def _hint(flag: str, parameters: Mapping[str, Any]) -> str:
    if flag in _ONE_OFF:
        return f"Give --{flag} to the one command that needs it"
    if re.search("password|token|secret", flag):
        return "The file holds no secret. Name a file that does with password-file or token-file"
    near = get_close_matches(flag, parameters.keys() - _ONE_OFF, 1)
    return f"Did you mean {near[0]}?" if near else "The keys are the long flags of `import` and `health`"
