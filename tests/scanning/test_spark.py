"""On a real Spark, a scan gives the catalog that threads give."""

import ast
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from nutch_bridge import scan
from nutch_bridge.catalog.store import Store
from nutch_bridge.errors import UsageError
from tests import truth
from tests.rigs import java
from tests.synthetic import copy_crawl
from tests.truth import CRAWLS

SETTINGS = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """Spark on loopback, with its scratch files in the test's folder."""
    (tmp_path / "spark-defaults.conf").write_text("".join(f"{name} {value}\n" for name, value in SETTINGS.items()))
    for name, value in {
        "JAVA_HOME": java.system_jdk().parent,
        "SPARK_CONF_DIR": tmp_path,
        "SPARK_LOCAL_DIRS": tmp_path,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "PYSPARK_PYTHON": sys.executable,
        "NUTCH_BRIDGE_CATALOG": tmp_path / "catalog",
    }.items():
        monkeypatch.setenv(name, str(value))
    return Store(tmp_path / "catalog")


def test_executors_read_hdfs(hdfs, environment):
    crawl = hdfs.upload(CRAWLS / "news-round4")
    command = [sys.executable, "-m", "nutch_bridge", "import", "-c", "x", "-d", crawl, "-s", f"{crawl}/seeds"]
    spark = ["--engine", "spark", "--spark-master", "local-cluster[2,1,1024]"]
    done = subprocess.run([*command, *spark, "--bytes", "--offline", "--quiet"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    catalog = environment.latest("x").load()
    assert catalog.totals["url_count"] == 1813
    assert catalog == scan(crawl, "x", seeds=f"{crawl}/seeds", with_bytes=True, now=catalog.scanned_at)


def test_under_spark_submit_a_damaged_segment_is_skipped_by_name(environment, tmp_path):
    crawl = copy_crawl("research", tmp_path)
    os.truncate(crawl / "segments/20270102102131/crawl_fetch/part-r-00001/data", 5000)
    submit = [Path(sysconfig.get_path("scripts"), "spark-submit"), "--master", "local[2]"]
    program = [CRAWLS.parents[1] / "examples/spark_submit.py", "import", "-c", "x", "-d", crawl, "--offline"]
    done = subprocess.run([*submit, *program, "--engine", "spark"], capture_output=True, text=True)
    assert done.returncode == 3, done.stdout + done.stderr
    catalog = environment.latest("x").load()
    assert "20270102102131" in catalog.skipped[0]
    assert catalog == scan(crawl, "x", now=catalog.scanned_at)


def test_the_driver_gets_each_host_once(environment):
    program = """
from nutch_bridge.scanning.inputs import find_inputs
from nutch_bridge.scanning.spark import spark_runner
from nutch_bridge.scanning.tasks import ScanContext, make_tasks
from nutch_bridge.hadoop.fs.location import locate
parts = find_inputs(locate("tests/crawls/research"), None, None, "auto").crawldb.parts
with spark_runner("local[2]") as run:
    print([len(outcome.result.hosts) for outcome in run(list(make_tasks("db", "crawldb", parts, ScanContext())))])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=CRAWLS.parents[1])
    assert done.returncode == 0, done.stderr
    first, second = ast.literal_eval(done.stdout)
    assert (first + second, min(first, second) > 0) == (len(truth.host_counts("research")), True)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(UsageError, match=r"pip install .*\[spark\]"):
        scan(CRAWLS / "research", "x", engine="spark")
