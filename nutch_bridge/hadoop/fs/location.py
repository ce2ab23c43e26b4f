"""Places on any `pyarrow.fs` file system, and what they held at one moment."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import pyarrow as pa
from pyarrow import fs

from nutch_bridge.errors import CrawlError
from nutch_bridge.hadoop.fs.backend import Backend, Clients
from nutch_bridge.hadoop.fs.paths import resolve

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Location:
    """A path on a file system. As a string it is a URI without user info, or a local path."""

    backend: Backend
    path: str
    is_on_default_fs: bool = field(default=False, compare=False)
    """Whether the path was typed without a scheme, and is remote because of `fs.defaultFS`."""

    def __str__(self) -> str:
        return self.backend.prefix + self.path

    def __truediv__(self, name: str) -> Location:
        return Location(self.backend, posixpath.join(self.path, name))

    @property
    def filesystem(self) -> fs.FileSystem:
        """The first use connects, so it belongs inside `reading`."""
        return self.backend.filesystem

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> Location:
        return replace(self, path=posixpath.dirname(self.path))

    @property
    def real_path(self) -> str:
        """The path with every symbolic link followed."""
        return self.path if self.backend.is_remote else os.path.realpath(self.path)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn the file system's errors into one that names this place."""
        try:
            yield
        except (OSError, UnicodeError, pa.ArrowException) as error:
            cause = " ".join(str(error).split()).rstrip(".")
            remedy = self.backend.remedy(error)
            raise CrawlError(f"{self} cannot be read: {cause}" + (f". {remedy}" if remedy else "")) from error

    def exists(self) -> bool:
        """A broken link exists, because its target may only be out of reach for now."""
        with self.reading():
            is_found = self.filesystem.get_file_info(self.path).type != fs.FileType.NotFound
        return is_found or (not self.backend.is_remote and os.path.lexists(self.path))


def locate(path: StrPath, hdfs_client: str = "auto", s3_endpoint: str | None = None) -> Location:
    """The place that a URI names, or a path on `fs.defaultFS`. Nothing is connected to yet."""
    text = os.fspath(path)
    backend, absolute = resolve(text, Clients(hdfs_client, s3_endpoint))
    return Location(backend, absolute, backend.is_remote and ":/" not in text)


@dataclass(frozen=True)
class File:
    """A file as it was listed."""

    location: Location
    size: int
    modified: int | None
    checksums: File | None = None
    """The `.NAME.crc` beside it."""


@dataclass(frozen=True)
class Folder:
    """A directory as it was listed. Two listings are equal if nothing in it has changed."""

    location: Location
    entries: dict[str, File | Folder] = field(default_factory=dict)
    fault: str | None = None
    """Why the entries are unknown. Only `partial_listing` sets it."""

    def visible(self) -> dict[str, File | Folder]:
        """The entries that Hadoop takes as input, by name."""
        return {name: self.entries[name] for name in sorted(self.entries) if name[0] not in "._"}

    def walk(self) -> Iterator[File | Folder]:
        for name in sorted(self.entries):
            yield (entry := self.entries[name])
            if isinstance(entry, Folder):
                yield from entry.walk()


def listing(location: Location, *, deep: bool = True) -> File | Folder:
    """The file or the tree at a location. A tree is listed without a request for each file."""
    with location.reading():
        filesystem = location.filesystem
        top = filesystem.get_file_info(location.path)
        if top.type == fs.FileType.NotFound:
            hint = ". A path without a scheme is on fs.defaultFS; a path on the local disk starts with file://"
            raise CrawlError(f"{location} does not exist{hint if location.is_on_default_fs else ''}")
        if top.type != fs.FileType.Directory:
            crc = filesystem.get_file_info(_checksum_path(location.path))
            return _file(location, top, crc if crc.is_file else None)
        selector = fs.FileSelector(location.path, recursive=deep, allow_not_found=True)
        infos = {_path(info): info for info in filesystem.get_file_info(selector)}
    folders = {location.path: Folder(location)}
    for path in sorted(infos):
        parent, name = posixpath.split(path)
        if not name or parent not in folders:  # a key such as a//b, which Hadoop cannot name either
            continue
        place = Location(location.backend, path)
        if infos[path].type == fs.FileType.Directory:
            folders[parent].entries[name] = folders[path] = Folder(place)
        else:
            folders[parent].entries[name] = _file(place, infos[path], infos.get(_checksum_path(path)))
    return folders[location.path]


def partial_listing(location: Location, levels: int) -> File | Folder:
    """As `listing`, but an unreadable folder up to `levels` down gets a `fault`, and the rest is still listed."""
    try:
        return listing(location)
    except CrawlError:
        if not levels or isinstance(top := listing(location, deep=False), File):
            raise
    for name, entry in top.entries.items():
        if isinstance(entry, Folder):
            try:
                top.entries[name] = partial_listing(entry.location, levels - 1)
            except CrawlError as error:
                top.entries[name] = replace(entry, fault=str(error))
    return top


def links_in(folder: Location) -> set[str]:
    """The names of a folder's symbolic links. A listing follows links, and leaves out broken links."""
    if folder.backend.is_remote:
        return set()
    with folder.reading(), os.scandir(folder.path) as entries:
        return {entry.name for entry in entries if entry.is_symlink()}


def _path(info: fs.FileInfo) -> str:
    """A bucket's file system leaves out the first slash."""
    return "/" + str(info.path).removeprefix("/")


def _checksum_path(path: str) -> str:
    parent, _, name = path.rpartition("/")
    return f"{parent}/.{name}.crc"


def _file(location: Location, info: fs.FileInfo, crc: fs.FileInfo | None) -> File:
    checksums = crc and _file(Location(location.backend, _path(crc)), crc, None)
    return File(location, info.size or 0, info.mtime_ns, checksums)
