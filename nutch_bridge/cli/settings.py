"""The local catalog and the connection that a command's options name."""

import getpass
import sys
from functools import cached_property

from nutch_bridge.errors import UsageError
from nutch_bridge.settings import values
lazy from nutch_bridge.atlas.connection import Connection
lazy from nutch_bridge.catalog.store import Store


class Settings(values.Settings):
    @cached_property
    def store(self) -> Store:
        return Store.of(self)

    @cached_property
    def connection(self) -> Connection:
        return Connection.from_settings(self, _ask if sys.stdin.isatty() and sys.stderr.isatty() else None)


def _ask(username: str | None) -> tuple[str | None, str | None]:
    if not username:
        sys.stderr.write("Atlas user name, or Enter for none: ")
        sys.stderr.flush()
        username = sys.stdin.readline().strip()
    try:
        return username, getpass.getpass(f"Atlas password for {username}: ") if username else None
    except EOFError:
        raise UsageError("no password was given") from None
