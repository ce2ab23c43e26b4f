"""What the clients of search servers share."""

import json
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import requests

from nutch_bridge.errors import BridgeError
from nutch_bridge.takedown.findings import Hit
from nutch_bridge.takedown.subjects import Subject

type Json = dict[str, Any]

_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER = 10, 300
_CAUSES = {401: "it refuses the login", 403: "this login may not read it", 404: "the server has no such index"}


class SearchError(BridgeError):
    """An index gave no complete answer."""


@dataclass
class SearchServer(ABC):
    """One index at one address. A document's id is its URL."""

    url: str
    session: requests.Session
    authorization: str | None = field(repr=False)

    @abstractmethod
    def size(self) -> int:
        """How many documents the index has."""

    @abstractmethod
    def has_urls(self) -> bool:
        """Whether any document's id is a URL."""

    @abstractmethod
    def find(self, subjects: Sequence[Subject]) -> Iterator[tuple[Subject, Hit]]:
        """A subject may come more than once, with different documents."""

    @abstractmethod
    def deletion(self, subjects: Sequence[Subject]) -> str:
        """The shell commands that would delete what `find` has found."""

    def ask(self, url: str, **content: Any) -> Json:
        """No redirect is followed, so the login goes only where Nutch would send it."""
        timeout = _SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER
        try:
            reply = self.session.post(url, auth=self._log_in, timeout=timeout, allow_redirects=False, **content)
        except requests.exceptions.SSLError as error:
            raise SearchError("its certificate is not trusted. Name its authority in REQUESTS_CA_BUNDLE") from error
        except (OSError, ValueError) as error:  # their messages may quote the login
            raise SearchError(f"it does not answer ({type(error).__name__})") from None
        if reply.status_code != 200:
            raise SearchError(f"{_CAUSES.get(reply.status_code, 'it refuses the query')} (HTTP {reply.status_code})")
        return dict(reply.json())

    def _log_in(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers.update({"Authorization": self.authorization} if self.authorization else {})
        return request


def curl(url: str, body: Json) -> str:
    options = ["--silent", "--show-error", "--fail", "--header", "Content-Type: application/json"]
    return shlex.join(["curl", *options, "--data", json.dumps(body), url])


def any_case(name: str) -> str:
    """A host name as text in one of Lucene's regular expressions, which have no switch for letter case."""
    return "".join(
        f"[{c}{c.upper()}]" if c.islower() and len(c.upper()) == 1 else c if c.isalnum() else f"\\{c}" for c in name
    )
