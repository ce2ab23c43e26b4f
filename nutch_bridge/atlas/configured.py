"""What the settings say of the way to Atlas. Secrets come from the environment, a file or a prompt."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from nutch_bridge.atlas.logins import Anonymous, Login, Password, Token, read_secret
from nutch_bridge.atlas.tls import Tls
from nutch_bridge.errors import UsageError
from nutch_bridge.settings.values import Settings
lazy from nutch_bridge.atlas.entra import AzureIdentity, ServicePrincipal
lazy from nutch_bridge.atlas.kerberos import Kerberos

type Prompt = Callable[[str | None], tuple[str | None, str | None]]
"""Asks for a password, and for the user's name unless that is given."""


def destination(settings: Settings) -> tuple[str | None, str | None]:
    """Atlas's URL or Purview's account."""
    url, account = settings.atlas.atlas_url, settings.atlas.purview
    if url and account:
        raise UsageError("choose one of --atlas-url and --purview")
    if account == "":  # a script's variable was unset, and writing to Atlas instead would be wrong
        raise UsageError("--purview needs an account's name")
    if not (url or account):
        url, account = os.environ.get("ATLAS_URL"), os.environ.get("NUTCH_BRIDGE_PURVIEW")
        if url and account:
            raise UsageError("ATLAS_URL and NUTCH_BRIDGE_PURVIEW are both set. Choose with --atlas-url or --purview")
    return url, account


def tls(settings: Settings) -> Tls:
    given = settings.atlas
    return Tls(*map(_expanded, (given.ca_bundle, given.client_cert, given.client_key)))


def timeout(settings: Settings) -> float:
    if seconds := os.environ.get("NUTCH_BRIDGE_TIMEOUT"):
        return _positive("NUTCH_BRIDGE_TIMEOUT", seconds)
    name = "atlas.client.readTimeoutMSecs"
    return _positive(name, (settings.properties.values(name) or ["60000"])[0]) / 1000


def failover_wait(default: float) -> float:
    seconds = os.environ.get("NUTCH_BRIDGE_FAILOVER_WAIT")
    return _positive("NUTCH_BRIDGE_FAILOVER_WAIT", seconds) if seconds else default


def atlas_login(settings: Settings, prompt: Prompt | None) -> Login:
    """Kerberos if it is switched on, else a token if one is set, else a password."""
    given = settings.atlas
    if _wants_kerberos(settings):
        return Kerberos(_expanded(given.keytab), given.principal)
    if token := os.environ.get("ATLAS_TOKEN") or _expanded(given.token_file):
        return Token(token)
    username, password = given.username, _secret("ATLAS_PASSWORD", given.password_file)
    if password is None and (username or not given.client_cert) and prompt:
        username, password = prompt(username)
    if not username:
        return Anonymous()
    if password is None:
        raise UsageError(
            "ATLAS_USERNAME needs ATLAS_PASSWORD or ATLAS_PASSWORD_FILE, as there is no terminal to ask on"
        )
    return Password(username, password)


def purview_login() -> Login:
    """Atlas's passwords and tokens are never sent to Purview."""
    if not (secret := _secret("AZURE_CLIENT_SECRET", os.environ.get("AZURE_CLIENT_SECRET_FILE"))):
        return AzureIdentity()
    tenant, client = os.environ.get("AZURE_TENANT_ID"), os.environ.get("AZURE_CLIENT_ID")
    if not (tenant and client):
        raise UsageError("AZURE_CLIENT_SECRET needs AZURE_TENANT_ID and AZURE_CLIENT_ID")
    return ServicePrincipal(tenant, client, secret, os.environ.get("AZURE_AUTHORITY_HOST"))


def _wants_kerberos(settings: Settings) -> bool:
    if settings.atlas.kerberos is not None:
        return settings.atlas.kerberos
    if settings.atlas.keytab or settings.atlas.principal:
        return True
    name = "atlas.authentication.method.kerberos"
    word = (settings.properties.values(name) or ["false"])[0].lower()
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise UsageError(f"{name} in {settings.properties.path} must be true or false, not {word!r}")
    return word in ("true", "yes", "on")


def _secret(name: str, file: str | Path | None) -> str | None:
    """The variable itself, or else the first line of the file."""
    if os.environ.get(name) or not (path := _expanded(file)):
        return os.environ.get(name) or None
    return read_secret(path, f"{name}_FILE").partition("\n")[0]


def _expanded(path: str | Path | None) -> Path | None:
    return Path(path).expanduser() if path else None


def _positive(name: str, text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?", text) or not float(text):
        raise UsageError(f"{name} must be a number above 0, not {text!r}")
    return float(text)
