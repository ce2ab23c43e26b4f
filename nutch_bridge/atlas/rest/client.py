"""pyapacheatlas over one kept-alive session, with time-outs, retries, failover and errors that say what to do."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property, partialmethod
from typing import Any
from urllib.parse import quote_plus

import requests
from pyapacheatlas.core import AtlasClient
from requests.adapters import HTTPAdapter

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.errors import (
    BrokenReplyError,
    ForbiddenError,
    LoginError,
    RedirectError,
    RejectedError,
    UnavailableError,
)
from nutch_bridge.atlas.rest.failover import Servers
from nutch_bridge.atlas.rest.replies import body_of, failure_of
from nutch_bridge.atlas.session import RETRY

log = logging.getLogger(__name__)

Json = dict[str, Any]

_STATUS = "/admin/status"
_STATUS_TIMEOUT = 10
_FAILOVERS = 3
_QUERY_BYTES = 6000
"""Atlas takes 16 KB of URL and headers, and nginx a request line of 8 KB."""
_BYTES_PER_PARAMETER = len("&attr_100%3AqualifiedName=")


@dataclass(frozen=True)
class Reply:
    """The part of pyapacheatlas's AtlasResponse that its client uses."""

    body: Any
    is_successful: bool = True


class Client(AtlasClient):  # type: ignore[misc]
    """Apache Atlas. A subclass for another kind of server overrides what differs there.

    All of pyapacheatlas's requests pass through its four `_*_http` methods, which are replaced here.
    """

    retry = RETRY
    has_search = True
    propagates_tags = True
    takes_nested_relationships = True
    """Whether one request can carry many edges, or a new domain with its hosts."""
    confirms_writes = True
    """Whether a good reply proves that a write was stored. If not, the crawl is read back."""
    how_to_get_rights = "Ask its administrator for that right."
    retries = 0
    """How many requests had to be sent again, because the server was busy or failed."""
    _date: str | None = None

    def __init__(self, connection: Connection, session: requests.Session) -> None:
        super().__init__("/v2", glossary=None)  # so its URLs are paths, for whichever server is active
        self._connection, self._session = connection, session
        self.denied: dict[tuple[str, str] | str, str] = {}
        """The entities that this user may not read, by guid or by type and qualified name, with Atlas's reason."""
        for server in connection.servers:
            session.mount(f"{server}/api/atlas{_STATUS}", HTTPAdapter())  # without retries
        self._servers = Servers(connection.servers, self._status_of, connection.failover_wait)

    @property
    def server(self) -> str:
        return self._servers.active

    @cached_property
    def release(self) -> tuple[int, ...]:
        """Such as (2, 5). Empty if the server does not say."""
        try:
            version = str(self.call("GET", "/admin/version").get("Version"))
        except RejectedError, ForbiddenError:
            return ()
        return tuple(map(int, re.findall(r"\d+", version)[:2]))

    @property
    def may_append(self) -> bool:
        """Whether the release has the option by which a list of relationships is added to the stored one."""
        return self.release >= (2, 2)

    @cached_property
    def takes_long_lists(self) -> bool:
        """From release 2.2 on, Atlas renumbers a list's edges at random, and writes every entity that is in it."""
        return not self.may_append

    @property
    def now(self) -> datetime:
        """The time by the server's clock, as of its last reply. Without that, by this machine's."""
        with suppress(ValueError):
            return parsedate_to_datetime(self._date or "").astimezone(UTC)
        return datetime.now(UTC)

    def call(self, method: str, path: str, params: Json | None = None, json: Any = None) -> Any:
        """A request for which pyapacheatlas has no method. `path` follows `/api/atlas`."""
        return self._send(method, path, params, json).body

    def require(self, command: str) -> None:
        """Refuse a command that cannot work on this kind of server."""

    @staticmethod
    def stored_name(name: str) -> str:
        """A qualified name as the server would store it."""
        return name

    def page_of(self, guid: str) -> str | None:
        """An entity's page in the Atlas UI. Cloudera's gateway has another topology for browsers."""
        return f"{self.server.replace('/cdp-proxy-api/', '/cdp-proxy/')}/index.html#!/detailPage/{guid}"

    def update_relationship(self, relationship: Json) -> None:
        """Attributes that the body leaves out keep their values."""
        self.call("PUT", "/v2/relationship", json=relationship)

    def _send(self, method: str, path: str, params: Json | None = None, json: Any = None) -> Reply:
        return Reply(self._ask_the_active(method, path, params=params, json=json))

    def _ask_the_active(self, method: str, path: str, **content: Any) -> Any:
        for _ in range(_FAILOVERS if len(self._connection.servers) > 1 else 0):
            server = self.server
            try:
                return self._ask(server, method, path, **content)
            except (UnavailableError, RedirectError) as error:
                self._servers.look_again(server)
                if self.server == server and isinstance(error, RedirectError):  # the redirect was to a login page
                    raise
        return self._ask(self.server, method, path, **content)

    def _ask(self, server: str, method: str, path: str, **content: Any) -> Any:
        had_session = bool(self._session.cookies)
        try:
            return self._exchange(server, method, path, **content)
        except BrokenReplyError:
            log.info("A reply was cut short; asking again")
        except LoginError:
            # A password that was itself refused is not tried again, which could lock the account.
            if not (self._connection.chosen_login.renew() or had_session):
                raise
            log.info("The session has expired; logging in again")
            self._session.cookies.clear()
        return self._exchange(server, method, path, **content)

    def _status_of(self, server: str) -> Any:
        return self._exchange(server, "GET", _STATUS, timeout=min(self._connection.timeout, _STATUS_TIMEOUT))

    def _exchange(self, server: str, method: str, path: str, **content: Any) -> Any:
        """No redirect is followed, so the login and the data go only where the user said."""
        connection, url, response = self._connection, f"{server}/api/atlas{path}", None
        options: Json = {"timeout": connection.timeout} | connection.tls.request_options | content
        try:
            response = self._session.request(method, url, allow_redirects=False, stream=True, **options)
            self.retries += len(response.raw.retries.history) if response.raw.retries else 0
            self._date = response.headers.get("Date")
            log.debug("%s %s: %d", method, url.partition("?")[0], response.status_code)
            return body_of(response, server, connection)
        except ForbiddenError as error:
            raise ForbiddenError(f"{error} {self.how_to_get_rights}") from None
        except OSError as error:
            raise failure_of(error, server, connection, began=response is not None) from error

    _get_http = partialmethod(_send, "GET")
    _post_http = partialmethod(_send, "POST")
    _put_http = partialmethod(_send, "PUT")
    _delete_http = partialmethod(_send, "DELETE")


def query_batches(values: Iterable[str]) -> Iterator[list[str]]:
    """Guids or qualified names, in batches that fit one URL each."""
    batch: list[str] = []
    size = 0
    for value in values:
        length = len(quote_plus(value)) + _BYTES_PER_PARAMETER
        if batch and size + length > _QUERY_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(value)
        size += length
    if batch:
        yield batch
