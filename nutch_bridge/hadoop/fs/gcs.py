"""A bucket on Google Cloud Storage."""

import re
from dataclasses import dataclass
from datetime import timedelta

from pyarrow import fs

from nutch_bridge.errors import UsageError
from nutch_bridge.hadoop.fs.backend import Backend, Clients, Site, endpoint_in
from nutch_bridge.hadoop.fs.objects import Bucket

RETRY_TIME = timedelta(seconds=30)
"""Google's client would go on trying for 15 minutes."""


@dataclass(frozen=True)
class GcsBackend(Backend):
    endpoint: str | None = None
    """An emulator, which gets no login."""
    is_remote = True

    def connect(self) -> fs.FileSystem:
        scheme, _, emulator = (self.endpoint or "https://").partition("://")
        client = fs.GcsFileSystem(
            scheme=scheme, endpoint_override=emulator or None, anonymous=bool(emulator), retry_time_limit=RETRY_TIME
        )
        return fs.PyFileSystem(Bucket(client, self.prefix.removeprefix("gs://"), lists_folders=False))

    def remedy(self, error: Exception) -> str:
        if re.search("PERMISSION_DENIED|UNAUTHENTICATED|credentials|token", str(error)):
            return "Set GOOGLE_APPLICATION_CREDENTIALS to the key of an account that may list and read"
        return f"Check that {self.endpoint or 'Google Cloud Storage'} can be reached"


def backend(scheme: str, authority: str, clients: Clients, site: Site) -> GcsBackend:
    if not re.fullmatch(r"\w[\w.-]*", authority):
        raise UsageError("a path on Cloud Storage starts with its bucket, as in gs://bucket/crawl")
    return GcsBackend(f"gs://{authority}", endpoint_in("STORAGE_EMULATOR_HOST"))
