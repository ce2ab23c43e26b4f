"""Which server of a high-availability group is the active one."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from nutch_bridge.atlas.errors import NoReplyError, RedirectError, TlsError, UnavailableError
from nutch_bridge.errors import AtlasError

log = logging.getLogger(__name__)

_PAUSE = 1


class Servers:
    """The servers that the user listed. `status_of` asks a server for `/admin/status`."""

    def __init__(self, addresses: tuple[str, ...], status_of: Callable[[str], Any], patience: float) -> None:
        self._addresses, self._status_of, self._patience = addresses, status_of, patience
        self._lock = threading.Lock()
        self._failure: AtlasError | None = None
        self.active = self._elected() if len(addresses) > 1 else addresses[0]

    def look_again(self, failed: str) -> None:
        """Find the active server again. If several threads saw the same failure, only the first one searches."""
        with self._lock:
            if self._failure:
                raise self._failure
            if self.active == failed:
                try:
                    self.active = self._elected()
                except AtlasError as error:
                    self._failure = error
                    raise
                if self.active != failed:
                    log.info("Atlas has moved from %s to %s.", failed, self.active, extra={"for_user": True})

    def _elected(self) -> str:
        """The active server. Waits for one only as long as some server answers, since that one may take over."""
        deadline = time.monotonic() + self._patience
        while True:
            states, is_hopeless = [], True
            for server in self._addresses:
                try:
                    status = self._status_of(server)
                except (NoReplyError, TlsError) as error:
                    states.append(str(error))
                    continue
                except (UnavailableError, RedirectError) as error:
                    states.append(str(error))
                else:
                    state = status.get("Status") if isinstance(status, dict) else None
                    if state == "ACTIVE":
                        return server
                    states.append(f"{server} is {state or 'not Atlas'}.")
                is_hopeless = False
            if is_hopeless or time.monotonic() >= deadline:
                raise UnavailableError(f"No Atlas server is active. {' '.join(states)}")
            time.sleep(_PAUSE)
