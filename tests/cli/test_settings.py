import pytest

from nutch_bridge import Connection
from nutch_bridge.cli.settings import Settings
from nutch_bridge.errors import UsageError
from tests.cli.program import run_json
from tests.truth import CRAWLS


@pytest.fixture
def properties(tmp_path, monkeypatch):
    monkeypatch.setenv("ATLAS_CONF_DIR", str(tmp_path))
    return tmp_path / "atlas-application.properties"


def test_flag_then_environment_then_properties_then_default(properties):
    def cluster(*flags, **env):
        return run_json("import", "-c", "x", "-d", CRAWLS / "research", "--offline", *flags, env=env)["cluster"]

    assert cluster() == "primary"
    properties.write_text("atlas.metadata.namespace=one,space\n")
    assert cluster() == "space"
    properties.write_text("atlas.metadata.namespace=space\natlas.cluster.name=file\n")
    assert cluster() == "file"
    assert cluster(NUTCH_BRIDGE_CLUSTER="env") == "env"
    assert cluster("--cluster=flag", NUTCH_BRIDGE_CLUSTER="env") == "flag"


@pytest.mark.parametrize(
    "data",
    [
        b"atlas.rest.address=http://a:1,http://b:2",
        "atlas.rest.address = http://a:1, \\\r\n  http://b:2  \r\n".encode("utf-8-sig"),
        "# café\nAtlas.Rest.Address: http\\://a\\:1\natlas.rest.address http://b:2\n".encode("latin-1"),
        b"port=1\natlas.rest.address=http://a:${port},http://${env:SECOND}\n",
    ],
)
def test_properties_as_people_save_them(data, properties, monkeypatch):
    monkeypatch.setenv("SECOND", "b:2")
    properties.write_bytes(data)
    assert Settings().connection.urls == ("http://a:1", "http://b:2")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("atlas.cluster.name=x\n".encode("utf-16"), "must be UTF-8"),
        (b"atlas.rest.address=${sys:address}", "has no plain value"),
        (b'atlas.rest.address="http://a:1"', "is in quotes"),
        (b"atlas.client.readTimeoutMSecs=soon", "must be a number"),
    ],
)
def test_properties_that_cannot_be_understood(data, cause, properties):
    properties.write_bytes(data)
    with pytest.raises(UsageError, match=cause):
        _ = Settings().connection


def test_a_cluster_name_is_never_misread(properties):
    for data in ("atlas.cluster.name=café".encode(), rb"atlas.cluster.name=caf\u00e9"):
        properties.write_bytes(data)
        assert Settings().cluster == "café"
    properties.write_bytes("atlas.cluster.name=café".encode("latin-1"))
    with pytest.raises(UsageError, match="is not UTF-8"):
        _ = Settings().cluster


def test_a_password_file(tmp_path, monkeypatch):
    (tmp_path / "password").write_bytes(b"s3cret \r\n")
    monkeypatch.setenv("ATLAS_PASSWORD_FILE", str(tmp_path / "password"))
    monkeypatch.setenv("ATLAS_USERNAME", "ada")
    connection = Connection.from_env()
    assert connection.login.password == "s3cret "
    assert "s3cret" not in repr(connection)
