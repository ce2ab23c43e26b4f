"""Each back end is a real server, and a process of its own that reads it through a network that can fail."""

from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from nutch_bridge import scan
from nutch_bridge.hadoop.fs import gcs as gcs_backend
from nutch_bridge.hadoop.fs import ranges
from nutch_bridge.hadoop.fs.location import locate
from tests.rigs import clouds, hadoop_client
from tests.rigs.hdfs import DATANODE_ALIAS, write_site
from tests.rigs.network import Network
from tests.rigs.s3 import running_s3
from tests.rigs.server import LOOPBACK
from tests.truth import CRAWLS, NOW

HDFS_CLIENTS = ["native", "pydoop", "libhdfs"]


@dataclass(frozen=True)
class Backend:
    name: str
    prefix: str
    call: hadoop_client.Call
    upload: Callable[[Path, str], object]
    """Copies a folder to a path."""
    options: dict = field(default_factory=dict)
    network: Network = field(default_factory=Network)

    def copy(self, folder, path):
        self.upload(folder, path)
        return self.prefix + path

    def locate(self, url):
        return self.call(locate, url, **self.options)

    def scan(self, url, **options):
        return self.call(scan, url, "x", now=NOW, **self.options, **options)


@pytest.fixture(scope="session")
def s3():
    with running_s3() as server:
        yield server


@pytest.fixture(scope="session")
def azure():
    with clouds.running_azurite() as server:
        yield server


@pytest.fixture(scope="session")
def gcs():
    with clouds.running_gcs() as server:
        yield server


@pytest.fixture(scope="session", params=[*HDFS_CLIENTS, "viewfs", "s3", "azure", "gcs"])
def _backend(request, tmp_path_factory):
    if request.param == "s3":
        opened = _on_s3(request.getfixturevalue("s3"))
    elif request.param in ("azure", "gcs"):
        opened = _on_emulator(request.param, request.getfixturevalue(request.param))
    else:
        opened = _on_hdfs(request.getfixturevalue("hdfs"), request.param, tmp_path_factory.mktemp("conf"))
    with opened as backend:
        backend.call(_hurry)
        yield backend


@pytest.fixture
def backend(_backend):
    yield _backend
    _backend.network.repair()


@pytest.fixture(scope="session")
def news(_backend):
    return _backend.copy(CRAWLS / "news-round2", f"/{_backend.name}/news")


@pytest.fixture
def hadoop_conf(tmp_path, monkeypatch):
    """Writes a core-site.xml, which HADOOP_CONF_DIR then names."""

    def write(properties):
        write_site(tmp_path / "core-site.xml", properties)
        monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))

    return write


@contextmanager
def _on_s3(server):
    network = Network()
    with network.relay(urlsplit(server.endpoint).port) as port, hadoop_client.process({}) as call:
        yield Backend("s3", "s3a://crawls", call, server.upload, {"s3_endpoint": f"http://{LOOPBACK}:{port}"}, network)


@contextmanager
def _on_emulator(name, server):
    network = Network()
    with network.relay(server.port) as port:
        settings = dict.fromkeys(("NUTCH_BRIDGE_AZURE_ENDPOINT", "STORAGE_EMULATOR_HOST"), f"{LOOPBACK}:{port}")
        prefix = f"gs://{clouds.BUCKET}" if name == "gcs" else f"abfss://{clouds.BUCKET}@{clouds.ACCOUNT}.dfs.core.test"
        with hadoop_client.process(settings | {"AZURE_STORAGE_KEY": clouds.AZURE_KEY}) as call:
            yield Backend(name, prefix, call, server.upload, {}, network)


@contextmanager
def _on_hdfs(cluster, name, conf):
    """The view has one mount point, and a folder of another name behind it."""
    network, client = Network(), "native" if name == "viewfs" else name
    with ExitStack() as stack:
        url = f"hdfs://localhost:{stack.enter_context(network.relay(urlsplit(cluster.url).port))}"
        stack.enter_context(network.relay(cluster.datanode_port, (DATANODE_ALIAS, cluster.datanode_port)))
        write_site(
            conf / "core-site.xml",
            {"fs.defaultFS": url, "fs.viewfs.mounttable.all.link./viewfs": f"{url}/behind/viewfs"},
        )
        write_site(
            conf / "hdfs-site.xml", {"dfs.client.use.datanode.hostname": "true", "dfs.client.retry.window.base": 1}
        )
        settings = {**hadoop_client.settings(client, cluster), "HADOOP_CONF_DIR": str(conf)}
        call = stack.enter_context(hadoop_client.process(settings))
        prefix, root = ("viewfs://all", "/behind") if name == "viewfs" else (url, "")
        options = {"hdfs_client": client}
        yield Backend(name, prefix, call, lambda folder, path: cluster.upload(folder, root + path), options, network)


def _hurry():
    ranges.RETRY_PAUSES = (0,) * len(ranges.RETRY_PAUSES)
    gcs_backend.RETRY_TIME = timedelta(seconds=2)
