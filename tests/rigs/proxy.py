"""An HTTP proxy on loopback that relays to one server, and misbehaves where a test tells it to."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.rigs.server import LOOPBACK

_PER_CONNECTION = ("connection", "content-length", "transfer-encoding")


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict[str, str] = field(repr=False)
    body: bytes = field(repr=False)

    @property
    def is_write(self) -> bool:
        return self.method != "GET" and "/search/" not in self.path

    @property
    def entity_types(self) -> set[str]:
        """Of the entities that a bulk call to Atlas writes."""
        return {entity["typeName"] for entity in json.loads(self.body or "{}").get("entities", [])}


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = b""
    headers: tuple[tuple[str, str], ...] = ()
    cut: bool = False
    """Send half of the body, then hang up."""


Relay = Callable[[Request], Reply]
Fault = Callable[[Request, Relay], Reply | None]
"""Answers a request, with or without relaying it to the server. None hangs up."""


def no_fault(request: Request, relay: Relay) -> Reply:
    return relay(request)


class Proxy(ThreadingHTTPServer):
    def __init__(self, upstream: str) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.upstream = urlsplit(upstream).netloc
        self.url = f"http://{LOOPBACK}:{self.server_port}"
        self.fault: Fault = no_fault
        self.requests: list[Request] = []

    @property
    def writes(self) -> list[Request]:
        return [request for request in self.requests if request.is_write]

    def relay(self, request: Request) -> Reply:
        with closing(HTTPConnection(self.upstream, timeout=120)) as server:
            server.request(request.method, request.path, request.body, request.headers)
            reply = server.getresponse()
            headers = tuple(header for header in reply.getheaders() if header[0].lower() not in _PER_CONNECTION)
            return Reply(reply.status, reply.read(), headers)


@contextmanager
def running_proxy(upstream: str) -> Iterator[Proxy]:
    with Proxy(upstream) as proxy:
        threading.Thread(target=proxy.serve_forever, kwargs={"poll_interval": 0.02}).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def handle(self) -> None:
        with suppress(ConnectionError):  # the client gave up, or was killed
            super().handle()

    def log_message(self, *_: object) -> None:
        """Tests read `Proxy.requests` instead."""

    def _answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name: value for name, value in self.headers.items() if name.lower() not in _PER_CONNECTION}
        request = Request(self.command, self.path, headers, body)
        self.server.requests.append(request)
        reply = self.server.fault(request, self.server.relay)
        self.close_connection = reply is None or reply.cut
        if reply is not None:
            self.send_response_only(reply.status)
            for name, value in (*reply.headers, ("Content-Length", str(len(reply.body)))):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body[: len(reply.body) // 2] if reply.cut else reply.body)

    do_GET = do_POST = do_PUT = do_DELETE = _answer
