import bz2
import gzip
import zlib
from collections import Counter
from pathlib import Path

import pytest

from nutch_bridge import scan
from nutch_bridge.errors import CrawlError
from nutch_bridge.hadoop.fs.location import locate
from nutch_bridge.nutch.seeds import read_seeds
from tests import truth
from tests.synthetic import write

CLEAN = "# two sites\nhttp://a.com/\nhttps://b.org/x\tnutch.score=2\n"
CASE = truth.CRAWLS.parent / "cases/seed-normalizer"
NORMALIZED = Path(__file__).with_name("normalized_urls.tsv")
"""Each URL beside what the BasicURLNormalizer of Nutch 1.22 printed for it."""


def urls(path):
    return read_seeds(locate(path)).urls.to_pylist()


@pytest.mark.parametrize(("crawl", "count"), [("news-round4", 22), ("research", 7)])
def test_seeds_are_spelled_as_nutch_stored_them(crawl, count):
    seeds = urls(truth.CRAWLS / crawl / "seeds")
    assert len(seeds) == count
    assert set(seeds) <= {record["url"] for record in truth.records(crawl)}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("s.txt", CLEAN.replace("\n", "\r\n").encode("utf-8-sig")),
        ("s.txt", CLEAN.replace("\n", "\r").encode()),
        ("s.txt", "# café\n\n  HTTP://A.com:80  \nURL\n\thttp://skipped.com/\nhttps://b.org/x#top".encode("latin-1")),
        ("s.gz", gzip.compress(CLEAN.encode())),
        ("s.bz2", bz2.compress(CLEAN.encode())),
        ("s.deflate", zlib.compress(CLEAN.encode())),
    ],
)
def test_files_as_people_save_them(name, data, tmp_path):
    assert urls(write(tmp_path / name, data)) == ["http://a.com/", "https://b.org/x"]


def test_hidden_files_and_subdirectories_hold_no_seeds(tmp_path):
    for name in ("seed.txt~", ".seed.txt.swp", "_notes", "old/seed.txt"):
        write(tmp_path / name, f"http://a.com/{name}".encode())
    seeds = read_seeds(locate(tmp_path))
    assert seeds.urls.to_pylist() == ["http://a.com/seed.txt~"]
    assert "old is a directory" in seeds.notes[0]


def test_a_line_that_is_no_url_is_named(tmp_path):
    (note,) = read_seeds(locate(write(tmp_path / "s", (CLEAN + "www.c.net\n").encode()))).notes
    assert "line 4: not a seed" in note


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("s.txt", CLEAN.encode("utf-16"), "Nutch reads UTF-8 text"),
        ("s.txt", b'"http://a.com/"\n', "without quotes"),
        ("s.gz", gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
        ("s.txt", b"x" * (3 << 20), "longer than the limit"),
    ],
    ids=["utf-16", "quoted", "cut", "endless"],
)
def test_refusals(name, data, cause, tmp_path):
    with pytest.raises(CrawlError, match=cause):
        urls(write(tmp_path / name, data))


def test_what_became_of_each_seed(tmp_path):
    statuses = {record["url"]: record["statusName"] for record in truth.records("news-round4")}
    extra = ["http://me:secret@absent.example/?key=1", *sorted(statuses)[::9]]
    listed = write(tmp_path / "seeds", "\n".join(extra).encode())
    catalog = scan(truth.CRAWLS / "news-round4", "x", seeds=listed)
    assert catalog.breakdowns["seed_status"] == Counter(statuses.get(url, "absent") for url in extra)
    pageless = {
        url.partition("?")[0]
        for url in extra[1:]
        if statuses[url] not in ("db_fetched", "db_notmodified", "db_duplicate")
    }
    assert next(iter(catalog.troubled_seeds.items())) == ("http://absent.example/", "absent")
    assert catalog.troubled_seeds.keys() == {"http://absent.example/", *pageless}


def test_every_seed_that_nutch_respelled_is_found():
    catalog = scan(CASE / "crawl", "x", seeds=CASE / "seeds")
    assert catalog.breakdowns["seed_status"] == {"db_unfetched": 11}


@pytest.mark.parametrize(("typed", "stored"), [line.split("\t") for line in NORMALIZED.read_text("utf-8").splitlines()])
def test_odd_urls_are_spelled_as_by_the_basic_normalizer(typed, stored, tmp_path):
    assert urls(write(tmp_path / "seeds", typed.encode())) == [stored]


def test_troubled_seeds_stay_apart_and_keep_no_secret(tmp_path):
    typed = [
        "https://x.org/@news",
        *(f"https://x.org/find?token=s3cret{number}" for number in range(3)),
        "ftp://bob:s3cret#x@a.org/",
        "ftp://bob:31337#s3cret@b.org/",
        "http://bob:s3@cret/s3cret@C.org",
    ]
    catalog = scan(CASE / "crawl", "x", seeds=write(tmp_path / "seeds", "\n".join(typed).encode()))
    finds = ["https://x.org/find", "https://x.org/find (2)", "https://x.org/find (3)"]
    shown = ["https://x.org/@news", *finds, "ftp://a.org/", "ftp://b.org/", "http://c.org/"]
    assert catalog.troubled_seeds == dict.fromkeys(shown, "absent")
