"""Three clients of HDFS, each as a read-only `pyarrow.fs` file system."""

import io
import os
import posixpath
import re
import subprocess
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NoReturn

import pyarrow as pa
from pyarrow import fs

from nutch_bridge.hadoop.store import Site

_LISTINGS_AT_ONCE = 8
_JVM_CALLS_AT_ONCE = 32
_JVM_TURNS, _OPENING = threading.Semaphore(_JVM_CALLS_AT_ONCE), threading.Lock()


class Handler(fs.FileSystemHandler):  # type: ignore[misc]
    """What Arrow asks of a file system, from three calls. Each raises FileNotFoundError only if that is so."""

    @abstractmethod
    def status(self, path: str) -> fs.FileInfo: ...

    @abstractmethod
    def children(self, path: str) -> list[fs.FileInfo]: ...

    @abstractmethod
    def open_input_file(self, path: str) -> pa.NativeFile: ...

    def open_input_stream(self, path: str) -> pa.NativeFile:
        return self.open_input_file(path)

    def get_file_info(self, paths: list[str]) -> list[fs.FileInfo]:
        def status(path: str) -> fs.FileInfo:
            with suppress(FileNotFoundError):
                return self.status(path)
            return fs.FileInfo(path, fs.FileType.NotFound)

        return list(map(status, paths))

    def get_file_info_selector(self, selector: fs.FileSelector) -> list[fs.FileInfo]:
        """A NameNode lists one directory for each request, so those of a level are asked for side by side."""

        def children(path: str) -> list[fs.FileInfo]:
            with suppress(FileNotFoundError):  # a job has just removed it
                return self.children(path)
            return []

        level = (children if selector.allow_not_found else self.children)(selector.base_dir)
        found = list(level)
        with ThreadPoolExecutor(_LISTINGS_AT_ONCE) as pool:
            while selector.recursive and (folders := [info.path for info in level if not info.is_file]):
                level = [info for infos in pool.map(children, folders) for info in infos]
                found += level
        return found

    def get_type_name(self) -> str:
        return "hdfs"

    def normalize_path(self, path: str) -> str:
        return path

    def _write(self, *_: object) -> NoReturn:
        raise OSError("a crawl is only read")

    create_dir = delete_dir = delete_dir_contents = delete_root_dir_contents = delete_file = _write
    move = copy_file = open_output_stream = open_append_stream = _write


class Native(Handler):
    """hdfs-native, which needs no JVM."""

    def __init__(self, host: str, port: int) -> None:
        from hdfs_native import Client

        # hdfs-native reads the same files, but knows no includes, variables or final values, and trims no list.
        properties = {name: ",".join(map(str.strip, value.split(","))) for name, value in Site().properties().items()}
        if port:  # with no other NameNode to wait for, it would still try for minutes
            properties["dfs.client.failover.max.attempts"] = "2"
        with _as_os_errors():
            self._client = Client(f"hdfs://{host}:{port}" if port else f"hdfs://{host}", properties)

    def status(self, path: str) -> fs.FileInfo:
        with _as_os_errors():
            return self._info(self._client.get_file_info(path))

    def children(self, path: str) -> list[fs.FileInfo]:
        with _as_os_errors():
            return list(map(self._info, self._client.list_status(path)))

    def open_input_file(self, path: str) -> pa.NativeFile:
        with _as_os_errors():
            return pa.PythonFile(_NativeFile(self._client.read(path)), "r")

    @staticmethod
    def _info(status: Any) -> fs.FileInfo:
        return _file_info(status.path, status.isdir, status.length, status.modification_time * 10**6)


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
        with _as_os_errors():
            data = self._reader.read_range(self._position, size) if size > 0 else b""
        self._position += len(data)
        return data


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """hdfs-native's RuntimeError holds Rust's dump of the error, and in that a Java stack trace."""
    try:
        yield
    except RuntimeError as error:
        text = re.sub(r'^\w*RPCError\("[\w.$]+", "|\\n.*|"\)$|\\(?=")', "", str(error))
        raise (PermissionError if "Permission denied" in text else OSError)(text) from error


class Pydoop(Handler):
    """pydoop's core. The class around it reads 16 KiB at a time, and takes a name service for a host.

    Two faults in its C code crash a program that has threads, and are stepped around here.
    """

    def __init__(self, host: str, port: int) -> None:
        with _loading():
            from pydoop.hdfs import core

            core.init()
        with _JVM_TURNS, _as_os_errors():
            self._client = core.core_hdfs_fs(host, port, "")

    def status(self, path: str) -> fs.FileInfo:
        with _JVM_TURNS:
            return self._info(self._client.get_path_info(path))

    def children(self, path: str) -> list[fs.FileInfo]:
        # It frees the path without the GIL, which is safe only for one too long for Python's own allocator.
        with _JVM_TURNS:
            return list(map(self._info, self._client.list_directory(path.rstrip("/") + "/." + "/" * 512)))

    def open_input_file(self, path: str) -> pa.NativeFile:
        # It counts references on a JVM handle as if that were a Python object, so nothing else may run in the JVM.
        with _OPENING, ExitStack() as turns:
            for _ in range(_JVM_CALLS_AT_ONCE):
                turns.enter_context(_JVM_TURNS)
            return pa.PythonFile(_PydoopFile(self._client.open_file(path, "r", 0, 0, 0)), "r")

    @staticmethod
    def _info(status: dict[str, Any]) -> fs.FileInfo:
        path = re.sub(r"^hdfs://[^/]*", "", status["name"]) or "/"
        return _file_info(path, status["kind"] == "directory", status["size"], status["last_mod"] * 10**9)


class _PydoopFile(io.BufferedReader):
    """A raw read stops at the end of a network packet. A buffered one goes on."""

    def read(self, size: int | None = -1) -> bytes:
        with _JVM_TURNS:
            return super().read(size)


class Libhdfs(Handler):
    """Arrow's own client, over Hadoop's libhdfs."""

    def __init__(self, host: str, port: int) -> None:
        with _loading():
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
        # Arrow says the same when the connection is lost or access is denied. Only a listing raises the cause.
        for sibling in self.children(posixpath.dirname(path)):
            if sibling.path == path:
                return sibling
        raise FileNotFoundError(path)

    def children(self, path: str) -> list[fs.FileInfo]:
        return list(self._client.get_file_info(fs.FileSelector(path)))

    def open_input_file(self, path: str) -> pa.NativeFile:
        return self._client.open_input_file(path)


@contextmanager
def _loading() -> Iterator[None]:
    """Finding Hadoop's jars and a JVM."""
    try:
        yield
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        raise ImportError(error) from error


def _file_info(path: str, is_folder: bool, size: int, modified_ns: int) -> fs.FileInfo:
    return fs.FileInfo(path, fs.FileType.Directory if is_folder else fs.FileType.File, size=size, mtime_ns=modified_ns)


CLIENTS: dict[str, Callable[[str, int], Handler]] = {"native": Native, "pydoop": Pydoop, "libhdfs": Libhdfs}
