"""A real S3 server on loopback: MinIO, from conda-forge."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import requests
from pyarrow import fs

from tests.rigs import conda
from tests.rigs.server import LOOPBACK, free_ports, running

ACCESS_KEY, SECRET_KEY, REGION = "dummykey", "dummysecret", "us-east-1"
BUCKET = "crawls"

AWAY_FROM_AWS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": ACCESS_KEY,
    "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
    "AWS_REGION": REGION,
    "AWS_DEFAULT_REGION": REGION,
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}
"""Set before Arrow starts its S3 client, these keep it from the instance metadata service and from real keys."""


@dataclass(frozen=True)
class S3Server:
    endpoint: str

    @cached_property
    def client(self) -> fs.FileSystem:
        return fs.S3FileSystem(endpoint_override=self.endpoint, region=REGION, allow_bucket_creation=True)

    def upload(self, folder: Path, path: str | None = None) -> str:
        """Copy a folder's files, `.crc` files included, as `aws s3 sync` does, and return the copy's URL."""
        path = BUCKET + (path or f"/{uuid.uuid4().hex[:8]}/{folder.name}")

        def put(file: Path) -> None:
            fs.copy_files(str(file), f"{path}/{file.relative_to(folder)}", destination_filesystem=self.client)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(put, filter(Path.is_file, folder.rglob("*"))))
        return f"s3://{path}"


@contextmanager
def running_s3() -> Iterator[S3Server]:
    """Also points this process and its children at the server, in place of AWS."""
    minio = conda.environment("minio-server") / "bin" / "minio"
    address = f"{LOOPBACK}:{free_ports(1)[0]}"
    server = S3Server(f"http://{address}")
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(AWAY_FROM_AWS, AWS_ENDPOINT_URL=server.endpoint)
    settings = {"ROOT_USER": ACCESS_KEY, "ROOT_PASSWORD": SECRET_KEY, "UPDATE": "off", "BROWSER": "off"}
    settings["DOMAIN"] = "localhost"  # so that it also serves a bucket as BUCKET.localhost

    def is_ready() -> bool:
        return requests.get(f"{server.endpoint}/minio/health/cluster", timeout=10).ok

    with tempfile.TemporaryDirectory(prefix="s3-") as home:
        command = [minio, "server", "data", "--address", address, "--certs-dir", "certs"]
        env = {"HOME": home, **{f"MINIO_{name}": value for name, value in settings.items()}}
        with running(command, ready=is_ready, log=Path(home, "minio.log"), env=env):
            server.client.create_dir(BUCKET)
            yield server
