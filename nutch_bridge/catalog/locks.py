"""Locks on the local catalog's folders. The system frees those of a process that was killed."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def locked(folder: Path, *, shared: bool = False, wait: bool = True) -> Iterator[bool | None]:
    """Lock a folder, under any name that it gets, until the block ends.

    Gives False if another process has it and `wait` is off, and None if the folder is gone or its file system has no
    locks.
    """
    with ExitStack() as stack:
        try:
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
            is_ours: bool | None = True
        except OSError as error:
            is_ours = False if isinstance(error, BlockingIOError) else None
        yield is_ours
