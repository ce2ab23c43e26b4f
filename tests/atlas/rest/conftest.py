import os
import socket

import pytest

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.model import install
from tests.atlas.rest.cluster import HISTORY, Cluster
from tests.rigs.proxy import running_proxy
from tests.rigs.server import LOOPBACK


@pytest.fixture(autouse=True)
def _loopback_only(monkeypatch):
    """Should a default address slip through, such as Microsoft's, the test fails before it is looked up."""
    resolve = socket.getaddrinfo

    def local_only(host, *rest, **options):
        if host not in (LOOPBACK, "localhost"):
            pytest.fail(f"a test tried to reach {host}")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", local_only)
    for name in list(os.environ):
        if name.startswith(("AZURE_", "KRB5")) or name.upper().endswith(("_PROXY", "_CA_BUNDLE")):
            monkeypatch.delenv(name)


@pytest.fixture
def password(atlas_server, monkeypatch):
    monkeypatch.setenv("ATLAS_USERNAME", atlas_server.username)
    monkeypatch.setenv("ATLAS_PASSWORD", atlas_server.password)


@pytest.fixture(scope="package")
def _types_installed(atlas_server):
    install(Connection((atlas_server.url,), atlas_server.username, atlas_server.password))


@pytest.fixture(scope="package")
def crawls_folder(tmp_path_factory):
    """One for all clusters, because Atlas holds the paths."""
    return tmp_path_factory.mktemp("crawls")


@pytest.fixture(scope="package")
def clean(atlas_server, crawls_folder):
    """What each import of the history leaves in Atlas when nothing goes wrong."""
    cluster, contents = Cluster(atlas_server, crawls_folder), {}
    for crawl in HISTORY:
        cluster.publish(crawl)
        contents[crawl] = cluster.contents()
    return contents


@pytest.fixture
def cluster(atlas_server, crawls_folder):
    return Cluster(atlas_server, crawls_folder)


@pytest.fixture
def proxy(atlas_server):
    with running_proxy(atlas_server.url) as proxy:
        yield proxy
