"""What cannot be read gives one error that names the file, the offset and the cause."""

import shutil

import pytest

from nutch_bridge import read_crawldb, scan
from nutch_bridge.errors import CrawlError, FormatError
from tests.synthetic import copy_crawl, datum, header, sequence_file, write, write_crawldb
from tests.truth import CRAWLS

DATA = "crawldb/current/part-r-00001/data"


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


def refusal(crawl, **options):
    with pytest.raises(FormatError) as caught:
        scan(crawl, "x", **options)
    return caught.value


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("nowhere", "nowhere does not exist"),
        ("research/linkdb", "this is a LinkDb"),
        ("news-round4/hostdb", "this is a HostDB .* not a CrawlDb"),
        ("news-round4/seeds", "seeds is not a CrawlDb"),
        ("news-round4/seeds/news.txt", "not a Hadoop SequenceFile"),
        ("news-round4/segments/20270102151926/crawl_fetch", "no record has a CrawlDb's status"),
        ("news-round4/segments/20270102151926/crawl_generate", "a segment's crawl_generate"),
    ],
)
def test_what_is_not_a_crawldb(path, cause):
    with pytest.raises(CrawlError, match=cause):
        scan(CRAWLS / path, "x")


@pytest.mark.parametrize("option", ["hostdb", "seeds", "segments"])
def test_a_given_path_must_exist(option, tmp_path):
    with pytest.raises(CrawlError, match="absent does not exist"):
        scan(CRAWLS / "research", "x", **{option: tmp_path / "absent"})


def test_one_segment_is_not_a_directory_of_them():
    with pytest.raises(CrawlError, match="is one segment"):
        scan(CRAWLS / "research", "x", segments=CRAWLS / "research/segments/20270102102118")


@pytest.mark.parametrize(
    ("data", "offset", "cause"),
    [
        (b"", 0, "it is empty"),
        (header()[:40], 30, "header is cut short"),
        (b"SEQ\3" + header()[4:], 3, "version 3, from before Nutch 1.0"),
        (header(codec="com.hadoop.compression.lzo.LzoCodec"), 66, "LzoCodec' is not one of those supported"),
        (sequence_file([("http://a/", datum(version=6))]), 86, "CrawlDatum version 6, from before Nutch 1.0"),
        (sequence_file([("http://a/", datum() + b"?")]), 86, "do not fit its length"),
        (sequence_file([("http://a/", datum())])[:-10], 86, "ends inside a record (needs 47 bytes, has 37)"),
        (header() + b"\xff" * 20, 86, "sync marker differs"),
    ],
)
def test_a_broken_file(data, offset, cause, tmp_path):
    path = write(tmp_path / "data", data)
    error = refusal(path)
    assert (error.path, error.offset) == (str(path), offset)
    assert cause in error.cause


@pytest.mark.parametrize("offset", [70_000, 150_895])
def test_a_flipped_bit_fails_its_checksum(offset, tmp_path):
    crawl = copy_crawl("news-round4", tmp_path)
    data = bytearray((crawl / DATA).read_bytes())
    data[offset] ^= 1
    (crawl / DATA).write_bytes(data)
    error = refusal(crawl)
    assert (error.path, error.offset) == (str(crawl / DATA), offset - offset % 512)
    assert "checksum" in error.cause


@pytest.mark.parametrize(("checksums", "cause"), [(True, ".data.crc was written for"), (False, "its index lists")])
def test_a_cut_between_records(checksums, cause, tmp_path):
    crawl = copy_crawl("news-round4", tmp_path, checksums=checksums)
    data = (crawl / DATA).read_bytes()
    boundary = data.index(b"\xff" * 4 + data[70:86])
    cut(crawl / DATA, boundary)
    error = refusal(crawl)
    assert error.offset == boundary
    assert cause in error.cause


@pytest.mark.parametrize("number", [0, 1])
def test_a_missing_part(number, tmp_path):
    crawl = copy_crawl("news-round4", tmp_path)
    shutil.rmtree(crawl / f"crawldb/current/part-r-0000{number}")
    with pytest.raises(CrawlError, match=f"current lacks part number {number}"):
        scan(crawl, "x")
    with pytest.raises(CrawlError, match=f"current lacks part number {number}"):
        read_crawldb(crawl).read_all()


def test_only_old_is_left(tmp_path):
    crawl = copy_crawl("research", tmp_path)
    (crawl / "crawldb/current").rename(crawl / "crawldb/old")
    with pytest.raises(CrawlError, match="old may be the last good copy"):
        scan(crawl, "x")
    assert scan(crawl / "crawldb/old", "x").totals["url_count"] == 533


def test_what_a_killed_job_leaves_is_ignored(tmp_path):
    crawl = copy_crawl("research", tmp_path)
    (crawl / "crawldb/.locked").touch()
    for leftover in ("1234567", "crawldb-99", "current/_temporary/0"):
        write(crawl / "crawldb" / leftover / "part-r-00000/data", b"SEQ")
    assert scan(crawl, "x").totals["url_count"] == 533


@pytest.mark.parametrize("leftover", [None, "_SUCCESS", "_temporary/0/part-r-00000/data"])
def test_a_current_with_no_parts_is_not_an_empty_crawldb(leftover, tmp_path):
    (tmp_path / "crawldb/current").mkdir(parents=True)
    if leftover:
        write(tmp_path / "crawldb/current" / leftover, b"")
    with pytest.raises(CrawlError, match="current holds no part-r-00000"):
        scan(tmp_path, "x")


def test_a_crawldb_of_no_records_gives_zeros(tmp_path):
    catalog = scan(write_crawldb(tmp_path, {}), "x")
    assert [catalog.totals[name] for name in ("url_count", "fetched_count", "host_count", "domain_count")] == [0] * 4
    assert catalog.totals["max_score"] is None
    assert read_crawldb(tmp_path).read_all().num_rows == 0


def test_a_damaged_hostdb_is_skipped_unless_it_was_named(tmp_path):
    crawl = copy_crawl("news-round4", tmp_path)
    cut(crawl / "hostdb/current/part-r-00001", 1000)
    catalog = scan(crawl, "x")
    assert "hostdb/current/part-r-00001" in catalog.skipped[0]
    assert (catalog.sources.hostdb, catalog.totals["dns_failures"], catalog.totals["url_count"]) == (None, None, 1813)
    assert refusal(crawl, hostdb=crawl / "hostdb").offset == 1000


def test_a_damaged_segment_is_skipped_by_name(tmp_path):
    crawl = copy_crawl("research", tmp_path)
    cut(crawl / "segments/20270102102131/crawl_fetch/part-r-00001/data", 5000)
    catalog = scan(crawl, "x")
    assert catalog.skipped[0].startswith("segment 20270102102131: ")
    assert [count is None for count in catalog.segments["attempted_count"].to_pylist()] == [False, True]


@pytest.mark.parametrize("swaps", [1, 2])
def test_a_swap_in_mid_scan_starts_it_again_once(swaps, tmp_path):
    crawl = copy_crawl("news-round2", tmp_path)
    upcoming = ["research", "news-round4"][:swaps]

    def swap(stage, done, total):
        if not done and upcoming:
            shutil.rmtree(crawl / "crawldb")
            shutil.copytree(CRAWLS / upcoming.pop(0) / "crawldb", crawl / "crawldb")

    if swaps == 1:
        assert scan(crawl, "x", progress=swap).totals["url_count"] == 533
    else:
        with pytest.raises(CrawlError, match="two scans in a row"):
            scan(crawl, "x", progress=swap)
