"""Which file system a path is on, by Hadoop's rules."""

import getpass
import os
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
lazy import subprocess

from nutch_bridge.errors import CrawlError, UsageError
from nutch_bridge.hadoop.fs.backend import Backend, Clients, Site
from nutch_bridge.urls import without_login
lazy from nutch_bridge.hadoop.fs import azure, gcs, hdfs, s3, viewfs

_AZURE = ("abfs", "abfss", "wasb", "wasbs")
_BACKENDS: dict[str, Callable[[str, str, Clients, Site], Backend]] = {
    "hdfs": lambda *given: hdfs.backend(*given),
    "viewfs": lambda _, table, clients, site: viewfs.backend(table, site, partial(resolve, clients=clients)),
    **dict.fromkeys(("s3", "s3a", "s3n"), lambda *given: s3.backend(*given)),
    **dict.fromkeys(_AZURE, lambda *given: azure.backend(*given)),
    "gs": lambda *given: gcs.backend(*given),
}
"""By scheme, besides `file`. Each is given the scheme and the authority, and its module is loaded only then."""
_SCHEME = re.compile(r"([a-z][\w+.-]*)://|(file|(?:hdfs|viewfs)(?=:/)):", re.IGNORECASE)


def resolve(text: str, clients: Clients) -> tuple[Backend, str]:
    """The backend and the absolute path on it. User info is dropped, and used for nothing."""
    if not text:
        raise CrawlError("the path is empty")
    scheme, authority, path = _split(text)
    if scheme == "file":
        return _local(authority, path)
    site = Site()
    default_scheme, default_authority, _ = _split(site.get("fs.defaultFS", "fs.default.name") or "file:///")
    if not authority and scheme in ("", default_scheme):
        scheme, authority = default_scheme, default_authority

    if scheme == "file":
        return _local("", path)
    if scheme not in _BACKENDS:
        what = f"{scheme}://" if "://" in text else "fs.defaultFS in HADOOP_CONF_DIR"
        raise CrawlError(f"{what} is not a supported file system. Use one of file, {', '.join(_BACKENDS)}")
    backend = _BACKENDS[scheme](scheme, authority, clients, site)
    if not path.startswith("/"):
        path = f"{site.get('dfs.user.home.dir.prefix') or '/user'}/{_user(site)}/{path}"
    return backend, posixpath.normpath("/" + path.lstrip("/"))


def _split(text: str) -> tuple[str, str, str]:
    """The scheme, the authority without its user info, and the path. On Azure, the container stands before the @."""
    if not (start := _SCHEME.match(text)):
        return "", "", text
    scheme = (start[1] or start[2]).lower()
    if start[2]:
        return scheme, "", text[start.end() :]
    authority, _, path = (text if scheme in _AZURE else without_login(text))[start.end() :].partition("/")
    return scheme, authority, f"/{path}"


def _local(host: str, path: str) -> tuple[Backend, str]:
    if host not in ("", "localhost"):
        raise UsageError("a local path has three slashes after file:, as in file:///data/crawl")
    return Backend(), os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111


def _user(site: Site) -> str:
    """The user from whose home directory a relative path starts."""
    if not site.is_kerberized:
        return os.environ.get("HADOOP_USER_NAME") or getpass.getuser()
    with suppress(OSError):
        tickets = subprocess.run(["klist"], capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"}).stdout
        if principal := re.search(r"[Pp]rincipal: ([^/@\s]+)", tickets):
            return principal[1]
    raise CrawlError("a relative path starts at your home on the cluster, but klist shows no ticket. Run kinit")
