"""Stand-ins for Azure Storage and Google Cloud Storage on loopback: Microsoft's Azurite, and gcp-storage-emulator."""

import os
import sys
import tempfile
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests
from pyarrow import fs

from tests.rigs import programs
from tests.rigs.cache import cached
from tests.rigs.server import LOOPBACK, free_ports, running

ACCOUNT, BUCKET = "nutch", "crawls"
AZURE_KEY = b64encode(b"dummy-azure-secret").decode()

AWAY_FROM_THE_CLOUDS = {
    "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
    "AZURE_POD_IDENTITY_AUTHORITY_HOST": f"http://{LOOPBACK}:9",
    "GCE_METADATA_ROOT": f"{LOOPBACK}:9",
    "GCE_METADATA_HOST": f"{LOOPBACK}:9",
    "NO_GCE_CHECK": "true",
}
"""The tests' clients have a key or are anonymous, and so ask no metadata service. These are a second guard."""

_AZURITE = "azurite@3.38.0"


@dataclass(frozen=True)
class Emulator:
    port: int
    client: fs.FileSystem

    def upload(self, folder: Path, path: str) -> None:
        for file in filter(Path.is_file, folder.rglob("*")):
            self.write(f"{path}/{file.relative_to(folder)}", file.read_bytes())

    def write(self, path: str, data: bytes, **metadata: str) -> None:
        with self.client.open_output_stream(BUCKET + path, compression=None, metadata=metadata) as stream:
            stream.write(data)


@contextmanager
def running_azurite() -> Iterator[Emulator]:
    def install(folder: Path) -> None:
        programs.run(
            programs.find("npm", "install Node.js 26"), "install", "--prefix", folder, "--ignore-scripts", _AZURITE
        )

    [port] = free_ports(1)
    command = [cached("azurite", _AZURITE, install) / "node_modules/.bin/azurite-blob", "--blobHost", LOOPBACK]
    command += [
        "--blobPort",
        str(port),
        "--inMemoryPersistence",
        "--disableTelemetry",
        "--skipApiVersionCheck",
        "--silent",
    ]
    with _running(command, port, AZURITE_ACCOUNTS=f"{ACCOUNT}:{AZURE_KEY}"):
        where = {f"{api}_storage_authority": f"{LOOPBACK}:{port}" for api in ("blob", "dfs")}
        client = fs.AzureFileSystem(
            ACCOUNT, account_key=AZURE_KEY, blob_storage_scheme="http", dfs_storage_scheme="http", **where
        )
        client.create_dir(BUCKET)
        yield Emulator(port, client)


@contextmanager
def running_gcs() -> Iterator[Emulator]:
    [port] = free_ports(1)
    command = [Path(sys.executable).with_name("gcp-storage-emulator"), "start", "--host", LOOPBACK, "--port", str(port)]
    with _running([*command, "--in-memory", "--quiet", "--default-bucket", BUCKET], port):
        yield Emulator(port, fs.GcsFileSystem(anonymous=True, scheme="http", endpoint_override=f"{LOOPBACK}:{port}"))


@contextmanager
def _running(command, port, **variables):
    os.environ.update(AWAY_FROM_THE_CLOUDS)

    def answers():
        return requests.get(f"http://{LOOPBACK}:{port}/", timeout=10).status_code > 0

    with (
        tempfile.TemporaryDirectory(prefix="cloud-") as home,
        running(command, ready=answers, log=Path(home, "server.log"), env=os.environ | variables),
    ):
        yield
