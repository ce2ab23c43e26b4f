"""Segments: their numbers, their states, and reading each only once."""

import os
import random
import shutil
import struct
import time
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from nutch_bridge import scan
from nutch_bridge.nutch import content
from tests import synthetic, truth
from tests.cli.program import run_json
from tests.rigs import nutch, programs
from tests.synthetic import copy_crawl, text, write
from tests.truth import CRAWLS, NOW

RECENT = ["news-round2", "news-round4", "research"]


@pytest.fixture(autouse=True)
def _far_from_either_crawls_time_zone():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "NPT-5:45")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("crawl", RECENT)
def test_segments(crawl):
    listed = {
        row["segment_name"]: (
            row["generated_count"],
            *(row[name] and row[name].replace(microsecond=0) for name in ("fetch_start_time", "fetch_end_time")),
            row["attempted_count"] and row["attempted_count"] + row["linked_count"],
            row["parsed_count"],
        )
        for row in scan(CRAWLS / crawl, "x").segments.to_pylist()
    }
    assert listed == truth.segments(crawl)


@pytest.mark.parametrize("crawl", RECENT)
def test_a_segment_is_generated_just_before_it_is_named(crawl):
    for row in scan(CRAWLS / crawl, "x").segments.to_pylist():
        named = datetime.strptime(row["segment_name"], "%Y%m%d%H%M%S").replace(tzinfo=truth.zone(crawl))
        assert timedelta(0) <= named - row["generated_time"] < timedelta(seconds=5)
        assert row["state"] == ("generated" if row["segment_name"] == "20270102152041" else "parsed")


def test_each_hosts_fetches_are_the_crawldbs():
    """In its first two rounds a crawl fetches no page twice, so the two must agree to the millisecond."""
    catalog = scan(CRAWLS / "research", "x", now=NOW)
    pages = [r for r in truth.records("research") if r["statusName"] == "db_fetched"]
    for host in catalog.hosts.to_pylist():
        times = [truth.dump_time("research", r["modifiedTime"]) for r in pages if f"//{host['hostname']}/" in r["url"]]
        ours = [host[name] and host[name].replace(microsecond=0) for name in ("first_fetch_time", "last_fetch_time")]
        assert ours == [min(times, default=None), max(times, default=None)]
        assert host["segment_page_count"] == len(times)
        assert host["segment_count"] == catalog.segment_hosts["hostname"].to_pylist().count(host["hostname"])


def test_outcomes_and_bytes_are_those_that_nutch_reads():
    segment = CRAWLS / "news-round4/segments/20270102152022"
    expected = Counter()
    for line in programs.run(*nutch.program(Path(__file__).with_name("ListSegment.java")), segment).splitlines():
        url, column, amount = line.split("\t")
        expected[urlsplit(url).hostname, column] += int(amount)
    rows = scan(CRAWLS / "news-round4", "x", with_bytes=True).segment_hosts.to_pylist()
    columns = {column for _, column in expected}
    assert len(columns) == 6
    assert +expected == +Counter(
        {(r["hostname"], c): r[c] for r in rows if r["segment_name"] == segment.name for c in columns}
    )


def test_bytes_of_large_pages_and_long_base_urls(tmp_path):
    def page(url, base, size):
        body = random.Random(size).randbytes(size)
        return url, struct.pack(">i", -1) + text(url) + text(base) + struct.pack(">i", size) + body + bytes(5)

    pages = [page("http://a.com/1", "", 9 << 20), page("http://a.com/2", "x" * 5000, 7), page("http://b.com/", "", 0)]
    data = synthetic.sequence_file(pages, content.CLASS, synthetic.ZLIB)
    write(synthetic.write_crawldb(tmp_path, {}) / "segments/20270101000000/content/part-r-00000/data", data)
    assert scan(tmp_path, "x", with_bytes=True).hosts["stored_bytes"].to_pylist() == [(9 << 20) + 7, 0]
    assert scan(tmp_path, "x").totals["stored_bytes"] is None


def scramble(path):
    """Destroy a file without changing its size or time."""
    before = path.stat()
    path.write_bytes(bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_only_new_and_changed_segments_are_read(tmp_path):
    crawl = copy_crawl("news-round4", tmp_path)
    first, second, *_ = sorted((crawl / "segments").iterdir())
    whole = scan(crawl, "x", now=NOW)
    first.rename(tmp_path / "aside")
    earlier = scan(crawl, "x", now=NOW)
    (tmp_path / "aside").rename(first)
    scramble(second / "crawl_fetch/part-r-00000/data")
    assert scan(crawl, "x", previous=earlier, now=NOW) == whole
    assert second.name in scan(crawl, "x", previous=earlier, with_bytes=True).skipped[0]
    os.utime(second / "crawl_fetch/part-r-00000/data")
    assert second.name in scan(crawl, "x", previous=earlier).skipped[0]


def test_a_deleted_segment_leaves_no_rows(tmp_path):
    crawl = copy_crawl("news-round4", tmp_path)
    earlier = scan(crawl, "x", now=NOW)
    shutil.rmtree(sorted((crawl / "segments").iterdir())[1])
    later = scan(crawl, "x", previous=earlier, now=NOW)
    fresh = scan(crawl, "x", now=NOW)
    assert (later.segments, later.segment_hosts, later.totals) == (fresh.segments, fresh.segment_hosts, fresh.totals)
    assert later.hosts.drop_columns("first_fetch_time") == fresh.hosts.drop_columns("first_fetch_time")
    assert 0 < len(later.segment_hosts) < len(earlier.segment_hosts)


@pytest.mark.parametrize("rows", [1, 40])
def test_any_grouping_of_segments_gives_the_same_tables(rows, monkeypatch):
    whole = scan(CRAWLS / "news-round4", "x", now=NOW)
    monkeypatch.setattr("nutch_bridge.scanning.segment_tables.PIECE_ROWS", rows)
    assert scan(CRAWLS / "news-round4", "x", now=NOW) == whole


def test_the_import_reuses_its_last_run_unless_that_is_damaged(tmp_path):
    crawl = copy_crawl("research", tmp_path)
    command = ("import", "-c", "x", "-d", crawl, "--offline")
    first = run_json(*command)
    scramble(min(Path(first["run"], "segment_hosts.parquet").iterdir()))
    assert run_json(*command)["totals"] == first["totals"]
    scramble(crawl / "segments/20270102102131/crawl_fetch/part-r-00000/data")
    assert run_json(*command)["totals"] == first["totals"]


@pytest.mark.parametrize("sign", ["_temporary/0/attempt", "parse_data/part-r-00002/data"])
def test_a_segment_that_is_being_written_is_read_next_time(sign, tmp_path):
    crawl = copy_crawl("research", tmp_path)
    whole = scan(crawl, "x", now=NOW)
    marker = write(crawl / "segments/20270102102131" / sign, b"")
    busy = scan(crawl, "x", previous=whole, now=NOW)
    assert busy.segments["state"].to_pylist() == ["parsed", "writing"]
    assert busy.segments["parsed_count"][1].as_py() is None
    (reason,) = busy.skipped
    assert reason.startswith("segment 20270102102131: ")
    assert "still being written" in reason
    shutil.rmtree(marker.parent if "part" in sign else marker.parents[1])
    assert scan(crawl, "x", previous=busy, now=NOW) == whole
