"""Nutch's `conf` directory: its properties, and which plugins they turn on."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from nutch_bridge.hadoop.configuration import Configuration, ConfigurationError, read_configuration
from nutch_bridge.nutch.signals import Agents, agents_of

_PROPERTY_FILES = ("nutch-default.xml", "nutch-site.xml")
_WRITERS_FILE = "index-writers.xml"
_DEFAULT_PLUGINS = "index-basic|indexer-solr"
"""Nutch's default plugins that matter here. Used if the directory has no `nutch-default.xml`."""


@dataclass(frozen=True)
class NutchConf:
    folder: Path
    properties: Configuration

    def has_plugin(self, plugin_id: str) -> bool:
        included = self._matches("plugin.includes", _DEFAULT_PLUGINS, plugin_id)
        return included and not self._matches("plugin.excludes", "", plugin_id)

    @property
    def agents(self) -> Agents:
        return agents_of(self.properties.get("http.agent.name").strip(), self.properties.get("http.robots.agents"))

    @property
    def writers_file(self) -> Path | None:
        """The file that configures the index writers. None if there is none, as before Nutch 1.15."""
        name = self.properties.get("indexer.indexwriters.file", _WRITERS_FILE)
        return self.folder / name if name != _WRITERS_FILE or (self.folder / name).exists() else None

    def _matches(self, name: str, default: str, plugin_id: str) -> bool:
        try:
            return bool(re.fullmatch(self.properties.get(name, default), plugin_id))
        except re.error as error:
            raise ConfigurationError(f"{name} in {self.folder} is not a regular expression: {error}") from error


def read_conf(path: str | PathLike[str]) -> NutchConf:
    folder = Path(path).expanduser().absolute()
    try:
        present = {entry.name for entry in folder.iterdir()}
    except OSError as error:
        raise ConfigurationError(f"Nutch's conf directory {folder} cannot be read: {error.strerror}") from error
    if present.isdisjoint({*_PROPERTY_FILES, _WRITERS_FILE}):
        raise ConfigurationError(
            f"{folder} is not Nutch's conf directory: it has neither nutch-site.xml nor {_WRITERS_FILE}"
            + (f". Try {folder / 'conf'}" if "conf" in present else "")
        )
    return NutchConf(folder, read_configuration(folder / name for name in _PROPERTY_FILES if name in present))
