"""Hadoop's ViewFS: a tree whose folders are mounted from other file systems, by a table in `core-site.xml`."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

import pyarrow as pa
from pyarrow import fs

from nutch_bridge.errors import UsageError
from nutch_bridge.hadoop.fs.backend import Backend, Site
from nutch_bridge.hadoop.fs.handler import Handler, renamed

type Target = tuple[Backend, str]


@dataclass(frozen=True)
class ViewBackend(Backend):
    mounts: tuple[tuple[str, Target], ...] = ()
    """The fallback, if there is one, is mounted at the root."""
    is_remote = True

    def connect(self) -> fs.FileSystem:
        return fs.PyFileSystem(_View(dict(self.mounts)))

    def remedy(self, error: Exception) -> str | None:
        """The error does not tell which mount it is from. They are usually all of one kind."""
        return next(filter(None, (target.remedy(error) for _, (target, _) in self.mounts)), None)


def backend(table: str, site: Site, resolve: Callable[[str], Target]) -> ViewBackend:
    name = table or site.get("fs.viewfs.mounttable.default.name.key") or "default"
    start, mounts = f"fs.viewfs.mounttable.{name}.", {}
    for key, target in site.properties().items():
        kind, _, point = key.removeprefix(start).partition(".")
        if not key.startswith(start) or not kind.startswith("link"):
            continue
        if kind not in ("link", "linkFallback", "linkMergeSlash") or target.strip().startswith("viewfs:"):
            raise UsageError(f"{key} is a kind of mount that is not supported. Give the path on its own file system")
        mounts[posixpath.normpath(point or "/")] = resolve(target.strip())
    if not mounts:
        raise UsageError(f"there is no mount table {name}. Set HADOOP_CONF_DIR to a folder whose core-site.xml has it")
    return ViewBackend(f"viewfs://{table}", tuple(mounts.items()))


class _View(Handler):
    """A path is on the longest mount point that it begins with. The folders above a mount point exist too."""

    def __init__(self, mounts: dict[str, Target]) -> None:
        self._mounts = mounts

    def status(self, path: str) -> fs.FileInfo:
        if self._mounted_in(path):
            return fs.FileInfo(path, fs.FileType.Directory)
        info = self._ask(path, lambda filesystem, inner: filesystem.get_file_info(inner))
        if info.type == fs.FileType.NotFound:
            raise FileNotFoundError(path)
        return renamed(info, path)

    def children(self, path: str) -> list[fs.FileInfo]:
        mounted = {
            name: fs.FileInfo(posixpath.join(path, name), fs.FileType.Directory) for name in self._mounted_in(path)
        }
        try:
            infos = self._ask(path, lambda filesystem, inner: filesystem.get_file_info(fs.FileSelector(inner)))
        except FileNotFoundError:
            if not mounted:
                raise
            infos = []
        own = {info.base_name: renamed(info, posixpath.join(path, info.base_name)) for info in infos}
        return list((own | mounted).values())

    def open_input_file(self, path: str) -> pa.NativeFile:
        return self._ask(path, lambda filesystem, inner: filesystem.open_input_file(inner))

    def _mounted_in(self, path: str) -> set[str]:
        """The names in a folder that lead to a mount point."""
        below = (PurePosixPath(point) for point in self._mounts if PurePosixPath(path) in PurePosixPath(point).parents)
        return {point.relative_to(path).parts[0] for point in below}

    def _ask[T](self, path: str, request: Callable[[fs.FileSystem, str], T]) -> T:
        place = PurePosixPath(path)
        if not (point := next((str(p) for p in (place, *place.parents) if str(p) in self._mounts), None)):
            raise FileNotFoundError(path)
        target, root = self._mounts[point]
        return request(target.filesystem, str(root / place.relative_to(point)))
