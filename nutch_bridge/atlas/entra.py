"""The logins to Microsoft Purview: bearer tokens from Microsoft Entra, renewed before they expire."""

import logging
import threading
import time
from abc import abstractmethod
from typing import Any
from urllib.parse import quote

import requests

from nutch_bridge.atlas.errors import CredentialError
from nutch_bridge.atlas.logins import Login
from nutch_bridge.atlas.session import RETRY, open_session, root_cause
from nutch_bridge.errors import UsageError
from nutch_bridge.extras import import_extra

_SCOPE = "https://purview.azure.net/.default"
_MARGIN = 300
"""Seconds before its end at which a token is replaced, so that it outlasts a request's retries."""


class _EntraLogin(Login):
    remedy = "Check that the identity is in the account's tenant."

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._token, self._good_until = "", 0.0

    @abstractmethod
    def _new_token(self) -> tuple[str, float]:
        """A token and the time of its end."""

    def authorization(self, hostname: str) -> str:
        with self._lock:
            if time.time() >= self._good_until:
                self._token, end = self._new_token()
                self._good_until = end - _MARGIN
            return f"Bearer {self._token}"

    def renew(self) -> bool:
        self._good_until = 0
        return True


class ServicePrincipal(_EntraLogin):
    """An application with a client secret: OAuth's client credentials grant."""

    def __init__(self, tenant_id: str, client_id: str, secret: str, authority: str | None = None) -> None:
        super().__init__()
        host = (authority or "login.microsoftonline.com").removeprefix("https://").rstrip("/")
        if "://" in host or "@" in host:
            raise UsageError("AZURE_AUTHORITY_HOST must look like https://HOST")
        self._url = f"https://{host}/{quote(tenant_id, safe='')}/oauth2/v2.0/token"
        self._form = {"grant_type": "client_credentials", "scope": _SCOPE}
        self._form |= {"client_id": client_id, "client_secret": secret}

    @property
    def identity(self) -> str:
        return f"as the service principal {self._form['client_id']}"

    def _new_token(self) -> tuple[str, float]:
        try:
            with open_session(RETRY) as session:
                answer = session.post(self._url, self._form, timeout=60, allow_redirects=False).json()
        except requests.RequestException as error:
            raise CredentialError(f"No token came from {self._url}: {root_cause(error)}.") from error
        if "access_token" not in answer:
            reason = str(answer.get("error_description") or answer.get("error")).splitlines()[0].rstrip(".")
            raise CredentialError(
                f"Microsoft Entra gives no token: {reason}. "
                "Check AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET."
            )
        return answer["access_token"], time.time() + int(answer["expires_in"])


class AzureIdentity(_EntraLogin):
    """A credential of the azure-identity library. Its default tries a managed identity, `az login` and more."""

    identity = "through azure-identity"

    def __init__(self, credential: Any = None) -> None:
        super().__init__()
        library = import_extra("azure.identity", "purview", "A Purview login without AZURE_CLIENT_SECRET")
        logging.getLogger("azure").addHandler(logging.NullHandler())  # or it prints each error that it raises
        try:
            self._credential = credential or library.DefaultAzureCredential()
        except ValueError as error:
            raise UsageError(f"azure-identity cannot start: {error}") from error

    def _new_token(self) -> tuple[str, float]:
        from azure.core.exceptions import AzureError

        try:
            token = self._credential.get_token(_SCOPE)
        except AzureError as error:
            raise CredentialError(
                "azure-identity gives no token. Run `az login`, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and "
                f"AZURE_CLIENT_SECRET. It says: {' '.join(str(error).split())}"
            ) from error
        return token.token, token.expires_on
