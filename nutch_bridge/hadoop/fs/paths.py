"""Which file system a path is on, by Hadoop's rules."""

import getpass
import os
import posixpath
import re
from contextlib import suppress
lazy import subprocess

from nutch_bridge.errors import CrawlError, UsageError
from nutch_bridge.hadoop.fs.backend import Backend, Site
from nutch_bridge.urls import without_login
lazy from nutch_bridge.hadoop.fs.hdfs import hdfs_backend
lazy from nutch_bridge.hadoop.fs.s3 import s3_backend

_S3 = ("s3", "s3a", "s3n")
_SCHEME = re.compile(r"([a-z][\w+.-]*)://|(file|hdfs(?=:/)):", re.IGNORECASE)


def resolve(text: str, hdfs_client: str, s3_endpoint: str | None) -> tuple[Backend, str]:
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

    backend: Backend
    if scheme == "file":
        return _local("", path)
    if scheme == "hdfs":
        backend = hdfs_backend(authority, hdfs_client, site)
    elif scheme in _S3:
        backend = s3_backend(scheme, authority, s3_endpoint, site)
    else:
        what = f"{scheme}://" if "://" in text else "fs.defaultFS in HADOOP_CONF_DIR"
        raise CrawlError(f"{what} is not a supported file system. Use file://, hdfs://, s3:// or s3a://")
    if not path.startswith("/"):
        path = f"{site.get('dfs.user.home.dir.prefix') or '/user'}/{_user(site)}/{path}"
    return backend, posixpath.normpath("/" + path.lstrip("/"))


def _split(text: str) -> tuple[str, str, str]:
    """The scheme, the authority without its user info, and the path."""
    if not (start := _SCHEME.match(text)):
        return "", "", text
    scheme = (start[1] or start[2]).lower()
    if start[2]:
        return scheme, "", text[start.end() :]
    authority, _, path = without_login(text)[start.end() :].partition("/")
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
