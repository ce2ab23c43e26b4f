"""`runs`, `diff` and `query`."""

import csv
import io
import json
import subprocess
import sys
from collections import Counter

import pytest

from nutch_bridge.catalog.recording import recording
from nutch_bridge.catalog.store import Store
from tests import truth
from tests.cli.program import run, run_json
from tests.synthetic import datum, write_crawldb
from tests.truth import CRAWLS

BEFORE, AFTER = truth.host_counts("news-round2"), truth.host_counts("news-round4")


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("NUTCH_BRIDGE_CATALOG", str(tmp_path / "cata[log]"))
    return Store(tmp_path / "cata[log]")


@pytest.fixture
def rounds(store):
    for crawl_id, crawl in [("news", "news-round2"), ("research", "research"), ("news", "news-round4")]:
        run("import", "-c", crawl_id, "-d", CRAWLS / crawl, "--offline", "--bytes")
    run("import", "-c", "news", "-d", CRAWLS / "absent", "--offline", code=1)


def rows(sql, *flags):
    return [tuple(row.values()) for row in run_json("query", sql, *flags)["rows"]]


def test_runs_lists_failures_too(rounds):
    failed, fourth, second = run_json("runs", "-c", "news")["runs"]
    assert (failed["outcome"], failed["has_tables"], failed["totals"]) == ("failed", False, {})
    assert [(r["outcome"], r["totals"]["url_count"]) for r in (second, fourth)] == [("done", 943), ("done", 1813)]
    assert 0 < fourth["seconds"] < 600
    assert all(text in run("runs").stdout for text in ("research", "1,813", "absent does not exist"))
    assert "It has 'news', 'research'" in run("runs", "-c", "nwes", code=1).stderr


def test_a_run_in_progress_shows_its_stage(store):
    assert "has no run" in run("runs").stdout
    with recording(store, "news") as record:
        record.progress("Writing hosts", 1, 4)
        assert "running: Writing hosts, 25%" in run("runs").stdout
        record.end("done")


def test_a_killed_run_is_not_running(store):
    program = f"""
import os, pathlib
from nutch_bridge.catalog.recording import Store, recording
with recording(Store(pathlib.Path({str(store.root)!r})), "news") as record:
    record.progress("Reading", 1, 2)
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -9
    assert "interrupted: Reading, 50%" in run("runs").stdout


def test_diff_is_the_difference_of_nutchs_dumps(rounds):
    changes = run_json("diff", "-c", "news")
    assert {host["hostname"] for host in changes["hosts_came"]} == AFTER.keys() - BEFORE.keys()
    assert {host["hostname"] for host in changes["hosts_went"]} == BEFORE.keys() - AFTER.keys()
    names = ("url_count", "fetched_count", "gone_count")
    moved = {host: [AFTER[host][name] - BEFORE[host][name] for name in names] for host in AFTER.keys() & BEFORE.keys()}
    movers = {host["hostname"]: [host[f"{name}_change"] for name in names] for host in changes["movers"]}
    assert movers == {host: change for host, change in moved.items() if any(change)}
    sizes = [max(map(abs, change)) for change in movers.values()]
    assert sizes == sorted(sizes, reverse=True)
    assert changes["segments_went"] == ["20270102151905"]
    assert set(changes["segments_came"]) == truth.segments("news-round4").keys() - truth.segments("news-round2").keys()
    assert all(text in run("diff", "-c", "news").stdout for text in ("+870", "podcasts.example.com", "20270102151905"))

    backwards = run_json("diff", "-c", "news", "--from", changes["to"], "--to", changes["from"][:-2])
    assert backwards["hosts_came"] == changes["hosts_went"]
    assert "2 runs of 'news' start with" in run("diff", "-c", "news", "--from", "2", code=2).stderr
    assert "nothing to compare with" in run("diff", "-c", "research", code=1).stderr


def test_query_sees_the_newest_run_of_each_crawl(rounds):
    sql = "select crawl_id, sum(url_count) from hosts group by crawl_id, run order by run"
    assert rows(sql) == [("research", 533), ("news", 1813)]
    assert rows(sql, "--history", "-c", "news") == [("news", 943), ("news", 1813)]
    assert Counter(rows("select outcome from runs")) == {("done",): 3, ("failed",): 1}
    assert rows("select count(*), count(*) from segments where crawl_id = 'news'") == [(4, 4)]
    assert "www.example.com" in run("query", "from hosts order by url_count desc limit 1").stdout
    assert "The tables are hosts" in run("query", "from host", code=2).stderr


def test_the_manuals_queries(rounds):
    manual = (CRAWLS.parents[1] / "docs/history.md").read_text()
    top_tenth, overlap, *others = (block.partition("```")[0] for block in manual.split("```sql")[1:])
    domains = rows("select domain, stored_bytes from domains where crawl_id = 'news' order by 2 desc")
    assert rows(top_tenth) == domains[:2]
    assert {row[0] for row in rows(overlap)} == AFTER.keys() & truth.host_counts("research").keys()
    assert all(rows(sql, "--history") for sql in others)


def test_any_type_of_column(store):
    sql = "select [1, 2] l, {'a': 'nan'::float} s, date '2027-01-02' d, 'inf'::float f, 'x'::blob b, 1.50 n, null z"
    assert rows(sql) == [([1, 2], {"a": None}, "2027-01-02", None, "78", 1.5, None)]
    assert "2027-01-02" in run("query", sql, "--csv").stdout
    assert json.loads(run("query", "select hostname from hosts", "--json").stdout) == {
        "columns": ["hostname"],
        "rows": [],
    }


def test_crawled_text_never_becomes_a_formula(store, tmp_path):
    hosts = ["=cmd|'x'!a1", "+1", "-2", " =3", "a;=4", "plain-name.com"]
    crawl = write_crawldb(tmp_path, {f"http://{host}/": datum(score=-1) for host in hosts})
    run("import", "-c", "x", "-d", crawl, "--offline")
    printed = run("query", 'select hostname as "@host", max_score from hosts', "--csv").stdout
    expected = ["' =3", "'+1", "'-2", "'=cmd|'x'!a1", "a;'=4", "plain-name.com"]
    assert list(csv.reader(io.StringIO(printed))) == [["'@host", "max_score"], *([host, "-1"] for host in expected)]
