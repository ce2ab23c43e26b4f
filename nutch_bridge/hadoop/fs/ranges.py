"""Ranged reads that give every byte that the file was listed with, or fail."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

import pyarrow as pa

from nutch_bridge.errors import CrawlError, FormatError
from nutch_bridge.hadoop.fs.location import File

Read = Callable[[int, int], memoryview]
"""Gives the bytes from a start offset to an end offset, or to the end of the file."""

RETRY_PAUSES = (0.5, 2.0)
"""Seconds to wait before each retry on a remote backend. Within each try, the client retries too."""
_SMALLEST_REQUEST = 256 << 10


@contextmanager
def open_ranges(file: File) -> Iterator[Read]:
    with closing(_Reader(file)) as reader:
        yield reader.read


class _Reader:
    """Serves small reads from one request, and opens a remote file anew after a fault that may pass."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._handle: pa.NativeFile | None = None
        self._start, self._held = 0, memoryview(b"")

    def read(self, start: int, end: int) -> memoryview:
        end = min(end, self._file.size)
        if start >= end:
            return memoryview(b"")
        if not self._start <= start < end <= self._start + len(self._held):
            self._held = memoryview(b"")  # so that its memory can serve the request
            request_end = min(max(end, start + _SMALLEST_REQUEST), self._file.size)
            self._start, self._held = start, self._request_with_retries(start, request_end)
        return self._held[start - self._start : end - self._start]

    def _request_with_retries(self, start: int, end: int) -> memoryview:
        for pause in RETRY_PAUSES if self._file.location.backend.is_remote else ():
            try:
                return self._request(start, end)
            except CrawlError as error:
                if isinstance(error.__cause__, FileNotFoundError | PermissionError):
                    raise
            self.close()
            time.sleep(pause)
        return self._request(start, end)

    def _request(self, start: int, end: int) -> memoryview:
        location = self._file.location
        with location.reading():
            if self._handle is None:
                self._handle = location.filesystem.open_input_file(location.path)
            self._handle.seek(start)
            data = self._handle.read_buffer(end - start)
        if len(data) < end - start:
            cause = f"the file ends early; it was listed with {self._file.size:,} bytes"
            raise FormatError(str(location), start + len(data), cause)
        return memoryview(data).cast("B")

    def close(self) -> None:
        handle, self._handle = self._handle, None
        if handle is not None:
            with suppress(OSError):  # a lost connection, which the read has reported
                handle.close()
