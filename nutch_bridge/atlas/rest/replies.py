"""What a reply, or the lack of one, means, and what to do about it."""

import re
import ssl
from typing import Any

import requests

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.errors import (
    BrokenReplyError,
    ForbiddenError,
    LoginError,
    NoReplyError,
    RedirectError,
    RejectedError,
    TlsError,
    UnavailableError,
)
from nutch_bridge.atlas.session import BUSY, root_cause
from nutch_bridge.errors import AtlasError
from nutch_bridge.urls import without_secrets

_NO_CERTIFICATE = re.compile("No required SSL certificate|The SSL certificate error|ALERT.*(CERTIFICATE|UNKNOWN_CA)")
"""nginx's pages, and the alerts of a server that checks during the handshake."""
_NAME_MISMATCH = (62, 64)
"""OpenSSL's codes for a certificate of another host name or address."""


def body_of(response: requests.Response, server: str, connection: Connection) -> Any:
    """The JSON of a good reply. Any other reply raises the error that its status means."""
    try:
        body = response.json()
    except requests.JSONDecodeError:
        body = None
    if response.status_code == 204 or (response.status_code < 300 and body is not None):
        return body
    raise _error_of(response, body if isinstance(body, dict) else {}, server, connection)


def failure_of(error: OSError, server: str, connection: Connection, *, began: bool) -> AtlasError:
    """The error for a request that got no whole reply."""
    cause = root_cause(error)
    if isinstance(cause, ssl.SSLCertVerificationError):
        if cause.verify_code in _NAME_MISMATCH:
            return TlsError(f"The certificate of {server} is for another host. Use a name that it lists in the URL.")
        return TlsError(
            f"The certificate of {server} is not trusted: {cause.verify_message}. "
            "If it is the right one and in date, name its authority's PEM file with --ca-bundle."
        )
    if isinstance(cause, ssl.SSLError) and _NO_CERTIFICATE.search(str(cause)):
        return _certificate_refused(server, connection)
    if re.search("WRONG_VERSION_NUMBER|RECORD_LAYER_FAILURE", str(cause)) and not began:
        return TlsError(f"{server} does not speak TLS. Check the port, or use http://.")
    kind = BrokenReplyError if began or isinstance(error, requests.exceptions.SSLError) else NoReplyError
    return kind(f"No reply from {connection.product} at {server}: {cause}. Check the URL, and that the server is up.")


def _error_of(response: requests.Response, fault: dict[str, Any], server: str, connection: Connection) -> AtlasError:
    status, product = response.status_code, connection.product
    if isinstance(nested := fault.get("error"), dict):  # Azure's own form
        fault = {"errorCode": nested.get("code"), "errorMessage": nested.get("message")}
    reason = str(fault.get("errorMessage") or f"{status} {response.reason}")[:500].rstrip(".")
    if status < 300:
        return LoginError(
            f"{server} answered with a web page instead of data. "
            f"It is a login page or not {product}: check the URL and the login."
        )
    if status < 400:
        return RedirectError(
            f"{server} redirects to {_destination(response)}, and no redirect is followed. If that is the active "
            "server, list both addresses. If it is a login page, check the login, or use the gateway's API address."
        )
    if status == 401 or (status == 403 and "GSSException" in response.text):
        return LoginError(f"{product} at {server} refused the login. {_login_remedy(response, connection)}")
    if status == 403:
        return ForbiddenError(f"{product} refused: {reason}.")
    if status == 429:
        return UnavailableError(f"{product} at {server} keeps throttling requests. Run it again later to go on.")
    if status in BUSY:
        return UnavailableError(f"{product} at {server} keeps failing: {reason}. Its log says why.")
    if "errorCode" in fault:
        return RejectedError(f"{product} rejected a request: {reason}", fault["errorCode"])
    if _NO_CERTIFICATE.search(response.text):
        return _certificate_refused(server, connection)
    if "plain HTTP request was sent to HTTPS port" in response.text:
        return TlsError(f"{server} speaks TLS. Check the port, or use https://.")
    return AtlasError(f"{server} answered {reason}. Check that the URL is that of {product}.")


def _login_remedy(response: requests.Response, connection: Connection) -> str:
    is_offered = "Negotiate" in response.headers.get("WWW-Authenticate", "")
    remedy = connection.chosen_login.remedy
    return f"{remedy} The server also takes --kerberos." if is_offered and "kerberos" not in remedy.lower() else remedy


def _certificate_refused(server: str, connection: Connection) -> TlsError:
    if certificate := connection.tls.client_cert:
        return TlsError(f"{server} does not accept the client certificate {certificate}. Ask for one that it trusts.")
    return TlsError(f"{server} wants a client certificate. Use --client-cert and --client-key.")


def _destination(response: requests.Response) -> str:
    """Without user info, path parameters and query, where a session id or a token could be."""
    location = without_secrets(response.headers.get("Location", "")).partition(";")[0]
    return location.partition("/api/atlas/")[0][:200] or "another page"
