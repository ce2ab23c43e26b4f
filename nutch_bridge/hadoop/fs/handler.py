"""A read-only `pyarrow.fs` file system over any client, and what the clients of HDFS share."""

import re
import subprocess
from abc import abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import NoReturn

import pyarrow as pa
from pyarrow import fs

_LISTINGS_AT_ONCE = 8


class Handler(fs.FileSystemHandler):  # type: ignore[misc]
    """Arrow's file system, built on three methods. They raise FileNotFoundError only for a path that is missing."""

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
        """A NameNode lists one directory for each request, so the directories of a level are listed in parallel."""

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


@contextmanager
def as_os_errors() -> Iterator[None]:
    """Turn hdfs-native's errors into OSError, without Rust's wrapping and Java's stack trace."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:  # their base class is not public
        text = re.sub(
            r'^\w*RPCError\("[\w.$]+", "|(?s:\n\s*at |\\n).*|"\)$|\\(?=")| \[DatanodeInfo.*',
            "",
            str(error),
            flags=re.DOTALL,
        )
        raise (PermissionError if "Permission denied" in text else OSError)(text) from error


@contextmanager
def loading_hadoop() -> Iterator[None]:
    """Turn a failure to find Hadoop's jars or a JVM into an ImportError."""
    try:
        yield
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        raise ImportError(error) from error


def file_info(path: str, is_folder: bool, size: int, modified_ns: int) -> fs.FileInfo:
    return fs.FileInfo(path, fs.FileType.Directory if is_folder else fs.FileType.File, size=size, mtime_ns=modified_ns)


def renamed(info: fs.FileInfo, path: str) -> fs.FileInfo:
    return fs.FileInfo(path, info.type, size=info.size, mtime_ns=info.mtime_ns)
