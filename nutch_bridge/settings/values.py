"""The settings of one command or call. Typer finds and checks them, so a program gets what the command line would."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import typer
lazy import platformdirs

from nutch_bridge.errors import UsageError
from nutch_bridge.settings import options
from nutch_bridge.settings.file import Entry, file_in_use, read_entries
from nutch_bridge.settings.groups import with_groups
from nutch_bridge.settings.properties import Properties
from nutch_bridge.urls import split_without_secrets

type StrPath = str | os.PathLike[str]

DEFAULT_URL = "http://localhost:21000"

_DESTINATION = {"atlas_url": "ATLAS_URL", "purview": "NUTCH_BRIDGE_PURVIEW"}
"""These exclude each other, so whatever sets one overrides both."""
_VARIABLES = _DESTINATION | {"collection": "NUTCH_BRIDGE_COLLECTION"}
_PROPERTIES = {
    "atlas_url": ("atlas.rest.address",),
    "cluster": ("atlas.cluster.name", "atlas.metadata.namespace"),
    "kerberos": ("atlas.authentication.method.kerberos",),
}


@dataclass(frozen=True)
class Settings:
    atlas: options.Atlas = field(default_factory=options.Atlas)
    cluster_name: str | None = None
    catalog: StrPath | None = None
    job: options.Job = field(default_factory=options.Job)
    scan: options.Scan = field(default_factory=options.Scan)
    sync: options.Sync = field(default_factory=options.Sync)
    limits: options.Limits = field(default_factory=options.Limits)
    properties: Properties = field(default_factory=Properties, compare=False)

    @cached_property
    def cluster(self) -> str:
        if self.cluster_name is not None:
            return self.cluster_name
        names = self.properties.values("atlas.cluster.name")[:1]
        return (names or self.properties.values("atlas.metadata.namespace")[-1:] or ["primary"])[0]

    @property
    def catalog_folder(self) -> Path:
        return Path(self.catalog or platformdirs.user_data_path("nutch-bridge") / "catalog").expanduser().absolute()


class Origin(NamedTuple):
    key: str
    value: str
    source: str


def load(crawl_id: str | None = None, config: StrPath | None = None, **given: Any) -> Settings:
    """The settings for a crawl. What is `given`, and not None, stands for flags."""
    given = {name: value for name, value in given.items() if value is not None}
    found: Settings = _resolve(entries_for(crawl_id, config, given))[0]
    groups = {name: getattr(found, name) for name in ("atlas", "job", "scan", "sync", "limits")}
    groups = {
        name: replace(group, **{key: given.pop(key) for key in vars(group) if key in given})
        for name, group in groups.items()
    }
    local = given.pop("cluster", found.cluster_name), given.pop("catalog", found.catalog)
    if given:
        raise UsageError(f"there is no setting {min(given)}")
    return Settings(cluster_name=local[0], catalog=local[1], **groups)


def entries_for(crawl_id: str | None, config: StrPath | None, flags: Collection[str]) -> dict[str, Entry]:
    """What the settings file adds to these flags."""
    if not (path := file_in_use(config)):
        return {}
    overridden = {name for name, variable in _VARIABLES.items() if name in flags or os.environ.get(variable)}
    overridden |= _DESTINATION.keys() if overridden & _DESTINATION.keys() else set()
    return {name: entry for name, entry in read_entries(path, crawl_id, _command()).items() if name not in overridden}


def origins(crawl_id: str | None, config: StrPath | None, flags: dict[str, Any]) -> Iterator[Origin]:
    """Each setting with its value, and where that came from."""
    entries = entries_for(crawl_id, config, flags)
    settings, context = _resolve(entries)
    for parameter in (p for p in _command().params if p.name not in ("force", "dry_run")):
        name, key = parameter.name, next(flag[2:] for flag in parameter.opts if flag.startswith("--"))
        variable = parameter.envvar or _VARIABLES.get(name, "")
        is_overridden = name in _DESTINATION and not flags.keys().isdisjoint(_DESTINATION)
        if name in flags:
            value, source = flags[name], "the command line"
        elif os.environ.get(variable) and not is_overridden:
            value, source = os.environ[variable], variable
        elif name in entries:
            value, source = entries[name].value, entries[name].origin
        elif found := [key for key in _PROPERTIES.get(name, ()) if settings.properties.values(key)]:
            value, source = settings.properties.values(found[0]), f"{found[0]} in {settings.properties.path}"
        else:
            shown = parameter.show_default if isinstance(parameter.show_default, str) else context.params[name]
            worked_out = {"catalog": settings.catalog_folder, "atlas_url": DEFAULT_URL, "purview": None}
            value, source = worked_out.get(name, shown), "the default"
        texts = value if isinstance(value, list | tuple) else [] if value is None else [value]
        yield Origin(key, ", ".join(map(_shown, texts)), source)


def _shown(value: Any) -> str:
    """On Azure, a container stands where other URLs have their login."""
    text = str(value).lower() if str(value) in ("True", "False") else str(value)
    may_have_secrets = re.search(r"://|:.*@", text) and not re.match(r"(abfs|wasb)s?://[\w$-]+@", text)
    return ",".join(split_without_secrets(text)) if may_have_secrets else text


def _resolve(entries: dict[str, Entry]) -> Any:
    try:
        return _command().main([], standalone_mode=False, default_map={name: e.value for name, e in entries.items()})
    except typer.BadParameter as error:
        raise UsageError(error.format_message()) from error


@cache
def _command() -> Any:
    """A command that has every setting as an option, and only returns their values."""

    @with_groups
    def every_setting(
        context: typer.Context,
        *,
        job: options.Job,
        scan: options.Scan,
        sync: options.Sync,
        atlas: options.Atlas,
        limits: options.Limits,
        prometheus: options.Prometheus = None,
        cluster: options.Cluster = None,
        catalog: options.Catalog = None,
    ) -> tuple[Settings, typer.Context]:
        return Settings(atlas, cluster, catalog, job, scan, sync, limits), context

    (app := typer.Typer(add_completion=False)).command()(every_setting)
    return typer.main.get_command(app)
