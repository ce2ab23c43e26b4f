"""Where the endpoint and the keys come from, and what a wrong one says."""

import pickle
import re
import shutil
from urllib.parse import urlsplit

import pytest

from nutch_bridge import scan
from nutch_bridge.errors import CrawlError, FormatError, UsageError
from nutch_bridge.hadoop.fs.location import listing, locate
from tests import truth
from tests.cli.program import run, run_json
from tests.hadoop.fs.counts import host_counts
from tests.rigs.network import Network
from tests.rigs.s3 import ACCESS_KEY, SECRET_KEY
from tests.rigs.server import LOOPBACK, free_ports
from tests.truth import CRAWLS

CRAWL = CRAWLS / "nutch-1.20"


@pytest.fixture(scope="module")
def crawl(s3):
    return s3.upload(CRAWL)


@pytest.fixture
def nowhere():
    return f"http://{LOOPBACK}:{free_ports(1)[0]}"


def test_the_flag_and_its_variable_come_before_those_of_aws(s3, crawl, nowhere, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", nowhere)
    facts = run_json("import", "-c", "x", "-d", crawl, "--offline", "--s3-endpoint", s3.endpoint)
    assert facts["totals"]["url_count"] == sum(host["url_count"] for host in truth.host_counts(CRAWL.name).values())
    run("check", "--offline", "-d", crawl, env={"NUTCH_BRIDGE_S3_ENDPOINT": s3.endpoint})
    line = run("check", "--offline", "-d", crawl, code=1).stdout.splitlines()[-1]
    assert f"Check that {nowhere} can be reached" in line


def test_hadoops_settings_serve_and_its_keys_do_not_travel(s3, crawl, nowhere, hadoop_conf, monkeypatch):
    for name in ("AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    hadoop_conf(
        {
            "fs.defaultFS": "s3a://crawls",
            "fs.s3a.endpoint": nowhere,
            "fs.s3a.bucket.crawls.endpoint": s3.endpoint.removeprefix("http://"),
            "fs.s3a.connection.ssl.enabled": "false",
            "fs.s3a.access.key": ACCESS_KEY,
            "fs.s3a.secret.key": SECRET_KEY,
        }
    )
    path = crawl.removeprefix("s3://crawls")
    assert locate(path).backend.endpoint == s3.endpoint
    assert host_counts(scan(path, "x")) == truth.host_counts(CRAWL.name)
    assert SECRET_KEY.encode() not in pickle.dumps(listing(locate(path)))


@pytest.mark.parametrize(
    ("properties", "host", "addressed"),
    [
        ({}, "localhost", "localhost"),
        ({"fs.s3a.path.style.access": "true"}, "localhost", "localhost"),
        ({"fs.s3a.path.style.access": "False"}, "localhost", "crawls.localhost"),
        ({"fs.s3a.path.style.access": "false"}, LOOPBACK, LOOPBACK),
        ({"fs.s3a.path.style.access": "false", "fs.s3a.bucket.crawls.path.style.access": "true"}, *["localhost"] * 2),
    ],
)
def test_path_style_access_says_where_the_buckets_name_goes(properties, host, addressed, s3, crawl, hadoop_conf):
    """Arrow's HTTP client takes any name under localhost for loopback, and asks no name server."""
    hadoop_conf(properties)
    network = Network()
    with network.relay(urlsplit(s3.endpoint).port) as port:
        assert host_counts(scan(crawl, "x", s3_endpoint=f"http://{host}:{port}")) == truth.host_counts(CRAWL.name)
    assert set(re.findall(r"(?im)^host: (.*):", network.sent.decode())) == {addressed}


def test_a_buckets_host_that_cannot_be_reached_names_the_property(s3, hadoop_conf):
    hadoop_conf({"fs.s3a.path.style.access": "false"})
    with pytest.raises(CrawlError, match=r"set fs\.s3a\.path\.style\.access to true"):
        scan("s3://crawls/crawl", "x", s3_endpoint=f"http://localhost:{free_ports(1)[0]}")


def test_a_wrong_key_names_the_variables_and_not_the_key(crawl, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    with pytest.raises(CrawlError, match="Set AWS_ACCESS_KEY_ID") as failure:
        scan(crawl, "x")
    assert "hunter2" not in str(failure.value)


def test_a_missing_bucket(s3):
    with pytest.raises(CrawlError, match="s3://absent/crawl does not exist"):
        scan("s3://absent/crawl", "x")


@pytest.mark.parametrize("endpoint", ["http://key:hunter2@localhost", "ftp://localhost", "http://localhost/hunter2"])
def test_a_wrong_endpoint_is_not_quoted(endpoint):
    with pytest.raises(UsageError, match="the S3 endpoint must be") as failure:
        locate("s3://crawls/crawl", s3_endpoint=endpoint)
    assert "hunter2" not in str(failure.value)


def test_checksums_that_were_copied_along_are_checked(s3, tmp_path):
    data = shutil.copytree(CRAWL / "crawldb", tmp_path / "crawldb") / "current/part-r-00000/data"
    data.write_bytes(data.read_bytes().replace(b"http:", b"hxxp:", 1))
    with pytest.raises(FormatError, match="do not match their checksum"):
        scan(s3.upload(tmp_path), "x")
