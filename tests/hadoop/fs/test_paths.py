"""What a path names. Nothing here connects."""

import subprocess
import sys
from pathlib import Path

import pytest

from nutch_bridge import BridgeError
from nutch_bridge.hadoop.fs.location import locate
from tests.cli.program import run
from tests.rigs.server import free_ports
from tests.truth import CRAWLS


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("crawl", "hdfs://nn:9000/user/nutch/crawl"),
        ("./crawl/../other/", "hdfs://nn:9000/user/nutch/other"),
        ("/data//crawl/", "hdfs://nn:9000/data/crawl"),
        ("hdfs:/data", "hdfs://nn:9000/data"),
        ("hdfs:///data", "hdfs://nn:9000/data"),
        ("HDFS://other:8020", "hdfs://other:8020/"),
        ("hdfs://other:8020/a@b/c", "hdfs://other:8020/a@b/c"),
        ("hdfs://alice@other/data", "hdfs://other/data"),
        ("hdfs://alice:p@ss@other:8020/data", "hdfs://other:8020/data"),
        ("s3a://KEY:12/se+cret/@bucket/crawl", "s3a://bucket/crawl"),
        ("s3://bucket/a@b:c", "s3://bucket/a@b:c"),
        ("s3a://KEY:secret@bucket/a@b.c/d", "s3a://bucket/a@b.c/d"),
        ("file:///data/crawl", "/data/crawl"),
        ("file:/data/crawl", "/data/crawl"),
        ("file://alice:secret@localhost/data", "/data"),
    ],
)
def test_spellings(hadoop_conf, monkeypatch, given, shown):
    hadoop_conf({"fs.defaultFS": "\n  hdfs://${host}:9000/\n", "host": "nn"})
    monkeypatch.setenv("HADOOP_USER_NAME", "nutch")
    assert str(locate(given)) == shown


@pytest.mark.parametrize("properties", [{}, {"fs.defaultFS": "file:///"}])
def test_the_default_is_the_local_disk(hadoop_conf, properties):
    hadoop_conf(properties)
    assert str(locate("crawl:1")) == str(Path.cwd() / "crawl:1")


def test_a_host_without_a_port_is_a_name_service_if_the_configuration_says_so(hadoop_conf):
    hadoop_conf({"dfs.ha.namenodes.crawlers": "nn1,nn2"})
    assert [locate(f"hdfs://{host}/crawl").backend.port for host in ("crawlers", "other")] == [0, 8020]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("ozone://me:hunter2@account/crawl", "ozone:// is not a supported file system"),
        ("crawl", "fs.defaultFS in HADOOP_CONF_DIR is not a supported file system"),
        ("hdfs:///crawl", "like hdfs://namenode:8020/crawl"),
        ("hdfs://me:hunter2/crawl", "like hdfs://namenode:8020/crawl"),
        ("hdfs://nn:80200/crawl", "like hdfs://namenode:8020/crawl"),
        ("s3:///crawl", "starts with its bucket"),
        ("file://data/crawl", "three slashes"),
    ],
)
def test_refusals(hadoop_conf, given, message):
    hadoop_conf({"fs.defaultFS": "ozone://federation"})
    with pytest.raises(BridgeError, match=message) as failure:
        locate(given)
    assert "hunter2" not in str(failure.value)


def test_a_missing_configuration_does_not_mean_the_local_disk(monkeypatch, tmp_path):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path / "absent"))
    with pytest.raises(BridgeError, match="absent, which is not a directory"):
        locate("crawl")


@pytest.mark.parametrize(("client", "remedy"), [("auto", "pip install '.[hdfs]'"), ("pydoop", "scripts/build-pydoop")])
def test_a_missing_client_names_its_install_command(monkeypatch, client, remedy):
    for package in ("hdfs_native", "pydoop"):
        monkeypatch.setitem(sys.modules, package, None)
    arguments = "-d", f"hdfs://localhost:{free_ports(1)[0]}/crawl", "--offline"
    assert remedy in run("import", "-c", "x", *arguments, "--hdfs-client", client, code=2).stderr
    assert remedy in run("check", *arguments, env={"NUTCH_BRIDGE_HDFS_CLIENT": client}, code=1).stdout


def test_a_local_scan_imports_no_client():
    program = f"import sys, nutch_bridge; nutch_bridge.scan('{CRAWLS}/nutch-1.20', 'x'); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "nutch_bridge.hadoop.fs.backend" in modules
    assert not modules & {"hdfs_native", "nutch_bridge.hadoop.fs.hdfs", "nutch_bridge.hadoop.fs.s3"}
