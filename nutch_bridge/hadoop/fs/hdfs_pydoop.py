"""HDFS through pydoop."""

import io
import re
import threading
from contextlib import ExitStack
from typing import Any

import pyarrow as pa
from pyarrow import fs

from nutch_bridge.hadoop.fs.hdfs_handler import Handler, as_os_errors, file_info, loading_hadoop

_JVM_CALLS_AT_ONCE = 32
_JVM_TURNS, _OPENING = threading.Semaphore(_JVM_CALLS_AT_ONCE), threading.Lock()


class Pydoop(Handler):
    """Uses pydoop's core, since its public class reads 16 KiB at a time and mistakes a name service for a host.

    Two bugs in pydoop's C code crash a program that has threads. `children` and `open_input_file` avoid them.
    """

    def __init__(self, host: str, port: int) -> None:
        with loading_hadoop():
            from pydoop.hdfs import core

            core.init()
        with _JVM_TURNS, as_os_errors():
            self._client = core.core_hdfs_fs(host, port, "")

    def status(self, path: str) -> fs.FileInfo:
        with _JVM_TURNS:
            return self._info(self._client.get_path_info(path))

    def children(self, path: str) -> list[fs.FileInfo]:
        # pydoop frees the path without the GIL. That is safe only if the path is too long for Python's own allocator.
        with _JVM_TURNS:
            return list(map(self._info, self._client.list_directory(path.rstrip("/") + "/." + "/" * 512)))

    def open_input_file(self, path: str) -> pa.NativeFile:
        # pydoop counts references on a JVM handle as if it were a Python object, so no other JVM call may run now.
        with _OPENING, ExitStack() as turns:
            for _ in range(_JVM_CALLS_AT_ONCE):
                turns.enter_context(_JVM_TURNS)
            return pa.PythonFile(_PydoopFile(self._client.open_file(path, "r", 0, 0, 0)), "r")

    @staticmethod
    def _info(status: dict[str, Any]) -> fs.FileInfo:
        path = re.sub(r"^hdfs://[^/]*", "", status["name"]) or "/"
        return file_info(path, status["kind"] == "directory", status["size"], status["last_mod"] * 10**9)


class _PydoopFile(io.BufferedReader):
    """A raw read stops at the end of a network packet. A buffered read returns the full size."""

    def read(self, size: int | None = -1) -> bytes:
        with _JVM_TURNS:
            return super().read(size)
