"""What holds on every back end."""

import gzip
import math
import pickle
import re
from dataclasses import replace

import pytest

from nutch_bridge import explain, read_crawldb, scan
from nutch_bridge.errors import CrawlError, FormatError, UsageError
from nutch_bridge.hadoop.fs.location import File, Location, listing, locate
from nutch_bridge.hadoop.fs.ranges import open_ranges
from nutch_bridge.hadoop.mapfile import find_parts
from nutch_bridge.nutch.seeds import read_seeds
from nutch_bridge.nutch.segments import find_segments
from nutch_bridge.scanning.tasks import ScanContext, make_tasks, run_task
from tests import truth
from tests.hadoop.fs.counts import host_counts
from tests.rigs.clouds import AZURE_KEY
from tests.rigs.s3 import SECRET_KEY
from tests.truth import CRAWLS, NOW

NEWS = CRAWLS / "news-round2"
DATA = "crawldb/current/part-r-00000/data"


def read(file, *ranges):
    with open_ranges(file) as read_range:
        return [bytes(read_range(*bounds)) for bounds in ranges]


def urls_in(path, **options):
    return sorted(read_crawldb(path, **options).read_all()["url"].to_pylist())


def folder_of(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    return tmp_path


def test_a_scan_gives_nutchs_counts_and_the_local_catalog(backend, news):
    catalog = backend.scan(news, seeds=f"{news}/seeds", with_bytes=True)
    local = scan(NEWS, "x", seeds=NEWS / "seeds", with_bytes=True, now=NOW)
    assert host_counts(catalog) == truth.host_counts(NEWS.name)
    assert (catalog.hosts, catalog.segment_hosts, catalog.totals) == (local.hosts, local.segment_hosts, local.totals)
    assert catalog.segments["path"].to_pylist() == [f"{news}/segments/{name}" for name in truth.segments(NEWS.name)]
    assert catalog.sources.crawldb == f"{news}/crawldb/current"
    assert not catalog.skipped


def test_read_crawldb_gives_the_dump(backend, news):
    assert backend.call(urls_in, news, **backend.options) == sorted(r["url"] for r in truth.records(NEWS.name))


def test_a_page_is_looked_up(backend, news):
    url = "http://www.example.com/"
    found = backend.call(explain, url, news, may_scan=False, **backend.options)
    assert (found, found.page.parse.status) == (explain(url, NEWS, may_scan=False), "success")


def test_user_info_is_neither_shown_nor_stored(backend, news):
    given = news.replace("://", "://someone:hunter2/x@")
    if backend.name == "azure":  # there, the user info is the container
        with pytest.raises(UsageError, match=r"^a path on Azure is like abfss://container@[a-z./]+$"):
            backend.scan(given)
        return
    assert b"hunter2" not in pickle.dumps(backend.scan(given, seeds=f"{given}/seeds"))
    with pytest.raises(CrawlError, match=f"^{news}/absent does not exist$"):
        backend.scan(f"{given}/absent")


def test_unchanged_segments_are_not_read_again(backend, news):
    first = backend.scan(news)
    data = re.compile(rb"crawl_fetch(/|%2F)part-r-00000(/|%2F)data")
    assert data.search(backend.network.sent)
    backend.network.repair()
    assert backend.scan(news, previous=first).segments == first.segments
    assert not data.search(backend.network.sent)


def test_listings_are_equal_until_a_file_changes(backend, tmp_path):
    path = f"/{backend.name}/changing"
    (tmp_path / "1/empty").mkdir(parents=True)
    top = backend.locate(backend.copy(folder_of(tmp_path / "1", {"a/b/one": b"1", "two": b"22"}), path))
    before = backend.call(listing, top)
    files = {entry.location.path: entry.size for entry in before.walk() if isinstance(entry, File)}
    assert files == {f"{path}/a/b/one": 1, f"{path}/two": 2}
    assert before.entries["two"].modified / 1e9 == pytest.approx((tmp_path / "1/two").stat().st_mtime, abs=120)
    assert backend.call(listing, top) == before
    assert backend.call(listing, top / "a") == before.entries["a"]
    backend.copy(folder_of(tmp_path / "2", {"a/b/three": b"333"}), path)
    assert backend.call(listing, top) != before


def test_the_root_is_its_own_parent(backend, news):
    root = backend.locate(backend.prefix)
    assert root.parent == root
    assert backend.name in backend.call(listing, root, deep=False).entries


def test_odd_names_and_compressed_seeds(backend, tmp_path):
    files = {"münchen a+b%20#1.txt": b"http://a.example/\n", "b.gz": gzip.compress(b"http://b.example/\n"), "c": b""}
    seeds = backend.locate(backend.copy(folder_of(tmp_path, files), f"/{backend.name}/my seeds"))
    assert backend.call(read_seeds, seeds).urls.to_pylist() == ["http://a.example/", "http://b.example/"]


def test_a_listing_makes_no_request_for_a_file(backend, tmp_path):
    names = [f"2027010100000{segment}/crawl_generate/part-r-{part:05}" for segment in range(3) for part in range(40)]
    segments = backend.locate(backend.copy(folder_of(tmp_path, dict.fromkeys(names, b"")), f"/{backend.name}/many"))
    found, _ = backend.call(find_segments, segments)
    assert [len(segment.parts("crawl_generate")) for segment in found] == [40] * 3
    assert 0 < len(re.findall(rb"get(?:Listing|FileInfo|BlockLocations)|HTTP/1", backend.network.sent)) < len(names) / 3


def test_ranges(backend, tmp_path):
    content = bytes(range(251)) * 4000
    url = backend.copy(folder_of(tmp_path, {"file": content}), f"/{backend.name}/ranges")
    file = backend.call(listing, backend.locate(f"{url}/file"))
    ranges = [(0, 10), (5, 300_000), (299_000, 300_001), (7, 9), (900_000, 2_000_000), (2_000_000, 2_000_001), (3, 3)]
    assert backend.call(read, file, *ranges) == [content[start:end] for start, end in ranges]


def test_a_file_shorter_than_it_was_listed_fails_by_name(backend, news):
    file = backend.call(listing, backend.locate(f"{news}/{DATA}"))
    with pytest.raises(FormatError, match=f"{news}/{DATA}, at byte {file.size:,}: the file ends early"):
        backend.call(read, replace(file, size=file.size + 1), (0, file.size + 1))


def test_a_file_that_went_fails_by_name(backend, news):
    with pytest.raises(CrawlError, match=f"{news}/gone cannot be read"):
        backend.call(read, File(backend.locate(f"{news}/gone"), 10, None), (0, 10))


def test_a_lost_connection_is_tried_again(backend, news):
    content = (NEWS / DATA).read_bytes()
    file = backend.call(listing, backend.locate(f"{news}/{DATA}"))
    backend.network.lose(every=len(content) / 2, times=4 if backend.name == "s3" else 2)  # S3's client tries thrice
    assert backend.call(read, file, (0, len(content))) == [content]
    assert backend.network.losses_left == 0


def test_a_connection_that_keeps_failing_ends_the_scan_by_name(backend, news):
    backend.network.lose(every=(NEWS / DATA).stat().st_size / 4, times=math.inf)
    with pytest.raises(CrawlError, match=rf"^{news}\S* cannot be read: .*can be reached") as failure:
        backend.scan(news)
    assert "\n" not in str(failure.value)


def test_an_outage_does_not_pass_for_a_missing_file(backend, news):
    segments = backend.locate(f"{news}/segments")
    assert backend.call(Location.exists, segments)
    assert not backend.call(Location.exists, segments / "absent" / "too")
    backend.network.lose(every=0, times=math.inf)
    with pytest.raises(CrawlError, match="segments cannot be read"):
        backend.call(Location.exists, segments)


def test_a_task_made_in_one_process_runs_in_another(backend, news):
    parts = find_parts(backend.call(listing, backend.locate(f"{news}/crawldb/current")))
    tasks = list(make_tasks("crawldb", "crawldb", parts, ScanContext()))
    hosts = [backend.call(run_task, task).result.hosts for task in tasks]
    assert sum(tally.rows["url_count"].sum() for tally in hosts) == len(truth.records(NEWS.name))
    assert not any(key.encode() in pickle.dumps(tasks) for key in (SECRET_KEY, AZURE_KEY))


def test_a_local_place_pickles_too():
    top = listing(locate(NEWS / "crawldb"))
    assert listing(pickle.loads(pickle.dumps(top.location))) == top
