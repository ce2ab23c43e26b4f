"""HDFS through pydoop, as `scripts/build-pydoop` mends it."""

import io
import re
from typing import Any

import pyarrow as pa
from pyarrow import fs

from nutch_bridge.hadoop.fs.handler import Handler, as_os_errors, file_info, loading_hadoop


class Pydoop(Handler):
    """Uses pydoop's core, since its public class reads 16 KiB at a time and mistakes a name service for a host."""

    def __init__(self, host: str, port: int) -> None:
        with loading_hadoop():
            from pydoop.hdfs import core

            core.init()
        with as_os_errors():
            self._client = core.core_hdfs_fs(host, port, "")

    def status(self, path: str) -> fs.FileInfo:
        return self._info(self._client.get_path_info(path))

    def children(self, path: str) -> list[fs.FileInfo]:
        return list(map(self._info, self._client.list_directory(path)))

    def open_input_file(self, path: str) -> pa.NativeFile:
        # A raw read stops at the end of a network packet. A buffered read returns the full size.
        return pa.PythonFile(io.BufferedReader(self._client.open_file(path, "r", 0, 0, 0)), "r")

    @staticmethod
    def _info(status: dict[str, Any]) -> fs.FileInfo:
        path = re.sub(r"^hdfs://[^/]*", "", status["name"]) or "/"
        return file_info(path, status["kind"] == "directory", status["size"], status["last_mod"] * 10**9)
