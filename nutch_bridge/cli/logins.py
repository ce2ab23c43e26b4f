"""Which login the flags and the environment ask for. Secrets come from the environment, a file or a prompt."""

import getpass
import os
import sys
from pathlib import Path

from nutch_bridge.atlas.logins import Anonymous, Login, Password, Token, read_secret
from nutch_bridge.cli.options import Atlas
from nutch_bridge.errors import UsageError
lazy from nutch_bridge.atlas.entra import AzureIdentity, ServicePrincipal
lazy from nutch_bridge.atlas.kerberos import Kerberos


def atlas_login(given: Atlas, kerberos: bool) -> Login:
    """Kerberos if it is switched on, else a token if one is set, else a password."""
    if kerberos:
        return Kerberos(given.keytab and given.keytab.expanduser(), given.principal)
    if token := _token():
        return token
    username, password = os.environ.get("ATLAS_USERNAME"), _secret("ATLAS_PASSWORD")
    if password is None and (username or not given.client_cert) and sys.stdin.isatty() and sys.stderr.isatty():
        username, password = _asked(username)
    if not username:
        return Anonymous()
    if password is None:
        raise UsageError(
            "ATLAS_USERNAME needs ATLAS_PASSWORD or ATLAS_PASSWORD_FILE, as there is no terminal to ask on"
        )
    return Password(username, password)


def purview_login() -> Login:
    """Atlas's passwords and tokens are never sent to Purview."""
    if not (secret := _secret("AZURE_CLIENT_SECRET")):
        return AzureIdentity()
    tenant, client = os.environ.get("AZURE_TENANT_ID"), os.environ.get("AZURE_CLIENT_ID")
    if not (tenant and client):
        raise UsageError("AZURE_CLIENT_SECRET needs AZURE_TENANT_ID and AZURE_CLIENT_ID")
    return ServicePrincipal(tenant, client, secret, os.environ.get("AZURE_AUTHORITY_HOST"))


def _token() -> Token | None:
    source = os.environ.get("ATLAS_TOKEN") or _file_of("ATLAS_TOKEN")
    return Token(source) if source else None


def _asked(username: str | None) -> tuple[str | None, str | None]:
    if not username:
        sys.stderr.write("Atlas user name, or Enter for none: ")
        sys.stderr.flush()
        username = sys.stdin.readline().strip()
    try:
        return username, getpass.getpass(f"Atlas password for {username}: ") if username else None
    except EOFError:
        raise UsageError("no password was given") from None


def _secret(name: str) -> str | None:
    """The variable itself, or the first line of the file that `NAME_FILE` names."""
    if os.environ.get(name) or not (path := _file_of(name)):
        return os.environ.get(name) or None
    return read_secret(path, f"{name}_FILE").partition("\n")[0]


def _file_of(name: str) -> Path | None:
    path = os.environ.get(f"{name}_FILE")
    return Path(path).expanduser() if path else None
