"""From a connection to the client for its kind of server."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.rest.client import Client
from nutch_bridge.atlas.rest.lock import writers_turn
from nutch_bridge.atlas.rest.purview import PurviewClient
from nutch_bridge.atlas.session import RETRY, open_session
from nutch_bridge.progress import Progress, no_progress

_CLIENTS = {"Atlas": Client, "Purview": PurviewClient}
_RETRY_WITH_A_STANDBY = RETRY.new(total=2, connect=0, read=0)
"""Few retries, because it is quicker to look for another active server than to wait for this one."""


@contextmanager
def connect(connection: Connection, *, to_write: bool = False, progress: Progress = no_progress) -> Iterator[Client]:
    """A client of the active server. A writer first waits for this user's other writers to finish."""
    kind = _CLIENTS[connection.product]
    retry = _RETRY_WITH_A_STANDBY if len(connection.servers) > 1 else kind.retry
    turn = writers_turn(connection, progress) if to_write else nullcontext()
    with turn, open_session(retry, connection.chosen_login) as session:
        yield kind(connection, session)
