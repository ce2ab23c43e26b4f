"""Where Atlas is and how to log in."""

import os
import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from urllib.parse import urlsplit

from nutch_bridge.atlas.logins import Anonymous, Login, Password
from nutch_bridge.atlas.tls import Tls
from nutch_bridge.errors import UsageError
lazy from nutch_bridge.atlas import configured
lazy from nutch_bridge.settings.properties import split
lazy from nutch_bridge.settings.values import DEFAULT_URL, Settings, StrPath, load


@dataclass(frozen=True)
class Connection:
    """One Atlas. Several URLs are the servers of a high-availability group."""

    urls: tuple[str, ...]
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    timeout: float = 60
    """Seconds to wait for each reply."""
    login: Login | None = None
    """Another kind of login, in place of the user name and password."""
    tls: Tls = field(default_factory=Tls)
    failover_wait: float = 120
    """Seconds to wait for one of several servers to become active."""
    product: Literal["Atlas", "Purview"] = "Atlas"
    collection: str | None = None
    """Where Purview puts new entities. By default, in its root collection."""

    @classmethod
    def to_purview(cls, account: str, login: Login, **options: Any) -> Connection:
        """`account` is a Microsoft Purview account's name, or the URL of its endpoint."""
        if re.fullmatch("[A-Za-z0-9-]{3,63}", account):
            account = f"https://{account.lower()}.purview.azure.com"
        if not (account.startswith("https://") and _is_web_address(account)) or "@" in account:
            raise UsageError("--purview takes an account's name, or a URL such as https://NAME.purview.azure.com")
        endpoint = re.sub("(/(catalog|datamap)(/api(/atlas(/v2)?)?)?)?/*$", "", account, count=1)
        return cls((f"{endpoint}/datamap",), login=login, product="Purview", **options)

    @classmethod
    def from_env(cls, crawl_id: str | None = None, *, config: StrPath | None = None) -> Connection:
        """The connection that a command would make: by the environment, the settings file and Atlas's properties."""
        return cls.from_settings(load(crawl_id, config))

    @classmethod
    def from_settings(cls, settings: Settings, prompt: configured.Prompt | None = None) -> Connection:
        options: dict[str, Any] = {"timeout": configured.timeout(settings), "tls": configured.tls(settings)}
        (url, account), collection = configured.destination(settings), settings.atlas.collection
        if account:
            collection = collection or os.environ.get("NUTCH_BRIDGE_COLLECTION") or None
            return cls.to_purview(account, configured.purview_login(), collection=collection, **options)
        urls = split(url or "") or settings.properties.values("atlas.rest.address") or [DEFAULT_URL]
        options["failover_wait"] = configured.failover_wait(cls.failover_wait)
        connection = cls(tuple(urls), collection=collection, **options)  # checks the URL before any prompt
        return replace(connection, login=configured.atlas_login(settings, prompt))

    def __post_init__(self) -> None:
        # These messages leave the URL out, as it may hold a password.
        if any("@" in url for url in self.urls):
            raise UsageError("The Atlas URL has a login in it. Use ATLAS_USERNAME and ATLAS_PASSWORD.")
        if not self.urls or not all(map(_is_web_address, self.urls)):
            raise UsageError("The Atlas URL must look like http://HOST:21000 or https://HOST:21443.")
        if self.collection and self.product != "Purview":
            raise UsageError("--collection needs --purview")

    @property
    def chosen_login(self) -> Login:
        return self.login or (Password(self.username, self.password or "") if self.username else Anonymous())

    @property
    def servers(self) -> tuple[str, ...]:
        """Each URL up to the place where `/api/atlas` begins. A gateway's prefix stays."""
        return tuple(url.rstrip("/").removesuffix("/v2").removesuffix("/api/atlas") for url in self.urls)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_server = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_server and parts.scheme in ("http", "https") and not (parts.query or parts.fragment)
