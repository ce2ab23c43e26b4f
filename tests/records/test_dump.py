"""`dump` agrees with `readdb -dump` and `readhostdb`."""

import json
import math
import struct
import subprocess
import sys
from collections import Counter
from datetime import datetime

import numpy as np
import pyarrow.parquet as pq
import pytest

from tests import truth
from tests.cli.program import run
from tests.synthetic import copy_crawl, datum, protocol_status, write_crawldb
from tests.truth import CRAWLS

NEWS = CRAWLS / "news-round4"


def dumped(*arguments):
    return [json.loads(line) for line in run("dump", *arguments).stdout_bytes.splitlines()]


def as_nutch_prints(status):
    arguments = f": {', '.join(status['args'])}" if status["args"] else ""
    return f"{status['name']}({status['code']}), lastModified={status['last_modified']}{arguments}"


@pytest.mark.parametrize(("path", "crawl"), [(NEWS, "news-round4"), (CRAWLS / "research/crawldb", "research")])
def test_a_crawldb(path, crawl):
    ours = {row["url"]: row for row in dumped(path)}
    expected = truth.records(crawl)
    assert len(ours) == len(expected)
    for record in expected:
        row = ours[record["url"]]
        if "_pst_" in row["metadata"]:
            row["metadata"]["_pst_"] = as_nutch_prints(row["metadata"]["_pst_"])
        assert row["metadata"] == record["metadata"]
        assert (row["status"], row["signature"] or "null") == (record["statusName"], record["signature"])
        assert np.float32(row["score"]) == np.float32(record["score"])
        due = datetime.fromisoformat(row["fetch_time"])
        assert due.replace(microsecond=0) == truth.dump_time(crawl, record["fetchTime"])


@pytest.mark.parametrize("crawl", ["hostdb-dns", "nutch-1.15"])
def test_a_hostdb(crawl):
    ours = {row["hostname"]: row for row in dumped(CRAWLS / crawl / "hostdb")}
    assert ours.keys() == truth.hostdb(crawl).keys()
    names = {"fetched": "fetched", "not_modified": "notModified", "gone": "gone", "dns_failures": "dnsFail"}
    for host, expected in truth.hostdb(crawl).items():
        row = ours[host]
        assert {ours: row[ours] for ours in names} == {ours: int(expected[theirs]) for ours, theirs in names.items()}
        assert (row["score"], row["homepage_url"] or "") == (float(expected["score"]), expected["homepage"])
        assert (row["last_check"] or "1970-01-01T00:00:00")[:19] == expected["lastCheck"].replace(" ", "T")
        pairs = (entry.rpartition(":") for entry in expected["metadata"].split("|||") if entry)
        assert row["metadata"] == pytest.approx({key: float(value) for key, _, value in pairs})


def test_a_segment_stands_for_its_crawl_fetch():
    segment = NEWS / "segments/20270102151926"
    assert len(dumped(segment)) == truth.segments("news-round4")[segment.name][3]
    assert dumped(segment) == dumped(segment / "crawl_fetch")


def test_filters():
    counts = truth.host_counts("news-round4")
    rows = dumped(
        NEWS, "--domain", "Example.NET", "--host", "example.com", "--status", "GONE", "--status", "db_redir_perm"
    )
    expected = {
        host: count["gone_count"] + count["redir_perm_count"]
        for host, count in counts.items()
        if host.endswith(".example.net") or host == "example.com"
    }
    assert Counter(row["hostname"] for row in rows) == +Counter(expected)
    assert [row["hostname"] for row in dumped(NEWS / "hostdb", "--host", "bücher.example")] == ["xn--bcher-kva.example"]
    assert dumped(NEWS, "--domain", "absent.org") == []
    assert "must look like" in run("dump", NEWS, "--domain", "a.org,b.org", code=2).stderr
    assert "no status 'lost'" in run("dump", NEWS, "--status", "lost", code=2).stderr
    assert "--status is for" in run("dump", CRAWLS / "research/linkdb", "--status", "gone", code=2).stderr


def test_every_kind_of_value_and_any_text(tmp_path):
    nasty = 'a"b\\c\n\x1b\x7f\x9b ü'
    metadata = {
        nasty: nasty,
        "nested": {"status": protocol_status(14), "deeper": {}},
        "nan": math.nan,
        "yes": (0x82, b"\1"),
        "bytes": (0x83, b"\0\0\0\2hi"),
        "null": (0x89, b""),
        "vlong": (0x8F, b"\x87\x70"),
        "double": ("org.apache.hadoop.io.DoubleWritable", struct.pack(">d", 0.1)),
        "own": ("com.example.Plugin", b"\1\2"),
        "last": -7,
    }
    crawl = write_crawldb(tmp_path, {f"http://a.com/{nasty}": datum(metadata=metadata), b"http://a.com/\xff": datum()})
    first, second = dumped(crawl)
    assert first["metadata"] == {
        nasty: nasty,
        "nested": {"status": {"code": 14, "name": "notfound", "last_modified": 0, "args": []}, "deeper": {}},
        "nan": None,
        "yes": True,
        "bytes": "6869",
        "null": None,
        "vlong": -113,
        "double": 0.1,
        "own": "0102",
        "last": -7,
    }
    assert (first["url"], second["url"]) == (f"http://a.com/{nasty}", "http://a.com/\ufffd")
    assert run("dump", crawl).stdout.replace("\n", "").isprintable()


def test_parquet_has_the_same_records(tmp_path):
    run("dump", NEWS, "-o", tmp_path / "urls.parquet")
    rows = pq.read_table(tmp_path / "urls.parquet").to_pylist()
    assert [(r["url"], json.loads(r["metadata"])) for r in rows] == [(r["url"], r["metadata"]) for r in dumped(NEWS)]


def test_a_failure_leaves_the_earlier_file(tmp_path):
    crawl = copy_crawl("research", tmp_path)
    (crawl / "crawldb/current/part-r-00001/data").write_bytes(b"")
    (output := tmp_path / "urls.jsonl").write_text("earlier")
    run("dump", crawl, "-o", output, code=1)
    assert (output.read_text(), sorted(tmp_path.iterdir())) == ("earlier", [crawl, output])


def test_a_closed_pipe_ends_it_in_silence():
    command = [sys.executable, "-m", "nutch_bridge", "dump", NEWS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["url"]
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
