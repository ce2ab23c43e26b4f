import pytest
from requests.adapters import HTTPAdapter

from nutch_bridge.atlas.model import install
from tests.atlas.cluster import Cluster


@pytest.fixture(scope="package")
def extended_atlas(atlas_server):
    install(Cluster(atlas_server).connection)
    return atlas_server


@pytest.fixture
def cluster(extended_atlas):
    return Cluster(extended_atlas)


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
