"""A kept-alive HTTP session that retries, and sends no login but the one it was given."""

from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from nutch_bridge.atlas.logins import Anonymous, Login

BUSY = (408, 429, 500, 502, 503, 504)
RETRY = Retry(
    total=6,
    connect=2,
    read=3,
    other=0,
    status_forcelist=BUSY,
    allowed_methods=None,  # every write that the bridge sends is safe to replay
    backoff_factor=0.25,
    backoff_jitter=0.25,
    retry_after_max=120,
    raise_on_status=False,
)


def open_session(retry: Retry, login: Login | None = None) -> requests.Session:
    def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
        if header := (login or Anonymous()).authorization(urlsplit(request.url or "").hostname or ""):
            request.headers["Authorization"] = header
        return request

    session = requests.Session()
    session.auth = sign  # even with no login, or requests would take one from ~/.netrc
    session.headers["User-Agent"] = "nutch-bridge"
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def root_cause(error: BaseException) -> BaseException:
    """The innermost error. The outer ones only add the whole URL and the names of pool objects."""
    while cause := error.__cause__ or error.__context__ or _wrapped(error):
        error = cause
    return error


def _wrapped(error: BaseException) -> BaseException | None:
    return next((part for part in error.args if isinstance(part, BaseException)), None)
