"""A bucket as a tree of folders. A folder exists if an object lies under it, whether or not a marker says so."""

import posixpath
from contextlib import suppress

import pyarrow as pa
from pyarrow import fs

from nutch_bridge.hadoop.fs.handler import Handler, renamed


class Bucket(Handler):
    def __init__(self, client: fs.FileSystem, name: str, *, lists_folders: bool) -> None:
        """Without `lists_folders`, the client shows a folder that has no marker only through a deep listing."""
        self._client, self._name, self._lists_folders = client, name, lists_folders

    def status(self, path: str) -> fs.FileInfo:
        """Arrow takes an empty marker for a file. On Cloud Storage, a lost connection can pass for a missing path."""
        info = self._client.get_file_info(self._inner(path))
        if info.type != fs.FileType.Directory and not info.size and self.children(path):
            return fs.FileInfo(path, fs.FileType.Directory)
        return renamed(info, path)

    def children(self, path: str) -> list[fs.FileInfo]:
        return self.get_file_info_selector(fs.FileSelector(path))

    def get_file_info_selector(self, selector: fs.FileSelector) -> list[fs.FileInfo]:
        top, found = selector.base_dir, dict[str, fs.FileInfo]()
        deep = fs.FileSelector(self._inner(top), True, selector.recursive or not self._lists_folders)
        with suppress(NotADirectoryError):
            for info in self._client.get_file_info(deep):
                path = info.path.removeprefix(self._name).rstrip("/")
                if not info.is_file or path not in found:
                    found[path] = renamed(info, path)
                while len(path := posixpath.dirname(path)) > len(top):
                    found[path] = fs.FileInfo(path, fs.FileType.Directory)
        found.pop(top.rstrip("/"), None)
        return [info for path, info in found.items() if selector.recursive or posixpath.dirname(path) == top]

    def open_input_file(self, path: str) -> pa.NativeFile:
        return self._client.open_input_file(self._inner(path))

    def _inner(self, path: str) -> str:
        return (self._name + path).rstrip("/")
