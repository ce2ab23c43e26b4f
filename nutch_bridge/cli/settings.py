"""Settings. A flag overrides the environment, which overrides `atlas-application.properties`."""

import os
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import javaproperties
lazy import platformdirs

from nutch_bridge.cli.options import Atlas
from nutch_bridge.errors import UsageError
lazy from nutch_bridge.atlas.connection import Connection
lazy from nutch_bridge.atlas.tls import Tls
lazy from nutch_bridge.catalog.store import Store
lazy from nutch_bridge.cli.logins import atlas_login, purview_login


@dataclass(frozen=True)
class Settings:
    """Made from the values of the flags, which include their environment variables."""

    atlas: Atlas = field(default_factory=Atlas)
    cluster_name: str | None = None
    catalog: Path | None = None

    @cached_property
    def cluster(self) -> str:
        if self.cluster_name is not None:
            return self.cluster_name
        names = self._values("atlas.cluster.name")[:1] or self._values("atlas.metadata.namespace")[-1:]
        return names[0] if names else "primary"

    @cached_property
    def store(self) -> Store:
        root = self.catalog or platformdirs.user_data_path("nutch-bridge") / "catalog"
        return Store(root.expanduser().absolute(), self.cluster)

    @cached_property
    def connection(self) -> Connection:
        given = self.atlas
        files = (file and file.expanduser() for file in (given.ca_bundle, given.client_cert, given.client_key))
        options: dict[str, Any] = {"timeout": self._timeout(), "tls": Tls(*files)}
        url, account = self._destination()
        if account:
            collection = given.collection or os.environ.get("NUTCH_BRIDGE_COLLECTION") or None
            return Connection.to_purview(account, purview_login(), collection=collection, **options)
        if seconds := os.environ.get("NUTCH_BRIDGE_FAILOVER_WAIT"):
            options["failover_wait"] = _positive("NUTCH_BRIDGE_FAILOVER_WAIT", seconds)
        urls = _split(url or "") or self._values("atlas.rest.address") or ["http://localhost:21000"]
        connection = Connection(tuple(urls), collection=given.collection, **options)  # checks the URL before any prompt
        return replace(connection, login=atlas_login(given, self._wants_kerberos()))

    def _destination(self) -> tuple[str | None, str | None]:
        """Atlas's URL or Purview's account."""
        url, account = self.atlas.atlas_url, self.atlas.purview
        if url and account:
            raise UsageError("choose one of --atlas-url and --purview")
        if account == "":  # a script's variable was unset, and writing to Atlas instead would be wrong
            raise UsageError("--purview needs an account's name")
        if not (url or account):
            url, account = os.environ.get("ATLAS_URL"), os.environ.get("NUTCH_BRIDGE_PURVIEW")
            if url and account:
                raise UsageError(
                    "ATLAS_URL and NUTCH_BRIDGE_PURVIEW are both set. Choose with --atlas-url or --purview"
                )
        return url, account

    def _wants_kerberos(self) -> bool:
        if self.atlas.kerberos is not None:
            return self.atlas.kerberos
        if self.atlas.keytab or self.atlas.principal:
            return True
        name = "atlas.authentication.method.kerberos"
        word = (self._values(name) or ["false"])[0].lower()
        if word not in ("true", "yes", "on", "false", "no", "off"):
            raise UsageError(f"{name} in {_properties_path()} must be true or false, not {word!r}")
        return word in ("true", "yes", "on")

    def _timeout(self) -> float:
        if seconds := os.environ.get("NUTCH_BRIDGE_TIMEOUT"):
            return _positive("NUTCH_BRIDGE_TIMEOUT", seconds)
        name = "atlas.client.readTimeoutMSecs"
        return _positive(name, (self._values(name) or ["60000"])[0]) / 1000

    def _values(self, name: str) -> list[str]:
        """Commas and repeated keys make a list, and `${name}` stands for another property or a variable."""

        def expand(reference: re.Match[str]) -> str:
            kind, key = reference.groups()
            value = os.environ.get(key) if kind else dict(self._properties).get(key.lower())
            if value is None or "${" in value:
                raise UsageError(f"{name} in {_properties_path()} refers to {reference[0]}, which has no plain value")
            return value.strip()

        texts = (text for key, text in self._properties if key == name.lower())
        values = [value for text in texts for value in _split(re.sub(r"\$\{(env:)?([^}]*)\}", expand, text))]
        if any(value[0] in "\"'" for value in values):
            raise UsageError(f"{name} in {_properties_path()} is in quotes, which Java takes as part of the value")
        if any("\N{REPLACEMENT CHARACTER}" in value for value in values):
            raise UsageError(f"{name} in {_properties_path()} is not UTF-8 text. Save the file as UTF-8")
        return values

    @cached_property
    def _properties(self) -> list[tuple[str, str]]:
        path = _properties_path()
        if os.environ.get("ATLAS_CONF_DIR") and not os.path.isdir(path.parent):  # noqa: PTH112
            raise UsageError(f"ATLAS_CONF_DIR is {path.parent}, which is not a directory")
        if not os.path.exists(path):  # noqa: PTH110
            return []
        try:
            pairs = javaproperties.loads(path.read_text("utf-8-sig", "replace"), object_pairs_hook=list)
        except (OSError, ValueError) as error:
            raise UsageError(f"{path} cannot be read: {error}") from error
        if pairs and not any(key.lower().startswith("atlas.") for key, _ in pairs):
            raise UsageError(f"{path} sets no atlas.* property. It must be UTF-8 text with lines of name=value")
        return [(key.lower(), value) for key, value in pairs]


def _properties_path() -> Path:
    return Path(os.environ.get("ATLAS_CONF_DIR") or "/etc/atlas/conf", "atlas-application.properties")


def _split(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _positive(name: str, text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?", text) or not float(text):
        raise UsageError(f"{name} must be a number above 0, not {text!r}")
    return float(text)
