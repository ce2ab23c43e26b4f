"""Whom the bridge trusts, and how it proves who it is. Verification cannot be switched off."""

import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from nutch_bridge.errors import UsageError


@dataclass(frozen=True)
class Tls:
    """PEM files. They are loaded right away, so that a bad file is not mistaken for a fault of the server."""

    ca_bundle: Path | None = None
    """The only authorities to trust. Without it, those that requests trusts."""
    client_cert: Path | None = None
    client_key: Path | None = None
    """If it is not in the certificate's file."""

    def __post_init__(self) -> None:
        if self.ca_bundle:
            _try_authorities(self.ca_bundle)
        if self.client_cert:
            _try_identity(self.client_cert, self.client_key or self.client_cert)
        elif self.client_key:
            raise UsageError("--client-key needs --client-cert")

    @property
    def request_options(self) -> dict[str, Any]:
        """Passed with each request, because REQUESTS_CA_BUNDLE overrides a `verify` that is set on the session."""
        return {
            "verify": str(self.ca_bundle) if self.ca_bundle else True,
            "cert": self.client_cert and (str(self.client_cert), str(self.client_key or self.client_cert)),
        }


def _try_authorities(bundle: Path) -> None:
    try:
        ssl.create_default_context(cafile=bundle)
    except ssl.SSLError as error:
        raise UsageError(
            f"The CA bundle {bundle} is not a file of PEM certificates. "
            "To get them from a Java trust store, use `keytool -list -rfc`."
        ) from error
    except OSError as error:
        raise UsageError(f"The CA bundle {bundle} cannot be read: {error.strerror}") from error


def _try_identity(certificate: Path, key: Path) -> None:
    def refuse_to_ask() -> NoReturn:
        raise UsageError(f"The key in {key} is encrypted. Make a plain copy for this user with `openssl pkey`.")

    files = " and ".join(map(str, dict.fromkeys((certificate, key))))
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(certificate, key, refuse_to_ask)
    except ssl.SSLError as error:
        raise UsageError(
            f"Found no PEM certificate with its own key in {files}. Check --client-cert and --client-key."
        ) from error
    except OSError as error:
        raise UsageError(f"The client certificate in {files} cannot be read: {error.strerror}") from error
