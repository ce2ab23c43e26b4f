"""What every test shares: a clean environment, the real Atlas, and the rule for missing prerequisites."""

import os
import shutil
import sys
import uuid
from pathlib import Path

import pytest

from tests.nutch_conf import CONF
from tests.rigs.atlas import AtlasServer, running_atlas
from tests.rigs.browser import running_browser
from tests.rigs.hdfs import running_hdfs
from tests.rigs.kdc import running_kdc
from tests.rigs.programs import MissingPrerequisite
from tests.rigs.search import running_opensearch, running_solr
from tests.rigs.settings import user_settings

# Numba reads this when it is imported. The suite's cache lasts between runs, and each venv has its own.
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[1] / "build" / "kernels" / Path(sys.prefix).name)


@pytest.fixture(scope="session")
def atlas_server():
    """One Atlas for the whole run. Tests share it, so each should write to a cluster of its own."""
    if url := os.environ.get("NUTCH_BRIDGE_TEST_ATLAS"):
        yield AtlasServer(url.rstrip("/"))
    else:
        with running_atlas() as server:
            yield server


@pytest.fixture
def atlas(atlas_server, monkeypatch):
    """The real Atlas as the environment names it, with a cluster for this test alone."""
    monkeypatch.setenv("ATLAS_URL", atlas_server.url)
    monkeypatch.setenv("ATLAS_USERNAME", atlas_server.username)
    monkeypatch.setenv("ATLAS_PASSWORD", atlas_server.password)
    monkeypatch.setenv("NUTCH_BRIDGE_CLUSTER", f"cli{uuid.uuid4().hex[:8]}")
    return atlas_server


@pytest.fixture(scope="module")
def browser():
    """Playwright's `Browser`. Not for the whole session, since its event loop takes over the thread."""
    with running_browser() as chromium:
        yield chromium


@pytest.fixture(scope="session")
def kdc():
    with running_kdc() as server:
        yield server


@pytest.fixture(scope="session")
def hdfs():
    """A plain HDFS. `hdfs.upload(folder)` gives the URL of a new copy."""
    with running_hdfs() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def solr():
    with running_solr() as server:
        yield server


@pytest.fixture(scope="module")
def opensearch():
    with running_opensearch() as server:
        yield server


@pytest.fixture
def conf(tmp_path):
    """A copy of the sample `conf` directory."""
    return shutil.copytree(CONF, tmp_path / "conf")


@pytest.fixture(scope="session", autouse=True)
def _without_user_settings(tmp_path_factory):
    """Session-wide, so that it also covers fixtures that outlive a test."""
    conf = tmp_path_factory.mktemp("atlas-conf")
    (conf / "atlas-application.properties").touch()
    with pytest.MonkeyPatch.context() as patch:
        for name in user_settings():
            patch.delenv(name)
        patch.setenv("ATLAS_CONF_DIR", str(conf))  # unset, it would mean /etc/atlas/conf
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def _own_data_folder(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """A missing prerequisite skips a test, except in CI, where a skip would hide a broken set-up."""
    try:
        return (yield)
    except MissingPrerequisite as missing:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(str(missing))


pytest_runtest_setup = pytest_runtest_call
