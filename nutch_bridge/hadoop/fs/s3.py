"""A bucket on S3, or on a server that speaks its protocol."""

import os
import re
from dataclasses import dataclass

from pyarrow import fs

from nutch_bridge.errors import UsageError
from nutch_bridge.hadoop.fs.backend import Backend, Clients, Site, checked_endpoint

_CONNECT_TIMEOUT, _STALL_TIMEOUT = 10, 60  # seconds; Arrow's own are 1 and 3


@dataclass(frozen=True)
class S3Backend(Backend):
    endpoint: str | None = None
    """None for AWS."""
    is_virtual_hosted: bool = False
    """Whether the bucket's name goes before the endpoint's host, and not in the path. On AWS, Arrow decides."""
    is_remote = True

    def connect(self) -> fs.FileSystem:
        bucket = self.prefix.partition("://")[2]
        site = Site()
        region = _variable("AWS_REGION", "AWS_DEFAULT_REGION") or _s3a(site, bucket, "endpoint.region")
        client = fs.S3FileSystem(
            endpoint_override=self.endpoint,
            force_virtual_addressing=self.is_virtual_hosted,
            region=region or (None if self.endpoint else fs.resolve_s3_region(bucket)),
            connect_timeout=_CONNECT_TIMEOUT,
            request_timeout=_STALL_TIMEOUT,
            **_keys_in(site, bucket),
        )
        return fs.SubTreeFileSystem(bucket, client)  # so that no parent of a path is in another bucket

    def remedy(self, error: Exception) -> str | None:
        if re.search("ACCESS_DENIED|ACCESS_KEY|SIGNATURE|TOKEN", str(error), re.IGNORECASE):
            return "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, to a login that may list and read"
        if "region" in str(error):
            return "Set AWS_REGION to the bucket's region"
        if "NETWORK_CONNECTION" in str(error) and self.is_virtual_hosted:
            return (
                f"Check that {self.endpoint} can be reached with the bucket's name before its host, "
                "or set fs.s3a.path.style.access to true"
            )
        if "NETWORK_CONNECTION" in str(error):
            return f"Check that {self.endpoint or 'AWS'} can be reached, or name another server with --s3-endpoint"
        return None


def backend(scheme: str, bucket: str, clients: Clients, site: Site) -> S3Backend:
    if not re.fullmatch(r"\w[\w.-]*", bucket):
        raise UsageError(f"a path on S3 starts with its bucket, as in {scheme}://bucket/crawl")
    # Arrow's constructor ignores these two environment variables.
    endpoint = (
        clients.s3_endpoint or _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL") or _s3a(site, bucket, "endpoint")
    )
    if endpoint and "://" not in endpoint:
        is_plain = _s3a(site, bucket, "connection.ssl.enabled").lower() == "false"
        endpoint = f"{'http' if is_plain else 'https'}://{endpoint}"
    # Unlike in Hadoop, path style is the default, because few self-hosted servers have a host name for each bucket.
    is_virtual_hosted = bool(endpoint) and _s3a(site, bucket, "path.style.access").lower() == "false"
    return S3Backend(f"{scheme}://{bucket}", checked_endpoint(endpoint, "the S3 endpoint"), is_virtual_hosted)


def _keys_in(site: Site, bucket: str) -> dict[str, str | None]:
    """S3A's keys, unless the environment names a login. Given no keys, the AWS SDK looks in its usual places."""
    access, secret, token = (_s3a(site, bucket, name) for name in ("access.key", "secret.key", "session.token"))
    if _variable("AWS_ACCESS_KEY_ID", "AWS_PROFILE") or not (access and secret):
        return {}
    return {"access_key": access, "secret_key": secret, "session_token": token or None}


def _s3a(site: Site, bucket: str, name: str) -> str:
    return site.get(f"fs.s3a.bucket.{bucket}.{name}", f"fs.s3a.{name}")


def _variable(*names: str) -> str:
    return next(filter(None, map(os.environ.get, names)), "")
