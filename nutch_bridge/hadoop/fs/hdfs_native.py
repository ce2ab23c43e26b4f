"""HDFS through hdfs-native, which needs no JVM."""

import io
import os
from typing import Any

import pyarrow as pa
from pyarrow import fs

from nutch_bridge.hadoop.fs.backend import Site
from nutch_bridge.hadoop.fs.handler import Handler, as_os_errors, file_info


class Native(Handler):
    def __init__(self, host: str, port: int) -> None:
        from hdfs_native import Client

        # hdfs-native reads the same files, but knows no includes, variables or final values, and trims no list.
        properties = {name: ",".join(map(str.strip, value.split(","))) for name, value in Site().properties().items()}
        if port:  # there is no other NameNode to fail over to, yet the client would retry for minutes
            properties["dfs.client.failover.max.attempts"] = "2"
        with as_os_errors():
            self._client = Client(f"hdfs://{host}:{port}" if port else f"hdfs://{host}", properties)

    def status(self, path: str) -> fs.FileInfo:
        with as_os_errors():
            return self._info(self._client.get_file_info(path))

    def children(self, path: str) -> list[fs.FileInfo]:
        with as_os_errors():
            return list(map(self._info, self._client.list_status(path)))

    def open_input_file(self, path: str) -> pa.NativeFile:
        with as_os_errors():
            return pa.PythonFile(_NativeFile(self._client.read(path)), "r")

    @staticmethod
    def _info(status: Any) -> fs.FileInfo:
        return file_info(status.path, status.isdir, status.length, status.modification_time * 10**6)


class _NativeFile(io.RawIOBase):
    """hdfs-native panics at a seek or a read past the end."""

    def __init__(self, reader: Any) -> None:
        self._reader, self._size, self._position = reader, int(reader.size), 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = self._size - self._position
        size = left if size < 0 else min(size, left)
        with as_os_errors():
            data = self._reader.read_range(self._position, size) if size > 0 else b""
        self._position += len(data)
        return data
