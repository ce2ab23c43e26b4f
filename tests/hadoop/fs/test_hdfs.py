"""Each client against a cluster's configuration: fs.defaultFS, permissions, an HA name service and Kerberos."""

import os
import pickle
import pwd
import sys
from contextlib import ExitStack

import pytest

from nutch_bridge import scan
from nutch_bridge.errors import CrawlError
from nutch_bridge.hadoop.fs.location import listing, locate
from tests import truth
from tests.cli.program import run, run_json
from tests.hadoop.fs.conftest import HDFS_CLIENTS
from tests.hadoop.fs.counts import host_counts
from tests.rigs import hadoop_client
from tests.rigs.hdfs import running_hdfs, write_site
from tests.rigs.server import LOOPBACK, free_ports
from tests.truth import CRAWLS

CRAWL = CRAWLS / "nutch-1.20"
COUNTS = truth.host_counts(CRAWL.name)


@pytest.fixture(scope="module")
def crawl(hdfs):
    return hdfs.upload(CRAWL, "/user/nutch/crawl")


@pytest.fixture(scope="module")
def kerberized(kdc):
    """With a crawl in alice's home."""
    with running_hdfs(kdc=kdc) as cluster:
        with hadoop_client.process(kdc.login("alice")) as call:
            call(cluster.upload, CRAWL, "/user/alice/crawl")
        yield cluster


def hide(package):
    sys.modules[package] = None


@pytest.mark.parametrize("path", ["crawl", "/user/nutch/crawl", "hdfs:///user/nutch/crawl/"])
def test_an_import_from_the_default_file_system(hdfs, crawl, path):
    settings = {"HADOOP_CONF_DIR": str(hdfs.conf), "HADOOP_USER_NAME": "nutch"}
    facts = run_json("import", "-c", "x", "-d", path, "-s", "crawl/seeds", "--offline", env=settings)
    assert facts["sources"]["crawldb"] == f"{crawl}/crawldb/current"
    assert facts["sources"]["seeds"] == f"{crawl}/seeds"
    assert facts["totals"]["url_count"] == sum(host["url_count"] for host in COUNTS.values())


def test_native_gets_includes_variables_and_final_values(hdfs, crawl, tmp_path):
    write_site(
        tmp_path / "service.xml",
        {
            "dfs.ha.namenodes.included": "down, up",
            "dfs.namenode.rpc-address.included.down": f"{LOOPBACK}:{free_ports(1)[0]}",
            "ssl.client.keystore.password": "hunter2",
            "unused.loop": "${unused.other}",
            "unused.other": "${unused.loop}",
        },
    )
    address = "<property><name>dfs.namenode.rpc-address.included.up</name><value>{}</value>{}</property>"
    final = address.format("\n  ${env.NAMENODE}\n", "<final>true</final>")
    include = '<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="service.xml"/>'
    (tmp_path / "core-site.xml").write_text(f"<configuration>{include}{final}</configuration>")
    (tmp_path / "hdfs-site.xml").write_text(f"<configuration>{address.format(f'{LOOPBACK}:1', '')}</configuration>")
    settings = {"HADOOP_CONF_DIR": str(tmp_path), "NAMENODE": hdfs.url.removeprefix("hdfs://")}
    url = crawl.replace(hdfs.url, "hdfs://included")
    with hadoop_client.process(settings) as driver, hadoop_client.process(settings) as executor:
        assert host_counts(driver(scan, url, "x", hdfs_client="native")) == COUNTS
        folder = driver(listing, driver(locate, url, "native"))
        assert b"hunter2" not in pickle.dumps(folder)
        assert executor(listing, folder.location) == folder


def test_a_variable_for_a_user_without_a_name_stops_nothing(crawl, hadoop_conf, monkeypatch):
    hadoop_conf({"hadoop.tmp.dir": "/tmp/hadoop-${user.name}", "hadoop.log.dir": "${user.home}/logs"})
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME", "HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os, "getuid", lambda: max(user.pw_uid for user in pwd.getpwall()) + 1)
    assert locate(crawl, "native").exists()


def test_a_local_path_under_a_remote_default_is_explained(hdfs, monkeypatch):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(hdfs.conf))
    with pytest.raises(CrawlError, match=f"{hdfs.url}{CRAWL} does not exist.*starts with file://"):
        scan(CRAWL, "x")
    assert host_counts(scan(f"file://{CRAWL}", "x")) == COUNTS


def test_a_crawldb_that_is_swapped_in_mid_scan_is_read_again(hdfs):
    url = hdfs.upload(CRAWL / "crawldb", "/swapped/crawldb")
    hdfs.upload(CRAWLS / "research/crawldb/current", "/swapped/next")
    renames = [("/swapped/crawldb/current", "/swapped/before"), ("/swapped/next", "/swapped/crawldb/current")]

    def swap(stage, done, total):
        while done and renames:
            hdfs.client.rename(*renames.pop(0))

    assert host_counts(scan(url, "x", progress=swap)) == truth.host_counts("research")


def test_pydoop_is_chosen_when_it_is_the_only_client(hdfs, crawl):
    with hadoop_client.process(hadoop_client.settings("pydoop", hdfs)) as call:
        call(hide, "hdfs_native")
        assert host_counts(call(scan, crawl, "x")) == COUNTS


@pytest.mark.parametrize("client", HDFS_CLIENTS)
def test_what_may_not_be_read_is_named(hdfs, client):
    path = f"/private-{client}"
    url = hdfs.upload(CRAWL, path)
    hdfs.client.set_permission(f"{path}/hostdb", 0o700)
    with hadoop_client.process({**hadoop_client.settings(client, hdfs), "HADOOP_USER_NAME": "guest"}) as call:
        (skipped,) = call(scan, url, "x", hdfs_client=client).skipped
        assert f"{url}/hostdb cannot be read" in skipped
        with pytest.raises(CrawlError, match=r"Permission denied.*Set HADOOP_USER_NAME"):
            call(scan, url, "x", hostdb=f"{url}/hostdb/current", hdfs_client=client)


def test_check_says_in_one_line_that_the_namenode_is_down():
    address = f"localhost:{free_ports(1)[0]}"
    line = run("check", "--offline", "-d", f"hdfs://{address}/crawl", code=1).stdout.splitlines()[-1]
    assert line.startswith("FAIL")
    assert f"Check that the NameNode at {address}" in line


def test_libhdfs_without_its_library_says_how_to_set_it_up(hdfs, crawl, tmp_path):
    settings = {**hadoop_client.settings("libhdfs", hdfs), "ARROW_LIBHDFS_DIR": str(tmp_path)}
    with hadoop_client.process(settings) as call, pytest.raises(CrawlError, match="in ARROW_LIBHDFS_DIR"):
        call(scan, crawl, "x", hdfs_client="libhdfs")


def test_a_name_service_before_and_after_a_failover():
    with running_hdfs(ha=True) as cluster, ExitStack() as stack:
        url = cluster.upload(CRAWL)
        calls = {
            c: stack.enter_context(hadoop_client.process(hadoop_client.settings(c, cluster))) for c in HDFS_CLIENTS
        }
        for client, call in calls.items():
            assert host_counts(call(scan, url, "x", hdfs_client=client)) == COUNTS
        standby = ["nn1"]

        def fail_over(*_):
            if standby:
                cluster.make_active(standby.pop(), instead_of="nn2")

        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HADOOP_CONF_DIR", str(cluster.conf))
            assert host_counts(scan(url, "x", progress=fail_over)) == COUNTS
        assert not standby
        for client, call in calls.items():
            assert host_counts(call(scan, url, "x", hdfs_client=client)) == COUNTS


@pytest.mark.parametrize("client", HDFS_CLIENTS)
def test_kerberos_with_a_ticket(kerberized, kdc, client):
    with hadoop_client.process({**hadoop_client.settings(client, kerberized), **kdc.login("alice")}) as call:
        catalog = call(scan, "crawl", "x", hdfs_client=client)
    assert catalog.sources.crawldb == f"{kerberized.url}/user/alice/crawl/crawldb/current"
    assert host_counts(catalog) == COUNTS


@pytest.mark.parametrize("client", HDFS_CLIENTS)
def test_kerberos_without_a_ticket(kerberized, kdc, client):
    with hadoop_client.process({**hadoop_client.settings(client, kerberized), **kdc.settings}) as call:
        for path in ("/user/alice/crawl", "crawl"):
            with pytest.raises(CrawlError, match="kinit"):
                call(scan, path, "x", hdfs_client=client)


def test_kerberos_without_the_configuration(kerberized, kdc):
    with hadoop_client.process(kdc.settings) as call, pytest.raises(CrawlError, match="HADOOP_CONF_DIR") as failure:
        call(scan, f"{kerberized.url}/user/alice/crawl", "x")
    assert "Kerberos" in str(failure.value)
