"""A file system by name, and Hadoop's settings for it."""

import os
import re
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pyarrow import fs

from nutch_bridge.errors import UsageError
lazy from nutch_bridge.hadoop.configuration import read_configuration


@dataclass(frozen=True)
class Backend:
    """The local disk, and the base of the others.

    Its fields hold no secret, and only they are pickled: each process connects with its own credentials.
    """

    prefix: str = ""
    """The scheme and authority of its URIs, such as hdfs://namenode:8020."""
    is_remote: ClassVar[bool] = False

    @cached_property
    def filesystem(self) -> fs.FileSystem:
        """Arrow's file system, connected on first use. It takes absolute paths, and raises OSError."""
        return self.connect()

    def connect(self) -> fs.FileSystem:
        return fs.LocalFileSystem()

    def remedy(self, error: Exception) -> str | None:
        """What an operator can do about one of the file system's errors."""
        return None

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True)
class Clients:
    """What the user chose of how to reach a file system."""

    hdfs: str = "auto"
    s3_endpoint: str | None = None


def checked_endpoint(endpoint: str, name: str) -> str | None:
    if endpoint and not re.fullmatch(r"https?://[\w.:\[\]-]+/?", endpoint):
        raise UsageError(f"{name} must be like https://host or http://host:9000, with no login and no path")
    return endpoint.rstrip("/") or None


def endpoint_in(variable: str) -> str | None:
    """An emulator's address. Those usually have no TLS."""
    text = os.environ.get(variable, "")
    return checked_endpoint(text if "://" in text or not text else f"http://{text}", variable)


class Site:
    """`core-site.xml` and `hdfs-site.xml` in HADOOP_CONF_DIR. Without that variable, every property is unset."""

    def __init__(self) -> None:
        self._configuration = None
        if folder := os.environ.get("HADOOP_CONF_DIR"):
            if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises for a folder that is out of reach)
                raise UsageError(f"HADOOP_CONF_DIR is {folder}, which is not a directory. Correct it or unset it")
            files = (Path(folder, name) for name in ("core-site.xml", "hdfs-site.xml"))
            self._configuration = read_configuration(filter(os.path.exists, files))

    def get(self, *names: str) -> str:
        """The first of these properties that is set, or an empty string."""
        values = (self._configuration.get(name).strip() for name in names if self._configuration)
        return next(filter(None, values), "")

    def properties(self) -> dict[str, str]:
        """All properties, passwords included."""
        return self._configuration.resolved() if self._configuration else {}

    @property
    def is_kerberized(self) -> bool:
        return self.get("hadoop.security.authentication").lower() == "kerberos"
