"""One user's writers into one Atlas take turns. Two at once can make twin hosts and deadlock the store."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

import filelock
import platformdirs

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.errors import AtlasError
from nutch_bridge.progress import Progress
from nutch_bridge.wording import duration

log = logging.getLogger(__name__)

_WAITING = "Waiting for another import"
_LONGEST_WAIT = 2 * 3600


@contextmanager
def writers_turn(connection: Connection, progress: Progress) -> Iterator[None]:
    """Wait for the lock of each address. The system frees those of a process that was killed."""
    folder = _lock_folder()
    with ExitStack() as held:
        for address in sorted({urlsplit(url).netloc.lower() for url in connection.urls}):
            lock = filelock.FileLock(folder / f"{quote(address, safe='')}.lock")
            try:
                held.enter_context(lock.acquire(blocking=False))
            except filelock.Timeout:
                log.info("%s into %s to finish.", _WAITING, address, extra={"for_user": True})
                progress(_WAITING, 0, 1)
                try:
                    held.enter_context(lock.acquire(timeout=_LONGEST_WAIT))
                except filelock.Timeout:
                    raise AtlasError(
                        f"Another import into {address} is still running after {duration(_LONGEST_WAIT)}. "
                        f"It holds {lock.lock_file}. Nothing was written to Atlas."
                    ) from None
                progress(_WAITING, 1, 1)
        yield


def _lock_folder() -> Path:
    # Not the runtime folder, which cron and a login shell see differently.
    folder = platformdirs.user_state_path("nutch-bridge")
    if _is_usable(folder):
        return folder
    spare = Path(tempfile.gettempdir(), f"nutch-bridge-{os.getuid()}")  # for an account with no home
    if _is_usable(spare) and spare.lstat().st_uid == os.getuid():
        return spare
    raise AtlasError(f"Cannot make a lock file in {folder}. Set XDG_STATE_HOME to a writable folder.")


def _is_usable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)
