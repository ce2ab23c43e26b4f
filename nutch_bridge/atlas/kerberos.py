"""The Kerberos login: SPNEGO, from the user's ticket cache or from a keytab."""

import os
import threading
from base64 import b64encode
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

from nutch_bridge.atlas.errors import CredentialError
from nutch_bridge.atlas.logins import Login
from nutch_bridge.errors import UsageError
from nutch_bridge.extras import import_extra

_SPNEGO = "1.3.6.1.5.5.2"
_ONE_AT_A_TIME = threading.Lock()
"""Renewing a ticket empties the ticket cache, so no other thread may read it meanwhile."""


@dataclass(frozen=True)
class Kerberos(Login):
    """A keytab's tickets stay in this process, and are renewed. The user's own cache is then left alone."""

    keytab: Path | None = None
    principal: str | None = None
    """By default the ticket cache's, or the keytab's first."""
    _cache: str = field(default_factory=lambda: f"MEMORY:{uuid4()}", init=False, repr=False, compare=False)

    remedy = "Check that it has Kerberos switched on, and that this machine's clock is right."

    def __post_init__(self) -> None:
        _gssapi()
        if self.keytab and not os.access(self.keytab, os.R_OK):
            raise UsageError(f"The keytab {self.keytab} is missing, or this user may not read it.")

    @property
    def identity(self) -> str:
        return f"as {self._credentials().name}, by Kerberos"

    def authorization(self, hostname: str) -> str:
        gssapi = _gssapi()
        service = gssapi.Name(f"HTTP@{hostname}", gssapi.NameType.hostbased_service)
        with _ONE_AT_A_TIME:
            context = gssapi.SecurityContext(
                name=service, creds=self._credentials(), mech=gssapi.OID.from_int_seq(_SPNEGO), usage="initiate"
            )
            try:
                return f"Negotiate {b64encode(context.step()).decode()}"
            except gssapi.exceptions.GSSError as error:
                raise CredentialError(
                    f"Kerberos gives no ticket for HTTP/{hostname}: {_reason(error)}. "
                    "The URL must name the host as the server's principal does, and the KDC must be in reach."
                ) from error

    def renew(self) -> bool:
        """The server accepts each header only once, so a request that urllib3 retried needs a new one."""
        return True

    def _credentials(self) -> Any:
        gssapi = _gssapi()
        store = {"client_keytab": f"FILE:{self.keytab}", "ccache": self._cache} if self.keytab else None
        try:
            name = gssapi.Name(self.principal, gssapi.NameType.kerberos_principal) if self.principal else None
            found = gssapi.Credentials(name=name, usage="initiate", store=store, mechs=[gssapi.MechType.kerberos])
            # Asked of Kerberos alone first, because SPNEGO hides why there are none.
            return gssapi.Credentials(name=found.name, usage="initiate", store=store)
        except gssapi.exceptions.ExpiredCredentialsError:
            reason = "it has expired"
        except gssapi.exceptions.GSSError as error:
            reason = _reason(error)
        if self.keytab:
            raise CredentialError(
                f"The keytab {self.keytab} gives no Kerberos ticket: {reason}. Compare --principal with `klist -k`."
            )
        raise CredentialError(f"There is no Kerberos ticket: {reason}. Run `kinit`, or use --keytab or --no-kerberos.")


def _gssapi() -> Any:
    return import_extra("gssapi", "kerberos", "A Kerberos login")


def _reason(error: Any) -> str:
    """The mechanism's own words. GSSAPI's are mostly "Unspecified GSS failure"."""
    is_major = not error.min_code
    return "; ".join(error.get_all_statuses(error.maj_code if is_major else error.min_code, is_major))
