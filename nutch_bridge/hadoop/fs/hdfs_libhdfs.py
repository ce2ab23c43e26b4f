"""HDFS through Arrow's own client, which runs on Hadoop's libhdfs."""

import os
import posixpath
import subprocess

import pyarrow as pa
from pyarrow import fs

from nutch_bridge.hadoop.fs.handler import Handler, loading_hadoop


class Libhdfs(Handler):
    def __init__(self, host: str, port: int) -> None:
        with loading_hadoop():
            if "hadoop-common" not in (given := os.environ.get("CLASSPATH", "")):
                jars = subprocess.run(["hadoop", "classpath", "--glob"], capture_output=True, text=True, check=True)
                os.environ["CLASSPATH"] = os.pathsep.join(filter(None, (jars.stdout.strip(), given)))
        try:
            self._client = fs.HadoopFileSystem(host, port)
        except OSError as error:
            raise (ImportError(error) if "Unable to load" in str(error) else error) from None

    def status(self, path: str) -> fs.FileInfo:
        info = self._client.get_file_info(path)
        if info.type != fs.FileType.NotFound:
            return info
        # Arrow also says NotFound for a lost connection or denied access. Only a listing raises the real cause.
        for sibling in self.children(posixpath.dirname(path)):
            if sibling.path == path:
                return sibling
        raise FileNotFoundError(path)

    def children(self, path: str) -> list[fs.FileInfo]:
        return list(self._client.get_file_info(fs.FileSelector(path)))

    def open_input_file(self, path: str) -> pa.NativeFile:
        return self._client.open_input_file(path)
