import pytest
from requests.adapters import HTTPAdapter

from nutch_bridge.atlas.model import install
from tests.atlas.cluster import Cluster


@pytest.fixture(scope="session")
def extended_atlas(atlas_server):
    install(Cluster(atlas_server).connection)
    return atlas_server


@pytest.fixture
def cluster(extended_atlas, monkeypatch):
    """A cluster for this test alone, which commands use too."""
    cluster = Cluster(extended_atlas)
    for name, value in (extended_atlas.settings | {"NUTCH_BRIDGE_CLUSTER": cluster.name}).items():
        monkeypatch.setenv(name, value)
    return cluster


@pytest.fixture
def writes(monkeypatch):
    """Each request that can change something and that this process sends from now on. They still go to the server."""
    sent, send = [], HTTPAdapter.send

    def recording_send(adapter, request, **options):
        if request.method != "GET" and "/search/" not in request.url:
            sent.append(request)
        return send(adapter, request, **options)

    monkeypatch.setattr(HTTPAdapter, "send", recording_send)
    return sent
